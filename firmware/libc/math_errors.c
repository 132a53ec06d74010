/* Makes libm set errno, as `math_errhandling` says that it does.
 *
 * newlib wraps these functions too, but its wrappers do nothing unless they are also allowed to change results.
 * Ours cost no more: they look at the result's exponent, and go further only for an infinity or a NaN.
 */
#include <math.h>

#include "../runtime/runtime.h"

static int is_special(double value)
{
    union { double real; uint64_t bits; } each = {value};
    return (uint32_t)(each.bits >> 32) << 1 >= 0xffe00000;
}

static int is_specialf(float value)
{
    union { float real; uint32_t bits; } each = {value};
    return each.bits << 1 >= 0xff000000;
}

static double __attribute__((noinline, cold)) with_error(double result, double x, double y)
{
    if (isnan(result) && !isnan(x) && !isnan(y))
        errno = EDOM;
    else if (isinf(result) && isfinite(x) && isfinite(y))
        errno = ERANGE;
    return result;
}

#define CHECKED(type, f, call, y) \
    type result = call;           \
    return is_special##f(result) ? (type)with_error(result, x, y) : result

#define OF_ONE_AS(type, f, name)               \
    extern type __ieee754_##name##f(type);     \
    REPLACEABLE type name##f(type x)           \
    {                                          \
        CHECKED(type, f, __ieee754_##name##f(x), x); \
    }
#define OF_TWO_AS(type, f, name)                  \
    extern type __ieee754_##name##f(type, type);  \
    REPLACEABLE type name##f(type x, type y)      \
    {                                             \
        CHECKED(type, f, __ieee754_##name##f(x, y), y); \
    }
#define OF_ONE(name) OF_ONE_AS(double, , name) OF_ONE_AS(float, f, name)
#define OF_TWO(name) OF_TWO_AS(double, , name) OF_TWO_AS(float, f, name)

OF_ONE(acos) OF_ONE(asin) OF_ONE(acosh) OF_ONE(atanh) OF_ONE(cosh) OF_ONE(sinh)
OF_ONE(exp) OF_ONE(log) OF_ONE(log10) OF_ONE(sqrt)
OF_TWO(pow) OF_TWO(hypot) OF_TWO(fmod) OF_TWO(remainder)
