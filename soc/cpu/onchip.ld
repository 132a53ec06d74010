/* Keeps the trap handler on chip in firmware whose .data lies in main RAM. INCLUDE it before .data. */
.liteseal : ALIGN(16)
{
    _liteseal_start = .;
    KEEP(*(.sdata.liteseal.*))
    . = ALIGN(16);
    _liteseal_end = .;
} > sram AT > main_ram
_liteseal_image = LOADADDR(.liteseal);
