/* Adds C11's CMPLX macros to newlib's header, and declares all of its long double functions. */
#ifndef LITESEAL_COMPLEX_H
#define LITESEAL_COMPLEX_H

#include_next <complex.h>

#if __ISO_C_VISIBLE >= 2011 && !defined __cplusplus && !defined CMPLX
#define CMPLX(real, imaginary) __builtin_complex((double)(real), (double)(imaginary))
#define CMPLXF(real, imaginary) __builtin_complex((float)(real), (float)(imaginary))
#define CMPLXL(real, imaginary) __builtin_complex((long double)(real), (long double)(imaginary))
#endif

__BEGIN_DECLS
long double _Complex cacosl(long double _Complex), ccosl(long double _Complex), csinl(long double _Complex);
long double _Complex ctanl(long double _Complex), cacoshl(long double _Complex), casinhl(long double _Complex);
long double _Complex catanhl(long double _Complex), ccoshl(long double _Complex), csinhl(long double _Complex);
long double _Complex ctanhl(long double _Complex), cexpl(long double _Complex), conjl(long double _Complex);
long double _Complex cprojl(long double _Complex), cpowl(long double _Complex, long double _Complex);
__END_DECLS

#endif
