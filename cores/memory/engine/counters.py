"""Block RAM for timestamp blocks: a major counter and 32 minors each, the minors in four rows of eight."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.interfaces import create_flow
from liteseal.cores.memory.layout import ARITY

ROWS = 4
COLUMNS = ARITY // ROWS


def create_row_layout(minor_bits: int) -> data.StructLayout:
    """Return the little-endian DRAM layout of a row: eight minors from bit 0, then 16 bits of the major."""
    return data.StructLayout({"minors": data.ArrayLayout(minor_bits, COLUMNS), "major": 16})


class CounterRam(wiring.Component):
    """Outputs the `major` of `block` and the `minors` of its `row`, one cycle later.

    set_minor:  Changes the minor in `column` of the row, which must have been read.
    set_row:    Replaces the whole row.
    ready:      The sweep that zeroes every counter after reset is complete.
    """

    def __init__(self, blocks: int, minor_bits: int, major_bits: int) -> None:
        row = data.ArrayLayout(minor_bits, COLUMNS)
        self.minor_ram = memory.Memory(shape=row.size, depth=blocks * ROWS, init=[])
        self.major_ram = memory.Memory(shape=major_bits, depth=blocks, init=[])
        super().__init__(
            {
                "block": In(range(blocks)),
                "row": In(range(ROWS)),
                "column": In(range(COLUMNS)),
                "major": Out(major_bits),
                "minors": Out(row),
                "set_major": In(create_flow(major_bits)),
                "set_minor": In(create_flow(minor_bits)),
                "set_row": In(create_flow(row)),
                "ready": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.minors, m.submodules.majors = self.minor_ram, self.major_ram
        read_row, write_row = self.minor_ram.read_port(), self.minor_ram.write_port()
        read_major, write_major = self.major_ram.read_port(), self.major_ram.write_port()
        address, sweep_address = Signal.like(read_row.addr), Signal.like(read_row.addr)
        new_row = self.minors.shape()(write_row.data)
        m.d.comb += [
            *(port.addr.eq(address) for port in (read_row, write_row)),
            *(port.addr.eq(address[len(self.row) :]) for port in (read_major, write_major)),
            read_row.en.eq(~write_row.en),
            read_major.en.eq(~write_major.en),
            self.minors.eq(read_row.data),
            self.major.eq(read_major.data),
        ]
        with m.If(self.ready):
            m.d.comb += [
                address.eq(Cat(self.row, self.block)),
                write_row.en.eq(self.set_minor.valid | self.set_row.valid),
                write_major.en.eq(self.set_major.valid),
                write_major.data.eq(self.set_major.payload),
            ]
            with m.If(self.set_row.valid):
                m.d.comb += new_row.eq(self.set_row.payload)
            with m.Else():
                m.d.comb += [new_row.eq(self.minors), new_row[self.column].eq(self.set_minor.payload)]
        with m.Else():
            m.d.comb += [address.eq(sweep_address), write_row.en.eq(1), write_major.en.eq(1)]
            m.d.sync += [
                sweep_address.eq(sweep_address + 1),
                self.ready.eq(sweep_address == self.minor_ram.depth - 1),
            ]
        return m
