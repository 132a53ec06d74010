"""Extracts the address and fields of every fixed register from the LiteX objects that implement it.

The C header, the Renode models and the manual are all generated from this map, so they always match the
hardware.
"""

import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any

from amaranth.hdl import UnusedElaboratable
from litedram.common import LiteDRAMNativePort
from litex.soc.cores.timer import Timer
from litex.soc.cores.uart import UART
from litex.soc.interconnect import wishbone
from litex.soc.interconnect.csr import CSRStatus
from migen import Signal

from liteseal.soc.accelerators import WRAPPERS
from liteseal.soc.adapter import hooks
from liteseal.soc.address_map import CSR_PAGES, get_csr_page_address
from liteseal.soc.boot import BootRegisters, RecordMemory
from liteseal.soc.config import SoCConfig
from liteseal.soc.ecc_registers import CorrectionRegisters, ScrubberRegisters
from liteseal.soc.features import Features
from liteseal.soc.flash import FlashRegisters
from liteseal.soc.machine_timer import MachineTimer
from liteseal.soc.memory import SealedMemory
from liteseal.soc.trng import TRNG


@dataclass(frozen=True)
class FieldValue:
    """A named value of a field. `number` is not shifted to the field's offset."""

    number: int
    name: str
    description: str


@dataclass(frozen=True)
class Field:
    name: str
    offset: int
    size: int
    description: str = ""
    # Writing 1 generates a one-cycle pulse, and no value is stored.
    pulse: bool = False
    values: tuple[FieldValue, ...] = ()


@dataclass(frozen=True)
class Register:
    """A register of `words` 32-bit words. The most significant is at `address`."""

    name: str
    address: int
    words: int
    writable: bool
    description: str
    fields: tuple[Field, ...]
    bits: int
    reset: int


def _create_peripherals() -> dict[str, Any]:
    """Return one unelaborated instance per page. The registers are the same in every configuration."""
    config = SoCConfig(correction=True, scrub=True)
    port = LiteDRAMNativePort("both", config.memory.port_address_bits, config.port_bits)
    seal = SealedMemory(None, config.memory, port)
    timer = Timer()
    timer.add_uptime()
    return {
        "ctrl": hooks.create_soc_controller(),
        "features": Features(config, wishbone.Interface()),
        "uart": UART(),
        "timer0": timer,
        "mtimer": MachineTimer(),
        "seal": seal,
        "correction": CorrectionRegisters(seal.core.ports),
        "patrol": ScrubberRegisters(seal.core.ports),
        "flash": FlashRegisters(),
        "boot": BootRegisters(RecordMemory(), config.clock_hz),
        "trng": TRNG(None, noise=Signal(32)),
        "sdram": hooks.create_dram_control_registers(config.port_bits),
        **{name: wrapper(None, config) for name, wrapper in WRAPPERS.items()},
    }


@cache
def get_register_map() -> dict[str, list[Register]]:
    """Return the registers of each fixed page, in address order."""
    warnings.filterwarnings("ignore", category=UnusedElaboratable)
    peripherals = _create_peripherals()
    return {page: get_page_registers(peripherals[page], get_csr_page_address(page)) for page in CSR_PAGES}


def get_page_registers(peripheral: Any, address: int) -> list[Register]:
    """Return the registers of the LiteX module `peripheral`, whose page is at `address`."""
    registers = []
    for csr in peripheral.get_csrs(sort=True):
        words = (csr.size + 31) // 32
        content = getattr(csr, "storage", getattr(csr, "status", None))
        registers.append(
            Register(
                name=csr.name,
                address=address,
                words=words,
                writable=not isinstance(csr, CSRStatus) or not csr.read_only,
                description=_normalize_whitespace(getattr(csr, "description", None)),
                fields=tuple(map(_convert_field, csr.fields.fields)) if hasattr(csr, "fields") else (),
                bits=csr.size,
                reset=0 if content is None else content.reset.value,
            )
        )
        address += 4 * words
    return registers


def _convert_field(field: Any) -> Field:
    # Skip LiteX's other value formats, unnamed pairs and numbers as strings, which are documentation only.
    named_values = (value for value in field.values or () if len(value) == 3 and isinstance(value[0], int))
    values = tuple(
        FieldValue(int(number), name, _normalize_whitespace(text)) for number, name, text in named_values
    )
    return Field(
        field.name, field.offset, field.size, _normalize_whitespace(field.description), field.pulse, values
    )


def _normalize_whitespace(description: str | None) -> str:
    return " ".join((description or "").split())
