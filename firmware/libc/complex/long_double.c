/* <complex.h> for long double. newlib's functions call those of <math.h> without a prototype, and crash. */
#define _GNU_SOURCE
#define REAL long double
#define NAME(function) function##l
#include "template.h"

REPLACEABLE REAL cabsl(COMPLEX z)
{
    return hypotl(RE(z), IM(z));
}

REPLACEABLE REAL cargl(COMPLEX z)
{
    return atan2l(IM(z), RE(z));
}

REPLACEABLE COMPLEX cprojl(COMPLEX z)
{
    return isinf(RE(z)) || isinf(IM(z)) ? MAKE(INFINITY, copysignl(0, IM(z))) : z;
}

/* Returns `real_factor` cos(`angle`) + i `imaginary_factor` sin(`angle`), where infinity times 0 is 0. */
static COMPLEX scale_rotation(REAL real_factor, REAL imaginary_factor, REAL angle)
{
    if (angle == 0)
        return MAKE(real_factor, signbit(imaginary_factor) ? -angle : angle);
    /* gcc would turn a direct call, or one each of sinl and cosl, into a call of cexpl. */
    void (*volatile compute_sincos)(REAL, REAL *, REAL *) = sincosl;
    REAL sine, cosine;
    compute_sincos(angle, &sine, &cosine);
    return MAKE(real_factor * cosine, imaginary_factor * sine);
}

REPLACEABLE COMPLEX cexpl(COMPLEX z)
{
    REAL modulus = expl(RE(z));
    return scale_rotation(modulus, modulus, IM(z));
}

REPLACEABLE COMPLEX clogl(COMPLEX z)
{
    REAL larger = fmaxl(fabsl(RE(z)), fabsl(IM(z))), smaller = fminl(fabsl(RE(z)), fabsl(IM(z))), modulus = cabsl(z);
    int is_near_1 = modulus > 0.75L && modulus < 1.5L;
    return MAKE(is_near_1 ? log1pl((larger - 1) * (larger + 1) + smaller * smaller) / 2 : logl(modulus), cargl(z));
}

REPLACEABLE COMPLEX cpowl(COMPLEX base, COMPLEX exponent)
{
    return base == 0 && RE(exponent) > 0 ? 0 : exponent == 0 ? 1 : cexpl(exponent * clogl(base));
}

REPLACEABLE COMPLEX ccoshl(COMPLEX z)
{
    return scale_rotation(coshl(RE(z)), sinhl(RE(z)), IM(z));
}

REPLACEABLE COMPLEX csinhl(COMPLEX z)
{
    return scale_rotation(sinhl(RE(z)), coshl(RE(z)), IM(z));
}

REPLACEABLE COMPLEX ccosl(COMPLEX z)
{
    return ccoshl(MAKE(-IM(z), RE(z)));
}

REPLACEABLE COMPLEX csinl(COMPLEX z)
{
    return swap_parts(csinhl(swap_parts(z)));
}
