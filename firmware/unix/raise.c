/* raise and abort. Nearly every program links these, so handlers and masks are in signal.c, which is optional. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "raise.h"

#pragma weak liteseal_generate_signal
#pragma weak liteseal_unblock_signal

REPLACEABLE int raise(int number)
{
    if ((unsigned)number >= NSIG)
        return with_errno(-EINVAL);
    return liteseal_generate_signal ? liteseal_generate_signal(number) : _kill(0, number);
}

REPLACEABLE void abort(void)
{
    if (liteseal_unblock_signal)
        liteseal_unblock_signal(SIGABRT);
    raise(SIGABRT);
    _kill(0, SIGABRT);
    _exit(EXIT_FAILURE);
}
