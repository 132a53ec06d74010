/* Arithmetic on pairs of long doubles, and the power series that several functions share. */
#include "pair.h"

static struct pair add_exactly(long double first, long double second)
{
    long double sum = first + second, second_part = sum - first;
    return (struct pair){sum, (first - (sum - second_part)) + (second - second_part)};
}

/* The upper 56 of the 113 bits (Veltkamp). */
static long double get_upper_half(long double value)
{
    long double scaled = value * (0x1p57L + 1);
    return scaled - (scaled - value);
}

struct pair liteseal_add_pairs(struct pair first, struct pair second)
{
    struct pair sum = add_exactly(first.high, second.high);
    return add_exactly(sum.high, sum.low + (first.low + second.low));
}

struct pair liteseal_multiply_pairs(struct pair first, struct pair second)
{
    long double product = first.high * second.high;
    long double x1 = get_upper_half(first.high), x0 = first.high - x1;
    long double y1 = get_upper_half(second.high), y0 = second.high - y1;
    long double error = x1 * y1 - product + x1 * y0 + x0 * y1 + x0 * y0;
    return add_exactly(product, error + (first.high * second.low + first.low * second.high));
}

struct pair liteseal_divide_pairs(struct pair dividend, struct pair divisor)
{
    long double quotient = dividend.high / divisor.high;
    struct pair remainder = liteseal_add_pairs(dividend, liteseal_multiply_pairs(PAIR(-quotient), divisor));
    return add_exactly(quotient, remainder.high / divisor.high);
}

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))
#define FIVE_TERMS(term, n) term(n), term((n) + 1), term((n) + 2), term((n) + 3), term((n) + 4)
#define TEN_TERMS(term, n) FIVE_TERMS(term, n), FIVE_TERMS(term, (n) + 5)

/* Up to 33!, every product is exact in binary128. */
#define FACTOR(n, k) ((k) <= (n) ? (long double)(k) : 1.0L)
#define FOUR_FACTORS(n, k) (FACTOR(n, k) * FACTOR(n, (k) + 1) * FACTOR(n, (k) + 2) * FACTOR(n, (k) + 3))
#define SIXTEEN_FACTORS(n, k) (FOUR_FACTORS(n, k) * FOUR_FACTORS(n, (k) + 4) * FOUR_FACTORS(n, (k) + 8) * FOUR_FACTORS(n, (k) + 12))
#define INVERSE_FACTORIAL(n) (1 / (SIXTEEN_FACTORS(n, 2) * SIXTEEN_FACTORS(n, 18)))
#define INVERSE_ODD(n) (1.0L / (2 * (n) + 1))

long double liteseal_sum_factorial_series(long double x, int first, int step)
{
    static const long double coefficients[] = {
        TEN_TERMS(INVERSE_FACTORIAL, 0), TEN_TERMS(INVERSE_FACTORIAL, 10), TEN_TERMS(INVERSE_FACTORIAL, 20),
        INVERSE_FACTORIAL(30), INVERSE_FACTORIAL(31), INVERSE_FACTORIAL(32), INVERSE_FACTORIAL(33),
    };
    long double sum = 0;
    for (int index = first + (COUNT(coefficients) - 1 - first) / step * step; index >= first; index -= step)
        sum = sum * x + coefficients[index];
    return sum;
}

long double liteseal_sum_odd_series(long double x, int first)
{
    static const long double coefficients[] = {
        TEN_TERMS(INVERSE_ODD, 0), TEN_TERMS(INVERSE_ODD, 10), TEN_TERMS(INVERSE_ODD, 20),
    };
    long double sum = 0;
    for (int index = COUNT(coefficients) - 1; index >= first / 2; index--)
        sum = sum * x + coefficients[index];
    return sum;
}
