/* Shared by restore.S and sampler.cpp. */
#pragma once

/* mstatus, mie, mtvec, mscratch, mepc, mcause, mtval and VexRiscv's interrupt mask. */
#define RESTORED_CSRS 0x300, 0x304, 0x305, 0x340, 0x341, 0x342, 0x343, 0xbc0
/* The instructions from the write of minstret on, and those of them that follow the last read of the host device. */
#define INSTRUCTIONS_AFTER_MINSTRET 3
#define INSTRUCTIONS_AFTER_LAST_READ 2
