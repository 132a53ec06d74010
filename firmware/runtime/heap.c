/* The heap grows up from the program and main's stack down from the top of main RAM. They share the gap.
 *
 * The CPU's stack limit follows the heap's end. A task's stack is a variable or a block of the heap, so it takes
 * nothing from the gap, and while the task runs the limit is that stack's lowest address.
 */
#include <unistd.h>

#include "runtime.h"

/* The heap leaves the stack this part of main RAM, beyond what the stack holds at the time. */
enum { STACK_SHARE = 16 };

extern char _end[];

const void *liteseal_task_stack_limit;
static uintptr_t heap_end, highest_heap_end;
/* The size of main's stack when it was last seen. */
static size_t main_stack_bytes;

static size_t measure_main_stack(void)
{
    if (!liteseal_task_stack_limit && stack_pointer() > heap_end)
        main_stack_bytes = LITESEAL_RAM_BASE + CSR(CSR_FEATURES_MAIN_RAM_BYTES) - stack_pointer();
    return main_stack_bytes;
}

static void write_stack_limit(void)
{
    CSR(CSR_FEATURES_STACK_LIMIT) = liteseal_task_stack_limit ? (uintptr_t)liteseal_task_stack_limit : heap_end;
    /* The store is posted. This load completes after it, so the next frame is checked against the new limit. */
    (void)CSR(CSR_FEATURES_STACK_LIMIT);
}

void liteseal_set_stack_limit(const void *stack)
{
    measure_main_stack();
    liteseal_task_stack_limit = stack;
    write_stack_limit();
}

void liteseal_set_heap_end(uintptr_t end)
{
    heap_end = end;
    if (end > highest_heap_end)
        highest_heap_end = end;
    write_stack_limit();
}

size_t liteseal_memory_used(void)
{
    return highest_heap_end - LITESEAL_RAM_BASE + measure_main_stack();
}

REPLACEABLE void *_sbrk(ptrdiff_t increment)
{
    uintptr_t start = heap_end, end = start + (uintptr_t)increment;
    size_t size = CSR(CSR_FEATURES_MAIN_RAM_BYTES);
    uintptr_t limit = LITESEAL_RAM_BASE + size - measure_main_stack() - size / STACK_SHARE;
    /* malloc rounds a size just below 2 GiB up to a negative one, which wraps to a negative address. */
    if ((intptr_t)end < (intptr_t)_end || (increment > 0 && end > limit))
        return (void *)with_errno(-ENOMEM);
    liteseal_set_heap_end(end);
    return (void *)start;
}
