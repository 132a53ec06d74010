/* Adds POSIX's variants to newlib's header. */
#ifndef LITESEAL_SETJMP_H
#define LITESEAL_SETJMP_H

#include <sys/cdefs.h>
#include_next <setjmp.h>

#if __POSIX_VISIBLE
#include <sys/_sigset.h>

typedef struct __sigjmp_buf {
    jmp_buf __registers;
    int __has_mask;
    __sigset_t __mask;
} sigjmp_buf[1];

__BEGIN_DECLS
int _setjmp(jmp_buf) __attribute__((__returns_twice__));
void _longjmp(jmp_buf, int) __attribute__((__noreturn__));
int sigsetjmp(sigjmp_buf, int) __attribute__((__returns_twice__));
void siglongjmp(sigjmp_buf, int) __attribute__((__noreturn__));
__END_DECLS
#endif

#endif
