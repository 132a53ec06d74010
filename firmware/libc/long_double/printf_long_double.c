/* The digits of a long double for printf and wprintf, correctly rounded. Compiled for size, as fraction.c is. */
#pragma GCC optimize("Os")
#include <stdlib.h>

#include "../newlib/liteseal_hooks.h"
#include "fraction.h"

/* Returns a double with the sign and class of `value`: zero, infinity, NaN, or any other number. */
double __liteseal_classify_long_double(const long double *value)
{
    const uint32_t *words = ((const union binary128 *)value)->words;
    uint32_t magnitude = words[3] << 1 | ((words[0] | words[1] | words[2]) != 0), special = SPECIAL_EXPONENT_FIELD * 0x20000u;
    union {
        uint32_t words[2];
        double value;
    } result = {{magnitude && magnitude != special, (words[3] & 1u << 31) | (magnitude >= special ? 0x7ff00000 : 0)}};
    return result.value;
}

/* Returns the digits of the finite `value` for `conversion` in a heap block, or null if there is no memory.
 * The value is 0.DIGITS * 10^`point_position`, or D.IGITS * 2^(`point_position` - 1) for %a. */
void *__liteseal_convert_long_double(const long double *value, int conversion, int precision, int keeps_zeros,
                                     int *point_position, int *digit_count, size_t character_size)
{
    int style = conversion | 0x20, base = style == 'a' ? 16 : 10, exponent;
    bigint *significand = liteseal_split_long_double(value, &exponent);
    int bit_count = liteseal_count_bits(significand), position = bit_count ? bit_count + exponent : 1;
    int power_of_5 = 0, power_of_2 = -bit_count - 3;
    if (base == 10 && bit_count) {
        /* A lower bound, with 78913 / 2^18 for log10(2). */
        position = (position - 1) * 78913 >> 18;
        power_of_5 = -position;
        power_of_2 = exponent - position;
    }
    struct fraction fraction = liteseal_make_fraction(significand, power_of_5, power_of_2);
    for (; bigint_compare(fraction.numerator, fraction.denominator) >= 0; position++)
        fraction.denominator = bigint_multiply_add(_REENT, fraction.denominator, 10, 0);

    int strips_zeros = precision < 0 || (style == 'g' && !keeps_zeros);
    int count = (precision < 0 ? FRACTION_BITS / 4 : precision) + (style == 'f' ? position : style != 'g');
    if (count < 0)
        position = -precision;
    unsigned char *digits = calloc((count < 0 ? 0 : (size_t)count) + 1, character_size);
    int index = 0, digit = 0;
    for (; digits && index < count; index++)
        digits[index * character_size] = (unsigned char)(digit = liteseal_take_digit(&fraction, base));
    int carry = liteseal_finish_fraction(&fraction, digit) && count >= 0;
    if (!digits)
        return NULL;

    for (count = index; carry && index--;) {
        carry = ++digits[index * character_size] == base;
        if (carry)
            digits[index * character_size] = 0;
    }
    if (carry) {
        digits[0] = 1;
        position++;
        count += style == 'f';
    }
    while (strips_zeros && count > 1 && !digits[(count - 1) * character_size])
        count--;
    for (unsigned char *next = digits; next < digits + count * character_size; next += character_size)
        *next += *next < 10 ? '0' : conversion - 10;
    *point_position = position;
    *digit_count = count;
    return digits;
}
