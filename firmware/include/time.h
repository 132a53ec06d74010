/* Adds functions and variables of ISO C and POSIX to newlib's header, and the time zone to struct tm. */
#ifndef LITESEAL_TIME_H
#define LITESEAL_TIME_H

/* newlib is built with the same two definitions. */
#define __TM_GMTOFF tm_gmtoff
#define __TM_ZONE tm_zone
#include_next <time.h>

__BEGIN_DECLS
#if __ISO_C_VISIBLE >= 2011
#define TIME_UTC 1
int timespec_get(struct timespec *, int);
#endif
#if __MISC_VISIBLE || __STDC_VERSION__ > 201710L
time_t timegm(struct tm *);
#endif
#if __MISC_VISIBLE
time_t timelocal(struct tm *);
#endif
#if __MISC_VISIBLE || __XSI_VISIBLE
extern long timezone __asm__("_timezone");
extern int daylight __asm__("_daylight");
#endif
__END_DECLS

#endif
