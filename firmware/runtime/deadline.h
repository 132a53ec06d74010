/* Ends the trial of an update that has crashed. The functions are inlined, since DRAM may be locked. */
#ifndef LITESEAL_DEADLINE_H
#define LITESEAL_DEADLINE_H

#include <liteseal.h>

LITESEAL_INLINE int is_deadline_running(void)
{
    return CSR(CSR_FEATURES_PRESENT) & CSR_FEATURES_PRESENT_FLASH && CSR(CSR_BOOT_REMAINING);
}

/* Drains the UART, and then lets the deadline timer reset the SoC after 1 ms. */
LITESEAL_INLINE __attribute__((noreturn)) void expire_deadline(void)
{
    while (!CSR(CSR_UART_TXEMPTY)) {
    }
    CSR(CSR_BOOT_DEADLINE) = 1;
    for (;;) {
    }
}

#endif
