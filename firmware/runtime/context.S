/* Saves the interrupted code's state on its own stack, and resumes whichever state C returns.
 *
 * Nothing of a trap stays at a fixed address or in a CSR, so a handler may switch stacks, or trap itself.
 */
#include "trap.h"

    .section .text.liteseal_resumable_trap, "ax"
    .globl liteseal_resumable_trap
    .type liteseal_resumable_trap, @function
liteseal_resumable_trap:
    mv      t0, sp
    andi    sp, sp, -16
    addi    sp, sp, -CONTEXT_BYTES  /* traps if the context would cross the stack limit */
    sw      t0, 4 * 2(sp)
    .irp    n, 1, 3, 4, REGISTERS_FROM_6
    sw      x\n, 4 * \n(sp)
    .endr
    csrr    t0, mscratch
    sw      t0, 4 * 5(sp)
    save_trap_csrs
    csrr    t0, mstatus
    sw      t0, CONTEXT_STATUS(sp)

    mv      a0, sp
    call    liteseal_serve_trap

    /* The saved status has interrupts off, in case a handler has turned them on. */
    lw      t0, CONTEXT_STATUS(a0)
    csrw    mstatus, t0
    lw      t0, CONTEXT_PC(a0)
    csrw    mepc, t0
    mv      sp, a0
    .irp    n, 1, 3, 4, 5, REGISTERS_FROM_6, 2
    lw      x\n, 4 * \n(sp)
    .endr
    mret
    .size liteseal_resumable_trap, . - liteseal_resumable_trap
