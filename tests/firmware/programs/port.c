/* Owns its traps as the port of an RTOS does, in the way that its argument names. Tests tamper at mark 1. */
#include <errno.h>
#include <liteseal/tasks.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

LITESEAL_LINE volatile unsigned secret = 42;
static unsigned yields;
static int *volatile nowhere;

static void __attribute__((interrupt("machine"), aligned(4))) vector(void)
{
    unsigned cause, pc;
    __asm__ volatile("csrr %0, mcause\ncsrr %1, mepc" : "=r"(cause), "=r"(pc));
    if (cause != LITESEAL_TRAP_ECALL)
        liteseal_unhandled_trap();
    __asm__ volatile("csrw mepc, %0" : : "r"(pc + 4));
    yields++;
}

static LITESEAL_ONCHIP void on_violation(const struct liteseal_violation *record, const struct liteseal_trap *trap)
{
    (void)record, (void)trap;
    liteseal_print(LITESEAL_TEXT("handler\n"));
}

static struct liteseal_context *other;
static _Thread_local int own = 5;
static int taken, given;

static struct liteseal_context *alternate(struct liteseal_context *interrupted)
{
    struct liteseal_context *next = other;
    other = interrupted;
    return next;
}

static void task(void *text)
{
    printf("%s has errno %d and %d\n", (char *)text, errno, own++);
    errno = EDOM;
    liteseal_yield();
}

static void take(void) { taken++; }
static void give(void) { given++; }

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    if (!strcmp(way, "contexts")) {
        static char stack[4096];
        errno = own = 7;
        printf("refused %d\n", !liteseal_new_context(stack, 1000, task, NULL));
        other = liteseal_new_context(stack, sizeof stack, task, "the task");
        liteseal_on_trap(alternate);
        liteseal_yield();
        printf("main has errno %d and %d\n", errno, own);
        liteseal_use_lock(take, give);
        void *volatile block = malloc(1);
        free(block);
        int for_heap = taken;
        putchar('>');
        printf(" locked %d %d %d\n", for_heap >= 2, taken > for_heap, taken == given);
        return 0;
    }
    liteseal_on_violation(on_violation);
    if (!strcmp(way, "mtvec"))
        __asm__ volatile("csrw mtvec, %0" : : "r"(vector));
    else if (strcmp(way, "unowned") && liteseal_set_trap_vector(vector))
        return 1;
    register unsigned kept __asm__("t0") = 9;
    __asm__ volatile("ecall\necall" : "+r"(kept) : : "memory");
    printf("%u yields, t0 %u\n", yields, kept);
    if (!strcmp(way, "crash"))
        return *nowhere; /* crash */
    liteseal_flush();
    liteseal_mark(1);
    return secret != 42;
}
