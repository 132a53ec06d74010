/* Further users of the C library's locks: the static variables of C++ functions, and flockfile. */
#include <stdio.h>

#include "../runtime/runtime.h"

/* Each is null in a program without tasks. */
extern void take(void *) __asm__("__retarget_lock_acquire_recursive") __attribute__((weak));
extern void give(void *) __asm__("__retarget_lock_release_recursive") __attribute__((weak));

int liteseal_take_lock(void *lock)
{
    if (take)
        take(lock);
    return take != NULL;
}

int liteseal_give_lock(void *lock)
{
    if (give)
        give(lock);
    return give != NULL;
}

/* A task that finds another constructing the variable waits for it. */
REPLACEABLE int __cxa_guard_acquire(volatile char *is_ready)
{
    liteseal_take_lock(liteseal_once_lock);
    if (!*is_ready)
        return 1;
    liteseal_give_lock(liteseal_once_lock);
    return 0;
}

REPLACEABLE void __cxa_guard_release(volatile char *is_ready)
{
    *is_ready = 1;
    liteseal_give_lock(liteseal_once_lock);
}

REPLACEABLE void __cxa_guard_abort(volatile char *is_ready __attribute__((unused)))
{
    liteseal_give_lock(liteseal_once_lock);
}

REPLACEABLE void flockfile(FILE *file)
{
    liteseal_take_lock((void *)file->_lock);
}

REPLACEABLE void funlockfile(FILE *file)
{
    liteseal_give_lock((void *)file->_lock);
}
