/* Unevaluated sums of two long doubles (Dekker), for intermediate results that need more than 113 bits. */
#ifndef LITESEAL_PAIR_H
#define LITESEAL_PAIR_H

#define _GNU_SOURCE
#include <float.h>
#include <math.h>

#include "../../runtime/runtime.h"
#include "binary128.h"

struct pair {
    long double high, low;
};

#define PAIR(value) ((struct pair){value, 0})
#define LN2 ((struct pair){0x1.62e42fefa39ef35793c7673007e6p-1L, -0x1.2a17e1979b31ace93a4ebe5d148fp-117L})
#define PI ((struct pair){0x1.921fb54442d18469898cc51701b8p1L, 0x1.cd129024e088a67cc74020bbea64p-114L})

/* The operands must be finite, and far enough from overflow to be multiplied by 2^57. */
struct pair liteseal_add_pairs(struct pair first, struct pair second);
struct pair liteseal_multiply_pairs(struct pair first, struct pair second);
struct pair liteseal_divide_pairs(struct pair dividend, struct pair divisor);

LITESEAL_INLINE struct pair negate_pair(struct pair value)
{
    return (struct pair){-value.high, -value.low};
}

/* The natural logarithm of a positive, finite `value`, to about 128 bits. */
struct pair liteseal_compute_log(struct pair value);

/* e^`exponent` * 2^`power_of_2`. Sets errno to ERANGE on overflow. */
long double liteseal_compute_exp(struct pair exponent, int power_of_2);

/* The sum of x^k / (`first` + k * `step`)!, for k from 0 up to the 33rd factorial. */
long double liteseal_sum_factorial_series(long double x, int first, int step);

/* The sum of x^k / (`first` + 2k), for |x| <= 1/25. `first` is odd. */
long double liteseal_sum_odd_series(long double x, int first);

LITESEAL_INLINE long double report_domain_error(void)
{
    errno = EDOM;
    return NAN;
}

/* For a pole or an overflow. Returns an infinity with the sign of `sign`. */
LITESEAL_INLINE long double report_range_error(long double sign)
{
    errno = ERANGE;
    return copysignl(INFINITY, sign);
}

#endif
