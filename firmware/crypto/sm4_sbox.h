/* SM4's S-box as a bitsliced Boolean circuit, so that no address or branch depends on its input.
 *
 * The S-box is an inversion in GF(2^8) between two affine maps (cores/sm4/constants.py). The inversion is computed
 * in the tower field GF(((2^2)^2)^2) with Canright's normal bases. Each word is a bit plane: it holds one bit of up
 * to 32 independent bytes.
 */
#ifndef LITESEAL_CRYPTO_SM4_SBOX_H
#define LITESEAL_CRYPTO_SM4_SBOX_H

#include "words.h"

#define SM4_PLANE_COUNT 8

typedef struct {
    uint32_t high, low;
} gf4;

typedef struct {
    gf4 high, low;
} gf16;

ALWAYS_INLINE gf4 gf4_add(gf4 x, gf4 y)
{
    return (gf4){x.high ^ y.high, x.low ^ y.low};
}

ALWAYS_INLINE gf4 gf4_multiply(gf4 x, gf4 y)
{
    uint32_t cross = (x.high ^ x.low) & (y.high ^ y.low);
    return (gf4){(x.high & y.high) ^ cross, (x.low & y.low) ^ cross};
}

/* In GF(4), the square is also the inverse. */
ALWAYS_INLINE gf4 gf4_square(gf4 x)
{
    return (gf4){x.low, x.high};
}

/* Multiplies by N, the constant term of the polynomial that defines GF(16) over GF(4). */
ALWAYS_INLINE gf4 gf4_scale(gf4 x)
{
    return (gf4){x.low, x.high ^ x.low};
}

ALWAYS_INLINE gf16 gf16_add(gf16 x, gf16 y)
{
    return (gf16){gf4_add(x.high, y.high), gf4_add(x.low, y.low)};
}

ALWAYS_INLINE gf16 gf16_multiply(gf16 x, gf16 y)
{
    gf4 cross = gf4_scale(gf4_multiply(gf4_add(x.high, x.low), gf4_add(y.high, y.low)));
    return (gf16){gf4_add(gf4_multiply(x.high, y.high), cross), gf4_add(gf4_multiply(x.low, y.low), cross)};
}

/* Returns x^2 times the constant term of the polynomial that defines GF(256) over GF(16). */
ALWAYS_INLINE gf16 gf16_square_and_scale(gf16 x)
{
    return (gf16){gf4_square(gf4_add(x.high, x.low)), gf4_square(gf4_scale(x.low))};
}

ALWAYS_INLINE gf16 gf16_invert(gf16 x)
{
    gf4 norm = gf4_add(gf4_scale(gf4_square(gf4_add(x.high, x.low))), gf4_multiply(x.high, x.low));
    gf4 inverse_norm = gf4_square(norm);
    return (gf16){gf4_multiply(inverse_norm, x.low), gf4_multiply(inverse_norm, x.high)};
}

/* Returns the sum of the planes that the bits of the constant `row` select: one row of a matrix product. */
ALWAYS_INLINE uint32_t sum_planes(const uint32_t planes[SM4_PLANE_COUNT], unsigned row)
{
    uint32_t sum = 0;
#pragma GCC unroll 8
    for (int bit = 0; bit < SM4_PLANE_COUNT; bit++)
        sum ^= row >> bit & 1 ? planes[bit] : 0;
    return sum;
}

/* S(x) is substitute_planes(x ^ SM4_SBOX_INPUT_CONSTANT) ^ SM4_SBOX_OUTPUT_CONSTANT in every byte. Callers add the
 * constants to whole words, which is cheaper than complementing planes. */
#define SM4_SBOX_INPUT_CONSTANT 0x75757575u
#define SM4_SBOX_OUTPUT_CONSTANT 0xd3d3d3d3u

/* Each matrix combines SM4's linear map with the change of basis. They map SM4's generator to 0x7f in the tower
 * field and include a factor 0xc6 that cancels in the inversion: of the 2,040 choices, none has fewer terms. */
ALWAYS_INLINE void substitute_planes(uint32_t planes[SM4_PLANE_COUNT])
{
    gf16 high = {{sum_planes(planes, 0x24), sum_planes(planes, 0x36)},
                 {sum_planes(planes, 0x20), sum_planes(planes, 0x67)}};
    gf16 low = {{sum_planes(planes, 0x99), sum_planes(planes, 0xb0)},
                {sum_planes(planes, 0x46), sum_planes(planes, 0x02)}};

    gf16 inverse_norm = gf16_invert(gf16_add(gf16_square_and_scale(gf16_add(high, low)), gf16_multiply(high, low)));
    gf16 upper = gf16_multiply(inverse_norm, low), lower = gf16_multiply(inverse_norm, high);
    const uint32_t inverse[SM4_PLANE_COUNT] = {lower.low.low, lower.low.high, lower.high.low, lower.high.high,
                                               upper.low.low, upper.low.high, upper.high.low, upper.high.high};

    static const uint8_t output_rows[SM4_PLANE_COUNT] = {0xb3, 0x4a, 0x19, 0x70, 0xca, 0xa4, 0x02, 0xa0};
#pragma GCC unroll 8
    for (int bit = 0; bit < SM4_PLANE_COUNT; bit++)
        planes[bit] = sum_planes(inverse, output_rows[bit]);
}

/* Applies the S-box to the four bytes of `word`. Only the lowest bit of each byte of a plane is significant. */
ALWAYS_INLINE uint32_t substitute_word(uint32_t word)
{
    uint32_t planes[SM4_PLANE_COUNT], result = SM4_SBOX_OUTPUT_CONSTANT;
#pragma GCC unroll 8
    for (int bit = 0; bit < SM4_PLANE_COUNT; bit++)
        planes[bit] = (word ^ SM4_SBOX_INPUT_CONSTANT) >> bit;
    substitute_planes(planes);
#pragma GCC unroll 8
    for (int bit = 0; bit < SM4_PLANE_COUNT; bit++)
        result ^= (planes[bit] & 0x01010101u) << bit;
    return result;
}

#endif
