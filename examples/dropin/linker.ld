/* Everything lies in protected memory, except the trap handler. */
INCLUDE generated/output_format.ld
INCLUDE generated/regions.ld
ENTRY(_start)

SECTIONS
{
    .text : { KEEP(*crt0*(.text)) *(.text .text.*) } > main_ram
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > main_ram

    /* The constructors, which LiteX 2026.08 runs before main. */
    .init_array : ALIGN(4)
    {
        __preinit_array_start = .; KEEP(*(.preinit_array)) __preinit_array_end = .;
        __init_array_start = .; KEEP(*(SORT(.init_array.*) .init_array)) __init_array_end = .;
    } > main_ram

    INCLUDE onchip.ld

    .data : ALIGN(4) { _fdata = .; *(.data .data.* .sdata .sdata.*) . = ALIGN(4); _edata = .; } > main_ram
    .bss : ALIGN(4) { _fbss = .; *(.sbss .sbss.* .bss .bss.* COMMON) . = ALIGN(4); _ebss = .; } > main_ram
    /DISCARD/ : { *(.eh_frame) }
}

_fdata_rom = LOADADDR(.data);
_fstack = ORIGIN(main_ram) + LENGTH(main_ram);
