// Touches a line after mark 1, in the way that the arguments name: KIND OFFSET open|masked
#include <liteseal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

volatile uint8_t line[64] LITESEAL_LINE = {1};
volatile uint32_t intact_line LITESEAL_LINE;

// A line of code in which every word returns, between two that keep the CPU from fetching it ahead.
__asm__(".text\n.balign 64\n.fill 16, 4, 0\n.globl code\ncode:\n.rept 16\nret\n.endr\n.fill 16, 4, 0");
extern char code[];

__attribute__((noipa)) static void load(const volatile void *address) {
    __asm__ volatile("li s2, 0x5ea1ed\n.globl the_load\nthe_load: lw s2, 0(%0)" : : "r"(address) : "s2");
}

// Eight functions of 128 bytes, whose load comes ever closer to a cold line of code. For one of them, the
// refill of that line keeps the CPU from starting the load again before the lock's interrupt arrives.
__asm__(".text\n.balign 64\n.globl late_loads\nlate_loads:\n.irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "li s2, 0x5ea1ed\n.rept 5 + \\n\nnop\n.endr\nsw zero, -4(sp)\nlw s2, 0(a0)\n.rept 22 - \\n\nnop\n.endr\nret\n.endr");
extern char late_loads[];

// Skips its bad load with a vector of its own, and spins. To the runtime that looks like another master's load.
LITESEAL_ONCHIP static void load_unseen(const volatile void *address) {
    __asm__ volatile("csrci mstatus, 8\nla t0, 1f\ncsrrw t0, mtvec, t0\nlw zero, 0(%0)\n"
                     "1: csrw mtvec, t0\ncsrsi mstatus, 8\n2: j 2b" : : "r"(address) : "t0");
}

// On chip, so that the CPU can run on after the lock without a fetch from main RAM.
LITESEAL_ONCHIP static void store(volatile uint8_t *address, volatile uint32_t *then_load, int then_exit) {
    *address = 0xab;
    for (int i = 0; i < 200; i++) __asm__ volatile("");
    if (then_load) __asm__ volatile("li s2, 0x5ea1ed\nlw s2, 0(%0)" : : "r"(then_load) : "s2");
    if (then_exit) liteseal_halt(0);
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    int offset = atoi(argv[2]);
    int loads = !strcmp(argv[1], "load"), fetches = !strcmp(argv[1], "fetch");
    int hits = !strcmp(argv[1], "store-hit"), exits = !strcmp(argv[1], "store-exit");
    int late = !strcmp(argv[1], "late-load"), unseen = !strcmp(argv[1], "unseen-load");
    if (!strcmp(argv[3], "masked")) liteseal_interrupts_off();
    puts("before");
    liteseal_flush();
    // The CPU's cache does not allocate on a store, so only ours holds this line.
    intact_line = 7;
    liteseal_mark(1);

    if (late)
        ((void (*)(volatile void *))(late_loads + 128 * offset))(line);
    else if (unseen)
        load_unseen(line);
    else if (loads)
        load(line + offset);
    else if (fetches)
        ((void (*)(void))(code + offset))();
    else
        store(line + offset, hits ? &intact_line : NULL, exits);
    liteseal_flush();
    puts("after");
    return 0;
}
