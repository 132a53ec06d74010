/* The first code that runs on any trap or interrupt.
 *
 * The cause may be a violation, after which every access to DRAM fails, the program's stack included. So this
 * code trusts no register, and touches only SRAM until it knows that DRAM is sound. Only then does it pass
 * on a trap from which the program can resume, with the program's t0 in mscratch.
 */
#include <liteseal/csr.h>

#include "trap.h"

#define BAD_LOAD (CSR_SEAL_VIOLATION_CAUSE_MISMATCH << CSR_SEAL_VIOLATION_CAUSE_SHIFT | CSR_SEAL_VIOLATION_ACCESS_LOAD)
#define LOAD_RETRY_CYCLES 255       /* odd, so that it also sets the timer's flags */
#define FRAME_BYTES 144             /* struct liteseal_trap, rounded up to 16 */

/* Leaves zero in t0 if mtval holds an instruction whose CSR is time or timeh. */
.macro compare_with_rdtime
    csrr    t0, mtval
    srli    t0, t0, 20
    andi    t0, t0, ~(CSR_TIMEH - CSR_TIME)
    addi    t0, t0, -(CSR_TIME / 2)
    addi    t0, t0, -(CSR_TIME - CSR_TIME / 2)
.endm

    .text
    .option norelax
    .balign 4
    .globl liteseal_trap_entry, liteseal_unhandled_trap
    .type liteseal_trap_entry, @function
liteseal_trap_entry:
    csrw    mscratch, t0
    lui     t0, %hi(CSR_SEAL_VIOLATION)
    lw      t0, %lo(CSR_SEAL_VIOLATION)(t0)
    bnez    t0, locked
    lui     t0, %hi(CSR_FEATURES_EV_PENDING)    /* a refused store */
    lw      t0, %lo(CSR_FEATURES_EV_PENDING)(t0)
    bnez    t0, fatal

    csrr    t0, mcause
    addi    t0, t0, -LITESEAL_MCAUSE_STACK_OVERFLOW /* a port's vector would have no stack to run on */
    beqz    t0, fatal
    addi    t0, t0, LITESEAL_MCAUSE_STACK_OVERFLOW - CAUSE_ILLEGAL_INSTRUCTION
    bnez    t0, 1f
    compare_with_rdtime
    beqz    t0, resumable
1:  lw      t0, liteseal_trap_detour
    beqz    t0, 2f
    jr      t0
2:  csrr    t0, mcause
    bltz    t0, resumable
    addi    t0, t0, -CAUSE_ECALL
    bnez    t0, fatal

resumable:
    /* The boot ROM has no such function, and no such trap. */
    .weak   liteseal_resumable_trap
    lui     t0, %hi(liteseal_resumable_trap)
    jr      %lo(liteseal_resumable_trap)(t0)

/* The CPU starts a load again after its miss, so an interrupt can get in before a bad load has trapped. Go
 * back and let it trap. If the load was another bus master's, none will, and the timer brings us here again. */
locked:
    addi    t0, t0, -BAD_LOAD
    bnez    t0, fatal
    csrr    t0, mcause
    bgez    t0, fatal
    csrrwi  t0, CSR_IRQ_MASK, 1 << CSR_TIMER0_IRQ
    andi    t0, t0, 1 << CSR_SEAL_IRQ
    beqz    t0, fatal
    csrw    mtval, t1
    lui     t0, %hi(CSR_TIMER0_BASE)
    li      t1, LOAD_RETRY_CYCLES
    sw      zero, %lo(CSR_TIMER0_EN)(t0)
    .irp    register, CSR_TIMER0_LOAD, CSR_TIMER0_EN, CSR_TIMER0_EV_PENDING, CSR_TIMER0_EV_ENABLE
    sw      t1, %lo(\register)(t0)
    .endr
    csrrw   t1, mtval, zero
    csrr    t0, mscratch
    mret

fatal:
    csrr    t0, mscratch
liteseal_unhandled_trap:
    csrw    mscratch, sp
    la      sp, __onchip_stack_top - FRAME_BYTES
    sw      zero, 0(sp)
    .irp    n, 1, 3, 4, 5, REGISTERS_FROM_6
    sw      x\n, 4 * \n(sp)
    .endr
    csrr    t0, mscratch
    sw      t0, 4 * 2(sp)
    save_trap_csrs
    mv      a0, sp
    j       liteseal_fatal_trap
    .size liteseal_trap_entry, . - liteseal_trap_entry
