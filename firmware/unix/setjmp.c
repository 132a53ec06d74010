/* POSIX's variants of setjmp and longjmp. Those that save registers must have no stack frame of their own. */
#include <setjmp.h>
#include <signal.h>

#include "../runtime/runtime.h"

REPLACEABLE __attribute__((naked)) int _setjmp(jmp_buf buffer __attribute__((unused)))
{
    __asm__("tail setjmp");
}

REPLACEABLE void _longjmp(jmp_buf buffer, int value)
{
    longjmp(buffer, value);
}

REPLACEABLE __attribute__((naked)) int sigsetjmp(sigjmp_buf buffer __attribute__((unused)), int saves_mask __attribute__((unused)))
{
    __asm__("addi sp, sp, -16\n"
            "sw ra, 12(sp)\n"
            "call liteseal_save_signal_mask\n"
            "lw ra, 12(sp)\n"
            "addi sp, sp, 16\n"
            "tail setjmp");
}

/* Returns the address at which setjmp saves the registers. */
void *liteseal_save_signal_mask(sigjmp_buf buffer, int saves_mask)
{
    buffer->__has_mask = saves_mask;
    sigprocmask(SIG_BLOCK, NULL, &buffer->__mask);
    return buffer->__registers;
}

REPLACEABLE void siglongjmp(sigjmp_buf buffer, int value)
{
    if (buffer->__has_mask)
        sigprocmask(SIG_SETMASK, &buffer->__mask, NULL);
    longjmp(buffer->__registers, value);
}
