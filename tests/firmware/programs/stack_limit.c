/* Overflows a stack, or uses one in a valid but unusual way, as its argument selects. */
#include <liteseal/tasks.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STACK_BYTES = 4096, MIB = 1 << 20 };

static char stacks[2][STACK_BYTES] __attribute__((aligned(16)));
static struct liteseal_context *suspended;
static void *volatile heap_block;

static void __attribute__((noipa)) use_large_frame(void)
{
    volatile char buffer[16 * MIB];
    buffer[0] = 1;
    (void)buffer[0];
}

static void __attribute__((noipa)) use_variable_frame(size_t bytes)
{
    volatile char buffer[bytes];
    CSR(CSR_UART_RXTX) = '!';
    buffer[0] = 1;
    (void)buffer[0];
}

static unsigned __attribute__((noipa)) recurse(unsigned depth)
{
    volatile unsigned local = depth;
    return depth ? recurse(depth - 1) + local : 0;
}

static struct liteseal_context *alternate(struct liteseal_context *interrupted)
{
    struct liteseal_context *next = suspended;
    suspended = interrupted;
    return next;
}

static void run_in_task(void (*function)(void *), void *stack)
{
    suspended = liteseal_new_context(stack, STACK_BYTES, function, stack);
    liteseal_on_trap(alternate);
    liteseal_yield();
}

static void overflow_task(void *stack __attribute__((unused)))
{
    liteseal_yield();
    recurse(STACK_BYTES / 16);
    liteseal_yield();
}

/* Leaves less than a context's size between sp and the limit, and traps. */
static void yield_on_full_stack(void *stack)
{
    __asm__ volatile("mv sp, %0\necall" : : "r"((char *)stack + 64) : "memory");
}

static void allocate_in_task(void *stack __attribute__((unused)))
{
    heap_block = malloc(16 * MIB);
    liteseal_yield();
}

static void __attribute__((noipa)) run_task_below_large_frame(void)
{
    volatile char buffer[16 * MIB];
    buffer[0] = 1;
    run_in_task(allocate_in_task, stacks[0]);
    (void)buffer[0];
}

static void call_on_stack(void *top, unsigned depth)
{
    register unsigned argument __asm__("a0") = depth;
    __asm__ volatile("mv s1, sp\nmv sp, %1\njalr %2\nmv sp, s1"
                     : "+r"(argument)
                     : "r"(top), "r"(recurse)
                     : "s1", "ra", "a1", "a2", "a3", "a4", "a5", "memory");
}

static void __attribute__((aligned(4), interrupt("machine"))) return_from_trap(void)
{
}

static void use_valid_stacks(void)
{
    /* The top of this stack is the heap's end, which is the limit itself. */
    sbrk(-(intptr_t)sbrk(0) & 15);
    call_on_stack((char *)sbrk(STACK_BYTES) + STACK_BYTES, 10);
    call_on_stack(stacks[1], 10);
    /* `li sp` and `la sp` pass through a value on the other side of the limit. */
    liteseal_set_stack_limit((void *)0x40100f80);
    __asm__ volatile("mv t0, sp\nli sp, 0x40100f00\nmv sp, t0" : : : "t0");
    uintptr_t pc;
    __asm__ volatile("auipc %0, 0" : "=r"(pc));
    liteseal_set_stack_limit((void *)pc);
    __asm__ volatile("mv t0, sp\nauipc sp, 0\naddi sp, sp, -2048\nmv sp, t0" : : : "t0");
    liteseal_set_stack_limit(NULL);
    /* The heap must not grow into main's stack while a task runs. */
    run_task_below_large_frame();
    printf("heap block %s\n", heap_block ? "overlaps" : "refused");
}

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];
    if (!strcmp(mode, "valid")) {
        use_valid_stacks();
        return 0;
    }
    heap_block = malloc(10 * MIB);
    if (!strcmp(mode, "large")) {
        use_large_frame();
    } else if (!strcmp(mode, "masked")) {
        liteseal_interrupts_off();
        use_variable_frame(16 * MIB);
    } else if (!strcmp(mode, "wrapping")) {
        use_variable_frame(0x70000000);
    } else if (!strcmp(mode, "vector")) {
        liteseal_set_trap_vector(return_from_trap);
        use_large_frame();
    } else if (!strcmp(mode, "task")) {
        run_in_task(overflow_task, stacks[1]);
        liteseal_yield();
    } else if (!strcmp(mode, "after-task")) {
        run_in_task(overflow_task, stacks[1]);
        use_large_frame();
    } else if (!strcmp(mode, "context")) {
        run_in_task(yield_on_full_stack, stacks[1]);
    } else if (!strcmp(mode, "port")) {
        liteseal_set_stack_limit(stacks[1]);
        call_on_stack(stacks[1] + STACK_BYTES, STACK_BYTES / 16);
    }
    puts("not stopped");
    return 0;
}
