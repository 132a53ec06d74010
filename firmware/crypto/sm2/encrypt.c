/* Public-key encryption (GB/T 32918.4).
 *
 * The sender draws a secret k and sends the point k G as C1. Both sides can then compute k times the
 * recipient's public key, and derive a key stream from it. C2 is the message XORed with that stream, and C3
 * is a hash by which the recipient detects a change.
 */
#include <string.h>

#include "internal.h"

/* The KDF of the shared point, a block at a time, so that a message of any length needs no buffer. */
typedef struct {
    sm3_context prefix;
    uint32_t counter;
    uint8_t block[SM3_DIGEST_BYTES];
} key_stream;

static crypto_status next_block(key_stream *stream)
{
    uint8_t counter[4];
    store_be32(counter, ++stream->counter);
    sm3_context hash = stream->prefix;
    sm3_update(&hash, counter, sizeof counter);
    return sm3_final(&hash, stream->block);
}

/* The standard forbids a key stream of zeros, which happens to one single byte in 256. */
static crypto_status open_stream(key_stream *stream, const sm2_backend *backend, const sm2_point *shared,
                                 size_t length, crypto_status if_zero)
{
    sm3_init(&stream->prefix, backend->hash());
    sm3_update(&stream->prefix, shared, sizeof *shared);
    stream->counter = 0;
    crypto_status status = next_block(stream);
    size_t size = smaller(length, sizeof stream->block);
    return UNLESS_FAILED(status, liteseal_sm2_is_zero(stream->block, size) ? if_zero : CRYPTO_OK);
}

/* XORs the opened stream with `input`, and computes C3 = SM3(x || plaintext || y) from the same read of each byte.
 * `output` may be NULL. It is zeroed on failure. */
static crypto_status apply_stream(key_stream *stream, const sm2_point *shared, bool encrypt, const uint8_t *input,
                                  size_t length, uint8_t *output, uint8_t c3[SM3_DIGEST_BYTES])
{
    _Alignas(4) uint8_t text[sizeof stream->block];
    sm3_context hash;
    sm3_init(&hash, stream->prefix.backend);
    crypto_status status = sm3_update(&hash, shared->x, SM2_BYTES);
    for (size_t done = 0, size; done < length && status == CRYPTO_OK; done += size) {
        size = smaller(length - done, sizeof text);
        take_snapshot(text, input + done, size);
        for (size_t i = 0; i < size; i++)
            stream->block[i] ^= text[i];
        status = sm3_update(&hash, encrypt ? text : stream->block, size);
        if (output)
            memcpy(output + done, stream->block, size);
        if (done + size < length)
            UNLESS_FAILED(status, next_block(stream));
    }
    sm3_update(&hash, shared->y, SM2_BYTES);
    crypto_status hash_status = sm3_final(&hash, c3);
    if (UNLESS_FAILED(status, hash_status) != CRYPTO_OK && output)
        crypto_wipe(output, length);
    crypto_wipe(text, sizeof text);
    return status;
}

crypto_status liteseal_sm2_conclude_encryption(const sm2_backend *backend, const sm2_point *c1,
                                               const sm2_point *shared, sm2_format format,
                                               const uint8_t *plaintext, size_t length, uint8_t *ciphertext,
                                               size_t capacity, size_t *written)
{
    sm2_ciphertext_layout layout;
    liteseal_sm2_lay_out_ciphertext(format, c1, length, &layout);
    if (layout.total > capacity)
        return CRYPTO_SHORT_BUFFER;

    key_stream stream;
    uint8_t c3[SM3_DIGEST_BYTES], *c2 = ciphertext + layout.c2_offset;
    crypto_status status = open_stream(&stream, backend, shared, length, SM2_UNUSABLE_K);
    if (status == CRYPTO_OK && plaintext == ciphertext)
        plaintext = memmove(c2, plaintext, length);
    UNLESS_FAILED(status, apply_stream(&stream, shared, true, plaintext, length, c2, c3));
    if (status == CRYPTO_OK) {
        memcpy(ciphertext, layout.head, layout.c2_offset);
        memcpy(ciphertext + layout.c3_offset, c3, sizeof c3);
        report_length(written, layout.total);
    }
    crypto_wipe(&stream, sizeof stream);
    return status;
}

static crypto_status check_encryption_arguments(const sm2_backend *backend, sm2_format format, const void *plaintext,
                                                size_t length)
{
    if (!is_format(format))
        return CRYPTO_BAD_ARGUMENT;
    if (length == 0 || length > SM2_PLAINTEXT_MAX_BYTES)
        return CRYPTO_BAD_LENGTH;
    return backend && plaintext ? CRYPTO_OK : CRYPTO_BAD_ARGUMENT;
}

crypto_status sm2_encrypt_with_k(const sm2_backend *backend, const sm2_point *public_key, sm2_format format,
                                 const void *plaintext, size_t length, void *ciphertext, size_t capacity,
                                 size_t *written, const uint8_t k[SM2_BYTES])
{
    _Alignas(4) uint8_t k_copy[SM2_BYTES];
    sm2_point c1, shared;
    report_length(written, 0);
    k = take_snapshot(k_copy, k, sizeof k_copy);
    crypto_status status = check_encryption_arguments(backend, format, plaintext, length);
    UNLESS_FAILED(status, sm2_point_multiply(backend, k, public_key, &shared));
    UNLESS_FAILED(status, sm2_point_multiply(backend, k, &sm2_generator, &c1));
    UNLESS_FAILED(status, liteseal_sm2_conclude_encryption(backend, &c1, &shared, format, plaintext, length,
                                                           ciphertext, capacity, written));
    crypto_wipe(k_copy, sizeof k_copy);
    crypto_wipe(&shared, sizeof shared);
    return status;
}

/* The sender has no secret key, so the plaintext is the secret from which k is derived. */
crypto_status sm2_encrypt(const sm2_backend *backend, const sm2_point *public_key, sm2_format format,
                          const void *plaintext, size_t length, void *ciphertext, size_t capacity,
                          size_t *written)
{
    _Alignas(4) uint8_t k[SM2_BYTES];
    sm2_point recipient;
    sm2_hedge hedge;
    report_length(written, 0);
    take_snapshot(&recipient, public_key, sizeof recipient);
    crypto_status status = check_encryption_arguments(backend, format, plaintext, length);
    UNLESS_FAILED(status, liteseal_sm2_init_hedge(&hedge, NULL));
    UNLESS_FAILED(status, SM2_HASH(backend, hedge.digest, {&recipient, sizeof recipient}, {plaintext, length}));
    for (int attempt = 0; needs_attempt(status, attempt); attempt++) {
        status = liteseal_sm2_derive_scalar(backend, &hedge, SM2_FOR_ENCRYPTION, k);
        UNLESS_FAILED(status, sm2_encrypt_with_k(backend, &recipient, format, plaintext, length, ciphertext,
                                                 capacity, written, k));
    }
    crypto_wipe(&hedge, sizeof hedge);
    crypto_wipe(k, sizeof k);
    return status;
}

crypto_status liteseal_sm2_conclude_decryption(const sm2_backend *backend, const sm2_ciphertext *ciphertext,
                                               const sm2_point *shared, uint8_t *plaintext)
{
    key_stream stream;
    uint8_t c3[SM3_DIGEST_BYTES];
    crypto_status status = open_stream(&stream, backend, shared, ciphertext->length, CRYPTO_BAD_TAG);
    UNLESS_FAILED(status, apply_stream(&stream, shared, false, ciphertext->c2, ciphertext->length, plaintext, c3));
    if (status == CRYPTO_OK && !crypto_equal(c3, ciphertext->c3, sizeof c3)) {
        status = CRYPTO_BAD_TAG;
        crypto_wipe(plaintext, plaintext ? ciphertext->length : 0);
    }
    crypto_wipe(&stream, sizeof stream);
    crypto_wipe(c3, sizeof c3);
    return status;
}

/* A C1 without its 04 may begin with any byte, so the curve decides whether this is one. The first 64 bytes
 * of another ciphertext are a point by a chance of 2^-256. */
static crypto_status recognise_c1(const sm2_backend *backend, const uint8_t *ciphertext, size_t length,
                                  sm2_format *format)
{
    crypto_status bare = CRYPTO_BAD_KEY;
    sm2_point point;
    if (length >= sizeof point)
        bare = sm2_check_point(backend, memcpy(&point, ciphertext, sizeof point));
    if (bare == CRYPTO_OK)
        *format |= C1_BARE;
    else if (length && is_compressed(ciphertext[0]))
        *format |= C1_COMPRESSED;
    return bare == CRYPTO_BAD_KEY ? CRYPTO_OK : bare;
}

crypto_status sm2_decrypt(const sm2_backend *backend, const sm2_key *key, sm2_format format,
                          const void *ciphertext, size_t length, void *plaintext, size_t capacity,
                          size_t *written)
{
    sm2_ciphertext parts;
    sm2_point shared;
    size_t used;
    crypto_status status = CRYPTO_OK;
    if (format == SM2_C1C3C2 || format == SM2_C1C2C3)
        status = recognise_c1(backend, ciphertext, length, &format);
    UNLESS_FAILED(status, liteseal_sm2_read_ciphertext(format, ciphertext, length, &parts, &used));
    UNLESS_FAILED(status, used == length ? CRYPTO_OK : CRYPTO_BAD_ENCODING);
    UNLESS_FAILED(status, parts.length <= capacity ? CRYPTO_OK : CRYPTO_SHORT_BUFFER);
    uint8_t c3[SM3_DIGEST_BYTES];
    if (status == CRYPTO_OK)
        parts.c3 = take_snapshot(c3, parts.c3, sizeof c3);
    if (status == CRYPTO_OK && parts.compressed_c1)
        status = sm2_decode_public_key(backend, parts.compressed_c1, SM2_COMPRESSED_BYTES, &parts.c1);
    UNLESS_FAILED(status, sm2_point_multiply(backend, key->secret, &parts.c1, &shared));
    /* The first pass only checks, so that a wrong C3 leaves `plaintext` untouched. */
    UNLESS_FAILED(status, liteseal_sm2_conclude_decryption(backend, &parts, &shared, NULL));
    UNLESS_FAILED(status, plaintext ? CRYPTO_OK : CRYPTO_BAD_ARGUMENT);
    UNLESS_FAILED(status, liteseal_sm2_conclude_decryption(backend, &parts, &shared, plaintext));
    report_length(written, status == CRYPTO_OK ? parts.length : 0);
    crypto_wipe(&shared, sizeof shared);
    return status;
}
