/* How a process reaches the simulator, past its kernel. Both sides include this file.
 *
 * It executes one illegal instruction, which the CPU brings to the SBI, with a call in a7 and its arguments from a0
 * on. So the kernel needs no driver. The result is in a0. On a board, every call but the first gives
 * LITESEAL_CALL_ON_A_BOARD and does nothing.
 */
#ifndef LITESEAL_PROCESS_CALLS_H
#define LITESEAL_PROCESS_CALLS_H

#define LITESEAL_CALL_INSTRUCTION 0x0000000b

enum liteseal_call {
    /* name                     arguments                   result */
    LITESEAL_CALL_EXIT,       /* status                      a simulation ends; a board keeps it for its power-off */
    LITESEAL_CALL_WRITE,      /* descriptor, address, count  the bytes written, which end with the page at the latest */
    LITESEAL_CALL_READ,       /* descriptor, address, count  likewise, 0 at the end, or LITESEAL_CALL_NOT_YET */
    LITESEAL_CALL_MARK,       /* number, physical address    0 */
    LITESEAL_CALL_FLUSH,      /*                             0 */
    LITESEAL_CALL_PHYSICAL,   /* address                     where it lies in RAM, or 0 */
    LITESEAL_CALL_PAGE_ENTRY, /* address                     where its page-table entry lies in RAM, or 0 */
    LITESEAL_CALL_TASK,       /*                             where the caller's task_struct lies in RAM */
    LITESEAL_CALL_READ_WORD   /* physical address            the aligned word of main RAM at that address, or 0 */
};

enum { LITESEAL_CALL_ON_A_BOARD = -1000, LITESEAL_CALL_NOT_YET, LITESEAL_CALL_INVALID };

#endif
