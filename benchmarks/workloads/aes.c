/* AES-256 (FIPS 197) in CBC mode over a file, with unrolled rounds and a table for each row. */
#include <string.h>

#include "workload.h"

enum { BLOCK_BYTES = 16, KEY_WORDS = 8, ROUNDS = 14 };

/* Entry [row][byte] is what that byte adds to its column: through SubBytes and MixColumns in
 * `round_table`, and through SubBytes alone in `last_table`. */
static uint32_t round_table[4][256], last_table[4][256];
static uint32_t round_keys[4 * (ROUNDS + 1)];

static uint8_t times_two(uint8_t element)
{
    return element << 1 ^ (element & 0x80 ? 0x1b : 0);
}

static void make_tables(void)
{
    uint8_t power[255], inverse[256] = {0};
    power[0] = 1;
    for (int i = 1; i < 255; i++)
        power[i] = power[i - 1] ^ times_two(power[i - 1]);
    for (int i = 0; i < 255; i++)
        inverse[power[i]] = power[(255 - i) % 255];

    for (int byte = 0; byte < 256; byte++) {
        uint32_t x = inverse[byte];
        uint32_t spread = x ^ x << 1 ^ x << 2 ^ x << 3 ^ x << 4;
        uint32_t s = (spread ^ spread >> 8 ^ 0x63) & 0xff, twice = times_two(s);
        uint32_t column = twice << 24 | s << 16 | s << 8 | (twice ^ s);
        for (int row = 0; row < 4; row++) {
            round_table[row][byte] = rotate_left(column, (32 - 8 * row) % 32);
            last_table[row][byte] = s << (24 - 8 * row);
        }
    }
}

static inline uint32_t look_up(uint32_t table[4][256], uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    return table[0][a >> 24] ^ table[1][b >> 16 & 0xff] ^ table[2][c >> 8 & 0xff] ^ table[3][d & 0xff];
}

static void expand_key(const uint8_t *key)
{
    uint8_t constant = 1;
    for (size_t i = 0; i < KEY_WORDS; i++)
        round_keys[i] = load_big_endian(key + 4 * i);
    for (size_t i = KEY_WORDS; i < COUNT(round_keys); i++) {
        uint32_t word = round_keys[i - 1];
        if (i % 4 == 0)
            word = look_up(last_table, word, word, word, word);
        if (i % KEY_WORDS == 0) {
            word = rotate_left(word, 8) ^ (uint32_t)constant << 24;
            constant = times_two(constant);
        }
        round_keys[i] = round_keys[i - KEY_WORDS] ^ word;
    }
}

static void encrypt_block(uint8_t block[BLOCK_BYTES])
{
    const uint32_t *key = round_keys;
    uint32_t a = load_big_endian(block) ^ key[0], b = load_big_endian(block + 4) ^ key[1];
    uint32_t c = load_big_endian(block + 8) ^ key[2], d = load_big_endian(block + 12) ^ key[3];
#pragma GCC unroll 14
    for (int round = 1; round <= ROUNDS; round++) {
        uint32_t(*table)[256] = round < ROUNDS ? round_table : last_table;
        key += 4;
        uint32_t next_a = look_up(table, a, b, c, d) ^ key[0], next_b = look_up(table, b, c, d, a) ^ key[1];
        uint32_t next_c = look_up(table, c, d, a, b) ^ key[2], next_d = look_up(table, d, a, b, c) ^ key[3];
        a = next_a, b = next_b, c = next_c, d = next_d;
    }
    store_big_endian(block, a);
    store_big_endian(block + 4, b);
    store_big_endian(block + 8, c);
    store_big_endian(block + 12, d);
}

int main(int argc, char **argv)
{
    require(argc == 5, "usage: aes INPUT OUTPUT KEY IV");
    FILE *input = open_file(argv[1], "rb"), *output = open_file(argv[2], "wb");
    uint8_t key[4 * KEY_WORDS], chain[BLOCK_BYTES], block[BLOCK_BYTES];
    read_hex(key, sizeof key, argv[3]);
    read_hex(chain, sizeof chain, argv[4]);
    make_tables();
    expand_key(key);

    size_t length;
    do {
        length = fread(block, 1, BLOCK_BYTES, input);
        memset(block + length, BLOCK_BYTES - length, BLOCK_BYTES - length); /* PKCS #7 padding */
        for (int i = 0; i < BLOCK_BYTES; i++)
            chain[i] ^= block[i];
        encrypt_block(chain);
        fwrite(chain, 1, BLOCK_BYTES, output);
    } while (length == BLOCK_BYTES);
    return fclose(output) != 0;
}
