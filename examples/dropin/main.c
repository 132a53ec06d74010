/* Firmware on LiteX's own libraries. Its start-up code already has the trap handler and waits for the key. */
#include <irq.h>
#include <libbase/uart.h>
#include <stdio.h>
#include <system.h>

static volatile unsigned secret __attribute__((aligned(64)));

/* Runs after a violation. Main RAM is closed by then, so it and its text lie on chip. */
LITESEAL_ONCHIP void liteseal_violation_handler(unsigned long address)
{
    static LITESEAL_ONCHIP_CONST char message[] = "shutting down because of ";
    liteseal_print(message);
    liteseal_print_hex(address);
}

int main(void)
{
    irq_setmask(0);
    irq_setie(1);
    uart_init();

    for (secret = 1;; secret++) {
        liteseal_flush(); /* Now the only copy of `secret` is the sealed one in DRAM. */
        printf("%p holds %u; press a key\n", (void *)&secret, secret);
        getchar();
    }
}
