/* SM4-GCM on a whole message, for which the core gets its key once and keeps the digest throughout. */
#include "../crypto/words.h"
#include "cores.h"

static struct port *const port = &liteseal_sm4_port;

/* Volatile, or gcc would call memset and memcpy, whose misses cost more than they save on one block. */
static void fill(volatile uint32_t *block, const uint8_t *bytes, size_t length)
{
    for (int i = 0; i < SM4_BLOCK_WORDS; i++)
        block[i] = 0;
    for (size_t i = 0; i < length; i++)
        ((volatile uint8_t *)block)[i] = bytes[i];
}

/* Moves a string in whole blocks, the last filled up with zeros. The command `hash` has no output. */
static void run_string(uint32_t command, const uint8_t *input, uint8_t *output, size_t length)
{
    size_t left = length % SM4_BLOCK_BYTES, whole = length - left;
    if (whole)
        liteseal_port_move(port, command, input, output, whole);
    if (left == 0 || port->failure)
        return;
    uint32_t block[SM4_BLOCK_WORDS];
    fill(block, input + whole, left);
    /* The hash must not see the key stream past the end, so a part of a block takes two commands. */
    if (command != SM4_COMMAND(GCM_ENCRYPT))
        liteseal_port_send(port, SM4_COMMAND(HASH), block, sizeof block);
    if (output) {
        volatile uint8_t *bytes = (volatile uint8_t *)block;
        liteseal_port_exchange(port, SM4_COMMAND(CTR), block, block, sizeof block);
        for (size_t i = 0; i < left; i++)
            output[whole + i] = bytes[i];
        for (size_t i = left; i < sizeof block; i++)
            bytes[i] = 0;
    }
    if (command == SM4_COMMAND(GCM_ENCRYPT))
        liteseal_port_send(port, SM4_COMMAND(HASH), block, sizeof block);
    fill(block, NULL, 0);
}

typedef struct {
    /* HASH_START takes the first two in one piece. */
    uint32_t subkey[SM4_BLOCK_WORDS], aad_digest[SM4_BLOCK_WORDS];
    uint32_t tag_mask[SM4_BLOCK_WORDS], lengths[SM4_BLOCK_WORDS], tag[SM4_BLOCK_WORDS];
} gcm_state;

/* Runs `command` over the text, ends the hash, and leaves the resulting tag in `state`. */
static void run_pass(gcm_state *state, uint32_t command, const uint8_t *input, uint8_t *output, size_t length)
{
    run_string(command, input, output, length);
    liteseal_port_send(port, SM4_COMMAND(HASH), state->lengths, SM4_BLOCK_BYTES);
    liteseal_port_receive(port, SM4_COMMAND(DIGEST), state->tag, SM4_BLOCK_BYTES);
    for (int i = 0; i < SM4_BLOCK_WORDS; i++)
        state->tag[i] ^= state->tag_mask[i];
}

static bool has_tag(const gcm_state *state, const uint8_t *expected_tag)
{
    uint32_t difference = 0;
    for (size_t i = 0; i < SM4_BLOCK_WORDS; i++)
        difference |= state->tag[i] ^ load_le32(expected_tag + 4 * i);
    return difference == 0;
}

static crypto_status encrypt_and_close(gcm_state *state, const uint8_t *input, size_t length, uint8_t *output,
                                       uint8_t *tag)
{
    run_pass(state, SM4_COMMAND(GCM_ENCRYPT), input, output, length);
    crypto_status status = liteseal_port_close(port);
    /* A core that failed gives a digest of zeros, and the tag would be the bare mask. */
    for (size_t i = 0; i < SM4_BLOCK_WORDS && status == CRYPTO_OK; i++)
        store_le32(tag + 4 * i, state->tag[i]);
    return status;
}

/* The two passes of sm4_gcm_decrypt. The second resumes the hash from the end of the associated data. */
static crypto_status decrypt_and_close(gcm_state *state, const uint8_t *input, size_t length, uint8_t *output,
                                       const uint8_t *expected_tag)
{
    liteseal_port_receive(port, SM4_COMMAND(DIGEST), state->aad_digest, SM4_BLOCK_BYTES);
    run_pass(state, SM4_COMMAND(HASH), input, NULL, length);
    bool writes_output = has_tag(state, expected_tag) && !port->failure;
    if (writes_output) {
        liteseal_port_send(port, SM4_COMMAND(HASH_START), state, 2 * SM4_BLOCK_BYTES);
        run_pass(state, SM4_COMMAND(GCM_DECRYPT), input, output, length);
    }
    crypto_status status = liteseal_port_close(port);
    if (status == CRYPTO_OK && !has_tag(state, expected_tag))
        status = CRYPTO_BAD_TAG;
    /* After a bus error the DMA engine has wiped all that it had stored. */
    if (writes_output && status && status != CRYPTO_BUS_ERROR)
        crypto_wipe(output, length);
    return status;
}

crypto_status liteseal_sm4_gcm_message(const sm4_key *key, const uint8_t *nonce, const uint8_t *aad,
                                       size_t aad_length, const uint8_t *input, size_t length, uint8_t *output,
                                       uint8_t *tag, const uint8_t *expected_tag)
{
    gcm_state state;
    uint32_t counter[SM4_BLOCK_WORDS];
    fill(counter, nonce, SM4_GCM_USUAL_NONCE_BYTES);
    ((uint8_t *)counter)[SM4_BLOCK_BYTES - 1] = 1;
    crypto_status status = liteseal_sm4_open(key, SM4_COUNT_32, (uint8_t *)counter);
    if (status)
        return status;

    /* The subkey is the encryption of zeros, and the first block of key stream masks the tag. */
    fill(state.aad_digest, NULL, 0);
    liteseal_port_exchange(port, SM4_COMMAND(ECB_ENCRYPT), state.aad_digest, state.subkey, SM4_BLOCK_BYTES);
    liteseal_port_exchange(port, SM4_COMMAND(CTR), state.aad_digest, state.tag_mask, SM4_BLOCK_BYTES);
    liteseal_port_send(port, SM4_COMMAND(HASH_START), &state, 2 * SM4_BLOCK_BYTES);
    store_be64((uint8_t *)state.lengths, 8 * (uint64_t)aad_length);
    store_be64((uint8_t *)state.lengths + 8, 8 * (uint64_t)length);

    run_string(SM4_COMMAND(HASH), aad, NULL, aad_length);
    status = expected_tag ? decrypt_and_close(&state, input, length, output, expected_tag)
                          : encrypt_and_close(&state, input, length, output, tag);
    fill(state.subkey, NULL, 0);
    fill(state.aad_digest, NULL, 0);
    fill(state.tag_mask, NULL, 0);
    fill(state.tag, NULL, 0);
    return status;
}
