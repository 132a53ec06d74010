/* A program's own handler for an integrity violation.
 *
 *     liteseal run --sim renode --inject balance@1 examples/violation_handler.c
 */
#include <liteseal.h>
#include <stdio.h>

LITESEAL_LINE static volatile int balance = 100;

/* Main RAM is gone when this runs, so its code, its strings and its variables lie on chip. */
LITESEAL_ONCHIP_DATA static volatile int payments;

LITESEAL_ONCHIP static void on_violation(const struct liteseal_violation *violation, const struct liteseal_trap *trap)
{
    liteseal_print(LITESEAL_TEXT("tampering at "));
    liteseal_print_hex(violation->address);
    liteseal_print(LITESEAL_TEXT(", found at "));
    liteseal_print_hex(trap->pc);
    liteseal_print(payments ? LITESEAL_TEXT(", after a payment\n") : LITESEAL_TEXT(", before any payment\n"));
}

int main(void)
{
    liteseal_on_violation(on_violation);
    balance -= 30;
    payments++;
    liteseal_flush();
    liteseal_mark(1);
    printf("balance %d\n", balance);
    return 0;
}
