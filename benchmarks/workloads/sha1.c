/* SHA-1 (FIPS 180-4) of a file, read 32 KiB at a time. */
#include <string.h>

#include "workload.h"

enum { BLOCK_BYTES = 64, LENGTH_BYTES = 8, CHUNK_BYTES = 32 * 1024, STEPS = 80 };

static void compress(uint32_t state[5], const uint8_t block[BLOCK_BYTES])
{
    uint32_t schedule[STEPS];
    for (int t = 0; t < 16; t++)
        schedule[t] = load_big_endian(block + 4 * t);
    for (int t = 16; t < STEPS; t++)
        schedule[t] = rotate_left(schedule[t - 3] ^ schedule[t - 8] ^ schedule[t - 14] ^ schedule[t - 16], 1);

    uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
#pragma GCC unroll 4
    for (int stage = 0; stage < 4; stage++) {
        /* After five steps the variables are back in their registers. */
#pragma GCC unroll 5
        for (int t = 20 * stage; t < 20 * (stage + 1); t++) {
            uint32_t mixed = stage == 0   ? ((b & c) | (~b & d)) + 0x5a827999
                             : stage == 1 ? (b ^ c ^ d) + 0x6ed9eba1
                             : stage == 2 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc
                                          : (b ^ c ^ d) + 0xca62c1d6;
            uint32_t next = rotate_left(a, 5) + mixed + e + schedule[t];
            e = d, d = c, c = rotate_left(b, 30), b = a, a = next;
        }
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e;
}

/* Appends the padding to the message's last `length` bytes, and returns their new length. */
static size_t pad(uint8_t *tail, size_t length, uint64_t message_bits)
{
    size_t padded = (length + LENGTH_BYTES) / BLOCK_BYTES * BLOCK_BYTES + BLOCK_BYTES;
    memset(tail + length, 0, padded - length);
    tail[length] = 0x80;
    store_big_endian(tail + padded - 8, message_bits >> 32);
    store_big_endian(tail + padded - 4, message_bits);
    return padded;
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: sha1 FILE");
    FILE *input = open_file(argv[1], "rb");
    uint32_t state[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    uint8_t chunk[CHUNK_BYTES + BLOCK_BYTES];
    uint64_t message_bits = 0;

    for (int is_last = 0; !is_last;) {
        size_t length = fread(chunk, 1, CHUNK_BYTES, input);
        message_bits += 8 * length;
        is_last = length < CHUNK_BYTES;
        if (is_last)
            length = pad(chunk, length, message_bits);
        for (size_t offset = 0; offset < length; offset += BLOCK_BYTES)
            compress(state, chunk + offset);
    }
    for (size_t i = 0; i < COUNT(state); i++)
        printf("%08lx", (unsigned long)state[i]);
    putchar('\n');
    return 0;
}
