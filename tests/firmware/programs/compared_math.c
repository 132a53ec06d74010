/* Calls each function of libm on seeded inputs. A line has its name, and the bits of inputs and results. */
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "seeded.h"

static void show(const char *name, const double *values, size_t count)
{
    char line[120], *end = stpcpy(line, name);
    for (size_t index = 0; index < count; index++) {
        uint64_t bits = bits_of(values[index]);
        *end++ = ' ';
        for (int digit = 0; digit < 16; digit++, bits <<= 4)
            *end++ = "0123456789abcdef"[bits >> 60];
    }
    *end = '\0';
    puts(line);
}

/* A call may leave a second result in `whole` or `part`. */
#define COMPARE_AS(type, spread, name, condition, ...)                           \
    for (int count = 0; count < rounds; count++) {                               \
        type x = (type)any_double(spread), y = (type)any_double(spread);         \
        type z = below(2) ? (type)any_double(spread) : -x * y, part = 0;         \
        int n = (int)below(2 * spread) - spread, whole = 0;                      \
        (void)n;                                                                 \
        if (condition) {                                                         \
            double result = (double)name(__VA_ARGS__);                           \
            show(#name, (double[]){x, y, z, result, whole % 8 + (double)part}, 5); \
        }                                                                        \
    }
#define COMPARE_IF(name, condition, ...)                   \
    COMPARE_AS(double, 1023, name, condition, __VA_ARGS__) \
    COMPARE_AS(float, 150, name##f, condition, __VA_ARGS__)
#define COMPARE(name, ...) COMPARE_IF(name, 1, __VA_ARGS__)

int main(int argc, char **argv)
{
    int rounds = atoi(argv[argc - 1]);
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    COMPARE(acos, x) COMPARE(asin, x) COMPARE(atan, x) COMPARE(atan2, x, y)
    COMPARE(cos, x) COMPARE(sin, x) COMPARE(tan, x)
    COMPARE(acosh, x) COMPARE(asinh, x) COMPARE(atanh, x) COMPARE(cosh, x) COMPARE(sinh, x) COMPARE(tanh, x)
    COMPARE(exp, x) COMPARE(exp2, x) COMPARE(exp10, x) COMPARE(expm1, x) COMPARE(pow, x, y)
    COMPARE(log, x) COMPARE(log2, x) COMPARE(log10, x) COMPARE(log1p, x) COMPARE(logb, x)
    COMPARE(sqrt, x) COMPARE(cbrt, x) COMPARE(hypot, x, y)
    COMPARE(erf, x) COMPARE(erfc, x) COMPARE(lgamma, x) COMPARE(tgamma, x)
    /* Further out, POSIX allows 0. */
    COMPARE_IF(j0, fabs(x) < 1e16, x) COMPARE_IF(j1, fabs(x) < 1e16, x)
    COMPARE_IF(y0, fabs(x) < 1e16, x) COMPARE_IF(y1, fabs(x) < 1e16, x)
    COMPARE(ceil, x) COMPARE(floor, x) COMPARE(trunc, x) COMPARE(round, x) COMPARE(rint, x)
    COMPARE(nearbyint, x) COMPARE(fabs, x) COMPARE(copysign, x, y) COMPARE(nextafter, x, y)
    COMPARE(fmod, x, y) COMPARE(remainder, x, y) COMPARE(fdim, x, y) COMPARE(fma, x, y, z)
    COMPARE(ldexp, x, n) COMPARE(scalbn, x, n) COMPARE(scalbln, x, n) COMPARE(modf, x, &part)

    /* ISO C leaves these open where the condition fails. */
    COMPARE_IF(fmax, x != 0 || y != 0, x, y) COMPARE_IF(fmin, x != 0 || y != 0, x, y)
    COMPARE_IF(remquo, isfinite(x) && y != 0 && !isnan(y), x, y, &whole)
    COMPARE_IF(frexp, isfinite(x), x, &whole) COMPARE_IF(ilogb, isfinite(x) && x != 0, x)
    COMPARE_IF(lrint, fabs(x) < 2e9, x) COMPARE_IF(lround, fabs(x) < 2e9, x)
    COMPARE_IF(llrint, fabs(x) < 9e18, x) COMPARE_IF(llround, fabs(x) < 9e18, x)
    return 0;
}
