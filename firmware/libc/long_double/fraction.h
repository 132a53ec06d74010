/* Exact arithmetic for conversions of long double, on the big integers that newlib has for strtod and printf. */
#ifndef LITESEAL_FRACTION_H
#define LITESEAL_FRACTION_H

#include <reent.h>

#include "binary128.h"

typedef struct _Bigint bigint;

/* newlib's mprec.h, which it does not install. `multiply_add` takes 16-bit operands. It, `multiply_by_power_of_5`
 * and `shift_left` consume their argument. The others allocate a result. */
bigint *bigint_from_int(struct _reent *, int) __asm__("__i2b");
bigint *bigint_multiply_add(struct _reent *, bigint *, int factor, int addend) __asm__("__multadd");
bigint *bigint_multiply(struct _reent *, bigint *, bigint *) __asm__("__multiply");
bigint *bigint_multiply_by_power_of_5(struct _reent *, bigint *, int exponent) __asm__("__pow5mult");
bigint *bigint_shift_left(struct _reent *, bigint *, int bit_count) __asm__("__lshift");
bigint *bigint_subtract(struct _reent *, bigint *, bigint *) __asm__("__mdiff");
int bigint_compare(bigint *, bigint *) __asm__("__mcmp");
void bigint_free(struct _reent *, bigint *) __asm__("_Bfree");

struct fraction {
    bigint *numerator, *denominator;
};

/* Returns the integer significand of the finite `value`, and sets `exponent` to the weight of its last bit. */
bigint *liteseal_split_long_double(const long double *value, int *exponent);

int liteseal_count_bits(const bigint *number);

/* Returns `numerator` * 5^`power_of_5` * 2^`power_of_2`, and consumes `numerator`, which must not be 0. */
struct fraction liteseal_make_fraction(bigint *numerator, int power_of_5, int power_of_2);

/* Multiplies `fraction`, which is below 1, by `base`. Removes the integer part and returns it. */
int liteseal_take_digit(struct fraction *fraction, int base);

/* Returns whether the rest of `fraction` rounds `last_digit` up, with ties to even. Frees `fraction`. */
int liteseal_finish_fraction(struct fraction *fraction, int last_digit);

/* Stores `numerator` * 5^`power_of_5` * 2^`power_of_2`, rounded to nearest, and consumes `numerator`.
 * Sets errno to ERANGE on overflow, and if the result is subnormal and inexact. */
void liteseal_round_to_long_double(union binary128 *result, bigint *numerator, int power_of_5, int power_of_2);

#endif
