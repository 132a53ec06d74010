/* Replaces newlib's struct sigaction and siginfo_t, which lack most of POSIX's flags and members. */
#ifndef LITESEAL_SYS_SIGNAL_H
#define LITESEAL_SYS_SIGNAL_H

#define sigaction __newlib_sigaction
#define siginfo_t __newlib_siginfo_t
#define sigtimedwait __newlib_sigtimedwait
#define sigwaitinfo __newlib_sigwaitinfo
#include_next <sys/signal.h>
#undef sigaction
#undef siginfo_t
#undef sigtimedwait
#undef sigwaitinfo

/* Unlike these macros, the functions check the signal number. */
#undef sigaddset
#undef sigdelset
#undef sigemptyset
#undef sigfillset
#undef sigismember

#if __POSIX_VISIBLE
#define SA_SIGINFO 0x02
#define SA_ONSTACK 0x04
#define SA_RESTART 0x08
#define SA_NODEFER 0x10
#define SA_RESETHAND 0x20
#define SA_NOCLDWAIT 0x40

typedef struct {
    int si_signo, si_code, si_errno, si_status;
    pid_t si_pid;
    uid_t si_uid;
    void *si_addr;
#if __POSIX_VISIBLE >= 199309
    union sigval si_value;
#endif
} siginfo_t;

struct sigaction {
    __extension__ union {
        void (*sa_handler)(int);
        void (*sa_sigaction)(int, siginfo_t *, void *);
    };
    sigset_t sa_mask;
    int sa_flags;
};

__BEGIN_DECLS
int sigaction(int, const struct sigaction *, struct sigaction *);
int sigtimedwait(const sigset_t *, siginfo_t *, const struct timespec *);
int sigwaitinfo(const sigset_t *, siginfo_t *);
__END_DECLS
#endif

#endif
