/* The boot ROM's first and last instructions, which run without a stack. */
#include <liteseal/csr.h>

#include "../boot/handover.h"

#define SRAM_END (LITESEAL_SRAM_BASE + LITESEAL_SRAM_BYTES)
#define MSTATUS_MIE 8
#define CSR_IRQ_MASK 0xbc0

.macro wipe_sram start=LITESEAL_SRAM_BASE, end=SRAM_END
    li      t0, \start
    li      t1, \end
1:  sw      zero, 0(t0)
    addi    t0, t0, 4
    bltu    t0, t1, 1b
.endm

.macro take_traps
    csrci   mstatus, MSTATUS_MIE
    csrw    mie, zero
    la      t0, trap
    csrw    mtvec, t0
.endm

    .section .text.rom_reset, "ax"
    .globl  rom_reset
rom_reset:
    take_traps
    /* SRAM keeps through a reset what the last program left there. This also clears our variables. */
    wipe_sram
    la      t0, __data_image
    la      t1, __data_start
    la      t2, __data_end
    j       2f
1:  lw      t3, 0(t0)
    sw      t3, 0(t1)
    addi    t0, t0, 4
    addi    t1, t1, 4
2:  bltu    t1, t2, 1b
    li      sp, SRAM_END
    tail    rom_main

/* Keys have been on the stack, in the data cache and in registers. Only the hand-over at a0, if any, is kept. */
    .section .text.rom_leave, "ax"
    .globl  rom_leave
rom_leave:
    take_traps
    csrw    CSR_IRQ_MASK, zero
    li      t0, HANDOVER_ADDRESS
    addi    t1, t0, HANDOVER_BYTES
    li      t2, 0
2:  beqz    a0, 3f
    lw      t2, 0(a0)
    addi    a0, a0, 4
3:  sw      t2, 0(t0)
    addi    t0, t0, 4
    bltu    t0, t1, 2b
    wipe_sram LITESEAL_SRAM_BASE, HANDOVER_ADDRESS
    wipe_sram (HANDOVER_ADDRESS + HANDOVER_BYTES), SRAM_END
    .irp    n, 1,2,3,4,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    li      x\n, 0
    .endr
    .word   LITESEAL_EMPTY_DATA_CACHE
    .word   LITESEAL_EMPTY_INSTRUCTION_CACHE
    li      t0, LITESEAL_RAM_BASE
    jr      t0

    .balign 4
trap:
    li      sp, SRAM_END
    tail    rom_trapped
