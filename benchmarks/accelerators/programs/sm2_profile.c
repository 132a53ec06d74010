/* Times the steps of SM3, SM4 and the TRNG that Zheng et al. list, and prints a name and cycles for each. */
#include <liteseal.h>
#include <stdio.h>
#include <unistd.h>

/* For its message expansion, which no call runs alone. */
#include "../../../firmware/crypto/sm3_software.c"

/* The second run is timed, so that code and data are in the cache. */
#define TIME(name, statement)                                  \
    do {                                                       \
        uint64_t start = 0;                                    \
        for (volatile int run = 0; run < 2; run++) {           \
            start = liteseal_cycles();                         \
            statement;                                         \
        }                                                      \
        uint64_t cycles = liteseal_cycles() - start;           \
        printf("%s %lu\n", name, (unsigned long)cycles);       \
    } while (0)

#define ONE_BLOCK_MESSAGE_BYTES 32

static _Alignas(4) uint8_t text[128], result[sizeof text];
static int failed;

static __attribute__((noipa)) void expand_block(const uint8_t *block, uint32_t *w)
{
#pragma GCC unroll 4
    for (int j = 0; j < BLOCK_WORDS; j++)
        w[j] = load_be32(block + 4 * j);
#pragma GCC unroll 4
    for (int j = BLOCK_WORDS; j < ROUNDS + 4; j++)
        w[j] = expand(w + j);
}

/* A backend that does nothing, so that a call on it takes only the time of the layer above. */
static crypto_status skip_blocks(const sm4_key *key, enum sm4_operation operation, const uint8_t *chain,
                                 const uint8_t *input, uint8_t *output, size_t count, uint8_t *next_chain)
{
    (void)key, (void)operation, (void)chain, (void)input, (void)output, (void)count, (void)next_chain;
    return CRYPTO_OK;
}

int main(void)
{
    uint32_t w[ROUNDS + 4];
    TIME("sm3_expansion", expand_block(text, w));
    TIME("sm3_block", failed |= compress(result, text, 1));
    TIME("sm3_software", failed |= sm3(&sm3_software, text, ONE_BLOCK_MESSAGE_BYTES, result));
    TIME("sm3_hardware", failed |= sm3(&sm3_hardware, text, ONE_BLOCK_MESSAGE_BYTES, result));

    sm4_key key;
    TIME("sm4_key", failed |= sm4_set_key(&key, &sm4_software, text));
    TIME("sm4_encrypt", failed |= sm4_software.run(&key, SM4_ECB_ENCRYPT, NULL, text, result, 1, NULL));
    TIME("sm4_decrypt", failed |= sm4_software.run(&key, SM4_ECB_DECRYPT, NULL, text, result, 1, NULL));
    sm4_key stub_key = {.backend = &(sm4_backend){.run = skip_blocks}};
    TIME("sm4_grouping", failed |= sm4_encrypt(&stub_key, SM4_ECB, NULL, text, SM4_BLOCK_BYTES, result, NULL));
    TIME("sm4_software", failed |= sm4_encrypt(&key, SM4_ECB, NULL, text, sizeof text, result, NULL));
    failed |= sm4_set_key(&key, &sm4_hardware, text);
    TIME("sm4_hardware", failed |= sm4_encrypt(&key, SM4_ECB, NULL, text, sizeof text, result, NULL));

    failed |= getentropy(result, sizeof result); /* leaves no bytes waiting */
    TIME("trng_hardware", failed |= getentropy(result, 32));
    if (failed)
        fputs("a call failed: this needs the SM3 and SM4 cores\n", stderr);
    return failed != 0;
}
