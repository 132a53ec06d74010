/* Included by newlib's <sys/lock.h> while newlib is built, so that a program without tasks pays next to nothing for locks.
 *
 * newlib refers to each lock and each of their functions weakly, and tests for the function before it calls.
 * Where nothing defines one, the linker turns that into a test of zero.
 */
#ifndef LITESEAL_LOCKS_H
#define LITESEAL_LOCKS_H

#pragma weak __retarget_lock_init_recursive
#pragma weak __retarget_lock_close_recursive
#pragma weak __retarget_lock_acquire
#pragma weak __retarget_lock_acquire_recursive
#pragma weak __retarget_lock_release
#pragma weak __retarget_lock_release_recursive

#define LITESEAL_DEFINED(function) __builtin_expect(&function != 0, 0)
#define LITESEAL_CALL(function, lock) (LITESEAL_DEFINED(function) ? function(lock) : (void)0)
#define LITESEAL_LOCKING LITESEAL_DEFINED(__retarget_lock_acquire_recursive)

#undef __LOCK_INIT
#undef __lock_init_recursive
#undef __lock_close_recursive
#undef __lock_acquire
#undef __lock_acquire_recursive
#undef __lock_release
#undef __lock_release_recursive

#define __LOCK_INIT(class, lock)                              \
    extern struct __lock __lock_##lock __attribute__((weak)); \
    class _LOCK_T lock = &__lock_##lock
#define __lock_init_recursive(lock) LITESEAL_CALL(__retarget_lock_init_recursive, &lock)
#define __lock_close_recursive(lock) LITESEAL_CALL(__retarget_lock_close_recursive, lock)
#define __lock_acquire(lock) LITESEAL_CALL(__retarget_lock_acquire, lock)
#define __lock_release(lock) LITESEAL_CALL(__retarget_lock_release, lock)
#define __lock_acquire_recursive(lock) (LITESEAL_LOCKING ? __retarget_lock_acquire_recursive(lock) : (void)0)
#define __lock_release_recursive(lock) (LITESEAL_LOCKING ? __retarget_lock_release_recursive(lock) : (void)0)

/* Without locks, a character that the buffer has, or has room for, needs no call and so no stack frame. */
#define LITESEAL_WITHOUT_LOCKS(condition) __builtin_expect(!LITESEAL_LOCKING && (condition), 1)
#define LITESEAL_FAST_GETC(file)              \
    if (LITESEAL_WITHOUT_LOCKS(file->_r > 0)) \
    return file->_r--, *file->_p++
#define LITESEAL_FAST_PUTC(byte, file)                                                             \
    if (LITESEAL_WITHOUT_LOCKS(file->_w > 0 || (file->_w > file->_lbfsize && (char)byte != '\n'))) \
    return file->_w--, *file->_p++ = byte
/* The same for fread and fwrite, whose parameters these are. */
#define LITESEAL_FAST_COPY(room, to, from)                                                   \
    if (LITESEAL_WITHOUT_LOCKS(fp->room > 0 && size * count - 1 < (size_t)fp->room)) {       \
        void *target = to;                                                                   \
        const void *source = from;                                                           \
        fp->room -= size * count, fp->_p += size * count;                                    \
        memcpy(target, source, size * count);                                                \
        return count;                                                                        \
    }

/* Many ports define __malloc_lock and __malloc_unlock instead. */
#define LITESEAL_MALLOC_lock __lock_acquire_recursive
#define LITESEAL_MALLOC_unlock __lock_release_recursive
#define LITESEAL_MALLOC(action)                                                   \
    ({                                                                            \
        extern void __malloc_lock(struct _reent *) __attribute__((weak));         \
        extern void __malloc_unlock(struct _reent *) __attribute__((weak));       \
        extern struct __lock __lock___malloc_recursive_mutex __attribute__((weak)); \
        if (LITESEAL_DEFINED(__malloc_lock))                                      \
            __malloc_##action(reent_ptr);                                         \
        else                                                                      \
            LITESEAL_MALLOC_##action(&__lock___malloc_recursive_mutex);           \
    })

#endif
