/* The simulator's boot ROM. Its few variables lie where a program will have its on-chip stack. */
#include <liteseal/csr.h>

OUTPUT_ARCH(riscv)
ENTRY(_start)

SECTIONS {
    . = LITESEAL_ROM_BASE;
    .text : { KEEP(*(.liteseal.start)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) }

    __onchip_stack_top = LITESEAL_SRAM_BASE + LITESEAL_SRAM_BYTES;
    . = __onchip_stack_top - 1024;
    .bss (NOLOAD) : {
        __bss_start = .;
        *(.sbss .sbss.* .bss .bss.*)
        . = ALIGN(4);
        __bss_end = .;
    }
}
