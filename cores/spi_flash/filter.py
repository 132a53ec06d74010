"""Restricts the commands that reach an SPI NOR flash, by decoding them at the pins as the chip does.

The filter registers the host's pins, and withholds the first rising clock edge that it does not allow. The
chip therefore never receives a forbidden opcode or address completely, and discards the partial command when
it is deselected. Nothing is assumed about the host's waveform.
"""

import enum

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

OPCODE_BITS = 8
# A 3-byte address is a sector index and an offset in a 4 KiB sector.
SECTOR_BITS = OFFSET_BITS = 12
SECTOR_END = OPCODE_BITS + SECTOR_BITS
ADDRESS_END = SECTOR_END + OFFSET_BITS
DUMMY_END = ADDRESS_END + 8
# Cycles from a rising edge at `host` to its sample in `received`: this filter's register and the pad's.
SAMPLE_LATENCY = 2


class Opcode(enum.IntEnum):
    """The allowed commands. A page program wraps within its page, so no write leaves its sector."""

    PROGRAM_PAGE = 0x02
    READ = 0x03
    DISABLE_WRITE = 0x04
    READ_STATUS = 0x05
    ENABLE_WRITE = 0x06
    READ_FAST = 0x0B
    ERASE_SECTOR = 0x20
    READ_DUAL = 0x3B
    READ_IDENTITY = 0x9F


class SpiOutputs(data.Struct):
    """The host's side of an SPI bus in mode 0. `data` is driven on IO0 while `drive` is high."""

    select: 1
    clock: 1
    data: 1
    drive: 1


class SectorBounds(data.Struct):
    """Sector indices. Reads may cover `read_start` up to `end`, and writes `write_start` up to `end`.

    `end` is exclusive. It must not exceed the size of the chip, which ignores the address bits above that.
    """

    read_start: SECTOR_BITS + 1
    write_start: SECTOR_BITS + 1
    end: SECTOR_BITS + 1


class FlashFilter(wiring.Component):
    """Passes `host` to `chip` with one cycle of latency. While `locked`, only within `bounds`.

    sampled:   IO0 and IO1, from the pads' input registers.
    received:  `sampled` for a rising edge that was passed, and otherwise ones.

    A denied command stays deselected until the host deselects. Raise `locked` only between commands.
    """

    locked: In(1)
    bounds: In(SectorBounds)
    host: In(SpiOutputs)
    chip: Out(SpiOutputs)
    sampled: In(2)
    received: Out(2)

    def __init__(self) -> None:
        super().__init__()
        # Rising edges of this command, up to the first data bit of any read.
        self.edge_count = Signal(range(DUMMY_END + 1))
        self.opcode = Signal(OPCODE_BITS)
        # The address of a read advances. `sector` has a carry bit, so that it cannot wrap to 0.
        self.sector, self.offset, self.bit_index = Signal(SECTOR_BITS + 1), Signal(OFFSET_BITS), Signal(3)
        self.passed_edges = Signal(SAMPLE_LATENCY)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, chip, denied = self.host, self.chip, Signal()
        allowed = ~self.locked | self._check_edge(m)
        rises = host.clock & ~chip.clock & chip.select
        passes = rises & allowed & ~denied

        # The other pins change only while the clock is low, so the chip samples the bit that was checked.
        with m.If(~host.clock):
            m.d.sync += [chip.clock.eq(0), chip.data.eq(host.data), chip.drive.eq(host.drive)]
            m.d.sync += [chip.select.eq(host.select & ~denied), denied.eq(denied & host.select)]
        # PROMISE: FLASH_LOCKED - the chip gets no clock edge that is not allowed
        with m.Elif(passes):
            m.d.sync += chip.clock.eq(1)
            self._decode_edge(m)
        with m.Elif(rises):
            m.d.sync += denied.eq(1)
        with m.If(~chip.select):
            state = Cat(self.edge_count, self.opcode, self.sector, self.offset, self.bit_index)
            m.d.sync += state.eq(0)

        # PROMISE: FLASH_LOCKED - the last falling edge of a read outputs the first bits of the next byte
        m.d.sync += self.passed_edges.eq(Cat(passes, self.passed_edges))
        m.d.comb += self.received.eq(Mux(self.passed_edges[-1], self.sampled, 0b11))
        return m

    def _check_edge(self, m: Module) -> Signal:
        """Return whether the next rising edge is allowed."""
        allowed, count, bounds = Signal(), self.edge_count, self.bounds
        is_read = self.opcode.matches(Opcode.READ, Opcode.READ_FAST, Opcode.READ_DUAL)
        is_write = self.opcode.matches(Opcode.PROGRAM_PAGE, Opcode.ERASE_SECTOR)
        start = Mux(is_write, bounds.write_start, bounds.read_start)
        # An undriven IO0 has no known value, so the opcode and the address must be driven.
        with m.If(count < OPCODE_BITS):
            is_listed = Cat(self.chip.data, self.opcode[:-1]).matches(*Opcode)
            m.d.comb += allowed.eq(self.chip.drive & ((count < OPCODE_BITS - 1) | is_listed))
        with m.Elif(is_read | is_write):
            in_bounds = (count < SECTOR_END) | (self.sector >= start) & (self.sector < bounds.end)
            m.d.comb += allowed.eq((self.chip.drive | (count >= ADDRESS_END)) & in_bounds)
        with m.Else():
            m.d.comb += allowed.eq(1)
        return allowed

    def _decode_edge(self, m: Module) -> None:
        count, bit = self.edge_count, self.chip.data
        position = Cat(self.bit_index, self.offset, self.sector)
        with m.If(count < DUMMY_END):
            m.d.sync += count.eq(count + 1)
        with m.If(count < OPCODE_BITS):
            m.d.sync += self.opcode.eq(Cat(bit, self.opcode))
        with m.Elif(count < SECTOR_END):
            m.d.sync += self.sector.eq(Cat(bit, self.sector))
        with m.Elif(count < ADDRESS_END):
            m.d.sync += self.offset.eq(Cat(bit, self.offset))
        with m.Elif(
            (self.opcode == Opcode.READ)
            | (count == DUMMY_END) & self.opcode.matches(Opcode.READ_FAST, Opcode.READ_DUAL)
        ):
            m.d.sync += position.eq(position + Mux(self.opcode == Opcode.READ_DUAL, 2, 1))
