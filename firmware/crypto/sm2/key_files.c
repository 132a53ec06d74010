/* Keys as OpenSSL stores them. There are three structures, each in DER or in PEM:
 *
 *     SubjectPublicKeyInfo (RFC 5480)  { algorithm, point }
 *     SEC 1 (RFC 5915)                 { 1, secret, [0] curve, [1] point }
 *     PKCS #8 (RFC 5208)               { 0, algorithm, SEC 1 without its curve, [0] attributes }
 *
 * The algorithm is { id-ecPublicKey, curve }, and a curve is either named or spelt out as numbers.
 */
#include "internal.h"
#include "pem.h"

/* Our longest is PKCS #8. Other writers' keys have room to spell out the curve. */
#define WRITTEN_DER_BYTES 138
#define READ_DER_BYTES 768

/* 1.2.840.10045.2.1, 1.2.840.10045.1.1 and 1.2.156.10197.1.301 */
static const uint8_t ec_public_key[] = {0x2a, 0x86, 0x48, 0xce, 0x3d, 0x02, 0x01};
static const uint8_t prime_field[] = {0x2a, 0x86, 0x48, 0xce, 0x3d, 0x01, 0x01};
static const uint8_t sm2_curve[] = {0x2a, 0x81, 0x1c, 0xcf, 0x55, 0x01, 0x82, 0x2d};
static const uint8_t zero[] = {0}, one[] = {1};

enum { PKCS8_LABEL, SEC1_LABEL };
static const char *const private_labels[] = {"PRIVATE KEY", "SM2 PRIVATE KEY", "EC PRIVATE KEY",
                                             "ENCRYPTED PRIVATE KEY", NULL};
static const char *const public_labels[] = {"PUBLIC KEY", NULL};

/* Reading. A file that is not one of the structures is a bad encoding, and one for another curve a bad key. */

#define WELL_FORMED(condition) ((condition) ? CRYPTO_OK : CRYPTO_BAD_ENCODING)

/* Takes the next element if it is this one. */
static bool read_constant(span *input, uint8_t tag, const uint8_t *expected, size_t length)
{
    span rest = *input, content;
    if (!liteseal_der_read(&rest, tag, &content) || !holds(content, expected, length))
        return false;
    *input = rest;
    return true;
}

static bool read_only(span input, uint8_t tag, span *content)
{
    return liteseal_der_read(&input, tag, content) && !input.left;
}

/* The first byte of a bit string counts the bits that it leaves unused. */
static bool read_point(span input, span *point)
{
    span unused;
    return read_only(input, BIT_STRING, point) && take(point, 1, &unused) && holds(unused, zero, 1);
}

static bool read_modulus(span *input, const uint8_t expected[SM2_BYTES])
{
    uint8_t number[SM2_BYTES];
    return liteseal_der_read_number(input, number) && memcmp(number, expected, SM2_BYTES) == 0;
}

/* { 1, { prime field, p }, { a, b }, G, n, 1 }, of which the last may be left out. */
static bool spells_out_sm2(span fields)
{
    span field, equation, generator;
    return read_constant(&fields, INTEGER, one, 1) && liteseal_der_read(&fields, SEQUENCE, &field) &&
           read_constant(&field, OBJECT, prime_field, sizeof prime_field) && read_modulus(&field, liteseal_sm2_p) &&
           !field.left && liteseal_der_read(&fields, SEQUENCE, &equation) &&
           read_constant(&equation, OCTET_STRING, liteseal_sm2_a, SM2_BYTES) &&
           read_constant(&equation, OCTET_STRING, liteseal_sm2_b, SM2_BYTES) && !equation.left &&
           liteseal_der_read(&fields, OCTET_STRING, &generator) &&
           liteseal_sm2_encodes(generator.next, generator.left, &sm2_generator) &&
           read_modulus(&fields, liteseal_sm2_n) &&
           (!fields.left || (read_constant(&fields, INTEGER, one, 1) && !fields.left));
}

static crypto_status check_curve(span curve)
{
    span content;
    if (read_only(curve, OBJECT, &content))
        return holds(content, sm2_curve, sizeof sm2_curve) ? CRYPTO_OK : CRYPTO_BAD_KEY;
    if (read_only(curve, SEQUENCE, &content))
        return spells_out_sm2(content) ? CRYPTO_OK : CRYPTO_BAD_KEY;
    return CRYPTO_BAD_ENCODING;
}

/* Some writers give the curve's name for the algorithm too. */
static crypto_status read_algorithm(span *input)
{
    span fields, name;
    if (!liteseal_der_read(input, SEQUENCE, &fields) || !liteseal_der_read(&fields, OBJECT, &name))
        return CRYPTO_BAD_ENCODING;
    bool elliptic = holds(name, ec_public_key, sizeof ec_public_key) || holds(name, sm2_curve, sizeof sm2_curve);
    return elliptic ? check_curve(fields) : CRYPTO_BAD_KEY;
}

/* Some writers drop the secret's leading zeros, and some add one as if it had a sign. */
static crypto_status set_secret(const sm2_backend *backend, span digits, sm2_key *key)
{
    span excess;
    if (digits.left > SM2_BYTES && take(&digits, digits.left - SM2_BYTES, &excess) &&
        !liteseal_sm2_is_zero(excess.next, excess.left))
        return CRYPTO_BAD_KEY;
    memset(key->secret, 0, SM2_BYTES);
    memcpy(key->secret + SM2_BYTES - digits.left, digits.next, digits.left);
    return sm2_set_key(backend, key, key->secret);
}

static crypto_status read_sec1(const sm2_backend *backend, span fields, bool curve_known, sm2_key *key)
{
    span secret, curve, wrapped_point, point = {0};
    if (!read_constant(&fields, INTEGER, one, 1) || !liteseal_der_read(&fields, OCTET_STRING, &secret))
        return CRYPTO_BAD_ENCODING;
    crypto_status status = liteseal_der_read(&fields, FIELD(0), &curve) ? check_curve(curve) : WELL_FORMED(curve_known);
    bool has_point = liteseal_der_read(&fields, FIELD(1), &wrapped_point);
    UNLESS_FAILED(status, WELL_FORMED(!fields.left && (!has_point || read_point(wrapped_point, &point))));
    UNLESS_FAILED(status, set_secret(backend, secret, key));
    if (status == CRYPTO_OK && has_point && !liteseal_sm2_encodes(point.next, point.left, &key->public_key))
        return CRYPTO_BAD_KEY;
    return status;
}

static crypto_status read_private(const sm2_backend *backend, span fields, sm2_key *key)
{
    span rest = fields, scheme, content, sec1, attributes;
    if (liteseal_der_read(&rest, SEQUENCE, &scheme) && read_only(rest, OCTET_STRING, &content))
        return CRYPTO_ENCRYPTED_KEY;
    if (!read_constant(&fields, INTEGER, zero, 1))
        return read_sec1(backend, fields, false, key);
    crypto_status status = read_algorithm(&fields);
    if (status != CRYPTO_OK)
        return status;
    if (!liteseal_der_read(&fields, OCTET_STRING, &content) || !read_only(content, SEQUENCE, &sec1) ||
        (fields.left && !read_only(fields, FIELD(0), &attributes)))
        return CRYPTO_BAD_ENCODING;
    return read_sec1(backend, sec1, true, key);
}

/* Finds the fields of the outermost sequence: in the file itself if that is DER, or else decoded into `der`. */
static crypto_status open_file(span file, const char *const labels[], uint8_t der[READ_DER_BYTES], span *fields)
{
    if (read_only(file, SEQUENCE, fields))
        return CRYPTO_OK;
    size_t length;
    crypto_status status = liteseal_pem_read(file, labels, der, READ_DER_BYTES, &length);
    if (status == CRYPTO_SHORT_BUFFER) /* too long for this curve: RSA, most likely */
        return CRYPTO_BAD_KEY;
    return UNLESS_FAILED(status, WELL_FORMED(read_only((span){der, length}, SEQUENCE, fields)));
}

crypto_status sm2_read_private_key(const sm2_backend *backend, const void *file, size_t length, sm2_key *key)
{
    uint8_t der[READ_DER_BYTES];
    span fields;
    sm2_key found;
    crypto_status status = open_file((span){file, length}, private_labels, der, &fields);
    if (UNLESS_FAILED(status, read_private(backend, fields, &found)) == CRYPTO_OK)
        *key = found;
    sm2_erase_key(&found);
    crypto_wipe(der, sizeof der);
    return status;
}

crypto_status sm2_read_public_key(const sm2_backend *backend, const void *file, size_t length,
                                  sm2_point *public_key)
{
    uint8_t der[READ_DER_BYTES];
    span fields, point;
    crypto_status status = open_file((span){file, length}, public_labels, der, &fields);
    UNLESS_FAILED(status, read_algorithm(&fields));
    UNLESS_FAILED(status, WELL_FORMED(read_point(fields, &point)));
    return UNLESS_FAILED(status, sm2_decode_public_key(backend, point.next, point.left, public_key));
}

/* Writing */

static uint8_t *write_algorithm(uint8_t *start)
{
    uint8_t *end = liteseal_der_write(start, OBJECT, ec_public_key, sizeof ec_public_key);
    return liteseal_der_wrap(SEQUENCE, start, liteseal_der_write(end, OBJECT, sm2_curve, sizeof sm2_curve));
}

static uint8_t *write_point(uint8_t *start, const sm2_point *point, unsigned form)
{
    uint8_t bits[1 + SM2_PUBLIC_KEY_BYTES] = {0};
    bool compressed = form & SM2_KEY_COMPRESSED;
    if (compressed)
        sm2_compress_public_key(point, bits + 1);
    else
        sm2_encode_public_key(point, bits + 1);
    return liteseal_der_write(start, BIT_STRING, bits, 1 + (compressed ? SM2_COMPRESSED_BYTES : SM2_PUBLIC_KEY_BYTES));
}

static uint8_t *write_sec1(uint8_t *start, const sm2_key *key, unsigned form)
{
    uint8_t *end = liteseal_der_write(start, INTEGER, one, 1);
    end = liteseal_der_write(end, OCTET_STRING, key->secret, SM2_BYTES);
    if (form & SM2_KEY_SEC1)
        end = liteseal_der_wrap(FIELD(0), end, liteseal_der_write(end, OBJECT, sm2_curve, sizeof sm2_curve));
    end = liteseal_der_wrap(FIELD(1), end, write_point(end, &key->public_key, form));
    return liteseal_der_wrap(SEQUENCE, start, end);
}

static uint8_t *write_pkcs8(uint8_t *start, const sm2_key *key, unsigned form)
{
    uint8_t *end = write_algorithm(liteseal_der_write(start, INTEGER, zero, 1));
    return liteseal_der_wrap(SEQUENCE, start, liteseal_der_wrap(OCTET_STRING, end, write_sec1(end, key, form)));
}

static crypto_status deliver(const uint8_t *start, const uint8_t *end, unsigned form, const char *label,
                             void *file, size_t capacity, size_t *written)
{
    uint8_t text[SM2_KEY_FILE_MAX_BYTES];
    if (form & SM2_KEY_PEM) {
        end = liteseal_pem_write(text, label, start, (size_t)(end - start));
        start = text;
    }
    size_t length = (size_t)(end - start);
    if (length <= capacity) {
        memcpy(file, start, length);
        report_length(written, length);
    }
    crypto_wipe(text, sizeof text);
    return length <= capacity ? CRYPTO_OK : CRYPTO_SHORT_BUFFER;
}

crypto_status sm2_write_private_key(const sm2_key *key, unsigned form, void *file, size_t capacity,
                                    size_t *written)
{
    report_length(written, 0);
    if (form & ~(unsigned)(SM2_KEY_PEM | SM2_KEY_SEC1 | SM2_KEY_COMPRESSED))
        return CRYPTO_BAD_ARGUMENT;
    if (!liteseal_sm2_is_scalar(key->secret))
        return CRYPTO_BAD_KEY;
    uint8_t der[WRITTEN_DER_BYTES];
    uint8_t *end = form & SM2_KEY_SEC1 ? write_sec1(der, key, form) : write_pkcs8(der, key, form);
    const char *label = private_labels[form & SM2_KEY_SEC1 ? SEC1_LABEL : PKCS8_LABEL];
    crypto_status status = deliver(der, end, form, label, file, capacity, written);
    crypto_wipe(der, sizeof der);
    return status;
}

crypto_status sm2_write_public_key(const sm2_point *public_key, unsigned form, void *file, size_t capacity,
                                   size_t *written)
{
    report_length(written, 0);
    if (form & ~(unsigned)(SM2_KEY_PEM | SM2_KEY_COMPRESSED))
        return CRYPTO_BAD_ARGUMENT;
    sm2_point key_copy;
    public_key = take_snapshot(&key_copy, public_key, sizeof key_copy);
    if (liteseal_sm2_is_zero(public_key->y, SM2_BYTES)) /* erased, or infinity */
        return CRYPTO_BAD_KEY;
    uint8_t der[WRITTEN_DER_BYTES];
    uint8_t *end = liteseal_der_wrap(SEQUENCE, der, write_point(write_algorithm(der), public_key, form));
    return deliver(der, end, form, public_labels[0], file, capacity, written);
}
