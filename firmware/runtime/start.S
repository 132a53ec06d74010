/* The entry point. The simulator's ROM and the LiteX BIOS both jump to the first byte of main RAM. */
#include <liteseal/csr.h>

#include "trap.h"

#define MIE_EXTERNAL 0x800
#define STOPGAP_BYTES 96

/* Copies the words from `source` to those from `start` up to `end`, and makes them safe to execute. */
.macro copy_code source, start, end
    la      t0, \source
    la      t1, \start
    la      t2, \end
1:  lw      t3, 0(t0)
    sw      t3, 0(t1)
    addi    t0, t0, 4
    addi    t1, t1, 4
    bltu    t1, t2, 1b
    fence.i
.endm

    .section .liteseal.start, "ax"
    .option norelax
    .globl _start, liteseal_header
    .globl liteseal_resumable_trap  /* links it: the code on chip, which the ROM shares, asks only weakly */
    .type _start, @function
_start:
    j       begin

/* firmware/toolchain/image.py reads these, and fills in the last. */
liteseal_header:
    .ascii  "SEAL"
    .word   __image_end
    .word   _end
    .word   0                       /* bytes packed after the image */

begin:
    csrci   mstatus, MSTATUS_MIE
    la      gp, __global_pointer$
    la      tp, __tls_start
    lui     t0, %hi(CSR_FEATURES_MAIN_RAM_BYTES)
    lw      t0, %lo(CSR_FEATURES_MAIN_RAM_BYTES)(t0)
    li      sp, LITESEAL_RAM_BASE
    add     sp, sp, t0

    /* Until our handler is on chip, another must take traps. That of the simulator's ROM can. Any other may
     * have code or data in SRAM, where ours is about to go, so a stopgap goes where the BIOS had its stack.
     * Each handler is whole before mtvec points at it, and stays so until mtvec has moved on. */
    csrr    t0, mtvec
    li      t1, LITESEAL_SRAM_BASE
    bgeu    t0, t1, 3f
    lui     t0, %hi(CSR_FEATURES_PRESENT)
    lw      t0, %lo(CSR_FEATURES_PRESENT)(t0)
    andi    t0, t0, CSR_FEATURES_PRESENT_HOST
    bnez    t0, 2f
3:  copy_code stopgap, __onchip_stack_top - STOPGAP_BYTES, __onchip_stack_top
    la      t0, __onchip_stack_top - STOPGAP_BYTES
    csrw    mtvec, t0

2:  copy_code __onchip_image, __onchip_start, __onchip_end
    la      t0, liteseal_trap_entry
    csrw    mtvec, t0

    li      t0, 1 << CSR_SEAL_IRQ | 1 << CSR_FEATURES_IRQ
    csrw    CSR_IRQ_MASK, t0
    li      t1, 1
    lui     t0, %hi(CSR_SEAL_BASE)
    sw      t1, %lo(CSR_SEAL_EV_ENABLE)(t0)
    lui     t0, %hi(CSR_FEATURES_BASE)
    sw      t1, %lo(CSR_FEATURES_EV_PENDING)(t0)
    sw      t1, %lo(CSR_FEATURES_EV_ENABLE)(t0)
    li      t0, MIE_EXTERNAL
    csrw    mie, t0
    csrsi   mstatus, MSTATUS_MIE
    tail    liteseal_start
    .size _start, . - _start

/* Only a violation can trap here. This says so on the UART, from wherever it has been copied to. */
stopgap:
    lla     t0, 3f
    li      t1, CSR_UART_RXTX
1:  lbu     t2, 0(t0)
2:  beqz    t2, 2b
    lw      t3, CSR_UART_TXFULL - CSR_UART_RXTX(t1)
    bnez    t3, 1b
    sw      t2, 0(t1)
    addi    t0, t0, 1
    j       1b
3:  .asciz  "\r\nintegrity violation: during start-up\r\n[exit 135]\r\n"
    .org    stopgap + STOPGAP_BYTES
