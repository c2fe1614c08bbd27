/* Code in the SoC's ROM, and variables in its SRAM. LiteX's crt0.S reads the symbols. */
INCLUDE generated/regions.ld
ENTRY(_start)

SECTIONS {
    .text : { KEEP(*crt0*(.text)) *(.text* .rodata* .srodata*) . = ALIGN(4); _fdata_rom = .; } > rom
    .data : AT(_fdata_rom) { _fdata = .; *(.data* .sdata*) . = ALIGN(4); _edata = .; } > sram
    .bss : { _fbss = .; *(.bss* .sbss*) . = ALIGN(4); _ebss = .; } > sram
    /DISCARD/ : { *(.eh_frame*) }
}

_fstack = ORIGIN(sram) + LENGTH(sram);
