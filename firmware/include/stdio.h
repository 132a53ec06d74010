/* Adds getline to newlib's header, but only on request: old programs have one of their own. */
#ifndef LITESEAL_STDIO_H
#define LITESEAL_STDIO_H

#include_next <stdio.h>

#if __GNU_VISIBLE || (__POSIX_VISIBLE >= 200809 && !__BSD_VISIBLE)
__BEGIN_DECLS
ssize_t getline(char **, size_t *, FILE *);
ssize_t getdelim(char **, size_t *, int, FILE *);
__END_DECLS
#endif

#endif
