/* The SM4 core as two backends, which differ in who expands the key. */
#include "../crypto/words.h"
#include "cores.h"

#include <string.h>

struct port liteseal_sm4_port = {.base = CSR_SM4_BASE, .feature = CSR_FEATURES_PRESENT_SM4, .core = DMA_CORE(SM4)};
static struct port *const port = &liteseal_sm4_port;

const uint8_t liteseal_sm4_commands[] = {
    [SM4_ECB_ENCRYPT] = SM4_COMMAND(ECB_ENCRYPT), [SM4_ECB_DECRYPT] = SM4_COMMAND(ECB_DECRYPT),
    [SM4_CBC_ENCRYPT] = SM4_COMMAND(CBC_ENCRYPT), [SM4_CBC_DECRYPT] = SM4_COMMAND(CBC_DECRYPT),
    [SM4_COUNT_32] = SM4_COMMAND(CTR),
};

const uint8_t liteseal_sm4_gcm_commands[] = {
    [SM4_GCM_HASH] = SM4_COMMAND(HASH),
    [SM4_GCM_ENCRYPT] = SM4_COMMAND(GCM_ENCRYPT),
    [SM4_GCM_DECRYPT] = SM4_COMMAND(GCM_DECRYPT),
};

crypto_status liteseal_sm4_open(const sm4_key *key, enum sm4_operation operation, const uint8_t *chain)
{
    crypto_status status = liteseal_port_open(port);
    if (status)
        return status;
    if (key->backend == &sm4_hardware)
        liteseal_port_send(port, SM4_COMMAND(KEY), key->words, SM4_KEY_BYTES);
    else
        liteseal_port_send(port, SM4_COMMAND(ROUND_KEYS), key->words, sizeof key->words);
    if (sm4_uses_chain(operation))
        liteseal_port_send(port, SM4_COMMAND(IV), chain, SM4_BLOCK_BYTES);
    return CRYPTO_OK;
}

void liteseal_sm4_run_last_cbc_block(enum sm4_operation operation, const uint8_t *input, uint8_t *output,
                                     uint8_t *next_chain)
{
    if (port->failure)
        return;
    if (operation == SM4_CBC_DECRYPT) {
        take_snapshot(next_chain, input, SM4_BLOCK_BYTES);
        liteseal_port_exchange(port, SM4_COMMAND(CBC_DECRYPT), next_chain, output, SM4_BLOCK_BYTES);
    } else {
        liteseal_port_exchange(port, SM4_COMMAND(CBC_ENCRYPT), input, next_chain, SM4_BLOCK_BYTES);
        memcpy(output, next_chain, SM4_BLOCK_BYTES);
    }
}

static crypto_status run(const sm4_key *key, enum sm4_operation operation, const uint8_t *chain,
                         const uint8_t *input, uint8_t *output, size_t count, uint8_t *next_chain)
{
    crypto_status status = liteseal_sm4_open(key, operation, chain);
    if (status)
        return status;
    size_t length = (next_chain ? count - 1 : count) * SM4_BLOCK_BYTES;
    if (length)
        liteseal_port_exchange(port, liteseal_sm4_commands[operation], input, output, length);
    if (next_chain)
        liteseal_sm4_run_last_cbc_block(operation, input + length, output + length, next_chain);
    return liteseal_port_close(port);
}

_Static_assert(offsetof(sm4_gcm_context, hash) == offsetof(sm4_gcm_context, hash_key) + SM4_BLOCK_BYTES,
               "the core takes the subkey and the digest in one piece");

crypto_status liteseal_sm4_gcm_open(const sm4_gcm_context *context, enum sm4_gcm_duty duty)
{
    const sm4_context *counter = &context->counter;
    crypto_status status = duty == SM4_GCM_HASH
                               ? liteseal_port_open(port)
                               : liteseal_sm4_open(counter->key, SM4_COUNT_32, (const uint8_t *)counter->chain);
    const uint8_t *subkey_and_digest = (const uint8_t *)context + offsetof(sm4_gcm_context, hash_key);
    if (status == CRYPTO_OK)
        liteseal_port_send(port, SM4_COMMAND(HASH_START), subkey_and_digest, 2 * SM4_BLOCK_BYTES);
    return status;
}

crypto_status liteseal_sm4_gcm_close(sm4_gcm_context *context)
{
    liteseal_port_receive(port, SM4_COMMAND(DIGEST), context->hash, SM4_BLOCK_BYTES);
    return liteseal_port_close(port);
}

static crypto_status gcm(sm4_gcm_context *context, enum sm4_gcm_duty duty, const uint8_t *input, uint8_t *output,
                         size_t count)
{
    crypto_status status = liteseal_sm4_gcm_open(context, duty);
    if (status)
        return status;
    liteseal_port_move(port, liteseal_sm4_gcm_commands[duty], input, output, count * SM4_BLOCK_BYTES);
    return liteseal_sm4_gcm_close(context);
}

static crypto_status keep_key(uint32_t *words, const uint8_t *key)
{
    memcpy(words, key, SM4_KEY_BYTES);
    return liteseal_port_probe(port);
}

static crypto_status keep_round_keys(uint32_t *words, const uint8_t *key)
{
    liteseal_sm4_expand_key(words, key);
    for (int i = 0; i < SM4_ROUNDS; i++)
        store_be32((uint8_t *)&words[i], words[i]);
    return liteseal_port_probe(port);
}

const sm4_backend sm4_hardware = {
    .set_key = keep_key, .run = run, .gcm = gcm, .gcm_message = liteseal_sm4_gcm_message};
const sm4_backend sm4_hardware_round_keys = {
    .set_key = keep_round_keys, .run = run, .gcm = gcm, .gcm_message = liteseal_sm4_gcm_message};

const sm4_backend *sm4_fastest(void)
{
    return liteseal_port_probe(port) == CRYPTO_OK ? &sm4_hardware : &sm4_software;
}
