"""Registers through which a program discovers the SoC's features.

One ELF runs on every SoC, so the RAM size and the presence of accelerators cannot be compiled in. The runtime
and the drivers read them from this CSR page.
"""

from typing import Any

from litex.gen import LiteXModule
from litex.soc.interconnect import wishbone
from litex.soc.interconnect.csr import CSRField, CSRStatus, CSRStorage
from litex.soc.interconnect.csr_eventmanager import EventManager, EventSourcePulse
from migen import Cat, If, Mux, Signal

from liteseal.soc.config import ACCELERATORS, SoCConfig
from liteseal.soc.netlist_edits import MCAUSE_STACK_OVERFLOW


class Features(LiteXModule):
    """Constants that describe the SoC, the CPU's stack limit, and an interrupt for store bus errors."""

    def __init__(self, config: SoCConfig, data_bus: wishbone.Interface, *, trng: bool = True) -> None:
        present = [
            ("seal", not config.stock, "The `seal` page and its cache exist."),
            ("protection", config.protection, "Main RAM is sealed."),
            ("host", False, "This is a simulator, with a host device."),
            ("trng", trng, "The `trng` page exists."),
            *((name, name in config.accelerators, f"The `{name}` page exists.") for name in ACCELERATORS),
            ("correction", config.memory.correction, "The `correction` page exists."),
            ("patrol", config.memory.scrub, "The `patrol` page exists."),
            ("flash", config.flash, "The `flash` and `boot` pages exist."),
        ]
        self.present = CSRStatus(
            name="present",
            description="The features of this SoC.",
            fields=[CSRField(name, reset=int(value), description=text) for name, value, text in present],
        )
        self.main_ram_bytes = _create_constant_csr(
            "main_ram_bytes", config.layout.data_bytes, "Size of main RAM."
        )
        self.clock_hz = _create_constant_csr("clock_hz", config.clock_hz, "Frequency of the system clock.")
        self.cache_bytes = _create_constant_csr(
            "cache_bytes", config.cache_bytes, "Size of the write-back cache."
        )

        self.refused_address = CSRStatus(
            32, name="refused_address", description="Address of the store that raised `refused_store`."
        )
        self.ev = EventManager()
        self.ev.refused_store = EventSourcePulse(
            name="refused_store", description="A store by the CPU got a bus error."
        )
        self.ev.finalize()

        self.dram = CSRStatus(
            name="dram",
            description="DRAM geometry, for software control. An offset is row, bank, column and byte.",
            fields=[
                CSRField("column_bytes", size=8, description="Width of the DRAM's data pins."),
                CSRField("column_bits", size=8, description="Width of the column address."),
                CSRField("bank_bits", size=8, description="Width of the bank address."),
                CSRField(
                    "write_phase", size=8, description="Byte offset from `dfii_pi0_*` to the write phase."
                ),
            ],
        )

        self.stack_limit = CSRStorage(
            32,
            name="stack_limit",
            description="An instruction that lowers `sp` from above this address to it or below traps with "
            f"`mcause` {MCAUSE_STACK_OVERFLOW}. Writing 0, or a reset of the CPU, disables the check.",
        )

        event, lanes = self.ev.refused_store, data_bus.sel
        first_byte = Mux(lanes[0], 0, Mux(lanes[1], 1, Mux(lanes[2], 2, 3)))
        self.comb += event.trigger.eq(data_bus.ack & data_bus.err & data_bus.we)
        # The bus error arrives too late in its cycle to enable 32 flip-flops, so they load one cycle later.
        is_first, address = Signal(), Signal(32, reset_less=True)
        self.sync += [
            is_first.eq(event.trigger & ~event.pending),
            address.eq(Cat(first_byte, data_bus.adr)),
            If(is_first, self.refused_address.status.eq(address)),
        ]

    def set_dram_geometry(self, phy: Any, geometry: Any) -> None:
        """Drive the `dram` register from LiteDRAM's `phy` and `geometry` settings."""
        # A phase has four registers of one word, then its write data and its read data.
        phase_bytes = 4 * (4 + 2 * -(-phy.dfi_databits // 32))
        # Some PHYs let software choose the phase, and calibration leaves it at its reset value.
        write_phase = phy.wrphase if isinstance(phy.wrphase, int) else phy.wrphase.reset.value
        fields = self.dram.fields
        self.comb += [
            fields.column_bytes.eq(phy.databits // 8),
            fields.column_bits.eq(geometry.colbits),
            fields.bank_bits.eq(geometry.bankbits),
            fields.write_phase.eq(write_phase * phase_bytes),
        ]


def _create_constant_csr(name: str, value: int, description: str) -> CSRStatus:
    return CSRStatus(32, reset=value, name=name, description=description)
