"""Prints the register reference, docs/reference/registers.md.

The descriptions come from the CSR definitions in the RTL, so they are written only once.
"""

from collections.abc import Iterator

from liteseal.soc import address_map
from liteseal.soc.config import MAIN_RAM_BASE
from liteseal.soc.registers import Field, Register, get_register_map
from liteseal.support.sizes import format_size

_INTRODUCTION = """\
# Registers

`python -m liteseal.soc.register_manual` generates this page from the SoC's CSRs.

The map is the same on every SoC, so one ELF runs on all. The page of a core that a SoC lacks reads as zeros;
`features.present` reports which exist. Registers are accessed as whole 32-bit words. In C, `<liteseal/csr.h>`
names each address `CSR_PAGE_REGISTER` and each field's mask `CSR_PAGE_REGISTER_FIELD`.

A page with an interrupt has three registers with one bit for each event: `ev_status` is the event's current
level, `ev_pending` is cleared by writing 1 (for a level event, only once its source is deasserted), and
`ev_enable` enables its interrupt.

## Memory map

An access anywhere else gets a bus error.
"""


def render_manual() -> str:
    regions = [
        (address_map.ROM_BASE, f"up to {format_size(address_map.ROM_BYTES)}", "ROM: the BIOS or the loader"),
        (address_map.SRAM_BASE, format_size(address_map.SRAM_BYTES), "SRAM, with the trap handler"),
        (MAIN_RAM_BASE, "`features.main_ram_bytes`", "Main RAM"),
        (address_map.HOST_BASE, format_size(address_map.HOST_BYTES), "Host device, in simulators only"),
        (address_map.CSR_BASE, f"{format_size(address_map.CSR_PAGE_BYTES)} per page", "The registers below"),
    ]
    lines = [_INTRODUCTION, *_format_table_header("Address", "Size", "Contents")]
    lines += [_format_row(f"`{base:#010x}`", size, contents) for base, size, contents in regions]
    for page, registers in get_register_map().items():
        lines += _render_page(page, registers)
    return "\n".join(lines) + "\n"


def _render_page(page: str, registers: list[Register]) -> Iterator[str]:
    yield f"\n## {page}\n"
    if page in address_map.INTERRUPTS:
        yield f"Interrupt {address_map.INTERRUPTS[page]}.\n"
    if page == "sdram":
        yield "LiteDRAM's software control. The registers after these depend on the board.\n"
    yield from _format_table_header("Address", "Register or field", "Bits", "Access", "Description")
    for register in registers:
        access = "write" if register.writable else "read"
        is_event = register.name.startswith("ev_")
        description = "" if is_event else register.description
        yield _format_row(
            f"`{register.address:#010x}`",
            f"**{register.name}**",
            _format_bit_range(0, register.bits),
            access,
            description,
        )
        # The three event registers have the same fields, which are described only under `ev_pending`.
        for field in () if is_event and register.name != "ev_pending" else register.fields:
            yield _format_row(
                "",
                field.name,
                _format_bit_range(field.offset, field.size),
                "pulse" * field.pulse,
                _format_description(field),
            )


def _format_bit_range(offset: int, size: int) -> str:
    return f"{offset + size - 1}:{offset}" if size > 1 else str(offset)


def _format_description(field: Field) -> str:
    values = (f"{value.number} `{value.name}` {value.description}".strip() for value in field.values)
    return "<br>".join(filter(None, (field.description, *values)))


def _format_table_header(*titles: str) -> list[str]:
    return [_format_row(*titles), _format_row(*["---"] * len(titles))]


def _format_row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    print(render_manual(), end="")
