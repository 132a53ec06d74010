/* A correctly rounded strtold. newlib's lays its result out for the x87. Every scanf links this file. */
#pragma GCC optimize("Os")
#define _GNU_SOURCE
#include <stdlib.h>

#include "../../runtime/runtime.h"
#include "fraction.h"

/* A number whose binary exponent is beyond this overflows or rounds to zero. */
enum { EXPONENT_LIMIT = 17000 };

void liteseal_round_to_long_double(union binary128 *result, bigint *numerator, int power_of_5, int power_of_2)
{
    /* Scale to a fraction in [1/2, 1), whose value times 2^`exponent` is the result. */
    struct fraction fraction = liteseal_make_fraction(numerator, power_of_5, 0);
    int shift = liteseal_count_bits(fraction.numerator) - liteseal_count_bits(fraction.denominator);
    bigint **smaller = shift > 0 ? &fraction.denominator : &fraction.numerator;
    *smaller = bigint_shift_left(_REENT, *smaller, abs(shift));
    int exponent = power_of_2 + shift;
    if (bigint_compare(fraction.numerator, fraction.denominator) >= 0) {
        fraction.denominator = bigint_shift_left(_REENT, fraction.denominator, 1);
        exponent++;
    }

    /* The leading bit of a normal number adds 1 to the exponent field. */
    int field = exponent - 1 - MIN_EXPONENT, top_bit = FRACTION_BITS + (field < 0 ? field : 0);
    uint32_t *words = result->words;
    words[0] = words[1] = words[2] = words[3] = 0;
    for (int bit = top_bit; bit >= 0; bit--)
        words[bit / 32] |= (uint32_t)liteseal_take_digit(&fraction, 2) << bit % 32;
    if (field < 0 && (top_bit < 0 || liteseal_count_bits(fraction.numerator)))
        errno = ERANGE;
    if (liteseal_finish_fraction(&fraction, (int)(words[0] & 1)) && top_bit >= -1)
        for (uint32_t *word = words; !++*word; word++) {
        }
    if (field + (int)(words[3] >> 16) >= SPECIAL_EXPONENT_FIELD) {
        words[0] = words[1] = words[2] = 0;
        words[3] = SPECIAL_EXPONENT_FIELD << 16;
        errno = ERANGE;
    } else if (field > 0) {
        words[3] += (uint32_t)field << 16;
    }
}

/* Converts the unsigned finite number from `text` to `end`, whose syntax strtod has checked. */
static void convert_digits(union binary128 *result, const char *text, const char *end)
{
    int is_hex = text + 2 < end && (text[1] | 0x20) == 'x', has_point = 0, exponent = 0;
    bigint *digits = bigint_from_int(_REENT, 0);
    for (text += 2 * is_hex; text < end && (*text | 0x20) != (is_hex ? 'p' : 'e'); text++) {
        if (*text == '.') {
            has_point = 1;
            continue;
        }
        digits = bigint_multiply_add(_REENT, digits, is_hex ? 16 : 10, (*text & 15) + (*text > '9' ? 9 : 0));
        exponent -= has_point << 2 * is_hex;
    }
    int bit_count = liteseal_count_bits(digits);
    if (!bit_count) {
        bigint_free(_REENT, digits);
        return;
    }
    if (text < end) {
        int saved_errno = errno;
        long written_exponent = strtol(text + 1, NULL, 10);
        errno = saved_errno;
        if (__builtin_add_overflow(exponent, written_exponent, &exponent))
            exponent = (int)written_exponent;
    }
    int min_exponent = -EXPONENT_LIMIT - bit_count;
    exponent = exponent > EXPONENT_LIMIT ? EXPONENT_LIMIT : exponent < min_exponent ? min_exponent : exponent;
    liteseal_round_to_long_double(result, digits, is_hex ? 0 : exponent, exponent);
}

REPLACEABLE long double strtold(const char *text, char **rest)
{
    char *end;
    int saved_errno = errno;
    strtod(text, &end);
    errno = saved_errno;
    if (rest)
        *rest = end;
    union binary128 result = {0};
    int is_negative = 0;
    for (; text < end && *text < '.'; text++)
        is_negative = *text == '-';
    if (text < end && *text > '9')
        result.words[3] = SPECIAL_EXPONENT_FIELD << 16 | ((*text | 0x20) == 'n') << 15;
    else
        convert_digits(&result, text, end);
    result.is_negative = is_negative;
    return result.value;
}

/* There is only the C locale. */
REPLACEABLE long double strtold_l(const char *text, char **rest, locale_t locale)
{
    (void)locale;
    return strtold(text, rest);
}
