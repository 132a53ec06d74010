/* Lets a scheduler switch between tasks. It chooses the task, and this file keeps the C library in step.
 *
 * A task's errno and the library's other variables lie at the top of its stack, beside its thread-local ones.
 */
#include <reent.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"
#include "trap.h"

/* Below what a task is given at the top of its stack, a trap and a few small calls must fit. */
enum { LEAST_ROOM = 512 };

extern char __tls_start[], __tls_end[], __tls_alignment[];

static liteseal_trap_handler *trap_handler;
static void *first_thread_locals;

/* main uses the initial values of thread-local variables in place, so they are copied before it can. */
static void keep_thread_locals(void)
{
    size_t bytes = (size_t)(__tls_end - __tls_start);
    if (bytes && (first_thread_locals = malloc(bytes)))
        memcpy(first_thread_locals, __tls_start, bytes);
}
static void (*const at_start)(void) __attribute__((section(".preinit_array"), used)) = keep_thread_locals;

void liteseal_on_trap(liteseal_trap_handler *handler)
{
    liteseal_expect_tasks();
    trap_handler = handler;
}

struct liteseal_context *liteseal_switch_context(struct liteseal_context *context)
{
    if (context->trap.cause == CAUSE_ECALL) {
        if (!trap_handler)
            liteseal_crash(&context->trap);
        context->trap.pc += 4;
    }
    if (!trap_handler)
        return context;
    context->library = _impure_ptr;
    context->stack_limit = liteseal_task_stack_limit;
    context = trap_handler(context);
    _impure_ptr = context->library;
    liteseal_set_stack_limit(context->stack_limit);
    return context;
}

static void *carve(uintptr_t *top, size_t bytes, size_t alignment)
{
    *top = (*top - bytes) & -alignment;
    return (void *)*top;
}

static void task_returned(void)
{
    liteseal_print("error: a task returned from its function\n");
    abort();
}

struct liteseal_context *liteseal_new_context(void *stack, size_t bytes, void (*function)(void *), void *argument)
{
    size_t local_bytes = (size_t)(__tls_end - __tls_start);
    uintptr_t top = (uintptr_t)stack + bytes, global_pointer;
    void *locals = carve(&top, local_bytes, (size_t)__tls_alignment);
    struct _reent *library = carve(&top, sizeof *library, 16);
    struct liteseal_context *context = carve(&top, CONTEXT_BYTES, 16);
    if (!stack || top < (uintptr_t)stack + LEAST_ROOM || (local_bytes && !first_thread_locals))
        return NULL;

    memcpy(locals, first_thread_locals, local_bytes);
    _REENT_INIT_PTR(library);
    __asm__("mv %0, gp" : "=r"(global_pointer));
    *context = (struct liteseal_context){
        .trap.registers = {
            [LITESEAL_RA] = (uintptr_t)task_returned,
            [LITESEAL_SP] = (uintptr_t)library,
            [LITESEAL_GP] = global_pointer,
            [LITESEAL_TP] = (uintptr_t)locals,
            [LITESEAL_A0] = (uintptr_t)argument,
        },
        .trap.pc = (uintptr_t)function,
        .status = MSTATUS_MACHINE_MODE | MSTATUS_MPIE,
        .library = library,
        .stack_limit = stack,
    };
    return context;
}
