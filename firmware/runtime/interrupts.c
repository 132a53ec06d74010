/* The program's own interrupt handlers. */
#include <malloc.h>

#include "runtime.h"

enum { SOURCES = 32 };

static liteseal_interrupt_handler *handlers[SOURCES];

void liteseal_dispatch_interrupts(void)
{
    uint32_t pending = IRQ_PENDING() & IRQ_MASK();
    for (unsigned irq = 0; pending; irq++, pending >>= 1) {
        if ((pending & 1) && handlers[irq])
            handlers[irq]();
    }
}

int liteseal_on_interrupt(unsigned irq, liteseal_interrupt_handler *handler)
{
    if (irq >= SOURCES || irq == CSR_SEAL_IRQ || irq == CSR_FEATURES_IRQ)
        return -1;
    uint32_t interrupts = liteseal_interrupts_off();
    handlers[irq] = handler;
    SET_IRQ_MASK(handler ? IRQ_MASK() | 1u << irq : IRQ_MASK() & ~(1u << irq));
    liteseal_interrupts_restore(interrupts);
    return 0;
}

static unsigned depth;
static uint32_t interrupts_before;

void liteseal_mask_interrupts(void)
{
    uint32_t interrupts = liteseal_interrupts_off();
    if (depth++ == 0)
        interrupts_before = interrupts;
}

void liteseal_unmask_interrupts(void)
{
    if (--depth == 0)
        liteseal_interrupts_restore(interrupts_before);
}

extern char heap_lock[] __asm__("__lock___malloc_recursive_mutex") __attribute__((weak));

/* Any handler may allocate, or switch to a task that does. So the heap is guarded even without other locks. */
REPLACEABLE void __malloc_lock(struct _reent *library __attribute__((unused)))
{
    if (!liteseal_take_lock(heap_lock))
        liteseal_mask_interrupts();
}

REPLACEABLE void __malloc_unlock(struct _reent *library __attribute__((unused)))
{
    if (!liteseal_give_lock(heap_lock))
        liteseal_unmask_interrupts();
}
