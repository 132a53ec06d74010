/* SM4's 32 rounds in portable C, with no secret-dependent address or branch.
 *
 * The S-box circuit has 32 lanes and a block needs four per round. So up to eight independent blocks are transposed
 * into bit planes and share each evaluation. A single block skips the transposition.
 */
#include "backends.h"
#include "sm4_sbox.h"

_Static_assert(SM4_BATCH_BLOCKS == SM4_PLANE_COUNT, "the transposition is square");

static void run_single(const uint32_t *round_keys, unsigned index_mask, sm4_batch batch)
{
    uint32_t x0 = batch[0][0], x1 = batch[1][0], x2 = batch[2][0], x3 = batch[3][0];
    for (unsigned round = 0; round < SM4_ROUNDS; round++) {
        uint32_t s = substitute_word(x1 ^ x2 ^ x3 ^ round_keys[round ^ index_mask]);
        uint32_t next = x0 ^ s ^ rotate_left(s, 2) ^ rotate_left(s, 10) ^ rotate_left(s, 18) ^ rotate_left(s, 24);
        x0 = x1, x1 = x2, x2 = x3, x3 = next;
    }
    batch[0][0] = x0, batch[1][0] = x1, batch[2][0] = x2, batch[3][0] = x3;
}

/* Transposes the 8 x 8 bit matrix in each byte position: bit j of words[i] and bit i of words[j] are exchanged. */
static void transpose_bits(uint32_t words[SM4_PLANE_COUNT])
{
    static const uint32_t masks[] = {0x55555555, 0x33333333, 0x0f0f0f0f};
#pragma GCC unroll 3
    for (int level = 0; level < 3; level++) {
        int distance = 1 << level;
#pragma GCC unroll 8
        for (int i = 0; i < SM4_PLANE_COUNT; i++) {
            if (i & distance)
                continue;
            uint32_t difference = (words[i] >> distance ^ words[i + distance]) & masks[level];
            words[i + distance] ^= difference;
            words[i] ^= difference << distance;
        }
    }
}

/* Returns plane `bit` of a batch in which every block has `word`. */
ALWAYS_INLINE uint32_t broadcast_plane(uint32_t word, int bit)
{
    uint32_t lowest_bits = word >> bit & 0x01010101u;
    return (lowest_bits << 8) - lowest_bits;
}

/* The linear map takes the S-box's output constant to this one, which is added in its place. */
#define MAPPED_OUTPUT_CONSTANT 0x4f4f4f4fu

/* Rotating a word by whole bytes rotates each plane. Rotating it by 2 moves each plane up two positions, and the
 * two that wrap around move up one byte. */
static void run_sliced_round(sm4_batch planes, unsigned round, uint32_t round_key)
{
    uint32_t s[SM4_PLANE_COUNT], *target = planes[round % SM4_BLOCK_WORDS];
    const uint32_t *x1 = planes[(round + 1) % SM4_BLOCK_WORDS], *x2 = planes[(round + 2) % SM4_BLOCK_WORDS];
    const uint32_t *x3 = planes[(round + 3) % SM4_BLOCK_WORDS];
#pragma GCC unroll 8
    for (int bit = 0; bit < SM4_PLANE_COUNT; bit++)
        s[bit] = x1[bit] ^ x2[bit] ^ x3[bit] ^ broadcast_plane(round_key ^ SM4_SBOX_INPUT_CONSTANT, bit);
    substitute_planes(s);
#pragma GCC unroll 8
    for (int bit = 0; bit < SM4_PLANE_COUNT; bit++) {
        uint32_t shifted = bit < 2 ? rotate_left(s[bit + 6], 8) : s[bit - 2];
        target[bit] ^= s[bit] ^ rotate_left(s[bit], 24) ^ shifted ^ rotate_left(shifted, 8) ^
                       rotate_left(shifted, 16) ^ broadcast_plane(MAPPED_OUTPUT_CONSTANT, bit);
    }
}

static void run_sliced(const uint32_t *round_keys, unsigned index_mask, sm4_batch batch)
{
    for (int word = 0; word < SM4_BLOCK_WORDS; word++)
        transpose_bits(batch[word]);
    for (unsigned round = 0; round < SM4_ROUNDS; round++)
        run_sliced_round(batch, round, round_keys[round ^ index_mask]);
    for (int word = 0; word < SM4_BLOCK_WORDS; word++)
        transpose_bits(batch[word]);
}

void liteseal_sm4_run_rounds(const uint32_t round_keys[SM4_ROUNDS], bool decrypt, sm4_batch batch, size_t count)
{
    unsigned index_mask = decrypt ? SM4_ROUNDS - 1 : 0;
    if (count == 1)
        run_single(round_keys, index_mask, batch);
    else
        run_sliced(round_keys, index_mask, batch);
}
