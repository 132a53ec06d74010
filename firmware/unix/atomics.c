/* What gcc calls for <stdatomic.h> and its __atomic and __sync built-ins on a CPU without atomic instructions.
 *
 * Only an interrupt can intervene, so each masks them. The memory orders that follow the arguments are ignored.
 */
#include <string.h>

#include "../runtime/runtime.h"

/* gcc knows these names as built-ins, so they are given only to the assembler. */
#define ATOMIC(result, name, parameters, ...)                   \
    REPLACEABLE result masked##name parameters __asm__(#name);  \
    result masked##name parameters                              \
    {                                                           \
        uint32_t interrupts __attribute__((cleanup(unmask))) = liteseal_interrupts_off(); \
        __VA_ARGS__;                                            \
    }

LITESEAL_INLINE void unmask(const uint32_t *interrupts)
{
    liteseal_interrupts_restore(*interrupts);
}

#define UPDATE(type, name, expression, returned)                                                    \
    ATOMIC(type, name, (volatile type * place, type value), type before = *place, after = (type)(expression); \
           (void)before; *place = after; return returned)

#define OPERATION(type, size, name, expression)                        \
    UPDATE(type, __atomic_fetch_##name##_##size, expression, before)   \
    UPDATE(type, __sync_fetch_and_##name##_##size, expression, before) \
    UPDATE(type, __atomic_##name##_fetch_##size, expression, after)    \
    UPDATE(type, __sync_##name##_and_fetch_##size, expression, after)

#define OF_SIZE(type, size)                                                                             \
    OPERATION(type, size, add, before + value)                                                          \
    OPERATION(type, size, sub, before - value)                                                          \
    OPERATION(type, size, and, before & value)                                                          \
    OPERATION(type, size, or, before | value)                                                           \
    OPERATION(type, size, xor, before ^ value)                                                          \
    OPERATION(type, size, nand, ~(before & value))                                                      \
    UPDATE(type, __atomic_exchange_##size, value, before)                                               \
    UPDATE(type, __sync_lock_test_and_set_##size, value, before)                                        \
    ATOMIC(void, __atomic_store_##size, (volatile type * place, type value), *place = value)            \
    ATOMIC(void, __sync_lock_release_##size, (volatile type * place), *place = 0)                       \
    ATOMIC(type, __atomic_load_##size, (const volatile type *place), return *place)                     \
    ATOMIC(_Bool, __atomic_compare_exchange_##size, (volatile type * place, type * expected, type value), \
           type before = *place; if (before == *expected) return *place = value, 1; return *expected = before, 0) \
    ATOMIC(type, __sync_val_compare_and_swap_##size, (volatile type * place, type expected, type value), \
           type before = *place; if (before == expected) *place = value; return before)                 \
    ATOMIC(_Bool, __sync_bool_compare_and_swap_##size, (volatile type * place, type expected, type value), \
           return *place == expected && (*place = value, 1))

OF_SIZE(uint8_t, 1)
OF_SIZE(uint16_t, 2)
OF_SIZE(uint32_t, 4)
OF_SIZE(uint64_t, 8)

static void exchange(size_t size, unsigned char *place, const unsigned char *value, unsigned char *before)
{
    /* The last two may be the same. */
    for (size_t index = 0; index < size; index++) {
        unsigned char old = place[index];
        place[index] = value[index];
        before[index] = old;
    }
}

static _Bool compare_exchange(size_t size, void *place, void *expected, const void *value)
{
    _Bool equal = !memcmp(place, expected, size);
    memmove(equal ? place : expected, equal ? value : place, size);
    return equal;
}

/* For any other size. */
ATOMIC(void, __atomic_load, (size_t size, const void *place, void *value), memcpy(value, place, size))
ATOMIC(void, __atomic_store, (size_t size, void *place, const void *value), memcpy(place, value, size))
ATOMIC(void, __atomic_exchange, (size_t size, void *place, const void *value, void *before),
       exchange(size, place, value, before))
ATOMIC(_Bool, __atomic_compare_exchange, (size_t size, void *place, void *expected, const void *value),
       return compare_exchange(size, place, expected, value))

/* None waits for a lock, so all are safe in an interrupt handler. */
ATOMIC(_Bool, __atomic_is_lock_free, (void), return 1)
