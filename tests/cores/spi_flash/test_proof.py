"""A proof by induction that no waveform makes the locked filter expose a sector outside its bounds.

The host's pins are free in every cycle. The bounds and the chip's size are arbitrary constants. The monitor
decodes the filter's outputs as a chip does: it ignores address bits above its size, and wraps around.
"""

import inspect
import types

import pytest
from amaranth import (
    Assert,
    Assume,
    Cat,
    ClockDomain,
    Const,
    Elaboratable,
    Fragment,
    Module,
    Mux,
    Signal,
    Value,
)

from liteseal.cores.spi_flash import filter as flash_filter
from tests.cores.memory.proof import run_symbiyosys

pytestmark = pytest.mark.formal

# From the W25Q128JV datasheet, independently of the filter's list.
READS, WRITES, ADDRESSLESS = (0x03, 0x0B, 0x3B), (0x02, 0x20), (0x04, 0x05, 0x06, 0x9F)


class ChipMonitor(Elaboratable):
    def __init__(self, dut):
        self.dut, self.sector_mask = dut, Signal(12)
        self.clock = ClockDomain("sync", reset_less=True)
        inputs = (self.clock.clk, dut.host, dut.sampled, dut.bounds, self.sector_mask)
        self.free_signals = [Value.cast(signal) for signal in inputs]

    def track_edges(self, m, width, next_value):
        """Return a value that is 0 while deselected, and becomes `next_value(old)` at each rising edge."""
        chip, old, new = self.dut.chip, Signal(width), Signal(width)
        m.d.comb += new.eq(Mux(self.rises, next_value(old), old))
        m.d.sync += old.eq(Mux(chip.select, new, 0))
        return old, new

    def elaborate(self, platform):
        m = Module()
        m.domains.sync = self.clock
        m.submodules.dut = dut = self.dut
        chip, bounds, mask = dut.chip, dut.bounds, self.sector_mask
        m.d.comb += dut.locked.eq(1)
        constants = Cat(bounds, mask)
        previous_constants, started, previous = Signal(len(constants)), Signal(), Signal.like(chip)
        m.d.sync += [previous_constants.eq(constants), started.eq(1), previous.eq(chip)]
        m.d.comb += Assume(~started | (constants == previous_constants))
        m.d.comb += Assume(((mask[1:] & ~mask[:-1]) == 0) & (bounds.end <= mask + 1))

        self.rises = rises = chip.clock & ~previous.clock
        old_count, count = self.track_edges(m, 6, lambda old: old + (old < 40))
        _, opcode = self.track_edges(m, 8, lambda old: Mux(old_count < 8, Cat(chip.data, old), old))
        is_read, is_write = opcode.matches(*READS), opcode.matches(*WRITES)
        is_data_edge = is_read & (old_count >= Mux(opcode == 0x03, 32, 40))

        def advance_position(old):
            """The position is the address of the next data bit: a byte address, and a bit index below it."""
            next_bit = Mux(is_data_edge, old + Mux(opcode == 0x3B, 2, 1), old)
            return Mux((old_count >= 8) & (old_count < 32), Cat(old[:3], chip.data, old[3:]), next_bit)

        old_position, position = self.track_edges(m, 28, advance_position)

        def is_within(bit_position, start):
            sector = bit_position[15:] & mask
            return (sector >= start) & (sector < bounds.end)

        # The pins are stable around a rising edge, and IO0 is driven for every bit that the chip decodes.
        with m.If(chip.clock):
            m.d.comb += Assert(chip.select & previous.select & (chip.data == previous.data))
        with m.If(rises & ((count <= 8) | (count == 32) & (is_read | is_write))):
            m.d.comb += Assert(chip.drive)
        with m.If(count >= 8):
            m.d.comb += Assert(opcode.matches(*READS, *WRITES, *ADDRESSLESS))
        with m.If((count >= 32) & is_write):
            m.d.comb += Assert(is_within(position, bounds.write_start))
        with m.If(rises & is_data_edge):
            m.d.comb += Assert(is_within(old_position, bounds.read_start))
        # The host receives only what the chip output for one of the edges above.
        rose = Signal()
        m.d.sync += rose.eq(rises)
        m.d.comb += Assert(rose | (dut.received == 0b11))

        # Invariants that make the above inductive: the filter's state equals the monitor's.
        m.d.comb += [Assert(dut.passed_edges == Cat(rises, rose)), Assert(count <= 40)]
        m.d.comb += [Assert(dut.edge_count == count), Assert(started | (count == 0))]
        m.d.comb += Assert(dut.opcode == opcode)
        m.d.comb += Assert((count >= 32) | (position[:3] == 0) & (dut.bit_index == 0))
        with m.Switch(count):
            for bit_count in range(32):
                with m.Case(bit_count):
                    offset_end, address_end = 3 + max(bit_count - 20, 0), 3 + max(bit_count - 8, 0)
                    m.d.comb += Assert(position[address_end:] == 0)
                    m.d.comb += Assert(dut.sector == position[offset_end:address_end])
                    m.d.comb += Assert(dut.offset == position[3:offset_end])
            with m.Default():
                m.d.comb += Assert(Cat(dut.bit_index, dut.offset, dut.sector) == position)
        with m.If((count > 20) & is_write):
            m.d.comb += Assert((dut.sector >= bounds.write_start) & (dut.sector < bounds.end))
        return m


class DirectedMonitor(ChipMonitor):
    """One command at full speed, with only its bits free. This shortens the search for a counterexample."""

    def elaborate(self, platform):
        m, host, bit, clock = super().elaborate(platform), self.dut.host, Signal(), Signal()
        m.d.sync += clock.eq(~clock)
        m.d.comb += [host.select.eq(1), host.drive.eq(1), host.clock.eq(clock), host.data.eq(bit)]
        m.d.comb += [
            self.dut.bounds.eq(Cat(Const(bound, 13) for bound in (2, 4, 256))),
            self.sector_mask.eq(255),
        ]
        self.free_signals = [self.clock.clk, bit]
        return m


def run_proof(directory, module, *, mode, depth):
    monitor = (DirectedMonitor if mode == "bmc" else ChipMonitor)(module.FlashFilter())
    design = Fragment.get(monitor, None)
    return run_symbiyosys(directory, design, monitor.free_signals, mode=mode, depth=depth)


def mutate_filter(original, replacement):
    source = inspect.getsource(flash_filter)
    assert source.count(original) == 1
    module = types.ModuleType("mutated_filter")
    exec(compile(source.replace(original, replacement), module.__name__, "exec"), vars(module))
    return module


def test_locked_filter_is_safe_for_every_waveform(tmp_path):
    assert run_proof(tmp_path, flash_filter, mode="prove", depth=3) == "PASS"


def test_allowed_chip_erase_gives_counterexample_from_reset(tmp_path):
    mutant = mutate_filter("READ_IDENTITY = 0x9F", "ERASE_CHIP = 0xC7")
    assert run_proof(tmp_path, mutant, mode="bmc", depth=20) == "FAIL"


def test_inclusive_end_bound_fails_induction(tmp_path):
    mutant = mutate_filter("self.sector < bounds.end", "self.sector <= bounds.end")
    assert run_proof(tmp_path, mutant, mode="prove", depth=3) == "UNKNOWN"
