/* Adds the long double functions to newlib's header. */
#ifndef LITESEAL_MATH_H
#define LITESEAL_MATH_H

#include_next <math.h>

#if __ISO_C_VISIBLE >= 1999
/* newlib's macro would make log2 of a power of two inexact. */
#undef log2

__BEGIN_DECLS
long double acosl(long double), asinl(long double), atanl(long double), cosl(long double), sinl(long double);
long double tanl(long double), acoshl(long double), asinhl(long double), atanhl(long double), coshl(long double);
long double sinhl(long double), tanhl(long double), expl(long double), exp2l(long double), expm1l(long double);
long double logl(long double), log10l(long double), log1pl(long double), log2l(long double), logbl(long double);
long double cbrtl(long double), sqrtl(long double), fabsl(long double), erfl(long double), erfcl(long double);
long double lgammal(long double), tgammal(long double), ceill(long double), floorl(long double);
long double nearbyintl(long double), rintl(long double), roundl(long double), truncl(long double);
long double atan2l(long double, long double), hypotl(long double, long double), powl(long double, long double);
long double fmodl(long double, long double), remainderl(long double, long double);
long double copysignl(long double, long double), nextafterl(long double, long double);
long double nexttowardl(long double, long double), fdiml(long double, long double), fmaxl(long double, long double);
long double fminl(long double, long double);
long double frexpl(long double, int *), ldexpl(long double, int), scalbnl(long double, int);
long double scalblnl(long double, long), modfl(long double, long double *), remquol(long double, long double, int *);
long double fmal(long double, long double, long double), nanl(const char *);
int ilogbl(long double);
long lrintl(long double), lroundl(long double);
long long llrintl(long double), llroundl(long double);
double nexttoward(double, long double);
float nexttowardf(float, long double);
#if __MISC_VISIBLE
long double lgammal_r(long double, int *);
#endif
#if __GNU_VISIBLE
long double exp10l(long double);
void sincosl(long double, long double *, long double *);
#endif
__END_DECLS
#endif

#endif
