/* The simulator's boot ROM. It copies the program from the host device into DRAM, through the engine. */
#include "../runtime/runtime.h"

enum { STATUS_CLOSED = 1 };

extern any_word __bss_start[], __bss_end[];
extern void liteseal_trap_entry(void);

__asm__(".pushsection .liteseal.start, \"ax\"\n"
        ".globl _start\n"
        "_start:\n"
        "    la   sp, __onchip_stack_top\n"
        "    tail boot\n"
        ".popsection\n");

/* The engine is ready once it has drawn its key and swept its block RAM. */
static void wait_until_ready(void)
{
    if (!(CSR(CSR_FEATURES_PRESENT) & CSR_FEATURES_PRESENT_SEAL))
        return;
    uint32_t needs_key = CSR(CSR_FEATURES_PRESENT) & CSR_FEATURES_PRESENT_PROTECTION;
    while (!(CSR(CSR_SEAL_STATUS) & CSR_SEAL_STATUS_READY)) {
        if (needs_key && (CSR(CSR_TRNG_STATUS) & CSR_TRNG_STATUS_ALARM)) {
            liteseal_print("the entropy source failed its health tests: protected memory stays closed\n");
            liteseal_halt(STATUS_CLOSED);
        }
    }
}

static void __attribute__((used)) boot(void)
{
    for (volatile any_word *word = __bss_start; word != __bss_end; word++)
        *word = 0;
    __asm__ volatile("csrw mtvec, %0" : : "r"(liteseal_trap_entry));
    wait_until_ready();

    host_begin(HOST_LOAD);
    void (*entry)(void) = (void (*)(void))host_result();
    for (uint32_t address; (address = host_get());)
        liteseal_host_get_bytes((void *)address, 4 * host_get());
    liteseal_flush();
    entry();
}
