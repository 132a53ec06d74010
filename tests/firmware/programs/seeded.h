/* Inputs that are the same on the host and on the SoC, for the programs that compare their C libraries. */
#include <stdint.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(array) (array)[below(COUNT(array))]

static uint32_t seed = 1;

static inline uint32_t random_word(void)
{
    seed ^= seed << 13;
    seed ^= seed >> 17;
    return seed ^= seed << 5;
}

static inline uint32_t below(uint32_t limit)
{
    return random_word() / 256 % limit;
}

static inline uint64_t random_bits(void)
{
    uint64_t high = random_word();
    return high << 32 | random_word();
}

static inline uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Any sign and fraction, and an exponent from -spread to spread. */
static inline double random_double(unsigned spread)
{
    uint64_t exponent = 1023 - spread + below(2 * spread + 1);
    return double_of((random_bits() & ~(0x7ffull << 52)) | exponent << 52);
}

/* Edges, halves, powers of two, and numbers of every size. */
static inline double any_double(unsigned widest_spread)
{
    static const double edges[] = {
        0, 1, 2, 0.5, 10, 1000, 0x1.fffffffffffffp-2, 0x1.0000000000001p52, 0x1.000002p23, 0x1p-1074,
        0x1p-149, 0x1.fffffffffffffp1023, 0x1.fffffep127, __builtin_inf(), __builtin_nan(""),
    };
    double sign = below(2) ? 1 : -1;
    switch (below(8)) {
    case 0:
        return sign * PICK(edges);
    case 1:
        return sign * below(60) / 2;
    case 2:
        return double_of(bits_of(random_double(60)) & ~0ull << 52);
    case 3:
        return random_double(widest_spread);
    case 4:
        return random_double(60);
    default:
        return random_double(6);
    }
}
