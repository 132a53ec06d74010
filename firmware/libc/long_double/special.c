/* The gamma and error functions of long double. */
#include "pair.h"

#define HALF_LOG_2_PI ((struct pair){0x1.d67f1c864beb4a69297920028832p-1L, 0x1.011e7d847c689a2c5a6ef635189ap-115L})
#define TWO_OVER_SQRT_PI 0x1.20dd750429b6d11ae3a914fed7fep0L
#define EULER_GAMMA 0x1.2788cfc6fb618f49a37c7f0202a6p-1L

/* From here up, the terms of Stirling's series below reach 2^-135. */
enum { STIRLING_THRESHOLD = 40 };
/* Below this, erf is summed as a series. From here up, erfc is a continued fraction. */
#define ERF_THRESHOLD 0.75L

static long double evaluate_polynomial(const long double *coefficients, size_t count, long double x)
{
    long double sum = 0;
    while (count--)
        sum = sum * x + coefficients[count];
    return sum;
}
#define EVALUATE(coefficients, x) evaluate_polynomial(coefficients, sizeof(coefficients) / sizeof *(coefficients), x)

/* log(gamma(x)) for x in (0, 2^200), by Stirling's series after gamma(x + 1) = x gamma(x) has made x large. */
static struct pair compute_log_gamma(long double x)
{
    /* B(2k) / (2k (2k - 1)) for the Bernoulli numbers B, from k = 2. */
    static const long double coefficients[] = {
        -1.0L / 360, 1.0L / 1260, -1.0L / 1680, 1.0L / 1188, -691.0L / 360360, 1.0L / 156, -3617.0L / 122400,
        43867.0L / 244188, -174611.0L / 125400, 77683.0L / 5796, -236364091.0L / 1506960, 657931.0L / 300,
        -3392780147.0L / 93960, 1723168255201.0L / 2492028,
    };
    struct pair shifted = PAIR(x), product = PAIR(1);
    for (; shifted.high < STIRLING_THRESHOLD; shifted = liteseal_add_pairs(shifted, PAIR(1)))
        product = liteseal_multiply_pairs(product, shifted);
    long double inverse = 1 / shifted.high, square = inverse * inverse;
    struct pair sum = liteseal_divide_pairs(PAIR(1), liteseal_multiply_pairs(PAIR(12), shifted));
    sum = liteseal_add_pairs(sum, PAIR(inverse * square * EVALUATE(coefficients, square)));
    sum = liteseal_add_pairs(liteseal_add_pairs(sum, HALF_LOG_2_PI), negate_pair(shifted));
    struct pair leading = liteseal_multiply_pairs(liteseal_add_pairs(shifted, PAIR(-0.5L)), liteseal_compute_log(shifted));
    return liteseal_add_pairs(liteseal_add_pairs(sum, leading), negate_pair(liteseal_compute_log(product)));
}

/* log|gamma(x)| for a finite x below 2^200 that is not a pole. Sets `sign` to that of gamma(x). */
static struct pair compute_signed_log_gamma(long double x, int *sign)
{
    *sign = x < 0 && fmodl(floorl(x), 2) != 0 ? -1 : 1;
    if (fabsl(x) < 0x1p-120L)
        return negate_pair(liteseal_compute_log(PAIR(fabsl(x))));
    if (x > 0)
        return compute_log_gamma(x);
    /* gamma(x) gamma(-x) = -pi / (x sin(pi x)) */
    struct pair angle = liteseal_multiply_pairs(PI, PAIR(fabsl(x - rintl(x))));
    struct pair divisor = liteseal_multiply_pairs(PAIR(-x), (struct pair){sinl(angle.high), cos((double)angle.high) * angle.low});
    return liteseal_add_pairs(liteseal_compute_log(liteseal_divide_pairs(PI, divisor)), negate_pair(compute_log_gamma(-x)));
}

REPLACEABLE long double lgammal_r(long double x, int *sign)
{
    /* zeta(k) / k, from k = 2. */
    static const long double coefficients[] = {
        0x1.a51a6625307d3230e7b122440176p-1L, 0x1.9a4d55beab2d6f59ec9725cd336bp-2L,
        0x1.151322ac7d84836bf2242232dca4p-2L, 0x1.a8b9c17aa614925d04d49fb5c332p-3L,
        0x1.5b40cb100c30614a79940f15695bp-3L, 0x1.2703a1dcea3ae58c1ff41e52b0e0p-3L,
        0x1.010b36af86396e8be59ca4ddb5a6p-3L, 0x1.c806706d57db455aaa01bf74fb64p-4L,
        0x1.9a01e385d5f8f3026831e6ed19adp-4L, 0x1.748c33114c6d60f52bb1204038fep-4L,
        0x1.556ad63243bc40577a1603eba074p-4L, 0x1.3b1d971fc5984c34f3f036d8406dp-4L,
        0x1.2496df8320c5f73d2d2b8102fa15p-4L, 0x1.11133476e7fe03b9349fe72ddc6ap-4L,
        0x1.00010064cdeb22f0f3a02ad5ffb8p-4L, 0x1.e1e2d311e8abc9cb57bbcc5aa52ap-5L,
        0x1.c71ce3a20b418905a7a0bf293e86p-5L,
    };
    *sign = x == 0 && signbit(x) ? -1 : 1;
    if (!isfinite(x))
        return fabsl(x);
    long double nearest = rintl(x), offset = x - nearest;
    if (x <= 0 && offset == 0)
        return report_range_error(1);
    if (x >= 0x1p200L) {
        long double result = x * (logl(x) - 1);
        return isinf(result) ? report_range_error(1) : result;
    }
    if ((nearest == 1 || nearest == 2) && fabsl(offset) < 0x1p-7L) {
        /* Stirling's series cancels near these zeros. */
        long double result = offset * (offset * EVALUATE(coefficients, -offset) - EULER_GAMMA);
        return result + (nearest == 2 ? log1pl(offset) : 0);
    }
    return compute_signed_log_gamma(x, sign).high;
}

REPLACEABLE long double lgammal(long double x)
{
    return lgammal_r(x, &signgam);
}

REPLACEABLE long double tgammal(long double x)
{
    if (isnan(x) || x == INFINITY)
        return x;
    if (x == 0 || x >= 0x1p200L)
        return report_range_error(x);
    if (x < 0 && x == rintl(x))
        return report_domain_error();
    if (x == rintl(x) && x < STIRLING_THRESHOLD) {
        long double factorial = 1;
        while (--x > 1)
            factorial *= x;
        return factorial;
    }
    int sign;
    long double magnitude = liteseal_compute_exp(compute_signed_log_gamma(x, &sign), 0);
    return sign * magnitude;
}

/* 2 / sqrt(pi) * e^(-x^2) * `factor` */
static long double scale_by_gaussian(long double x, long double factor)
{
    return TWO_OVER_SQRT_PI * liteseal_compute_exp(liteseal_multiply_pairs(PAIR(-x), PAIR(x)), 0) * factor;
}

/* erf(x) for |x| below the threshold: the sum of x (2 x^2)^k / (2k + 1)!!, times the Gaussian. */
static long double sum_erf_series(long double x)
{
    long double sum = 1, ratio = 2 * x * x;
    for (int divisor = 61; divisor > 1; divisor -= 2)
        sum = 1 + sum * ratio / divisor;
    return scale_by_gaussian(x, 1) * sum * x;
}

/* erfc(x) for x from the threshold up, by Laplace's continued fraction. */
static long double evaluate_erfc_fraction(long double x)
{
    if (x > 110)
        return 0;
    long double denominator = x;
    for (int index = 30 + (int)(100 / x + 850 / (x * x)); index > 0; index--)
        denominator = x + index / (2 * denominator);
    return scale_by_gaussian(x, 0.5L / denominator);
}

REPLACEABLE long double erfl(long double x)
{
    if (isnan(x))
        return x;
    return fabsl(x) < ERF_THRESHOLD ? sum_erf_series(x) : copysignl(1 - evaluate_erfc_fraction(fabsl(x)), x);
}

REPLACEABLE long double erfcl(long double x)
{
    return x >= ERF_THRESHOLD ? evaluate_erfc_fraction(x) : 1 - erfl(x);
}
