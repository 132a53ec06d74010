/* What a process under Linux can ask of the simulator. On a board these do nothing. */
#ifndef LITESEAL_H
#define LITESEAL_H

#include <stdint.h>

#include "../../sbi/process_calls.h"

#define LITESEAL_LINE_BYTES 64
#define LITESEAL_LINE __attribute__((aligned(LITESEAL_LINE_BYTES)))

static inline long liteseal_call(enum liteseal_call call, uintptr_t first, uintptr_t second, uintptr_t third)
{
    register uintptr_t a0 __asm__("a0") = first, a1 __asm__("a1") = second, a2 __asm__("a2") = third;
    register uintptr_t a7 __asm__("a7") = call;
    __asm__ volatile(".word %4" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7), "i"(LITESEAL_CALL_INSTRUCTION) : "memory");
    return (long)a0;
}

/* Where an address of the process or of the kernel lies in RAM, and where its page-table entry does. Both are 0 for
 * a page that has not been touched yet. */
static inline uintptr_t liteseal_physical(const volatile void *address)
{
    return (uintptr_t)liteseal_call(LITESEAL_CALL_PHYSICAL, (uintptr_t)address, 0, 0);
}

static inline uintptr_t liteseal_page_entry(const volatile void *address)
{
    return (uintptr_t)liteseal_call(LITESEAL_CALL_PAGE_ENTRY, (uintptr_t)address, 0, 0);
}

/* Where the kernel's record of this process lies in RAM. */
static inline uintptr_t liteseal_task(void)
{
    return (uintptr_t)liteseal_call(LITESEAL_CALL_TASK, 0, 0, 0);
}

/* Returns the word at `physical_address`, or 0 if that is misaligned or outside main RAM. */
static inline uint32_t liteseal_read_physical(uintptr_t physical_address)
{
    return (uint32_t)liteseal_call(LITESEAL_CALL_READ_WORD, physical_address, 0, 0);
}

/* Lets the attack steps at mark `number` run, and gives the target `@number` its place in RAM. */
static inline void liteseal_mark_physical(uint32_t number, uintptr_t physical)
{
    liteseal_call(LITESEAL_CALL_MARK, number, physical, 0);
}

static inline void liteseal_mark_at(uint32_t number, const volatile void *address)
{
    liteseal_mark_physical(number, liteseal_physical(address));
}

static inline void liteseal_mark(uint32_t number)
{
    liteseal_mark_physical(number, 0);
}

/* Writes back and empties every cache. */
static inline void liteseal_flush(void)
{
    liteseal_call(LITESEAL_CALL_FLUSH, 0, 0, 0);
}

#endif
