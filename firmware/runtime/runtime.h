/* What the parts of the runtime share. The inline functions also serve code that lies on chip. */
#ifndef LITESEAL_RUNTIME_H
#define LITESEAL_RUNTIME_H

#include <errno.h>
#include <liteseal.h>
#include <liteseal/tasks.h>
#include <stddef.h>

#include "host_protocol.h"

/* A program may define a function of the same name. */
#define REPLACEABLE __attribute__((weak))

#define READ_CSR(name)                                              \
    (__extension__({                                                \
        uint32_t csr_value;                                         \
        __asm__ volatile("csrr %0, " #name : "=r"(csr_value));      \
        csr_value;                                                  \
    }))

/* VexRiscv's own CSRs, with one bit for each interrupt source. */
#define IRQ_MASK() READ_CSR(0xbc0)
#define IRQ_PENDING() READ_CSR(0xfc0)
#define SET_IRQ_MASK(mask) __asm__ volatile("csrw 0xbc0, %0" : : "r"(mask))

#define HOST(offset) CSR(LITESEAL_HOST_BASE + (offset))

/* Words that may stand for any type. */
typedef uint32_t __attribute__((may_alias)) any_word;

/* The lowest address of the running task's stack, or null on main's stack. */
extern const void *liteseal_task_stack_limit;
extern void *liteseal_trap_detour;
extern liteseal_violation_handler *liteseal_violation_hook;

void liteseal_console_write(const char *bytes, size_t count);
void liteseal_start_clock(int from_instructions, uint32_t seconds);
uint64_t liteseal_ticks(void);
void liteseal_set_heap_end(uintptr_t end);
size_t liteseal_memory_used(void);
void liteseal_fatal_trap(const struct liteseal_trap *trap) __attribute__((noreturn));
struct liteseal_context *liteseal_switch_context(struct liteseal_context *context);

/* A critical section that nests. */
void liteseal_mask_interrupts(void);
void liteseal_unmask_interrupts(void);

/* Takes or gives one of newlib's locks. Returns 0 if the program has none. */
int liteseal_take_lock(void *lock);
int liteseal_give_lock(void *lock);

/* That of atexit, which also serves for other work that is done only once. */
extern char liteseal_once_lock[] __asm__("__lock___atexit_recursive_mutex") __attribute__((weak));

/* Whatever calls this links the C library's locks. */
void liteseal_expect_tasks(void);

/* Warns once for each `name`, sets errno to ENOSYS and returns -1. */
int liteseal_unsupported(const char *name);

LITESEAL_INLINE int hosted(void)
{
    return (CSR(CSR_FEATURES_PRESENT) & CSR_FEATURES_PRESENT_HOST) != 0;
}

LITESEAL_INLINE uintptr_t stack_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mv %0, sp" : "=r"(pointer));
    return pointer;
}

LITESEAL_INLINE int on_chip(uintptr_t address)
{
    return address - LITESEAL_SRAM_BASE < LITESEAL_SRAM_BYTES;
}

/* Turns a result of the host, or of its stand-in on a board, into that of a system call. */
LITESEAL_INLINE int with_errno(int result)
{
    if (result >= 0)
        return result;
    errno = -result;
    return -1;
}

/* Interrupts stay off from here to host_end, since a handler may make requests of its own. */
LITESEAL_INLINE uint32_t host_begin(enum host_call call)
{
    uint32_t interrupts = liteseal_interrupts_off();
    HOST(HOST_CALL) = call;
    return interrupts;
}

LITESEAL_INLINE void host_put(uint32_t word)
{
    HOST(HOST_DATA) = word;
}

LITESEAL_INLINE uint32_t host_get(void)
{
    return HOST(HOST_DATA);
}

LITESEAL_INLINE int host_result(void)
{
    return (int)HOST(HOST_RESULT);
}

LITESEAL_INLINE void host_end(uint32_t interrupts)
{
    liteseal_interrupts_restore(interrupts);
}

/* Carries out a request that has no reply. */
LITESEAL_INLINE int host_finish(uint32_t interrupts)
{
    int result = host_result();
    host_end(interrupts);
    return result;
}

LITESEAL_INLINE void host_put_bytes(const void *bytes, size_t count)
{
    uintptr_t start = (uintptr_t)bytes;
    host_put(start);
    host_put(count);
    if (count) {
        const any_word *word = (const any_word *)(start & ~3u);
        const any_word *end = (const any_word *)((start + count + 3) & ~3u);
        while (word != end)
            host_put(*word++);
    }
}

void liteseal_host_get_bytes(void *bytes, size_t count);

/* A request whose arguments are a path, unless that is null, and two words. Leaves it to be finished. */
uint32_t liteseal_host_request(enum host_call call, const char *path, uint32_t first, uint32_t second);

#endif
