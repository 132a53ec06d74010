/* SM4's keys and the modes ECB, CBC and CTR, on either backend.
 *
 * A backend takes whole blocks, so this file keeps what is left of a piece for the next call, and adds and
 * checks the padding.
 */
#include "backends.h"
#include "words.h"

#include <string.h>

crypto_status sm4_set_key(sm4_key *key, const sm4_backend *backend, const uint8_t bytes[SM4_KEY_BYTES])
{
    sm4_erase_key(key);
    if (!backend || !bytes)
        return CRYPTO_BAD_ARGUMENT;
    key->backend = backend;
    return key->status = backend->set_key(key->words, bytes);
}

void sm4_erase_key(sm4_key *key)
{
    crypto_wipe(key, sizeof *key);
}

static crypto_status status_of(const sm4_context *context)
{
    if (context->status)
        return context->status;
    if (!context->key)
        return CRYPTO_BAD_STATE;
    return context->key->backend ? context->key->status : CRYPTO_BAD_KEY;
}

static void report(size_t *written, size_t length)
{
    if (written)
        *written = length;
}

static enum sm4_operation operation_of(sm4_mode mode, bool decrypt)
{
    if (mode == SM4_ECB || mode == SM4_ECB_PKCS7)
        return decrypt ? SM4_ECB_DECRYPT : SM4_ECB_ENCRYPT;
    return mode == SM4_CTR ? SM4_COUNT_128 : decrypt ? SM4_CBC_DECRYPT : SM4_CBC_ENCRYPT;
}

static crypto_status init(sm4_context *context, const sm4_key *key, sm4_mode mode, const uint8_t *iv,
                          bool decrypt)
{
    bool padded = mode == SM4_ECB_PKCS7 || mode == SM4_CBC_PKCS7;
    *context = (sm4_context){.key = key, .operation = operation_of(mode, decrypt), .padded = padded};
    if (key && iv && (mode == SM4_CBC || mode == SM4_CBC_PKCS7 || mode == SM4_CTR))
        memcpy(context->chain, iv, SM4_BLOCK_BYTES);
    else if (!key || (mode != SM4_ECB && mode != SM4_ECB_PKCS7))
        context->status = CRYPTO_BAD_ARGUMENT;
    return status_of(context);
}

crypto_status sm4_encrypt_init(sm4_context *context, const sm4_key *key, sm4_mode mode, const uint8_t *iv)
{
    return init(context, key, mode, iv, false);
}

crypto_status sm4_decrypt_init(sm4_context *context, const sm4_key *key, sm4_mode mode, const uint8_t *iv)
{
    return init(context, key, mode, iv, true);
}

static void call_backend(sm4_context *context, enum sm4_operation operation, const uint8_t *input,
                         uint8_t *output, size_t count)
{
    const sm4_key *key = context->key;
    uint8_t *chain = (uint8_t *)context->chain, *next_chain = sm4_is_cbc(operation) ? chain : NULL;
    if (context->status == CRYPTO_OK && count)
        context->status = key->backend->run(key, operation, chain, input, output, count, next_chain);
}

size_t liteseal_sm4_blocks_until_wrap(const sm4_context *context, size_t count)
{
    /* GCM's counter wraps as the backend's does. It can be secret, so it must not reach a branch. */
    if (context->operation == SM4_COUNT_32)
        return count;
    uint32_t until_wrap = -load_be32((const uint8_t *)context->chain + 12);
    return until_wrap ? smaller(count, until_wrap) : count;
}

void liteseal_sm4_step_counter(sm4_context *context, size_t count)
{
    uint8_t *counter = (uint8_t *)context->chain;
    uint32_t low = load_be32(counter + 12) + count;
    store_be32(counter + 12, low);
    if (context->operation == SM4_COUNT_32)
        return;
    bool carry = low < count;
    for (int i = 11; carry && i >= 0; i--)
        carry = ++counter[i] == 0;
}

static void count_blocks(sm4_context *context, const uint8_t *input, uint8_t *output, size_t count)
{
    while (count) {
        size_t run = liteseal_sm4_blocks_until_wrap(context, count);
        call_backend(context, SM4_COUNT_32, input, output, run);
        liteseal_sm4_step_counter(context, run);
        input += run * SM4_BLOCK_BYTES;
        output += run * SM4_BLOCK_BYTES;
        count -= run;
    }
}

/* `pending` is a block of key stream, whose first `used` bytes are spent. */
static void add_key_stream(sm4_context *context, const uint8_t *input, uint8_t *output, size_t length)
{
    const uint8_t *stream = (uint8_t *)context->pending + context->used;
    for (size_t i = 0; i < length && context->status == CRYPTO_OK; i++)
        output[i] = input[i] ^ stream[i];
    context->used = (context->used + length) % SM4_BLOCK_BYTES;
}

static size_t update_counter_mode(sm4_context *context, const uint8_t *input, size_t length, uint8_t *output)
{
    size_t head = smaller(length, -context->used % SM4_BLOCK_BYTES), tail = (length - head) % SM4_BLOCK_BYTES;
    add_key_stream(context, input, output, head);
    count_blocks(context, input + head, output + head, (length - head) / SM4_BLOCK_BYTES);
    if (tail) {
        uint8_t *stream = memset(context->pending, 0, SM4_BLOCK_BYTES);
        count_blocks(context, stream, stream, 1);
        add_key_stream(context, input + length - tail, output + length - tail, tail);
    }
    return length;
}

/* `pending` has `used` bytes of input. The last whole block waits too, if it may be the padding. */
static size_t update_block_mode(sm4_context *context, const uint8_t *input, size_t length, uint8_t *output)
{
    size_t used = context->used, kept = (used + length) % SM4_BLOCK_BYTES;
    if (kept == 0 && sm4_unpads(context))
        kept = SM4_BLOCK_BYTES;
    size_t produced = used + length - kept;
    context->used = kept;
    if (produced == 0) {
        memcpy((uint8_t *)context->pending + used, input, length);
        return 0;
    }

    /* A block that began in an earlier call is completed here, so that no input is staged in `output`. */
    uint8_t first_block[SM4_BLOCK_BYTES];
    size_t first_length = used ? SM4_BLOCK_BYTES : 0, rest_length = produced - first_length;
    const uint8_t *rest = input + first_length - used;
    memcpy(first_block, context->pending, used);
    memcpy(first_block + used, input, first_length - used);
    memcpy(context->pending, input + length - kept, kept);
    /* In place, the output would overtake the input. */
    if (used && output == input)
        rest = memmove(output + first_length, rest, rest_length);
    call_backend(context, context->operation, first_block, output, first_length / SM4_BLOCK_BYTES);
    call_backend(context, context->operation, rest, output + first_length, rest_length / SM4_BLOCK_BYTES);
    crypto_wipe(first_block, first_length);
    return produced;
}

crypto_status sm4_update(sm4_context *context, const void *input, size_t length, void *output,
                         size_t *written)
{
    report(written, 0);
    if (status_of(context) || length == 0)
        return status_of(context);
    if (!input || !output)
        return context->status = CRYPTO_BAD_ARGUMENT;
    size_t produced = sm4_counts(context) ? update_counter_mode(context, input, length, output)
                                          : update_block_mode(context, input, length, output);
    if (context->status == CRYPTO_OK)
        report(written, produced);
    return context->status;
}

/* The number of padding bytes, or 0 if they are wrong, in a time that does not tell which. */
static size_t padding_length(const uint8_t *block)
{
    uint32_t length = block[SM4_BLOCK_BYTES - 1], wrong = (SM4_BLOCK_BYTES - length) >> 8;
    for (uint32_t i = 0; i < SM4_BLOCK_BYTES; i++)
        wrong |= (block[SM4_BLOCK_BYTES - 1 - i] ^ length) & (i - length) >> 8;
    return length & -(uint32_t)(wrong == 0);
}

static crypto_status finish_padding(sm4_context *context, uint8_t *output, size_t *written)
{
    uint8_t *block = (uint8_t *)context->pending;
    size_t missing = SM4_BLOCK_BYTES - context->used;
    if (sm4_unpads(context) && missing)
        return CRYPTO_BAD_LENGTH;
    if (!output)
        return CRYPTO_BAD_ARGUMENT;
    memset(block + context->used, missing, missing);
    call_backend(context, context->operation, block, block, 1);
    if (context->status)
        return context->status;

    size_t padding = sm4_unpads(context) ? padding_length(block) : 0;
    if (sm4_unpads(context) && padding == 0)
        return CRYPTO_BAD_PADDING;
    memcpy(output, block, SM4_BLOCK_BYTES - padding);
    report(written, SM4_BLOCK_BYTES - padding);
    return CRYPTO_OK;
}

crypto_status sm4_final(sm4_context *context, void *output, size_t *written)
{
    report(written, 0);
    crypto_status status = status_of(context);
    if (status == CRYPTO_OK && context->padded)
        status = finish_padding(context, output, written);
    else if (status == CRYPTO_OK && context->used && !sm4_counts(context))
        status = CRYPTO_BAD_LENGTH;
    crypto_wipe(context, sizeof *context);
    return status;
}

crypto_status liteseal_sm4_conclude(sm4_context *context, const uint8_t *input, size_t length, uint8_t *output,
                                    size_t *written)
{
    if (status_of(context) == CRYPTO_OK && !sm4_takes_length(context, length))
        context->status = CRYPTO_BAD_LENGTH;

    size_t body, tail;
    sm4_update(context, input, length, output, &body);
    crypto_status status = sm4_final(context, body ? output + body : output, &tail);
    if (status)
        crypto_wipe(output, body);
    report(written, status ? 0 : body + tail);
    return status;
}

/* Whether one run of the backend does it all, so that no context is needed. */
ALWAYS_INLINE bool is_one_run(sm4_mode mode, const uint8_t *iv, size_t length)
{
    if (length == 0 || length % SM4_BLOCK_BYTES)
        return false;
    if (mode == SM4_CTR)
        return iv && length / SM4_BLOCK_BYTES - 1 <= ~load_be32(iv + 12);
    return mode == SM4_ECB || (mode == SM4_CBC && iv);
}

static crypto_status in_one_call(const sm4_key *key, sm4_mode mode, const uint8_t *iv, const void *input,
                                 size_t length, void *output, size_t *written, bool decrypt)
{
    uint32_t counter[SM4_BLOCK_WORDS];
    if (mode == SM4_CTR && iv)
        iv = take_snapshot(counter, iv, sizeof counter);
    if (key && key->backend && key->status == CRYPTO_OK && input && output && is_one_run(mode, iv, length)) {
        enum sm4_operation operation = mode == SM4_CTR ? SM4_COUNT_32 : operation_of(mode, decrypt);
        crypto_status status = key->backend->run(key, operation, iv, input, output, length / SM4_BLOCK_BYTES, NULL);
        report(written, status ? 0 : length);
        return status;
    }
    sm4_context context;
    init(&context, key, mode, iv, decrypt);
    return liteseal_sm4_conclude(&context, input, length, output, written);
}

crypto_status sm4_encrypt(const sm4_key *key, sm4_mode mode, const uint8_t *iv, const void *input,
                          size_t length, void *output, size_t *written)
{
    return in_one_call(key, mode, iv, input, length, output, written, false);
}

crypto_status sm4_decrypt(const sm4_key *key, sm4_mode mode, const uint8_t *iv, const void *input,
                          size_t length, void *output, size_t *written)
{
    return in_one_call(key, mode, iv, input, length, output, written, true);
}
