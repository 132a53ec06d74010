/* Calls that need an operating system. They link, so that old programs do, and fail with a warning. */
#include "../runtime/runtime.h"

/* Each ignores its arguments, so it needs no more of its prototype than the size of its result. */
#define FAILS_AS(symbol, name, result)                       \
    REPLACEABLE int unsupported_##symbol(void) __asm__(#symbol); \
    int unsupported_##symbol(void)                           \
    {                                                        \
        liteseal_unsupported(name);                          \
        return result;                                       \
    }
#define FAILS(name) FAILS_AS(name, #name, -1)
#define FAILS_WITH_ZERO(name) FAILS_AS(name, #name, 0)
/* newlib has the public name, and calls this one. */
#define FAILS_BELOW_NEWLIB(name) FAILS_AS(_##name, #name, -1)

FAILS_BELOW_NEWLIB(execve) FAILS_BELOW_NEWLIB(fork) FAILS_BELOW_NEWLIB(link) FAILS_BELOW_NEWLIB(wait)

FAILS(execl) FAILS(execle) FAILS(execlp) FAILS(execv) FAILS(execvp) FAILS(vfork) FAILS(waitpid) FAILS(pipe)
FAILS(nice) FAILS(setsid) FAILS(setuid) FAILS(setgid) FAILS(setrlimit) FAILS(getrlimit) FAILS(pclose)
FAILS_WITH_ZERO(popen) FAILS_WITH_ZERO(getlogin) FAILS_WITH_ZERO(getpass) FAILS_WITH_ZERO(ttyname)
FAILS_WITH_ZERO(getpwnam) FAILS_WITH_ZERO(getpwuid) FAILS_WITH_ZERO(getgrnam) FAILS_WITH_ZERO(getgrgid)

FAILS(pause) FAILS(setitimer) FAILS(getitimer) FAILS(alarm) FAILS(ualarm)

FAILS(chown) FAILS(fchown) FAILS(flock) FAILS(lockf) FAILS(mkfifo) FAILS(mknod) FAILS(readlink)
FAILS(symlink) FAILS(ioctl) FAILS(select)

FAILS(accept) FAILS(bind) FAILS(connect) FAILS(getpeername) FAILS(getsockname)
FAILS(getsockopt) FAILS(listen) FAILS(recv) FAILS(recvfrom) FAILS(send) FAILS(sendto) FAILS(setsockopt)
FAILS(shutdown) FAILS(socket) FAILS_WITH_ZERO(gethostbyaddr) FAILS_WITH_ZERO(gethostbyname)

/* A null command asks whether there is a shell. */
REPLACEABLE int system(const char *command)
{
    return command ? liteseal_unsupported("system") : 0;
}
