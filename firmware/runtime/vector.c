/* Passes traps on to a port's own vector, as if mtvec named it, once the code on chip has found DRAM sound.
 *
 * A jump from SRAM to DRAM is too far to make without a register. So it lands on two instructions in DRAM,
 * which give the register back and make the last, short jump.
 */
#include "runtime.h"

enum { RESTORE_T0 = 0x340022f3 /* csrr t0, mscratch */, JUMP = 0x6f, REACH = 1 << 20 };

/* It lies among the code, to be within reach of the vector. */
extern uint32_t landing[2] __asm__("liteseal_landing");
__asm__(".pushsection .text.liteseal_landing, \"ax\"\n"
        ".balign 4\n"
        "liteseal_landing: .space 8\n"
        ".popsection\n");

static uint32_t jump_by(uint32_t offset)
{
    return JUMP | (offset & 0xff000) | (offset >> 11 & 1) << 20 | (offset & 0x7fe) << 20 | (offset >> 20 & 1) << 31;
}

int liteseal_set_trap_vector(void (*vector)(void))
{
    uint32_t offset = (uintptr_t)vector - (uintptr_t)&landing[1];
    if (vector && (offset % 4 || offset + REACH >= 2 * REACH))
        return -1;
    liteseal_expect_tasks();
    uint32_t interrupts = liteseal_interrupts_off();
    landing[0] = RESTORE_T0;
    landing[1] = jump_by(offset);
    liteseal_trap_detour = vector ? landing : NULL;
    __asm__ volatile("fence.i" : : : "memory");
    liteseal_interrupts_restore(interrupts);
    return 0;
}
