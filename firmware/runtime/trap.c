/* Serves the traps from which a program resumes: interrupts, ecall, and rdtime, which this CPU lacks.
 *
 * What only some programs need is referred to weakly, so that the others do not link it.
 */
#include "trap.h"

#include "runtime.h"

#pragma weak liteseal_dispatch_interrupts
#pragma weak liteseal_switch_context

_Static_assert(offsetof(struct liteseal_context, trap.pc) == CONTEXT_PC, "see trap.h");
_Static_assert(offsetof(struct liteseal_context, status) == CONTEXT_STATUS, "see trap.h");
_Static_assert(sizeof(struct liteseal_context) <= CONTEXT_BYTES, "see trap.h");

/* The bits of `csrrs rd, CSR, x0` that are neither rd nor CSR. */
enum { READ_CSR_MASK = 0xff07f, READ_CSR_BITS = 0x02073 };

struct liteseal_context *liteseal_serve_trap(struct liteseal_context *context)
{
    struct liteseal_trap *trap = &context->trap;
    if (trap->cause == CAUSE_ILLEGAL_INSTRUCTION) {
        if ((trap->value & READ_CSR_MASK) != READ_CSR_BITS)
            liteseal_crash(trap);
        uint64_t ticks = liteseal_ticks();
        trap->registers[trap->value >> 7 & 31] = (uint32_t)(trap->value >> 20 == CSR_TIME ? ticks : ticks >> 32);
        trap->pc += 4;
        return context;
    }
    if (trap->cause != CAUSE_ECALL && liteseal_dispatch_interrupts)
        liteseal_dispatch_interrupts();
    if (liteseal_switch_context)
        return liteseal_switch_context(context);
    if (trap->cause == CAUSE_ECALL)
        liteseal_crash(trap);
    return context;
}

int liteseal_on_violation(liteseal_violation_handler *handler)
{
    if (handler && !on_chip((uintptr_t)handler))
        return -1;
    liteseal_violation_hook = handler;
    return 0;
}
