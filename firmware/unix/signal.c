/* <signal.h>: handlers, the signal mask and pending signals, which all tasks share.
 *
 * Signals come only from raise, kill, sigqueue and abort.
 */
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "raise.h"

#define BIT(number) ((sigset_t)1 << (number))
#define UNCATCHABLE (BIT(SIGKILL) | BIT(SIGSTOP))
#define IGNORED_BY_DEFAULT (BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH))

static struct sigaction actions[NSIG];
static volatile sigset_t blocked, pending;
/* What sigqueue has sent with each pending signal. */
static struct payload {
    int is_queued;
    union sigval value;
} payloads[NSIG];

static int is_valid(int number)
{
    return number > 0 && number < NSIG;
}

/* Removes the lowest pending signal in `candidates` and describes it in `info`. Returns 0 if there is none. */
static int take_pending(sigset_t candidates, siginfo_t *info)
{
    uint32_t interrupts = liteseal_interrupts_off();
    int number = pending & candidates ? __builtin_ctzl(pending & candidates) : 0;
    struct payload payload = payloads[number];
    payloads[number] = (struct payload){0};
    pending &= ~BIT(number);
    liteseal_interrupts_restore(interrupts);
    *info = (siginfo_t){
        .si_signo = number,
        .si_code = payload.is_queued ? SI_QUEUE : SI_USER,
        .si_pid = getpid(),
        .si_uid = getuid(),
        .si_value = payload.value,
    };
    return number;
}

/* Delivers every pending signal that is not blocked. Returns whether a handler ran. */
static int deliver_pending(void)
{
    int has_run_handler = 0;
    siginfo_t info;
    for (int number; (number = take_pending(~blocked, &info));) {
        struct sigaction action = actions[number];
        if (action.sa_handler == SIG_DFL) {
            _kill(0, number);
        } else if (action.sa_handler != SIG_IGN) {
            sigset_t previous = blocked;
            blocked = (previous | action.sa_mask | (action.sa_flags & SA_NODEFER ? 0 : BIT(number))) & ~UNCATCHABLE;
            if (action.sa_flags & SA_RESETHAND)
                actions[number].sa_handler = SIG_DFL;
            if (action.sa_flags & SA_SIGINFO)
                action.sa_sigaction(number, &info, NULL);
            else
                action.sa_handler(number);
            blocked = previous;
            has_run_handler = 1;
        }
    }
    return has_run_handler;
}

int liteseal_generate_signal(int number)
{
    uint32_t interrupts = liteseal_interrupts_off();
    pending |= BIT(number) & ~BIT(0);
    liteseal_interrupts_restore(interrupts);
    deliver_pending();
    return 0;
}

void liteseal_unblock_signal(int number)
{
    blocked &= ~BIT(number);
}

REPLACEABLE int kill(pid_t process, int number)
{
    return process == getpid() || process == 0 || process == -1 ? raise(number) : with_errno(-ESRCH);
}

REPLACEABLE int sigqueue(pid_t process, int number, const union sigval value)
{
    if (process == getpid() && is_valid(number) && !(pending & BIT(number)))
        payloads[number] = (struct payload){1, value};
    return kill(process, number);
}

REPLACEABLE int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (!is_valid(number) || (action && BIT(number) & UNCATCHABLE))
        return with_errno(-EINVAL);
    struct sigaction old_action = actions[number];
    siginfo_t discarded;
    if (action) {
        actions[number] = *action;
        if (action->sa_handler == SIG_IGN || (action->sa_handler == SIG_DFL && BIT(number) & IGNORED_BY_DEFAULT))
            take_pending(BIT(number), &discarded);
    }
    if (previous)
        *previous = old_action;
    return 0;
}

/* The handler stays installed, as with glibc and the BSDs. */
REPLACEABLE _sig_func_ptr signal(int number, _sig_func_ptr handler)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    return sigaction(handler == SIG_ERR ? 0 : number, &action, &action) ? SIG_ERR : action.sa_handler;
}

REPLACEABLE int sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    sigset_t old_mask = blocked;
    if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return with_errno(-EINVAL);
    if (set)
        blocked = (how == SIG_BLOCK ? old_mask | *set : how == SIG_UNBLOCK ? old_mask & ~*set : *set) & ~UNCATCHABLE;
    if (previous)
        *previous = old_mask;
    deliver_pending();
    return 0;
}

REPLACEABLE int sigpending(sigset_t *set)
{
    *set = pending;
    return 0;
}

/* Nothing could end a wait, so this and sigwait fail unless a signal is already pending. */
REPLACEABLE int sigsuspend(const sigset_t *mask)
{
    sigset_t previous = blocked;
    blocked = *mask & ~UNCATCHABLE;
    int has_run_handler = deliver_pending();
    sigprocmask(SIG_SETMASK, &previous, NULL);
    return has_run_handler ? with_errno(-EINTR) : liteseal_unsupported("waiting for a signal");
}

REPLACEABLE int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    siginfo_t ignored;
    if (timeout && (timeout->tv_sec || timeout->tv_nsec) && !(pending & *set) && nanosleep(timeout, NULL))
        return -1;
    int number = take_pending(*set, info ? info : &ignored);
    return number ? number : timeout ? with_errno(-EAGAIN) : liteseal_unsupported("waiting for a signal");
}

REPLACEABLE int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    return sigtimedwait(set, info, NULL);
}

REPLACEABLE int sigwait(const sigset_t *set, int *number)
{
    return (*number = sigwaitinfo(set, NULL)) < 0 ? errno : 0;
}

REPLACEABLE int sigemptyset(sigset_t *set)
{
    *set = 0;
    return 0;
}

REPLACEABLE int sigfillset(sigset_t *set)
{
    *set = ~BIT(0);
    return 0;
}

REPLACEABLE int sigaddset(sigset_t *set, int number)
{
    if (!is_valid(number))
        return with_errno(-EINVAL);
    *set |= BIT(number);
    return 0;
}

REPLACEABLE int sigdelset(sigset_t *set, int number)
{
    if (!is_valid(number))
        return with_errno(-EINVAL);
    *set &= ~BIT(number);
    return 0;
}

REPLACEABLE int sigismember(const sigset_t *set, int number)
{
    return is_valid(number) ? (*set & BIT(number)) != 0 : with_errno(-EINVAL);
}
