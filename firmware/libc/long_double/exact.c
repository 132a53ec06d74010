/* The long double functions with exact or correctly rounded results: rounding, scaling, remainders and fmal. */
#include "pair.h"

#include <limits.h>

#include "fraction.h"

REPLACEABLE long double fabsl(long double x)
{
    union binary128 bits = {x};
    bits.is_negative = 0;
    return bits.value;
}

REPLACEABLE long double copysignl(long double x, long double sign)
{
    union binary128 bits = {x};
    bits.is_negative = (union binary128){sign}.is_negative;
    return bits.value;
}

REPLACEABLE long double rintl(long double x)
{
    /* Numbers from here up have no fraction, so adding it rounds to an integer. */
    const long double threshold = 1 / LDBL_EPSILON;
    return fabsl(x) < threshold ? copysignl(fabsl(x) + threshold - threshold, x) : x;
}

REPLACEABLE long double nearbyintl(long double x)
{
    return rintl(x);
}

REPLACEABLE long double floorl(long double x)
{
    long double nearest = rintl(x);
    return nearest > x ? nearest - 1 : nearest;
}

REPLACEABLE long double ceill(long double x)
{
    long double nearest = rintl(x);
    return nearest < x ? copysignl(nearest + 1, x) : nearest;
}

REPLACEABLE long double truncl(long double x)
{
    return x < 0 ? ceill(x) : floorl(x);
}

REPLACEABLE long double roundl(long double x)
{
    long double integer = truncl(x);
    return fabsl(x - integer) >= 0.5L ? integer + copysignl(1, x) : integer;
}

/* The `volatile` keeps gcc from turning each of these into a call of itself. */
#define DEFINE_INTEGER_ROUNDING(type, name, function) \
    REPLACEABLE type name(long double x)              \
    {                                                 \
        volatile long double integer = function(x);   \
        return (type)integer;                         \
    }

DEFINE_INTEGER_ROUNDING(long, lrintl, rintl)
DEFINE_INTEGER_ROUNDING(long, lroundl, roundl)
DEFINE_INTEGER_ROUNDING(long long, llrintl, rintl)
DEFINE_INTEGER_ROUNDING(long long, llroundl, roundl)

REPLACEABLE long double modfl(long double x, long double *integer)
{
    *integer = truncl(x);
    return copysignl(*integer == x ? 0 : x - *integer, x);
}

REPLACEABLE long double fmaxl(long double x, long double y)
{
    return x > y || isnan(y) ? x : y;
}

REPLACEABLE long double fminl(long double x, long double y)
{
    return x < y || isnan(y) ? x : y;
}

REPLACEABLE long double fdiml(long double x, long double y)
{
    return x <= y ? 0 : x - y;
}

REPLACEABLE long double frexpl(long double x, int *exponent)
{
    *exponent = 0;
    if (x == 0 || !isfinite(x))
        return x;
    int is_subnormal = fabsl(x) < LDBL_MIN;
    union binary128 bits = {is_subnormal ? x / LDBL_EPSILON : x};
    *exponent = bits.exponent_field - (EXPONENT_BIAS - 1) - (is_subnormal ? FRACTION_BITS : 0);
    bits.exponent_field = EXPONENT_BIAS - 1;
    return bits.value;
}

REPLACEABLE long double scalblnl(long double x, long power)
{
    if (x == 0 || !isfinite(x))
        return x;
    int exponent;
    union binary128 bits = {frexpl(x, &exponent)};
    long long field = (long long)power + exponent + EXPONENT_BIAS - 1;
    if (field >= SPECIAL_EXPONENT_FIELD)
        return report_range_error(x);
    if (field > 0) {
        bits.exponent_field = (uint16_t)field;
        return bits.value;
    }
    /* One multiplication rounds to a subnormal number. */
    bits.exponent_field = (uint16_t)(field > -127 ? field + 128 : 1);
    return bits.value * 0x1p-128L;
}

REPLACEABLE long double scalbnl(long double x, int power)
{
    return scalblnl(x, power);
}

REPLACEABLE long double ldexpl(long double x, int power)
{
    return scalblnl(x, power);
}

REPLACEABLE int ilogbl(long double x)
{
    if (x == 0 || !isfinite(x)) {
        errno = EDOM;
        _Static_assert(FP_ILOGBNAN == INT_MAX, "a NaN gives the same result as an infinity");
        return x == 0 ? FP_ILOGB0 : INT_MAX;
    }
    int exponent;
    frexpl(x, &exponent);
    return exponent - 1;
}

REPLACEABLE long double logbl(long double x)
{
    return x == 0 ? -INFINITY : isfinite(x) ? ilogbl(x) : fabsl(x);
}

REPLACEABLE long double nextafterl(long double x, long double y)
{
    if (isnan(x) || isnan(y) || x == y)
        return x == y ? y : x + y;
    if (x == 0)
        return copysignl(LDBL_TRUE_MIN, y);
    union binary128 bits = {x};
    int is_outwards = (x < y) == (x > 0);
    for (uint32_t *word = bits.words; is_outwards ? ++*word == 0 : (*word)-- == 0; word++) {
    }
    return isinf(bits.value) ? report_range_error(x) : bits.value;
}

REPLACEABLE long double nexttowardl(long double x, long double y)
{
    return nextafterl(x, y);
}

/* Returns |x| mod |y| for a finite x and a nonzero y, and sets `quotient` to the low bits of the quotient. */
static long double divide_magnitudes(long double x, long double y, unsigned *quotient)
{
    x = fabsl(x);
    y = fabsl(y);
    *quotient = 0;
    /* Each subtraction is exact, since its operands are within a factor of 2. */
    while (x >= y) {
        int shift = ilogbl(x) - ilogbl(y);
        long double multiple = scalbnl(y, shift);
        x -= multiple > x ? scalbnl(y, --shift) : multiple;
        *quotient += (unsigned)shift < 32 ? 1u << shift : 0;
    }
    return x;
}

REPLACEABLE long double fmodl(long double x, long double y)
{
    unsigned quotient;
    if (isnan(x) || isnan(y))
        return x + y;
    return isinf(x) || y == 0 ? report_domain_error() : copysignl(divide_magnitudes(x, y, &quotient), x);
}

REPLACEABLE long double remquol(long double x, long double y, int *low_quotient)
{
    *low_quotient = 0;
    if (!isfinite(x) || isnan(y) || y == 0)
        return fmodl(x, y);
    unsigned quotient;
    long double remainder = divide_magnitudes(x, y, &quotient), complement = fabsl(y) - remainder;
    if (remainder > complement || (remainder == complement && quotient & 1)) {
        remainder = -complement;
        quotient++;
    }
    *low_quotient = (int)(quotient & INT_MAX) * (!signbit(x) == !signbit(y) ? 1 : -1);
    return signbit(x) ? -remainder : remainder;
}

REPLACEABLE long double remainderl(long double x, long double y)
{
    int quotient;
    return remquol(x, y, &quotient);
}

REPLACEABLE long double fmal(long double x, long double y, long double z)
{
    if (!isfinite(x) || !isfinite(y) || x == 0 || y == 0)
        return x * y + z;
    if (!isfinite(z) || z == 0)
        return z == 0 ? x * y : z;
    int x_exponent, y_exponent, z_exponent, is_negative = !signbit(x) != !signbit(y);
    bigint *x_bits = liteseal_split_long_double(&x, &x_exponent), *y_bits = liteseal_split_long_double(&y, &y_exponent);
    bigint *addend = liteseal_split_long_double(&z, &z_exponent), *product = bigint_multiply(_REENT, x_bits, y_bits);
    int exponent = x_exponent + y_exponent < z_exponent ? x_exponent + y_exponent : z_exponent;
    product = bigint_shift_left(_REENT, product, x_exponent + y_exponent - exponent);
    addend = bigint_shift_left(_REENT, addend, z_exponent - exponent);
    int is_product_larger = bigint_compare(product, addend) > 0;
    bigint *larger = is_product_larger ? product : addend, *smaller = is_product_larger ? addend : product;
    bigint *sum = bigint_subtract(_REENT, larger, smaller);
    if (is_negative == (signbit(z) != 0)) {
        /* newlib cannot add big integers, so this takes 2a - (a - b). */
        bigint *difference = sum;
        larger = bigint_shift_left(_REENT, larger, 1);
        sum = bigint_subtract(_REENT, larger, difference);
        bigint_free(_REENT, difference);
    }
    bigint_free(_REENT, x_bits);
    bigint_free(_REENT, y_bits);
    bigint_free(_REENT, larger);
    bigint_free(_REENT, smaller);
    if (!liteseal_count_bits(sum)) {
        bigint_free(_REENT, sum);
        return 0;
    }
    union binary128 result;
    liteseal_round_to_long_double(&result, sum, 0, exponent);
    result.is_negative = is_product_larger ? is_negative : signbit(z) != 0;
    return result.value;
}
