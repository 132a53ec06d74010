/* Trigonometric functions of long double, and their inverses. */
#include "pair.h"

#define HALF_PI ((struct pair){PI.high / 2, PI.low / 2})

/* The words of 2/pi that take part in one reduction: enough for 113 bits after 140 have cancelled. */
enum { WINDOW_WORDS = 14, SIGNIFICAND_WORDS = 4 };

/* The fraction of 2/pi, most significant word first, as far as the largest long double needs it. */
static const uint32_t two_over_pi[] = {
#include "two_over_pi.h"
};

/* Returns the 32 bits of 2/pi that follow its first `offset` fraction bits. `offset` may be negative. */
static uint32_t get_two_over_pi_word(int offset)
{
    int index = offset >> 5;
    uint64_t words = (uint64_t)(index >= 0 ? two_over_pi[index] : 0) << 32 | (index >= -1 ? two_over_pi[index + 1] : 0);
    return (uint32_t)(words >> (32 - (offset & 31)));
}

/* Returns r in [-pi/4, pi/4] with |x| = r + `quadrant` * pi/2, modulo 2 pi (Payne and Hanek). */
static struct pair reduce_angle(long double x, unsigned *quadrant)
{
    *quadrant = 0;
    if (fabsl(x) <= PI.high / 4)
        return PAIR(fabsl(x));
    union binary128 bits = {x};
    int exponent = bits.exponent_field - EXPONENT_BIAS - FRACTION_BITS;
    bits.words[3] = (bits.words[3] & 0xffff) | 0x10000;

    /* The product in fixed point, least significant word first. Its last word is the integer part. */
    uint32_t product[WINDOW_WORDS] = {0};
    for (int row = 0; row < SIGNIFICAND_WORDS; row++) {
        uint64_t carry = 0;
        for (int column = 0; row + column < WINDOW_WORDS; column++, carry >>= 32) {
            uint32_t word = get_two_over_pi_word(exponent + 32 * (WINDOW_WORDS - 2 - column));
            carry += (uint64_t)bits.words[row] * word + product[row + column];
            product[row + column] = (uint32_t)carry;
        }
    }
    uint32_t rounds_up = product[WINDOW_WORDS - 2] >> 31;
    *quadrant = product[WINDOW_WORDS - 1] + rounds_up;
    struct pair fraction = PAIR(0);
    long double weight = rounds_up ? -1 : 1;
    for (int index = WINDOW_WORDS - 2; index >= SIGNIFICAND_WORDS; index--)
        fraction = liteseal_add_pairs(fraction, PAIR((product[index] ^ -rounds_up) * (weight *= 0x1p-32L)));
    return liteseal_multiply_pairs(fraction, HALF_PI);
}

/* The sine of `angle` + `quadrant` * pi/2. */
static long double compute_sine(struct pair angle, unsigned quadrant)
{
    long double x = angle.high, square = x * x;
    long double result = quadrant & 1 ? 1 - (square * liteseal_sum_factorial_series(-square, 2, 2) + x * angle.low)
                                      : x + (angle.low - x * square * liteseal_sum_factorial_series(-square, 3, 2));
    return quadrant & 2 ? -result : result;
}

static void compute_sincos(long double x, long double *sine, long double *cosine)
{
    if (!isfinite(x)) {
        *sine = *cosine = isnan(x) ? x : report_domain_error();
        return;
    }
    unsigned quadrant;
    struct pair angle = reduce_angle(x, &quadrant);
    *sine = compute_sine(angle, signbit(x) ? quadrant + 2 : quadrant);
    *cosine = compute_sine(angle, quadrant + 1);
}

REPLACEABLE void sincosl(long double x, long double *sine, long double *cosine)
{
    compute_sincos(x, sine, cosine);
}

#define DEFINE_FROM_SINCOS(name, result)        \
    REPLACEABLE long double name(long double x) \
    {                                           \
        long double sine, cosine;               \
        compute_sincos(x, &sine, &cosine);      \
        return result;                          \
    }

DEFINE_FROM_SINCOS(sinl, sine)
DEFINE_FROM_SINCOS(cosl, cosine)
DEFINE_FROM_SINCOS(tanl, sine / cosine)

/* The arctangent of `x` in [0, 1]: that of the nearest quarter, plus a short series for the rest. */
static struct pair compute_arctangent(long double x)
{
    static const struct pair of_quarters[] = {
        {0, 0},
        {0x1.f5b75f92c80dd62adb8f3debef44p-3L, 0x1.7e5aa7fa90388b3836b7a3a767c9p-118L},
        {0x1.dac670561bb4f68adfc88bd97875p-2L, 0x1.a06dc282b0e4c39be01c59e2dcddp-118L},
        {0x1.4978fa3269ee12483350fe548afbp-1L, 0x1.64f71f84344f7595cf390a43332cp-115L},
        {0x1.921fb54442d18469898cc51701b8p-1L, 0x1.cd129024e088a67cc74020bbea64p-116L},
    };
    int quarters = (int)rintl(4 * x);
    long double nearest = quarters / 4.0L, rest = (x - nearest) / (1 + x * nearest), square = rest * rest;
    struct pair sum = liteseal_add_pairs(of_quarters[quarters], PAIR(rest));
    return liteseal_add_pairs(sum, PAIR(-rest * square * liteseal_sum_odd_series(-square, 3)));
}

REPLACEABLE long double atan2l(long double y, long double x)
{
    if (isnan(x) || isnan(y))
        return x + y;
    long double width = fabsl(x), height = fabsl(y);
    struct pair angle = compute_arctangent(width == height ? height != 0 : fminl(width, height) / fmaxl(width, height));
    if (height > width)
        angle = liteseal_add_pairs(HALF_PI, negate_pair(angle));
    if (signbit(x))
        angle = liteseal_add_pairs(PI, negate_pair(angle));
    return copysignl(angle.high, y);
}

REPLACEABLE long double atanl(long double x)
{
    return atan2l(x, 1);
}

REPLACEABLE long double asinl(long double x)
{
    return atan2l(x, sqrtl((1 - x) * (1 + x)));
}

REPLACEABLE long double acosl(long double x)
{
    return atan2l(sqrtl((1 - x) * (1 + x)), x);
}
