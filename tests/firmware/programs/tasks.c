/* Has tasks in the way that its argument names. Only what every port has is used: stacks, a timer and mtvec. */
#include <liteseal.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STACK_BYTES = 8192, PERIOD = 1500 };

static char static_stack[STACK_BYTES] __attribute__((aligned(16)));
static volatile unsigned ticks, finished;
static void *other_stack;
static unsigned sums[2];

/* Saves what a call must keep, and goes on where the other task called it. */
void swap(void **stack);
__asm__(".text\nswap:\n addi sp, sp, -64\n sw ra, 60(sp)\n"
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11\n sw s\\n, 4*\\n(sp)\n.endr\n"
        "lw t0, 0(a0)\n sw sp, 0(a0)\n mv sp, t0\n"
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11\n lw s\\n, 4*\\n(sp)\n.endr\n"
        "lw ra, 60(sp)\n addi sp, sp, 64\n ret");

static void prepare(char *stack, void (*function)(void))
{
    uintptr_t *frame = other_stack = stack + STACK_BYTES - 64;
    frame[15] = (uintptr_t)function;
}

static void uses_the_library(void)
{
    void *small = malloc(100), *large = malloc(1 << 20);
    printf("task %d %d %.1f\n", small != NULL, large != NULL, 1.5);
    swap(&other_stack);
}

static void count(void)
{
    CSR(CSR_TIMER0_EV_PENDING) = 1;
    ticks++;
}

static void count_and_swap(void)
{
    count();
    swap(&other_stack);
}

static void start_timer(liteseal_interrupt_handler *handler)
{
    CSR(CSR_TIMER0_LOAD) = CSR(CSR_TIMER0_RELOAD) = PERIOD;
    CSR(CSR_TIMER0_EN) = 1;
    CSR(CSR_TIMER0_EV_PENDING) = CSR(CSR_TIMER0_EV_ENABLE) = 1;
    liteseal_on_interrupt(CSR_TIMER0_IRQ, handler);
}

/* Its result depends on many registers, and on the heap giving no block twice. */
static unsigned work(unsigned seed)
{
    unsigned *blocks[8] = {0}, a = seed, b = 1, c = 2;
    for (unsigned round = 0; round < 400; round++) {
        a = a * 1103515245 + 12345, b += a >> 7, c ^= b * round;
        unsigned **block = &blocks[a >> 29];
        c += *block ? **block : 0;
        free(*block);
        *(*block = malloc(4 + (a >> 24))) = b;
    }
    return a ^ b ^ c;
}

static void works(void)
{
    liteseal_interrupts_restore(LITESEAL_MSTATUS_MIE);
    sums[1] = work(2);
    for (finished = 1;;) {
    }
}

static struct odd { unsigned char bytes[5]; } odd;
static unsigned long long wide;
static unsigned short narrow;

static void add_atomically(void)
{
    __sync_fetch_and_add(&narrow, 1);
    __atomic_fetch_add(&wide, 0xffffffff, __ATOMIC_SEQ_CST);
    struct odd before, after;
    __atomic_load(&odd, &before, __ATOMIC_SEQ_CST);
    do
        memset(&after, before.bytes[4] + 1, sizeof after);
    while (!__atomic_compare_exchange(&odd, &before, &after, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
}

static void count_and_add(void)
{
    count();
    add_atomically();
}

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    char local_stack[STACK_BYTES] __attribute__((aligned(16)));
    if (!strcmp(way, "stacks")) {
        char *stacks[] = {static_stack, memalign(16, STACK_BYTES), local_stack};
        for (int index = 0; index < 3; index++) {
            prepare(stacks[index], uses_the_library);
            swap(&other_stack);
        }
    }
    if (!strcmp(way, "switch")) {
        prepare(static_stack, works);
        start_timer(count_and_swap);
        sums[0] = work(1);
        while (!finished) {
        }
        liteseal_on_interrupt(CSR_TIMER0_IRQ, NULL);
        printf("switched %d, kept %d %d\n", ticks > 20, sums[0] == work(1), sums[1] == work(2));
    }
    if (!strcmp(way, "sleep")) {
        start_timer(count);
        usleep(2000);
        unsigned expected = CSR(CSR_FEATURES_CLOCK_HZ) / 500 / PERIOD;
        printf("ticked %d\n", ticks >= expected && ticks < expected + 10);
    }
    if (!strcmp(way, "atomics")) {
        start_timer(count_and_add);
        for (int round = 0; round < 1000; round++)
            add_atomically();
        liteseal_on_interrupt(CSR_TIMER0_IRQ, NULL);
        unsigned all = 1000 + ticks;
        printf("interrupted %d, counted %d %d %d\n", ticks > 20, narrow == all, wide == all * 0xffffffffull,
               odd.bytes[0] == all % 256);
    }
    return 0;
}
