/* The SBI: the machine-mode firmware below an operating system.
 *
 * All of it lies on chip, so it still runs once DRAM is locked. The engine's interrupt is the machine's, which a
 * kernel cannot mask. Whatever the kernel or a process was doing, a violation therefore ends in the runtime's report.
 */
#ifndef LITESEAL_SBI_H
#define LITESEAL_SBI_H

#include "../runtime/runtime.h"

#define WRITE_CSR(name, value) __asm__ volatile("csrw " #name ", %0" : : "r"(value) : "memory")
#define SET_CSR(name, bits) __asm__ volatile("csrs " #name ", %0" : : "r"(bits) : "memory")
#define CLEAR_CSR(name, bits) __asm__ volatile("csrc " #name ", %0" : : "r"(bits) : "memory")

enum { PAGE_BYTES = 4096 };

/* Registers, as indices into those that the entry has saved. */
enum { A0 = 10, A1, A2, A6 = 16, A7 };

enum cause {
    MISALIGNED_JUMP = 0,
    ILLEGAL_INSTRUCTION = 2,
    BREAKPOINT = 3,
    MISALIGNED_LOAD = 4,
    MISALIGNED_STORE = 6,
    USER_ECALL = 8,
    SUPERVISOR_ECALL = 9,
    FETCH_PAGE_FAULT = 12,
    LOAD_PAGE_FAULT = 13,
    STORE_PAGE_FAULT = 15
};

/* Bits of mie and mip. */
enum {
    SUPERVISOR_SOFTWARE = 1 << 1,
    SUPERVISOR_TIMER = 1 << 5,
    MACHINE_TIMER = 1 << 7,
    SUPERVISOR_EXTERNAL = 1 << 9,
    MACHINE_EXTERNAL = 1 << 11
};

/* Bits of mstatus. */
enum {
    STATUS_SIE = 1 << 1,
    STATUS_SPIE = 1 << 5,
    STATUS_SPP = 1 << 8,
    STATUS_FROM_SUPERVISOR = 1 << 11,
    STATUS_SUM = 1 << 18
};

/* Bits of a page-table entry. With PAGE_ANY, no permission is asked for. */
enum page { PAGE_ANY = 0, PAGE_VALID = 1, PAGE_READ = 2, PAGE_WRITE = 4, PAGE_EXECUTE = 8, PAGE_USER = 16 };

/* Starts a kernel in supervisor mode. With `messages_to_host`, its console is the simulator's standard error. */
void liteseal_enter_kernel(uintptr_t entry, const void *device_tree, int messages_to_host) __attribute__((noreturn));

/* What a power-off reports. */
extern int liteseal_sbi_exit_status;

/* Hands a trap to the kernel, as if the CPU had delegated it. */
void liteseal_sbi_forward(uint32_t cause, uint32_t value);
void liteseal_sbi_serve(uint32_t *registers);
void liteseal_sbi_emulate_misaligned(uint32_t *registers, enum cause cause, uintptr_t address);
void liteseal_sbi_serve_process(uint32_t *registers);

/* The leaf of the page table that maps `address`, or null. */
const uint32_t *liteseal_sbi_page_entry(uintptr_t address, uintptr_t *page_bytes);
/* Where `address` lies, or 0 if the code that has trapped may not reach it in this way. */
uintptr_t liteseal_sbi_physical(uintptr_t address, enum page permission);
/* Returns the word at `physical_address`, or 0 if that is misaligned or outside main RAM. */
uint32_t liteseal_sbi_read_word(uintptr_t physical_address);

LITESEAL_INLINE void step_over_instruction(void)
{
    WRITE_CSR(mepc, READ_CSR(mepc) + 4);
}

#endif
