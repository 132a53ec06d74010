/* LiteX's <system.h> for VexRiscv, and what protected memory adds to it. */
#ifndef LITESEAL_SYSTEM_H
#define LITESEAL_SYSTEM_H

/* Found from litex/soc/software, which is always on the include path. */
#include <../cores/cpu/vexriscv/system.h>

/* Puts a function, or a constant, on chip. LiteX's linker scripts copy these sections to SRAM. */
#define LITESEAL_ONCHIP __attribute__((section(".sdata.liteseal.text"), noinline, used))
#define LITESEAL_ONCHIP_CONST __attribute__((section(".sdata.liteseal.rodata"))) const

#ifdef __cplusplus
extern "C" {
#endif

/* Writes back and empties every cache of the memory path, and returns when the engine is idle. */
void liteseal_flush(void);

/* LiteX's drivers and its memtest call this one. Being weak, libbase's empty version gives way to ours. */
void flush_l2_cache(void) __attribute__((weak));

/* Prints on the UART, without interrupts and without touching main RAM. */
void liteseal_print(const char *text);
void liteseal_print_hex(unsigned long value);

/* Firmware may define this, as LITESEAL_ONCHIP. It is called after a violation has been reported, with
 * 256 bytes of stack. Main RAM is closed by then. The CPU halts if it returns. */
void liteseal_violation_handler(unsigned long address);

#ifdef __cplusplus
}
#endif

#endif
