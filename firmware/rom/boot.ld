/* The boot ROM of a SoC with flash. The preprocessor reads this first. */
#include <liteseal/csr.h>

OUTPUT_ARCH(riscv)
ENTRY(rom_reset)

SECTIONS {
    .text LITESEAL_ROM_BASE : {
        KEEP(*(.text.rom_reset))
        *(.text .text.* .rodata .rodata.* .srodata .srodata.*)
        . = ALIGN(4);
    }
    __data_image = .;
    .data LITESEAL_SRAM_BASE : AT(__data_image) {
        __data_start = .;
        *(.data .data.* .sdata .sdata.*)
        . = ALIGN(4);
        __data_end = .;
    }
    .bss (NOLOAD) : { *(.sbss .sbss.* .bss .bss.* COMMON) }
    ASSERT(. <= LITESEAL_SRAM_BASE + 1536, "the boot ROM's variables leave too little of SRAM for its stack")
    /DISCARD/ : { *(.eh_frame) }
}
