"""Generates <liteseal/csr.h> from the SoC's CSR objects, so that C and hardware stay consistent."""

from collections.abc import Iterator
from enum import Enum

from liteseal.cores.memory.events import Event
from liteseal.cores.memory.interfaces import Access, Cause
from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.soc import address_map
from liteseal.soc.processor import DEFAULT_PROCESSOR
from liteseal.soc.registers import Register, get_register_map

_TEMPLATE = """\
/* Generated from the SoC's CSR objects. The same on every configuration. */
#ifndef LITESEAL_CSR_H
#define LITESEAL_CSR_H

{definitions}

#ifndef __ASSEMBLER__
#include <stdint.h>

#define CSR(address) (*(volatile uint32_t *)(address))

#define LITESEAL_ACCESS_NAMES {access_names}

{enums}
#endif

#endif
"""


def generate_csr_header() -> str:
    definitions = "\n".join(f"#define {name.upper()} {value:#x}" for name, value in _iter_constants())
    enums = [
        _format_enum("liteseal_event", "LITESEAL", Event),
        _format_enum("liteseal_access", "LITESEAL_ACCESS", Access),
        _format_enum("liteseal_cause", "LITESEAL_CAUSE", Cause),
    ]
    access_names = ", ".join(f'"{access.name.lower()}"' for access in Access)
    return _TEMPLATE.format(definitions=definitions, access_names=access_names, enums="\n\n".join(enums))


def _format_enum(tag: str, prefix: str, members: type[Enum]) -> str:
    enumerators = ",\n".join(f"    {prefix}_{member.name} = {member.value}" for member in members)
    return f"enum {tag} {{\n{enumerators}\n}};"


def _iter_constants() -> Iterator[tuple[str, int]]:
    yield "LITESEAL_LINE_BYTES", LINE_BYTES
    yield "LITESEAL_ACCESS_NAME_BYTES", max(len(access.name) for access in Access) + 1
    yield "LITESEAL_RAM_BASE", address_map.MAIN_RAM_BASE
    for name in ("ROM_BASE", "SRAM_BASE", "SRAM_BYTES", "HOST_BASE", "RECORD_WORDS", "DEADLINE_BITS"):
        yield f"LITESEAL_{name}", getattr(address_map, name)
    yield from DEFAULT_PROCESSOR.constants.items()
    yield "LITESEAL_MISA", DEFAULT_PROCESSOR.misa
    for page, number in address_map.INTERRUPTS.items():
        yield f"CSR_{page}_IRQ", number
    for page, registers in get_register_map().items():
        yield f"CSR_{page}_BASE", address_map.get_csr_page_address(page)
        for register in registers:
            yield from _iter_register_constants(f"CSR_{page}_{register.name}", register)


def _iter_register_constants(name: str, register: Register) -> Iterator[tuple[str, int]]:
    yield name, register.address
    yield f"{name}_WORDS", register.words
    for field in register.fields:
        yield f"{name}_{field.name}", (1 << field.size) - 1 << field.offset
        yield f"{name}_{field.name}_SHIFT", field.offset
        yield f"{name}_{field.name}_BITS", field.size
        for value in field.values:
            yield f"{name}_{field.name}_{value.name}", value.number
