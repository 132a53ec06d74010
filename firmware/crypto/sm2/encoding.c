/* The byte formats of signatures and ciphertexts. */
#include "der.h"
#include "internal.h"

size_t sm2_signature_to_der(const uint8_t signature[SM2_SIGNATURE_BYTES],
                            uint8_t der[SM2_DER_SIGNATURE_MAX_BYTES])
{
    uint8_t signature_copy[SM2_SIGNATURE_BYTES], fields[SM2_DER_SIGNATURE_MAX_BYTES];
    signature = take_snapshot(signature_copy, signature, sizeof signature_copy);
    uint8_t *end = liteseal_der_write_number(liteseal_der_write_number(fields, signature), signature + SM2_BYTES);
    return (size_t)(liteseal_der_write(der, SEQUENCE, fields, (size_t)(end - fields)) - der);
}

crypto_status sm2_signature_from_der(const void *der, size_t length, uint8_t signature[SM2_SIGNATURE_BYTES])
{
    span input = {der, length}, fields;
    uint8_t raw[SM2_SIGNATURE_BYTES];
    if (!liteseal_der_read(&input, SEQUENCE, &fields) || !liteseal_der_read_number(&fields, raw) ||
        !liteseal_der_read_number(&fields, raw + SM2_BYTES) || fields.left || input.left)
        return CRYPTO_BAD_ENCODING;
    memcpy(signature, raw, sizeof raw);
    return CRYPTO_OK;
}

static size_t c1_length(sm2_format format)
{
    return format & C1_BARE ? sizeof(sm2_point) : format & C1_COMPRESSED ? SM2_COMPRESSED_BYTES : SM2_PUBLIC_KEY_BYTES;
}

static bool read_der_ciphertext(span *input, sm2_point *c1, span *c2, span *c3)
{
    span fields;
    return liteseal_der_read(input, SEQUENCE, &fields) && liteseal_der_read_number(&fields, c1->x) &&
           liteseal_der_read_number(&fields, c1->y) && liteseal_der_read(&fields, OCTET_STRING, c3) &&
           c3->left == SM3_DIGEST_BYTES && liteseal_der_read(&fields, OCTET_STRING, c2) && !fields.left;
}

static bool read_c1(span point, sm2_format format, sm2_ciphertext *ciphertext)
{
    if (format & C1_COMPRESSED) {
        ciphertext->compressed_c1 = point.next;
        return is_compressed(point.next[0]);
    }
    memcpy(&ciphertext->c1, point.next + point.left - sizeof(sm2_point), sizeof(sm2_point));
    return format & C1_BARE || point.next[0] == UNCOMPRESSED;
}

static bool read_raw_ciphertext(span *input, sm2_format format, sm2_ciphertext *ciphertext, span *c2, span *c3)
{
    span point;
    if (!take(input, c1_length(format), &point) || !read_c1(point, format, ciphertext) ||
        input->left < SM3_DIGEST_BYTES)
        return false;
    size_t length = input->left - SM3_DIGEST_BYTES;
    if (format & SM2_C1C3C2)
        return take(input, SM3_DIGEST_BYTES, c3) && take(input, length, c2);
    return take(input, length, c2) && take(input, SM3_DIGEST_BYTES, c3);
}

crypto_status liteseal_sm2_read_ciphertext(sm2_format format, const uint8_t *bytes, size_t length,
                                           sm2_ciphertext *ciphertext, size_t *used)
{
    span input = {bytes, length}, c2, c3;
    if (!is_format(format))
        return CRYPTO_BAD_ARGUMENT;
    ciphertext->compressed_c1 = NULL;
    bool whole = format == SM2_DER ? read_der_ciphertext(&input, &ciphertext->c1, &c2, &c3)
                                   : read_raw_ciphertext(&input, format, ciphertext, &c2, &c3);
    if (!whole || !c2.left)
        return CRYPTO_BAD_ENCODING;
    ciphertext->c2 = c2.next;
    ciphertext->c3 = c3.next;
    ciphertext->length = c2.left;
    *used = length - input.left;
    return CRYPTO_OK;
}

static void lay_out_raw(sm2_format format, const sm2_point *c1, size_t length, sm2_ciphertext_layout *layout)
{
    if (format & C1_BARE)
        memcpy(layout->head, c1, sizeof *c1);
    else if (format & C1_COMPRESSED)
        sm2_compress_public_key(c1, layout->head);
    else
        sm2_encode_public_key(c1, layout->head);
    size_t start = c1_length(format);
    layout->c2_offset = start + (format & SM2_C1C3C2 ? SM3_DIGEST_BYTES : 0);
    layout->c3_offset = start + (format & SM2_C1C3C2 ? 0 : length);
    layout->total = start + SM3_DIGEST_BYTES + length;
}

static void lay_out_der(const sm2_point *c1, size_t length, sm2_ciphertext_layout *layout)
{
    uint8_t fields[sizeof layout->head] = {0};
    uint8_t *after_c1 = liteseal_der_write_number(liteseal_der_write_number(fields, c1->x), c1->y);
    uint8_t *c3 = liteseal_der_write_head(after_c1, OCTET_STRING, SM3_DIGEST_BYTES);
    size_t before_c2 = (size_t)(liteseal_der_write_head(c3 + SM3_DIGEST_BYTES, OCTET_STRING, length) - fields);
    size_t start = (size_t)(liteseal_der_write_head(layout->head, SEQUENCE, before_c2 + length) - layout->head);
    memcpy(layout->head + start, fields, before_c2);
    layout->c3_offset = start + (size_t)(c3 - fields);
    layout->c2_offset = start + before_c2;
    layout->total = layout->c2_offset + length;
}

void liteseal_sm2_lay_out_ciphertext(sm2_format format, const sm2_point *c1, size_t length,
                                     sm2_ciphertext_layout *layout)
{
    if (format == SM2_DER)
        lay_out_der(c1, length, layout);
    else
        lay_out_raw(format, c1, length, layout);
}
