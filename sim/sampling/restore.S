/* The boot ROM of a sampled run. It restores the CSRs and device registers of a checkpoint, whose values
 * sampler.cpp supplies through the host device, and jumps to the checkpoint's pc. */
#include <liteseal/csr.h>

#include "restore.h"

    .globl  _start
_start:
    li      t0, LITESEAL_HOST_BASE
    li      t1, CSR_FEATURES_PRESENT
    lw      t2, 0(t1)
    andi    t3, t2, CSR_FEATURES_PRESENT_SEAL
    beqz    t3, 2f
    li      t1, CSR_SEAL_STATUS
1:  lw      t3, 0(t1)
    andi    t3, t3, CSR_SEAL_STATUS_READY
    beqz    t3, 1b
2:  sw      t2, 0(t0)

    /* A delay, so that the windows begin at different phases of the DRAM's refresh. */
    lw      t1, 0(t0)
5:  addi    t1, t1, -1
    bgez    t1, 5b

    /* The profiler takes the memory that sp has reached from the end of RAM, by arithmetic, for the stack. */
    lw      sp, 0(t0)
    lw      t1, 0(t0)
    add     sp, sp, t1

    /* Pairs of an address and a value, and then 0. */
    j       4f
3:  lw      t2, 0(t0)
    sw      t2, 0(t1)
4:  lw      t1, 0(t0)
    bnez    t1, 3b

    .irp    csr, RESTORED_CSRS, minstreth
    lw      t1, 0(t0)
    csrw    \csr, t1
    .endr
    lw      t1, 0(t0)

    /* The caches are replaced during the last load, except for the line of the instruction cache that has this. */
    .balign 32
    csrw    minstret, t1
    lw      t0, 0(t0)
    jr      t0
    .balign 32
