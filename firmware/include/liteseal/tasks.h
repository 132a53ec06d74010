/* What a scheduler or the port of an RTOS needs. docs/programs/tasks.md describes each call. */
#ifndef LITESEAL_TASKS_H
#define LITESEAL_TASKS_H

#include <liteseal.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The values of `trap.cause` that a trap handler sees. */
#define LITESEAL_TRAP_ECALL 11u
#define LITESEAL_TRAP_INTERRUPT 0x8000000bu

/* Places in `trap.registers`. The arguments a1 to a7 follow a0. */
enum { LITESEAL_RA = 1, LITESEAL_SP, LITESEAL_GP, LITESEAL_TP, LITESEAL_A0 = 10 };

/* All that a task needs to go on. While it does not run, this lies on its own stack. */
struct liteseal_context {
    struct liteseal_trap trap; /* after an ecall, pc is already that of the next instruction */
    uint32_t status;           /* mstatus */
    struct _reent *library;    /* its errno, and the C library's other variables */
    const void *stack_limit;   /* the argument for liteseal_set_stack_limit */
};

/* Runs with interrupts off, after each ecall and after the handlers of each interrupt. It returns the context
 * to resume: the one that it was given, one that it has kept, or a new one. */
typedef struct liteseal_context *liteseal_trap_handler(struct liteseal_context *interrupted);
void liteseal_on_trap(liteseal_trap_handler *handler);

/* A context that will call `function`, which must not return, with interrupts on. Null if it does not fit. */
struct liteseal_context *liteseal_new_context(void *stack, size_t bytes, void (*function)(void *), void *argument);

LITESEAL_INLINE void liteseal_yield(void)
{
    __asm__ volatile("ecall" : : : "memory");
}

/* For code that switches stacks itself: call it just before each switch, with interrupts off. `stack` is the
 * lowest address of the next stack, or null for that of main. Overflowing it is then a crash. */
void liteseal_set_stack_limit(const void *stack);

/* Makes the C library lock a recursive mutex of the port's. With nulls, it masks interrupts again. */
void liteseal_use_lock(void (*take)(void), void (*give)(void));

/* Takes the place of writing mtvec, for a port that saves registers itself. Null gives traps back to the
 * runtime. Returns -1 if the vector is not in main RAM within 1 MiB of the runtime's code. */
int liteseal_set_trap_vector(void (*vector)(void));

/* For such a vector: calls the handlers of liteseal_on_interrupt whose interrupts are pending. */
void liteseal_dispatch_interrupts(void);

/* For such a vector to jump to, with mcause, mepc and mtval unchanged: ends the program with a crash report. */
void liteseal_unhandled_trap(void) __attribute__((noreturn));

/* The same for a trap whose state has been saved. */
void liteseal_crash(const struct liteseal_trap *trap) __attribute__((noreturn));

#ifdef __cplusplus
}
#endif

#endif
