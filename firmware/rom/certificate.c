/* Encodes the X.509 certificate of an attestation key (RFC 5280), with the image in a TCG DiceTcbInfo extension. */
#include "../crypto/sm2/der.h"
#include "../crypto/words.h"
#include "rom.h"

enum { UTF8_STRING = 0x0c, SET = 0x31 };
/* The implicit tags of keyIdentifier in AuthorityKeyIdentifier, and of three fields of DiceTcbInfo. */
enum { KEY_IDENTIFIER = 0x80, TCB_SVN = 0x83, TCB_FWIDS = 0xa6, TCB_VENDOR_INFO = 0x88 };
/* A key's identifier is this much of the SM3 digest of x and y. */
enum { KEY_ID_BYTES = 20 };

/* Constant DER, as strings, whose terminators are not written. */
#define VERSION_3 "\xa0\x03\x02\x01\x02"
#define SM2_WITH_SM3 "\x30\x0a\x06\x08\x2a\x81\x1c\xcf\x55\x01\x83\x75"
#define COMMON_NAME_OID "\x06\x03\x55\x04\x03"
/* The device has no clock. RFC 5280 defines this end as no expiry. */
#define VALIDITY "\x30\x20\x17\x0d" "000101000000Z" "\x18\x0f" "99991231235959Z"
#define PUBLIC_KEY_HEAD \
    "\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x81\x1c\xcf\x55\x01\x82\x2d\x03\x42\x00\x04"
#define DIGITAL_SIGNATURE_USAGE "\x30\x0e\x06\x03\x55\x1d\x0f\x01\x01\xff\x04\x04\x03\x02\x07\x80"
#define AUTHORITY_KEY_OID "\x06\x03\x55\x1d\x23"
#define TCB_INFO_OID "\x06\x06\x67\x81\x05\x05\x04\x01"
#define SM3_OID "\x06\x08\x2a\x81\x1c\xcf\x55\x01\x83\x11"
#define WRITE_CONSTANT(output, constant) write_bytes(output, constant, sizeof(constant) - 1)

/* Each writer returns the end of its output. */
static uint8_t *write_bytes(uint8_t *output, const void *bytes, size_t length)
{
    memcpy(output, bytes, length);
    return output + length;
}

/* Writes a name whose only attribute is a common name: `bytes` in hex. */
static uint8_t *write_name(uint8_t *output, const uint8_t *bytes, size_t length)
{
    static const uint8_t digits[] = "0123456789abcdef";
    uint8_t *end = liteseal_der_write_head(WRITE_CONSTANT(output, COMMON_NAME_OID), UTF8_STRING, 2 * length);
    for (size_t index = 0; index < length; index++) {
        *end++ = digits[bytes[index] / 16];
        *end++ = digits[bytes[index] % 16];
    }
    end = liteseal_der_wrap(SET, output, liteseal_der_wrap(SEQUENCE, output, end));
    return liteseal_der_wrap(SEQUENCE, output, end);
}

/* Completes the extension at `start`. The fields of its value, a SEQUENCE, extend from `fields` to `end`. */
static uint8_t *wrap_extension(uint8_t *start, uint8_t *fields, uint8_t *end)
{
    end = liteseal_der_wrap(OCTET_STRING, fields, liteseal_der_wrap(SEQUENCE, fields, end));
    return liteseal_der_wrap(SEQUENCE, start, end);
}

static uint8_t *write_authority_key(uint8_t *output, const uint8_t *issuer_id)
{
    uint8_t *fields = WRITE_CONSTANT(output, AUTHORITY_KEY_OID);
    return wrap_extension(output, fields, liteseal_der_write(fields, KEY_IDENTIFIER, issuer_id, KEY_ID_BYTES));
}

static uint8_t *write_tcb_info(uint8_t *output, const struct manifest *manifest)
{
    uint8_t version[SM2_BYTES] = {0};
    store_be32(version + SM2_BYTES - sizeof manifest->version, manifest->version);
    uint8_t *fields = WRITE_CONSTANT(output, TCB_INFO_OID);
    uint8_t *fwids = liteseal_der_write_number(fields, version);
    *fields = TCB_SVN;
    uint8_t *end = WRITE_CONSTANT(fwids, SM3_OID);
    end = liteseal_der_write(end, OCTET_STRING, manifest->payload_digest, SM3_DIGEST_BYTES);
    end = liteseal_der_wrap(TCB_FWIDS, fwids, liteseal_der_wrap(SEQUENCE, fwids, end));
    end = liteseal_der_write(end, TCB_VENDOR_INFO, &manifest->signer, sizeof manifest->signer);
    return wrap_extension(output, fields, end);
}

size_t rom_write_certificate_body(uint8_t *output, const struct manifest *manifest, const sm2_point *issuer_key,
                                  const sm2_point *subject_key)
{
    uint8_t issuer_id[SM3_DIGEST_BYTES];
    sm3(sm3_fastest(), issuer_key, sizeof *issuer_key, issuer_id);
    /* The serial number is 16 bytes of the subject's key, which is unique to the image. */
    uint8_t serial_number[SM2_BYTES] = {0};
    memcpy(serial_number + (SM2_BYTES / 2), subject_key->x, SM2_BYTES / 2);

    uint8_t *end = liteseal_der_write_number(WRITE_CONSTANT(output, VERSION_3), serial_number);
    end = write_name(WRITE_CONSTANT(end, SM2_WITH_SM3), issuer_id, KEY_ID_BYTES);
    end = write_name(WRITE_CONSTANT(end, VALIDITY), manifest->payload_digest, SM3_DIGEST_BYTES);
    uint8_t *extensions = write_bytes(WRITE_CONSTANT(end, PUBLIC_KEY_HEAD), subject_key, sizeof *subject_key);
    end = write_authority_key(WRITE_CONSTANT(extensions, DIGITAL_SIGNATURE_USAGE), issuer_id);
    end = liteseal_der_wrap(SEQUENCE, extensions, write_tcb_info(end, manifest));
    end = liteseal_der_wrap(FIELD(3), extensions, end);
    return (size_t)(liteseal_der_wrap(SEQUENCE, output, end) - output);
}

size_t rom_finish_certificate(uint8_t *body, size_t body_length, const uint8_t signature[SM2_SIGNATURE_BYTES])
{
    uint8_t *bits = WRITE_CONSTANT(body + body_length, SM2_WITH_SM3);
    *bits = 0; /* the count of unused bits */
    uint8_t *end = bits + 1 + sm2_signature_to_der(signature, bits + 1);
    return (size_t)(liteseal_der_wrap(SEQUENCE, body, liteseal_der_wrap(BIT_STRING, bits, end)) - body);
}
