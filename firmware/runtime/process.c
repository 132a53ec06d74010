/* Answers newlib's questions about processes, of which there is only ever one.
 *
 * It also gives the warning for a call that would need an operating system.
 */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "runtime.h"

enum { PROCESS_ID = 1, STATUS_SIGNALLED = 128, WARNINGS = 32 };

extern int _write(int descriptor, const void *bytes, size_t count);

static void complain(const char *text)
{
    _write(STDERR_FILENO, text, strlen(text));
}

int liteseal_unsupported(const char *name)
{
    static const char *warned[WARNINGS];
    size_t index = 0;
    while (index < WARNINGS && warned[index] && warned[index] != name)
        index++;
    if (index < WARNINGS && !warned[index]) {
        warned[index] = name;
        complain("warning: ");
        complain(name);
        complain(" is not supported on this SoC, and fails\n");
    }
    return with_errno(-ENOSYS);
}

REPLACEABLE int _getpid(void)
{
    return PROCESS_ID;
}

/* newlib's raise and abort come here for a signal without a handler. The status is that of a shell. */
REPLACEABLE int _kill(int process, int signal)
{
    if (process != PROCESS_ID && process != 0)
        return with_errno(-ESRCH);
    if (signal == 0 || signal == SIGCHLD || signal == SIGCONT || signal == SIGURG || signal == SIGWINCH)
        return 0;
    complain(signal == SIGABRT ? "aborted\n" : "ended by a signal\n");
    _exit(STATUS_SIGNALLED + signal);
}
