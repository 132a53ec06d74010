/* Digit generation from an exact fraction. Every printf links this file, so it is compiled for size. */
#pragma GCC optimize("Os")
#include "fraction.h"

bigint *liteseal_split_long_double(const long double *value, int *exponent)
{
    const union binary128 *bits = (const union binary128 *)value;
    bigint *significand = bigint_from_int(_REENT, bits->exponent_field != 0);
    for (int index = FRACTION_BITS / 8; index--;)
        significand = bigint_multiply_add(_REENT, significand, 256, ((const unsigned char *)value)[index]);
    *exponent = bits->exponent_field + !bits->exponent_field - EXPONENT_BIAS - FRACTION_BITS;
    return significand;
}

int liteseal_count_bits(const bigint *number)
{
    const __ULong *words = number->_x;
    int bit_count = 32 * (number->_wds - 1);
    for (uint32_t top_word = words[number->_wds - 1]; top_word; top_word >>= 1)
        bit_count++;
    return bit_count;
}

static bigint *scale_up(bigint *number, int power_of_5, int power_of_2)
{
    if (power_of_5 > 0)
        number = bigint_multiply_by_power_of_5(_REENT, number, power_of_5);
    return power_of_2 > 0 ? bigint_shift_left(_REENT, number, power_of_2) : number;
}

struct fraction liteseal_make_fraction(bigint *numerator, int power_of_5, int power_of_2)
{
    return (struct fraction){scale_up(numerator, power_of_5, power_of_2),
                             scale_up(bigint_from_int(_REENT, 1), -power_of_5, -power_of_2)};
}

int liteseal_take_digit(struct fraction *fraction, int base)
{
    int digit = 0;
    fraction->numerator = bigint_multiply_add(_REENT, fraction->numerator, base, 0);
    for (; bigint_compare(fraction->numerator, fraction->denominator) >= 0; digit++) {
        bigint *minuend = fraction->numerator;
        fraction->numerator = bigint_subtract(_REENT, minuend, fraction->denominator);
        bigint_free(_REENT, minuend);
    }
    return digit;
}

int liteseal_finish_fraction(struct fraction *fraction, int last_digit)
{
    int rounds_up = liteseal_take_digit(fraction, 2) && (last_digit & 1 || liteseal_count_bits(fraction->numerator));
    bigint_free(_REENT, fraction->numerator);
    bigint_free(_REENT, fraction->denominator);
    return rounds_up;
}
