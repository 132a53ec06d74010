/* Start-up, output and entropy for a program that runs on tracer.cpp, which has none of the SoC's devices. */
#ifndef LITESEAL_TESTS_TRACER_GUEST_H
#define LITESEAL_TESTS_TRACER_GUEST_H

#include <liteseal.h>
#include <liteseal/ascon.h>
#include <liteseal/hybrid.h>
#include <liteseal/sm3.h>
#include <liteseal/sm4.h>
#include <string.h>
#include <unistd.h>

#include "protocol.h"

#define SM2 (&sm2_software)

__attribute__((naked)) void start_guest(void)
{
    __asm__(".option push\n.option norelax\nla gp, __global_pointer$\n.option pop\n"
            "li sp, %0\ncall main\nli t0, %1\nsw a0, 0(t0)"
            :
            : "i"(TRACER_RAM_BASE + TRACER_RAM_BYTES), "i"(TRACER_EXIT));
}

/* A source that repeats: every request gets these bytes. */
static uint8_t entropy[SM2_BYTES] = {1};

int getentropy(void *buffer, size_t length)
{
    memcpy(buffer, entropy, length);
    return 0;
}

static void print_text(const char *text)
{
    while (*text)
        CSR(TRACER_CONSOLE) = (uint8_t)*text++;
}

/* Prints a tab and then the bytes in hexadecimal. */
static void print_field(const void *bytes, size_t length)
{
    print_text("\t");
    for (const uint8_t *byte = bytes; length; length--, byte++) {
        CSR(TRACER_CONSOLE) = (uint8_t)"0123456789abcdef"[*byte >> 4];
        CSR(TRACER_CONSOLE) = (uint8_t)"0123456789abcdef"[*byte & 15];
    }
}

#endif
