/* Functions of libm that newlib has wrong, or lacks. */
#include <fenv.h>
#include <ieeefp.h>
#include <math.h>

#include "../runtime/runtime.h"

/* Floating point is done in software, which rounds in one way only. */
REPLACEABLE int fesetround(int mode)
{
    return mode != FE_TONEAREST;
}

REPLACEABLE fp_rnd fpgetround(void)
{
    return FP_RN;
}

REPLACEABLE long long llround(double x)
{
    return (long long)round(x);
}

#define DEFINE(type, f)                                                            \
    REPLACEABLE type fdim##f(type x, type y)                                       \
    {                                                                              \
        return x <= y ? 0 : x - y;                                                 \
    }                                                                              \
                                                                                   \
    /* The exponent is kept apart, so that a power of two gives a whole number. */ \
    REPLACEABLE type log2##f(type x)                                               \
    {                                                                              \
        int exponent = 0;                                                          \
        if (x < (type)0.5 || x >= 2) {                                             \
            x = frexp##f(x, &exponent);                                            \
            if (x < (type)M_SQRT1_2)                                               \
                x += x, exponent--;                                                \
        }                                                                          \
        return (type)exponent + log##f(x) / (type)M_LN2;                           \
    }                                                                              \
                                                                                   \
    REPLACEABLE type nexttoward##f(type x, long double y)                          \
    {                                                                              \
        return x < y || x > y ? nextafter##f(x, x < y ? INFINITY : -INFINITY) : x == y ? (type)y : NAN; \
    }

DEFINE(double, )
DEFINE(float, f)

/* newlib takes exp(lgamma(x)), which loses digits unless lgamma is small. So x is first brought to between 1 and
 * 2, by gamma(x + 1) = x gamma(x). That also makes factorials exact. */
REPLACEABLE double tgamma(double x)
{
    enum { FARTHEST = 190 };
    if (isnan(x) || x == INFINITY)
        return x;
    if (x < 0 && x == floor(x)) {
        errno = EDOM;
        return NAN;
    }
    if (x < -FARTHEST)
        return fmod(floor(x), 2) ? -0.0 : 0.0;
    long double near = x < FARTHEST ? x : FARTHEST, above = 1, below = 1;
    while (near >= 2)
        above *= --near;
    while (near < 1)
        below *= near++;
    int sign;
    double result = (double)(above / below * (1 + (long double)expm1(lgamma_r((double)near, &sign))));
    if (isinf(result))
        errno = ERANGE;
    return result;
}

REPLACEABLE float tgammaf(float x)
{
    float result = (float)tgamma(x);
    if (isinf(result) && isfinite(x))
        errno = ERANGE;
    return result;
}
