/* SM4's software backend: ECB, CBC and CTR over batches of blocks. */
#include "backends.h"
#include "words.h"

typedef struct {
    enum sm4_operation operation;
    uint32_t chain[SM4_BLOCK_WORDS];
    /* `text` is the only copy of the input that is used. `blocks` goes through the rounds. */
    sm4_batch text, blocks;
} mode_state;

static crypto_status set_key(uint32_t *round_keys, const uint8_t *key)
{
    liteseal_sm4_expand_key(round_keys, key);
    return CRYPTO_OK;
}

static void load_block(mode_state *state, size_t index, const uint8_t *input)
{
    for (size_t word = 0; word < SM4_BLOCK_WORDS; word++) {
        uint32_t value = state->text[word][index] = load_be32(input + 4 * word);
        if (state->operation == SM4_CBC_ENCRYPT)
            value ^= state->chain[word];
        else if (state->operation == SM4_COUNT_32)
            value = state->chain[word];
        state->blocks[word][index] = value;
    }
    if (state->operation == SM4_COUNT_32)
        state->chain[SM4_BLOCK_WORDS - 1]++;
}

static void store_block(mode_state *state, size_t index, uint8_t *output)
{
    for (size_t word = 0; word < SM4_BLOCK_WORDS; word++) {
        uint32_t value = state->blocks[SM4_BLOCK_WORDS - 1 - word][index];
        if (state->operation == SM4_CBC_ENCRYPT) {
            state->chain[word] = value;
        } else if (state->operation == SM4_CBC_DECRYPT) {
            value ^= state->chain[word];
            state->chain[word] = state->text[word][index];
        } else if (state->operation == SM4_COUNT_32) {
            value ^= state->text[word][index];
        }
        store_be32(output + 4 * word, value);
    }
}

static crypto_status run(const sm4_key *key, enum sm4_operation operation, const uint8_t *chain,
                         const uint8_t *input, uint8_t *output, size_t count, uint8_t *next_chain)
{
    mode_state state = {.operation = operation};
    for (size_t word = 0; word < SM4_BLOCK_WORDS && sm4_uses_chain(operation); word++)
        state.chain[word] = load_be32(chain + 4 * word);

    bool decrypt = operation == SM4_ECB_DECRYPT || operation == SM4_CBC_DECRYPT;
    while (count) {
        size_t batch_count = smaller(count, operation == SM4_CBC_ENCRYPT ? 1 : SM4_BATCH_BLOCKS);
        for (size_t index = 0; index < batch_count; index++, input += SM4_BLOCK_BYTES)
            load_block(&state, index, input);
        liteseal_sm4_run_rounds(key->words, decrypt, state.blocks, batch_count);
        for (size_t index = 0; index < batch_count; index++, output += SM4_BLOCK_BYTES)
            store_block(&state, index, output);
        count -= batch_count;
    }

    for (size_t word = 0; word < SM4_BLOCK_WORDS && next_chain; word++)
        store_be32(next_chain + 4 * word, state.chain[word]);
    crypto_wipe(&state, sizeof state);
    return CRYPTO_OK;
}

const sm4_backend sm4_software = {.set_key = set_key, .run = run};
