/* Uses a line that is tampered with at mark 1, in the way that its first argument names. A second
 * argument masks interrupts. */
#include <liteseal.h>
#include <stdio.h>
#include <string.h>

LITESEAL_LINE volatile uint32_t secret = 42;

__attribute__((noinline, aligned(LITESEAL_LINE_BYTES), section(".text.victim"))) int routine(void)
{
    __asm__ volatile(".rept 16\nnop\n.endr");
    return 1;
}

static LITESEAL_ONCHIP void on_violation(const struct liteseal_violation *record, const struct liteseal_trap *trap)
{
    (void)trap;
    liteseal_print(LITESEAL_TEXT("handler "));
    liteseal_print_hex(record->address);
    liteseal_print(LITESEAL_TEXT(" "));
    liteseal_print_hex(record->access);
}

/* On chip, so that it outruns the lock whatever the CPU's caches hold. */
static LITESEAL_ONCHIP void use(char how)
{
    liteseal_flush();
    liteseal_mark(1);
    if (how == 'l')
        (void)secret;
    if (how == 'f')
        routine();
    if (how == 's') {
        *(volatile char *)&secret = 1;
        /* The run without tampering has to end too. */
        for (int polls = 0; polls < 1000 && !liteseal_violation(NULL); polls++) {
        }
    }
    liteseal_halt(0);
}

int main(int argc, char **argv)
{
    if (liteseal_on_violation((liteseal_violation_handler *)(void (*)(void))routine) != -1)
        return 1;
    liteseal_on_violation(on_violation);
    puts("started");
    if (argc > 2)
        liteseal_interrupts_off();
    use(argv[1][0]);
}
