/* Uses <liteseal.h>: a timer interrupt, the counters and a flush. */
#include <liteseal.h>
#include <stdio.h>

static volatile int ticks;
LITESEAL_LINE static volatile int line = 5;

static void on_timer(void)
{
    CSR(CSR_TIMER0_EV_PENDING) = 1;
    if (++ticks == 3)
        liteseal_on_interrupt(CSR_TIMER0_IRQ, NULL);
    printf("tick %d\n", ticks);
}

int main(void)
{
    CSR(CSR_TIMER0_LOAD) = CSR(CSR_TIMER0_RELOAD) = 30000;
    CSR(CSR_TIMER0_EN) = 1;
    CSR(CSR_TIMER0_EV_PENDING) = CSR(CSR_TIMER0_EV_ENABLE) = 1;
    liteseal_on_interrupt(CSR_TIMER0_IRQ, on_timer);
    while (ticks < 3) {
    }
    printf("refused %d\n", liteseal_on_interrupt(CSR_SEAL_IRQ, on_timer));
    printf("protected %d, locked %d, boots %u\n", liteseal_protected(), liteseal_violation(NULL), liteseal_boots());

    line = 6;
    uint32_t writebacks = liteseal_counter(LITESEAL_WRITEBACKS);
    liteseal_flush();
    printf("line %d, written back %d\n", line, liteseal_counter(LITESEAL_WRITEBACKS) > writebacks);
    return liteseal_cycles() == 0 || liteseal_instructions() == 0;
}
