/* SM4-GCM: CTR, and GHASH over the ciphertext.
 *
 * The core does both in one pass over whole blocks. Without it GHASH is computed here, with the CPU's multiplier
 * and no table, so that its time and its addresses depend on no secret. The context keeps the subkey and the
 * digest as byte strings, and a block that is not yet whole is simply added to the digest.
 *
 * The hash and the cipher always work on one and the same read of the text, and the output is never read.
 */
#include "backends.h"
#include "words.h"

#include <string.h>

#define MAX_TEXT_BYTES (((uint64_t)1 << 36) - 32)

typedef struct {
    uint64_t high, low;
} wide;

/* Integer products of every fourth bit: a carry then dies before the next bit that counts. */
static uint64_t carryless_32(uint32_t a, uint32_t b)
{
    uint64_t product = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++) {
        uint64_t sum = 0;
#pragma GCC unroll 4
        for (unsigned j = 0; j < 4; j++)
            sum ^= (uint64_t)(a & 0x11111111u << j) * (b & 0x11111111u << (i - j) % 4);
        product |= sum & 0x1111111111111111u << i;
    }
    return product;
}

/* Karatsuba's three products, here and in `multiply`. */
static wide carryless_64(uint64_t a, uint64_t b)
{
    uint64_t low = carryless_32(a, b), high = carryless_32(a >> 32, b >> 32);
    uint64_t middle = carryless_32(a ^ a >> 32, b ^ b >> 32) ^ low ^ high;
    return (wide){high ^ middle >> 32, low ^ middle << 32};
}

/* Multiplies `x` by `h`. GCM's bits are mirrored, so the lower words have the higher degrees. */
static void multiply(uint64_t x[2], const uint64_t h[2])
{
    wide high = carryless_64(x[0], h[0]), low = carryless_64(x[1], h[1]);
    wide middle = carryless_64(x[0] ^ x[1], h[0] ^ h[1]);
    uint64_t z[4] = {
        high.high,
        high.low ^ middle.high ^ high.high ^ low.high,
        low.high ^ middle.low ^ high.low ^ low.low,
        low.low,
    };
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        z[i] = z[i] << 1 | (i < 3 ? z[i + 1] >> 63 : 0);
    /* x^128 = 1 + x + x^2 + x^7 */
#pragma GCC unroll 2
    for (int i = 3; i >= 2; i--) {
        z[i - 2] ^= z[i] ^ z[i] >> 1 ^ z[i] >> 2 ^ z[i] >> 7;
        z[i - 1] ^= z[i] << 63 ^ z[i] << 62 ^ z[i] << 57;
    }
    x[0] = z[0];
    x[1] = z[1];
}

static void hash_in_software(sm4_gcm_context *context, const uint8_t *blocks, size_t count)
{
    uint8_t *digest = (uint8_t *)context->hash, *subkey = (uint8_t *)context->hash_key;
    uint64_t x[] = {load_be64(digest), load_be64(digest + 8)}, h[] = {load_be64(subkey), load_be64(subkey + 8)};
    for (; count; count--, blocks += SM4_BLOCK_BYTES) {
        x[0] ^= load_be64(blocks);
        x[1] ^= load_be64(blocks + 8);
        multiply(x, h);
    }
    store_be64(digest, x[0]);
    store_be64(digest + 8, x[1]);
    crypto_wipe(h, sizeof h);
}

static void hash_blocks(sm4_gcm_context *context, const void *blocks, size_t count)
{
    if (count == 0 || context->counter.status)
        return;
    const sm4_backend *backend = context->counter.key->backend;
    if (backend->gcm)
        context->counter.status = backend->gcm(context, SM4_GCM_HASH, blocks, NULL, count);
    else
        hash_in_software(context, blocks, count);
}

static void end_block(sm4_gcm_context *context)
{
    static const uint32_t zeros[SM4_BLOCK_BYTES / 4];
    hash_blocks(context, zeros, 1);
}

static void add_to_digest(sm4_gcm_context *context, size_t offset, const uint8_t *bytes, size_t length)
{
    for (size_t i = 0; i < length && context->counter.status == CRYPTO_OK; i++)
        ((uint8_t *)context->hash)[offset + i] ^= bytes[i];
}

/* Continues a string of which `hashed` bytes came before. */
static void hash(sm4_gcm_context *context, uint64_t hashed, const uint8_t *bytes, size_t length)
{
    size_t offset = hashed % SM4_BLOCK_BYTES, head = smaller(length, -offset % SM4_BLOCK_BYTES);
    size_t tail = (length - head) % SM4_BLOCK_BYTES;
    add_to_digest(context, offset, bytes, head);
    if (offset + head == SM4_BLOCK_BYTES)
        end_block(context);
    hash_blocks(context, bytes + head, (length - head) / SM4_BLOCK_BYTES);
    add_to_digest(context, 0, bytes + length - tail, tail);
}

static void end_string(sm4_gcm_context *context, uint64_t length)
{
    if (length % SM4_BLOCK_BYTES)
        end_block(context);
}

static void end_hash(sm4_gcm_context *context, uint64_t aad_length, uint64_t length)
{
    uint8_t lengths[SM4_BLOCK_BYTES] __attribute__((aligned(4)));
    store_be64(lengths, 8 * aad_length);
    store_be64(lengths + 8, 8 * length);
    end_string(context, length ? length : aad_length);
    hash_blocks(context, lengths, 1);
}

/* The context's status, which becomes `error` unless the call is `valid`. */
static crypto_status check(sm4_gcm_context *context, bool valid, crypto_status error)
{
    crypto_status status = sm4_update(&context->counter, NULL, 0, NULL, NULL);
    return status || valid ? status : (context->counter.status = error);
}

crypto_status sm4_gcm_init(sm4_gcm_context *context, const sm4_key *key, const void *nonce,
                           size_t nonce_length)
{
    memset(context, 0, sizeof *context);
    sm4_context *counter = &context->counter;
    if (nonce_length == 0 || !nonce)
        return counter->status = nonce_length == 0 ? CRYPTO_BAD_LENGTH : CRYPTO_BAD_ARGUMENT;
    sm4_encrypt_init(counter, key, SM4_ECB, NULL);
    crypto_status status = sm4_update(counter, context->hash_key, SM4_BLOCK_BYTES, context->hash_key, NULL);
    if (status)
        return counter->status = status;

    if (nonce_length == SM4_GCM_USUAL_NONCE_BYTES) {
        memcpy(counter->chain, nonce, SM4_GCM_USUAL_NONCE_BYTES);
        store_be32((uint8_t *)counter->chain + SM4_GCM_USUAL_NONCE_BYTES, 1);
    } else {
        hash(context, 0, nonce, nonce_length);
        end_hash(context, 0, nonce_length);
        memcpy(counter->chain, context->hash, SM4_BLOCK_BYTES);
        memset(context->hash, 0, SM4_BLOCK_BYTES);
    }
    counter->operation = SM4_COUNT_32;
    return sm4_update(counter, context->tag_mask, SM4_BLOCK_BYTES, context->tag_mask, NULL);
}

crypto_status sm4_gcm_aad(sm4_gcm_context *context, const void *aad, size_t length)
{
    check(context, context->length == 0, CRYPTO_BAD_STATE);
    crypto_status status = check(context, aad || length == 0, CRYPTO_BAD_ARGUMENT);
    if (status || length == 0)
        return status;
    hash(context, context->aad_length, aad, length);
    context->aad_length += length;
    return context->counter.status;
}

crypto_status liteseal_sm4_gcm_admit(sm4_gcm_context *context, size_t length)
{
    crypto_status status = check(context, length <= MAX_TEXT_BYTES - context->length, CRYPTO_BAD_LENGTH);
    if (status || length == 0)
        return status;
    if (context->length == 0)
        end_string(context, context->aad_length);
    context->length += length;
    return context->counter.status;
}

static void hash_ciphertext(sm4_gcm_context *context, const uint8_t *ciphertext, size_t length)
{
    if (length && liteseal_sm4_gcm_admit(context, length) == CRYPTO_OK)
        hash(context, context->length - length, ciphertext, length);
}

/* Runs CTR and GHASH one after the other, on a private copy of each chunk of the text. */
static void update_buffered(sm4_gcm_context *context, enum sm4_gcm_duty duty, const uint8_t *input, size_t length,
                            uint8_t *output)
{
    _Alignas(4) uint8_t chunk[SM4_BATCH_BLOCKS * SM4_BLOCK_BYTES];
    for (size_t done = 0, size; done < length && context->counter.status == CRYPTO_OK; done += size) {
        size = smaller(length - done, sizeof chunk - context->length % SM4_BLOCK_BYTES);
        if (duty == SM4_GCM_DECRYPT) {
            hash_ciphertext(context, take_snapshot(chunk, input + done, size), size);
            sm4_update(&context->counter, chunk, size, output + done, NULL);
        } else if (sm4_update(&context->counter, input + done, size, chunk, NULL) == CRYPTO_OK) {
            hash_ciphertext(context, chunk, size);
            memcpy(output + done, chunk, size);
        }
    }
}

static crypto_status update(sm4_gcm_context *context, enum sm4_gcm_duty duty, const uint8_t *input,
                            size_t length, uint8_t *output)
{
    check(context, length <= MAX_TEXT_BYTES - context->length, CRYPTO_BAD_LENGTH);
    crypto_status status = check(context, (input && output) || length == 0, CRYPTO_BAD_ARGUMENT);
    if (status || length == 0)
        return status;

    sm4_context *counter = &context->counter;
    const sm4_backend *backend = counter->key->backend;
    size_t head = backend->gcm ? smaller(length, -context->length % SM4_BLOCK_BYTES) : length;
    size_t count = (length - head) / SM4_BLOCK_BYTES, done = head + count * SM4_BLOCK_BYTES;
    update_buffered(context, duty, input, head, output);
    if (count && liteseal_sm4_gcm_admit(context, count * SM4_BLOCK_BYTES) == CRYPTO_OK) {
        counter->status = backend->gcm(context, duty, input + head, output + head, count);
        liteseal_sm4_step_counter(counter, count);
    }
    update_buffered(context, duty, input + done, length - done, output + done);
    return counter->status;
}

crypto_status sm4_gcm_encrypt_update(sm4_gcm_context *context, const void *plaintext, size_t length,
                                     void *ciphertext)
{
    return update(context, SM4_GCM_ENCRYPT, plaintext, length, ciphertext);
}

crypto_status sm4_gcm_decrypt_update(sm4_gcm_context *context, const void *ciphertext, size_t length,
                                     void *plaintext)
{
    return update(context, SM4_GCM_DECRYPT, ciphertext, length, plaintext);
}

crypto_status sm4_gcm_final(sm4_gcm_context *context, uint8_t tag[SM4_GCM_TAG_BYTES])
{
    crypto_status status = check(context, tag, CRYPTO_BAD_ARGUMENT);
    if (status == CRYPTO_OK) {
        end_hash(context, context->aad_length, context->length);
        status = context->counter.status;
    }
    for (size_t i = 0; i < SM4_GCM_TAG_BYTES && status == CRYPTO_OK; i++)
        tag[i] = ((uint8_t *)context->hash)[i] ^ ((uint8_t *)context->tag_mask)[i];
    crypto_wipe(context, sizeof *context);
    return status;
}

crypto_status sm4_gcm_verify(sm4_gcm_context *context, const uint8_t tag[SM4_GCM_TAG_BYTES])
{
    uint8_t expected[SM4_GCM_TAG_BYTES];
    check(context, tag, CRYPTO_BAD_ARGUMENT);
    crypto_status status = sm4_gcm_final(context, expected);
    if (status == CRYPTO_OK && !crypto_equal(tag, expected, sizeof expected))
        status = CRYPTO_BAD_TAG;
    crypto_wipe(expected, sizeof expected);
    return status;
}

/* Whether the backend takes the message in one piece. Whatever is wrong with a call is left to the other way. */
ALWAYS_INLINE bool is_one_piece(const sm4_key *key, const void *nonce, size_t nonce_length, const void *aad,
                                size_t aad_length, const void *input, const void *output, const uint8_t *tag)
{
    bool has_buffers = nonce && (aad || aad_length == 0) && input && output && tag;
    bool has_key = key && key->backend && key->status == CRYPTO_OK;
    return has_buffers && has_key && key->backend->gcm_message && nonce_length == SM4_GCM_USUAL_NONCE_BYTES;
}

crypto_status sm4_gcm_encrypt(const sm4_key *key, const void *nonce, size_t nonce_length, const void *aad,
                              size_t aad_length, const void *plaintext, size_t length, void *ciphertext,
                              uint8_t tag[SM4_GCM_TAG_BYTES])
{
    if (is_one_piece(key, nonce, nonce_length, aad, aad_length, plaintext, ciphertext, tag))
        return key->backend->gcm_message(key, nonce, aad, aad_length, plaintext, length, ciphertext, tag, NULL);
    sm4_gcm_context context;
    sm4_gcm_init(&context, key, nonce, nonce_length);
    sm4_gcm_aad(&context, aad, aad_length);
    sm4_gcm_encrypt_update(&context, plaintext, length, ciphertext);
    return sm4_gcm_final(&context, tag);
}

crypto_status liteseal_sm4_gcm_authenticate(sm4_gcm_context *context, const void *ciphertext, size_t length,
                                            const uint8_t *tag)
{
    hash_ciphertext(context, ciphertext, length);
    return sm4_gcm_verify(context, tag);
}

/* The first pass only verifies, so that a wrong tag leaves `plaintext` untouched. The second verifies again what it
 * decrypts, because `ciphertext` may have changed in between. */
crypto_status sm4_gcm_decrypt(const sm4_key *key, const void *nonce, size_t nonce_length, const void *aad,
                              size_t aad_length, const void *ciphertext, size_t length, void *plaintext,
                              const uint8_t tag[SM4_GCM_TAG_BYTES])
{
    uint32_t tag_copy[SM4_GCM_TAG_BYTES / 4];
    if (tag)
        tag = take_snapshot(tag_copy, tag, sizeof tag_copy);
    if (is_one_piece(key, nonce, nonce_length, aad, aad_length, ciphertext, plaintext, tag))
        return key->backend->gcm_message(key, nonce, aad, aad_length, ciphertext, length, plaintext, NULL, tag);
    sm4_gcm_context context;
    sm4_gcm_init(&context, key, nonce, nonce_length);
    sm4_gcm_aad(&context, aad, aad_length);
    check(&context, (ciphertext && plaintext) || length == 0, CRYPTO_BAD_ARGUMENT);
    sm4_gcm_context first_pass = context;
    crypto_status status = liteseal_sm4_gcm_authenticate(&first_pass, ciphertext, length, tag);
    if (status) {
        crypto_wipe(&context, sizeof context);
        return status;
    }
    sm4_gcm_decrypt_update(&context, ciphertext, length, plaintext);
    status = sm4_gcm_verify(&context, tag);
    /* After a bus error the driver has wiped all that it had stored. */
    if (status && status != CRYPTO_BUS_ERROR)
        crypto_wipe(plaintext, length);
    return status;
}
