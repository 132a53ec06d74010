/* Blowfish (Schneier, 1993) in 64-bit CFB mode over a file, read and written a byte at a time. */
#include <string.h>

#include "workload.h"

enum { BLOCK_BYTES = 8, KEY_BYTES = 16, ROUNDS = 16 };

struct schedule {
    uint32_t subkeys[ROUNDS + 2];
    uint32_t boxes[4][256];
};

/* The fraction of pi, 32 bits an entry, which `source` in __init__.py computes. */
static const uint32_t pi_words[sizeof(struct schedule) / sizeof(uint32_t)] = {PI_WORDS};

static inline uint32_t scramble(const struct schedule *key, uint32_t half)
{
    uint32_t sum = key->boxes[0][half >> 24] + key->boxes[1][half >> 16 & 0xff];
    return (sum ^ key->boxes[2][half >> 8 & 0xff]) + key->boxes[3][half & 0xff];
}

static void encrypt_block(const struct schedule *key, uint32_t block[2])
{
    uint32_t left = block[0], right = block[1];
#pragma GCC unroll 8
    for (int round = 0; round < ROUNDS; round += 2) {
        left ^= key->subkeys[round];
        right ^= scramble(key, left) ^ key->subkeys[round + 1];
        left ^= scramble(key, right);
    }
    block[0] = right ^ key->subkeys[ROUNDS + 1];
    block[1] = left ^ key->subkeys[ROUNDS];
}

static void replace_entries(struct schedule *key, uint32_t *entries, size_t count, uint32_t block[2])
{
    for (size_t i = 0; i < count; i += 2) {
        encrypt_block(key, block);
        entries[i] = block[0];
        entries[i + 1] = block[1];
    }
}

static void expand_key(struct schedule *key, const uint8_t secret[KEY_BYTES])
{
    uint32_t block[2] = {0, 0};
    memcpy(key, pi_words, sizeof *key);
    for (size_t i = 0; i < COUNT(key->subkeys); i++)
        key->subkeys[i] ^= load_big_endian(secret + 4 * i % KEY_BYTES);
    replace_entries(key, key->subkeys, COUNT(key->subkeys), block);
    for (size_t box = 0; box < COUNT(key->boxes); box++)
        replace_entries(key, key->boxes[box], COUNT(key->boxes[box]), block);
}

int main(int argc, char **argv)
{
    require(argc == 5, "usage: blowfish INPUT OUTPUT KEY IV");
    FILE *input = open_file(argv[1], "rb"), *output = open_file(argv[2], "wb");
    uint8_t secret[KEY_BYTES], feedback[BLOCK_BYTES];
    struct schedule key;
    read_hex(secret, sizeof secret, argv[3]);
    read_hex(feedback, sizeof feedback, argv[4]);
    expand_key(&key, secret);

    int byte;
    for (unsigned used = 0; (byte = fgetc(input)) != EOF; used = (used + 1) % BLOCK_BYTES) {
        if (used == 0) {
            uint32_t block[2] = {load_big_endian(feedback), load_big_endian(feedback + 4)};
            encrypt_block(&key, block);
            store_big_endian(feedback, block[0]);
            store_big_endian(feedback + 4, block[1]);
        }
        feedback[used] ^= byte;
        fputc(feedback[used], output);
    }
    return fclose(output) != 0;
}
