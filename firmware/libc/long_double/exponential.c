/* Exponentials, logarithms, powers, roots and hyperbolic functions of long double. */
#include "pair.h"

#define LN10 ((struct pair){0x1.26bb1bbb5551582dd4adac5705a6p1L, 0x1.451c51fd9f3b4bbf21d078c3d040p-115L})
/* Beyond this, e^x overflows or rounds to zero. */
#define EXP_LIMIT 12000
/* Below this, x^2 is lost beside 1. */
#define TINY 0x1p-60L

struct pair liteseal_compute_log(struct pair value)
{
    int exponent;
    if (frexpl(value.high, &exponent) < 0.7071L)
        exponent--;
    /* log(m) = 2 atanh(s), with s = (m - 1) / (m + 1). The first three terms need the precision of a pair. */
    struct pair mantissa = {scalbnl(value.high, -exponent), scalbnl(value.low, -exponent)};
    struct pair s = liteseal_divide_pairs(liteseal_add_pairs(mantissa, PAIR(-1)), liteseal_add_pairs(mantissa, PAIR(1)));
    struct pair square = liteseal_multiply_pairs(s, s), sum = PAIR(15 * liteseal_sum_odd_series(square.high, 7));
    static const int fifteenths[] = {15 / 5, 15 / 3, 15};
    for (int index = 0; index < 3; index++)
        sum = liteseal_add_pairs(liteseal_multiply_pairs(sum, square), PAIR(fifteenths[index]));
    sum = liteseal_divide_pairs(liteseal_multiply_pairs(sum, s), PAIR(7.5L));
    return liteseal_add_pairs(liteseal_multiply_pairs(PAIR(exponent), LN2), sum);
}

/* Returns e^r - 1, where `exponent` = r + `power_of_2` * log(2) and |r| < 0.35. */
static long double compute_reduced_expm1(struct pair exponent, int *power_of_2)
{
    *power_of_2 = (int)rintl(exponent.high / LN2.high);
    struct pair r = liteseal_add_pairs(exponent, liteseal_multiply_pairs(PAIR(-*power_of_2), LN2));
    return r.high + (r.low + r.high * r.high * liteseal_sum_factorial_series(r.high, 2, 1));
}

long double liteseal_compute_exp(struct pair exponent, int power_of_2)
{
    if (fabsl(exponent.high) > EXP_LIMIT)
        return exponent.high < 0 ? 0 : report_range_error(1);
    int power;
    long double mantissa = 1 + compute_reduced_expm1(exponent, &power);
    return scalbnl(mantissa, power + power_of_2);
}

static long double compute_power(struct pair log_base, long double exponent)
{
    if (!isfinite(exponent))
        return isnan(exponent) || (exponent > 0) == (log_base.high > 0) ? fabsl(exponent) : 0;
    /* The product of pairs must not overflow. */
    exponent = fmaxl(fminl(exponent, 0x1p200L), -0x1p200L);
    return liteseal_compute_exp(liteseal_multiply_pairs(log_base, PAIR(exponent)), 0);
}

REPLACEABLE long double expl(long double x)
{
    return compute_power(PAIR(1), x);
}

REPLACEABLE long double exp2l(long double x)
{
    return compute_power(LN2, x);
}

REPLACEABLE long double exp10l(long double x)
{
    return powl(10, x);
}

REPLACEABLE long double expm1l(long double x)
{
    if (x == 0 || !(fabsl(x) < 100))
        return x == 0 ? x : expl(x) - 1;
    int power;
    long double reduced = compute_reduced_expm1(PAIR(x), &power);
    return scalbnl(reduced, power) + (scalbnl(1, power) - 1);
}

static long double compute_log_in_base(struct pair value, struct pair log_base)
{
    if (value.high <= 0)
        return value.high < 0 ? report_domain_error() : report_range_error(-1);
    return isfinite(value.high) ? liteseal_divide_pairs(liteseal_compute_log(value), log_base).high : value.high;
}

REPLACEABLE long double logl(long double x)
{
    return compute_log_in_base(PAIR(x), PAIR(1));
}

REPLACEABLE long double log2l(long double x)
{
    return compute_log_in_base(PAIR(x), LN2);
}

REPLACEABLE long double log10l(long double x)
{
    return compute_log_in_base(PAIR(x), LN10);
}

REPLACEABLE long double log1pl(long double x)
{
    if (fabsl(x) < TINY)
        return x - x * x / 2;
    return isfinite(x) ? compute_log_in_base(liteseal_add_pairs(PAIR(1), PAIR(x)), PAIR(1)) : logl(x);
}

/* |x|^y for a small positive integer y, rounded from a pair, so that a representable result is exact. */
static long double compute_integer_power(long double x, int y)
{
    int exponent;
    struct pair square = PAIR(frexpl(fabsl(x), &exponent)), product = PAIR(1);
    for (int bits = y; bits; bits >>= 1, square = liteseal_multiply_pairs(square, square))
        if (bits & 1)
            product = liteseal_multiply_pairs(product, square);
    return scalbnl(product.high, exponent * y);
}

REPLACEABLE long double powl(long double x, long double y)
{
    if (y == 0 || x == 1 || (x == -1 && isinf(y)))
        return 1;
    if (isnan(x) || isnan(y))
        return x + y;
    int is_integer = rintl(y) == y, is_odd = is_integer && rintl(y / 2) != y / 2;
    long double sign = is_odd && signbit(x) ? -1 : 1;
    if (x == 0 && y < 0 && isfinite(y))
        return report_range_error(sign);
    if (x == 0 || isinf(x))
        return sign * ((x == 0) == (y < 0) ? INFINITY : 0);
    if (x < 0 && !is_integer)
        return report_domain_error();
    if (is_integer && y > 0 && y <= LDBL_MANT_DIG)
        return sign * compute_integer_power(x, (int)y);
    return y == 0.5L ? sqrtl(x) : sign * compute_power(liteseal_compute_log(PAIR(fabsl(x))), y);
}

/* Returns the square root (`degree` 2) or cube root (3) of a positive, finite `value`, by Newton's method. */
static long double compute_root(struct pair value, int degree)
{
    int exponent = ilogbl(value.high) / degree;
    value = (struct pair){scalbnl(value.high, -exponent * degree), scalbnl(value.low, -exponent * degree)};
    long double root = degree == 2 ? sqrt((double)value.high) : cbrt((double)value.high);
    for (int step = 0; step < 2; step++) {
        struct pair lower_power = degree == 2 ? PAIR(root) : liteseal_multiply_pairs(PAIR(root), PAIR(root));
        struct pair residual = liteseal_add_pairs(value, liteseal_multiply_pairs(lower_power, PAIR(-root)));
        root += residual.high / (degree * lower_power.high);
    }
    return scalbnl(root, exponent);
}

REPLACEABLE long double sqrtl(long double x)
{
    if (x <= 0 || !isfinite(x))
        return x < 0 ? report_domain_error() : x;
    int exponent = ilogbl(x) / 2;
    x = scalbnl(x, -2 * exponent);
    /* Tuckerman's test: a root r is correctly rounded if r * previous(r) < x <= r * next(r). */
    long double root = compute_root(PAIR(x), 2), previous = nextafterl(root, 0), next = nextafterl(root, INFINITY);
    if (liteseal_add_pairs(liteseal_multiply_pairs(PAIR(root), PAIR(previous)), PAIR(-x)).high >= 0)
        root = previous;
    else if (liteseal_add_pairs(liteseal_multiply_pairs(PAIR(root), PAIR(next)), PAIR(-x)).high < 0)
        root = next;
    return scalbnl(root, exponent);
}

REPLACEABLE long double cbrtl(long double x)
{
    return x == 0 || !isfinite(x) ? x : copysignl(compute_root(PAIR(fabsl(x)), 3), x);
}

REPLACEABLE long double hypotl(long double x, long double y)
{
    if (!isfinite(x) || !isfinite(y) || x == 0 || y == 0)
        return isinf(x) || isinf(y) ? INFINITY : fabsl(x) + fabsl(y);
    int exponent = ilogbl(fmaxl(fabsl(x), fabsl(y)));
    struct pair a = PAIR(scalbnl(x, -exponent)), b = PAIR(scalbnl(y, -exponent));
    struct pair sum = liteseal_add_pairs(liteseal_multiply_pairs(a, a), liteseal_multiply_pairs(b, b));
    return scalbnl(compute_root(sum, 2), exponent);
}

REPLACEABLE long double coshl(long double x)
{
    if (!isfinite(x))
        return fabsl(x);
    long double half = liteseal_compute_exp(PAIR(fabsl(x)), -1);
    return half + 0.25L / half;
}

REPLACEABLE long double sinhl(long double x)
{
    if (x == 0 || !isfinite(x))
        return x;
    if (fabsl(x) < 1)
        return x + x * (x * x) * liteseal_sum_factorial_series(x * x, 3, 2);
    long double half = liteseal_compute_exp(PAIR(fabsl(x)), -1);
    return copysignl(half - 0.25L / half, x);
}

REPLACEABLE long double tanhl(long double x)
{
    if (fabsl(x) > 50)
        return copysignl(1, x);
    long double numerator = expm1l(2 * fabsl(x));
    return copysignl(numerator / (numerator + 2), x);
}

REPLACEABLE long double asinhl(long double x)
{
    long double size = fabsl(x);
    return copysignl(size > 1 / TINY ? logl(size) + LN2.high : log1pl(size + x * x / (1 + sqrtl(1 + x * x))), x);
}

REPLACEABLE long double acoshl(long double x)
{
    if (x < 1)
        return report_domain_error();
    return x > 1 / TINY ? logl(x) + LN2.high : log1pl(x - 1 + sqrtl((x - 1) * (x + 1)));
}

REPLACEABLE long double atanhl(long double x)
{
    long double size = fabsl(x);
    if (size >= 1)
        return size > 1 ? report_domain_error() : report_range_error(x);
    return copysignl(log1pl(2 * size / (1 - size)) / 2, x);
}
