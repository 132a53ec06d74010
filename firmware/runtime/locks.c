/* The locks that newlib takes around its heap, its streams and its other shared state.
 *
 * All of them are one recursive lock. It masks interrupts, which is safe under any scheduler, until a port
 * supplies a mutex. A program that has no tasks does not link this file, and newlib then takes no locks.
 */
#include "runtime.h"

extern void __sinit(struct _reent *) __attribute__((weak));

static void (*acquire_hook)(void) = liteseal_mask_interrupts, (*release_hook)(void) = liteseal_unmask_interrupts;

void liteseal_expect_tasks(void)
{
    /* exit flushes the streams only if main, and not just a task, has set them up. */
    if (__sinit)
        __sinit(_GLOBAL_REENT);
}

void liteseal_use_lock(void (*take)(void), void (*give)(void))
{
    liteseal_expect_tasks();
    uint32_t interrupts = liteseal_interrupts_off();
    acquire_hook = take && give ? take : liteseal_mask_interrupts;
    release_hook = take && give ? give : liteseal_unmask_interrupts;
    liteseal_interrupts_restore(interrupts);
}

/* A port that wants a lock for each thing defines newlib's functions itself, and so replaces these.
 * Ours ignore their argument, whose type a newlib without locks does not even have. */
#define DEFINE(name, hook)                                         \
    REPLACEABLE void name(void) __asm__("__retarget_lock_" #name); \
    void name(void)                                                \
    {                                                              \
        hook();                                                    \
    }

DEFINE(acquire, acquire_hook)
DEFINE(release, release_hook)
DEFINE(acquire_recursive, acquire_hook)
DEFINE(release_recursive, release_hook)
