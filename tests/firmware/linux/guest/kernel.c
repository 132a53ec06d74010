// A kernel just large enough to try the SBI. TEST names the function that it runs, in supervisor mode.
#include <liteseal.h>

#define READ(csr) ({ uint32_t value; __asm__ volatile("csrr %0, " #csr : "=r"(value)); value; })
#define WRITE(csr, value) __asm__ volatile("csrw " #csr ", %0" : : "r"(value) : "memory")

enum { PUTCHAR = 1, GETCHAR = 2, BASE = 0x10, TIME = 0x54494d45, RESET = 0x53525354, TIMER_BIT = 1 << 5, PAGE = 4096 };
enum { VALID = 1, READABLE = 2, WRITABLE = 4, EXECUTABLE = 8, USER = 16, RAM = 0x40000000, WINDOW = 0x1000000 };

__asm__(".section .init, \"ax\"\n.globl _start\n_start: j 1f\n.word 0\n.dword 0x400000, 0x8000\n.space 32\n"
        ".ascii \"RSC\\5\"\n.word 0\n1: li sp, 0x40008000\nj main\n.text");

static uint32_t reply;

static int sbi(uint32_t extension, uint32_t function, uint32_t first, uint32_t second) {
    register uint32_t a0 __asm__("a0") = first, a1 __asm__("a1") = second;
    register uint32_t a6 __asm__("a6") = function, a7 __asm__("a7") = extension;
    __asm__ volatile("ecall" : "+r"(a0), "+r"(a1) : "r"(a6), "r"(a7) : "memory");
    reply = a1;
    return (int)a0;
}

static void print(uint32_t value) {
    for (int shift = 28; shift >= 0; shift -= 4) sbi(PUTCHAR, 0, "0123456789abcdef"[value >> shift & 15], 0);
    sbi(PUTCHAR, 0, ' ', 0);
}

static volatile uint32_t ticks;

// Prints an exception's cause and value, and steps over it.
__attribute__((interrupt("supervisor"), aligned(4))) static void trap(void) {
    if ((int32_t)READ(scause) < 0) {
        ticks++;
        sbi(TIME, 0, ~0u, ~0u);
    } else {
        print(READ(scause));
        print(READ(stval));
        WRITE(sepc, READ(sepc) + 4);
    }
}

void tree(const uint32_t *blob) {
    for (uint32_t index = 0; 4 * index < __builtin_bswap32(blob[1]); index++) print(__builtin_bswap32(blob[index]));
}

void calls() {
    print(sbi(BASE, 0, 0, 0) | reply);
    print(sbi(BASE, 3, TIME, 0) | reply);
    print(sbi(BASE, 3, 0x735049, 0) | reply);
    print(sbi(0x735049, 0, 0, 0));
    print(sbi(RESET, 0, 7, 0));
}

// Waits once awake and once asleep, and prints how late each interrupt is.
void timer() {
    WRITE(sie, TIMER_BIT);
    WRITE(sstatus, 2);
    for (uint32_t round = 1; round <= 2; round++) {
        uint32_t deadline = READ(time) + (round == 1 ? 5000 : 50000000);
        sbi(TIME, 0, deadline, 0);
        while (ticks < round)
            if (round == 2) __asm__ volatile("wfi");
        print(READ(time) - deadline);
    }
    print(ticks);
}

static uint32_t root[1024] __attribute__((aligned(PAGE))), leaves[1024] __attribute__((aligned(PAGE)));
static uint8_t pages[2][PAGE] __attribute__((aligned(PAGE)));

// The window has the two pages in the wrong order, then the first again read-only, and then as a user's.
static void start_paging(void) {
    root[RAM >> 22] = RAM >> 2 | VALID | READABLE | WRITABLE | EXECUTABLE;
    root[WINDOW >> 22] = (uint32_t)leaves >> 2 | VALID;
    leaves[0] = (uint32_t)pages[1] >> 2 | VALID | READABLE | WRITABLE;
    leaves[1] = (uint32_t)pages[0] >> 2 | VALID | READABLE | WRITABLE;
    leaves[2] = (uint32_t)pages[0] >> 2 | VALID | READABLE;
    leaves[3] = (uint32_t)pages[0] >> 2 | VALID | READABLE | USER;
    WRITE(satp, 1u << 31 | (uint32_t)root >> 12);
    __asm__ volatile("sfence.vma" : : : "memory");
}

#define LOAD(kind, address) ({ uint32_t value = 7; __asm__ volatile(kind " %0, 0(%1)" : "+r"(value) : "r"(address) : "memory"); value; })
#define STORE(address, value) __asm__ volatile("sw %0, 0(%1)" : : "r"(value), "r"(address) : "memory")

void misaligned() {
    start_paging();
    STORE(WINDOW + PAGE - 1, 0x1182f344);
    print(pages[1][PAGE - 1] | pages[0][2] << 8);
    print(LOAD("lw", WINDOW + PAGE - 1));
    print(LOAD("lh", WINDOW + PAGE - 1));
    print(LOAD("lhu", WINDOW + PAGE - 1));
    STORE(WINDOW + 2 * PAGE - 2, ~0u);
    print(pages[0][PAGE - 1]);
    print(LOAD("lw", WINDOW + 3 * PAGE + 1));
}

void faults() {
    print(LOAD("lw", 0x20000000));
    __asm__ volatile("csrr zero, mstatus\nebreak");
}

// Prints scounteren as each form of CSR instruction reads it, then the traps of a neighbouring CSR and of user mode.
void access_scounteren() {
    uint32_t value = 2;
    print(READ(scounteren));
    __asm__ volatile("csrrw %0, scounteren, %0" : "+r"(value));
    print(value);
    __asm__ volatile("csrrci %0, scounteren, 5" : "=r"(value));
    print(value);
    __asm__ volatile("csrr zero, 0x107");
    // User mode cannot call the SBI, so it ends the run with a process call.
    __asm__ volatile("la t0, 1f\ncsrw sepc, t0\nli t0, 0x100\ncsrc sstatus, t0\nsret\n"
                     "1: rdcycle t0\nrdtime t0\nrdinstret t0\ncsrr zero, scounteren" : : : "t0");
    liteseal_call(LITESEAL_CALL_EXIT, 0, 0, 0);
}

void read_physical() {
    print(liteseal_read_physical(RAM + 56));
    print(liteseal_read_physical(RAM + 57));
    print(liteseal_read_physical(0));
}

// Prints a zero, and then each key up to Ctrl-D.
void keys() {
    for (int key = 0; key != 4; key = sbi(GETCHAR, 0, 0, 0))
        if (key >= 0) print(key);
}

void panic() { sbi(RESET, 0, 2, 0); }

// Each of these touches a line that is tampered with at mark 1, with every interrupt masked that a kernel can mask.
static void tamper_with(const void *line) {
    start_paging();
    liteseal_mark_at(2, line);
    liteseal_flush();
    liteseal_mark(1);
}

void walk() {
    tamper_with(leaves);
    print(LOAD("lw", WINDOW));
}

void load() {
    tamper_with(leaves + 512);
    print(LOAD("lw", leaves + 512));
}

void store() {
    tamper_with(root + 1);
    STORE(root + 1, 0);
    for (;;) __asm__ volatile("wfi");
}

void main(uint32_t hart, const uint32_t *blob) {
    // Linux 6.16 and later also write scounteren before stvec.
    WRITE(scounteren, 2);
    WRITE(stvec, trap);
    leaves[512] = 1;
    TEST(blob);
    sbi(RESET, 0, hart, 0);
}
