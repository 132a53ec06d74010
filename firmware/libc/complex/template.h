/* The complex functions with branch cuts, and the tangents, for the type REAL whose functions are NAME(function).
 *
 * newlib's lose all precision for small and large arguments, and ignore the sign of zero on a branch cut. These use
 * the formulas of Kahan, "Branch Cuts for Complex Elementary Functions".
 */
#include <complex.h>
#include <math.h>

#include "../../runtime/runtime.h"

#define COMPLEX REAL _Complex
#define MAKE(real, imaginary) __builtin_complex((REAL)(real), (REAL)(imaginary))
#define RE(z) __real__(z)
#define IM(z) __imag__(z)

/* f(z) = -i g(i z) for an odd g is g with the parts of its argument and result exchanged. */
static COMPLEX swap_parts(COMPLEX z)
{
    return MAKE(IM(z), RE(z));
}

REPLACEABLE COMPLEX NAME(csqrt)(COMPLEX z)
{
    REAL x = RE(z), y = IM(z);
    if (isinf(y) || (x == 0 && y == 0))
        return MAKE(NAME(fabs)(y), y);
    /* Scaling avoids an overflow of the modulus, and the loss of a subnormal number's bits. */
    REAL scale = NAME(fabs)(x) < 1 && NAME(fabs)(y) < 1 ? 0x1p30f : 0.5f, factor = scale * scale;
    REAL larger = NAME(sqrt)((NAME(fabs)(x) * factor + NAME(hypot)(x * factor, y * factor)) / 2) / scale;
    REAL smaller = NAME(fabs)(y) / (2 * larger);
    return x < 0 ? MAKE(smaller, NAME(copysign)(larger, y)) : MAKE(larger, NAME(copysign)(smaller, y));
}

REPLACEABLE COMPLEX NAME(cacos)(COMPLEX z)
{
    COMPLEX a = NAME(csqrt)(MAKE(1 - RE(z), -IM(z))), b = NAME(csqrt)(MAKE(1 + RE(z), IM(z)));
    return MAKE(2 * NAME(atan2)(RE(a), RE(b)), NAME(asinh)(RE(b) * IM(a) - IM(b) * RE(a)));
}

REPLACEABLE COMPLEX NAME(casin)(COMPLEX z)
{
    COMPLEX a = NAME(csqrt)(MAKE(1 - RE(z), -IM(z))), b = NAME(csqrt)(MAKE(1 + RE(z), IM(z)));
    return MAKE(NAME(atan2)(RE(z), RE(a) * RE(b) - IM(a) * IM(b)), NAME(asinh)(RE(a) * IM(b) - IM(a) * RE(b)));
}

REPLACEABLE COMPLEX NAME(cacosh)(COMPLEX z)
{
    COMPLEX angle = NAME(cacos)(z);
    return MAKE(NAME(fabs)(IM(angle)), NAME(copysign)(RE(angle), IM(z)));
}

REPLACEABLE COMPLEX NAME(casinh)(COMPLEX z)
{
    return swap_parts(NAME(casin)(swap_parts(z)));
}

REPLACEABLE COMPLEX NAME(catanh)(COMPLEX z)
{
    REAL x = NAME(fabs)(RE(z)), y = IM(z), distance = NAME(hypot)(1 - x, y);
    REAL real = isinf(distance)       ? 0
                : distance < 0x1p-20f ? (NAME(log)(NAME(hypot)(1 + x, y)) - NAME(log)(distance)) / 2
                                      : NAME(log1p)(4 * (x / distance) / distance) / 4;
    REAL angle = distance > 0x1p60f ? NAME(atan2)(NAME(copysign)(0, y), -1) : NAME(atan2)(2 * y, (1 - x) * (1 + x) - y * y);
    return MAKE(NAME(copysign)(real, RE(z)), angle / 2);
}

REPLACEABLE COMPLEX NAME(catan)(COMPLEX z)
{
    return swap_parts(NAME(catanh)(swap_parts(z)));
}

REPLACEABLE COMPLEX NAME(ctanh)(COMPLEX z)
{
    REAL x = RE(z), tangent = NAME(tan)(IM(z)), secant_square = 1 + tangent * tangent;
    /* From here up, tanh(x) rounds to 1. */
    if (NAME(fabs)(x) > 3 * sizeof(REAL))
        return MAKE(NAME(copysign)(1, x), 4 * tangent / secant_square * NAME(exp)(-2 * NAME(fabs)(x)));
    REAL sine = NAME(sinh)(x), divisor = 1 + secant_square * sine * sine;
    return MAKE(secant_square * NAME(sqrt)(1 + sine * sine) * sine / divisor, tangent / divisor);
}

REPLACEABLE COMPLEX NAME(ctan)(COMPLEX z)
{
    return swap_parts(NAME(ctanh)(swap_parts(z)));
}
