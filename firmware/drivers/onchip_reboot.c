/* The linker puts this file in SRAM, so that a violation handler can call it while DRAM is locked. */
#include <liteseal/csr.h>
#include <liteseal/update.h>

void liteseal_reboot(void)
{
    while (!CSR(CSR_UART_TXEMPTY)) {
    }
    CSR(CSR_CTRL_RESET) = CSR_CTRL_RESET_SOC_RST;
    for (;;) {
    }
}
