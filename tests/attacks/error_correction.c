// Reads a line that has been tampered with, and then leaves another to the scrubber.
#include <liteseal.h>
#include <stdio.h>

volatile uint32_t loaded LITESEAL_LINE, unread LITESEAL_LINE;
static volatile int interrupts;

static void count_interrupt(void) { interrupts++; }

static void report(const volatile uint32_t *line) {
    uint32_t address = 0, count = liteseal_corrections(&address);
    printf("%lu %d %d\n", count, interrupts, address == (uint32_t)line);
}

int main(void) {
    int status = liteseal_on_correction(count_interrupt);
    status += liteseal_patrol(0);
    if (status) return printf("%d %lu %lu\n", status, liteseal_corrections(NULL), liteseal_patrol_rounds()) < 0;

    loaded = unread = 42;
    liteseal_flush();
    liteseal_mark(1);
    printf("%lu\n", loaded);
    report(&loaded);

    liteseal_flush();
    liteseal_mark(2);
    liteseal_patrol(1);
    for (uint32_t first = liteseal_patrol_rounds(); liteseal_patrol_rounds() < first + 2;) {
    }
    report(&unread);
    return 0;
}
