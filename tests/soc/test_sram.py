"""SRAM is cleared after a reset, before any master can read it."""

import pytest
from migen import ClockDomain, Module, Signal, run_simulation

from liteseal.soc.sram import SelfClearingSram
from tests.sim.helpers import run_source
from tests.soc.test_system import create_target_soc, stubbed_core_elaboration  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")

WORD_COUNT = 8


class Bench(Module):
    def __init__(self, bursting=False):
        self.clock_domains.cd_sys = ClockDomain()
        self.resets = {"system": self.cd_sys.rst, "cpu": Signal()}
        self.submodules.sram = SelfClearingSram(4 * WORD_COUNT, "sram", self.resets["cpu"], bursting=bursting)

    def pulse_reset(self, name):
        yield self.resets[name].eq(1)
        yield
        yield self.resets[name].eq(0)

    def fill(self):
        for index in range(WORD_COUNT):
            yield from self.sram.bus.write(index, 0xFFFF_FF00 + index)

    def read_all(self):
        words = []
        for index in reversed(range(WORD_COUNT)):
            words.append((yield from self.sram.bus.read(index)))
        return words


@pytest.mark.parametrize("bursting", [False, True])
@pytest.mark.parametrize("first_reset", ["system", "cpu"])
@pytest.mark.parametrize("second_reset", ["system", "cpu"])
def test_reset_clears_every_word_even_if_interrupted(bursting, first_reset, second_reset):
    bench = Bench(bursting)

    def drive_bus():
        for delay in range(WORD_COUNT + 3):
            yield from bench.fill()
            assert all((yield from bench.read_all()))
            yield from bench.pulse_reset(first_reset)
            if delay:
                yield from [None] * delay
                yield from bench.pulse_reset(second_reset)
            assert (yield from bench.read_all()) == [0] * WORD_COUNT

    run_simulation(bench, drive_bus())


def test_write_that_waits_for_the_sweep_is_kept():
    bench = Bench()

    def drive_bus():
        yield from bench.fill()
        yield from bench.pulse_reset("system")
        yield from bench.sram.bus.write(WORD_COUNT - 1, 7)
        assert (yield from bench.read_all()) == [7] + [0] * (WORD_COUNT - 1)
        yield from bench.pulse_reset("system")
        assert (yield from bench.read_all()) == [0] * WORD_COUNT

    run_simulation(bench, drive_bus())


def test_initial_contents_are_kept():
    bench = Bench()
    bench.sram.mem.init = [5] * WORD_COUNT

    def drive_bus():
        yield from bench.sram.bus.write(0, 5)
        yield from bench.pulse_reset("system")
        assert (yield from bench.read_all()) == [5] * WORD_COUNT

    run_simulation(bench, drive_bus())


@pytest.mark.parametrize("bus_standard", ["wishbone", "axi-lite"])
def test_soc_clears_its_writable_rams(bus_standard):
    soc = create_target_soc(bus_standard=bus_standard)
    soc.add_ram("scratch", 0x2000_0000, 0x1000)
    soc.finalize()
    assert [isinstance(ram, SelfClearingSram) for ram in (soc.sram, soc.scratch, soc.rom)] == [
        True,
        True,
        False,
    ]


@pytest.mark.slow
def test_next_boot_cannot_read_previous_sram_contents():
    source = """
    int main(void) {
        uintptr_t address = LITESEAL_SRAM_BASE + LITESEAL_SRAM_BYTES * 3 / 4;
        if (liteseal_boots() > 1) return CSR(address);
        CSR(address) = 42;
        CSR(CSR_CTRL_RESET) = CSR_CTRL_RESET_SOC_RST;
        for (;;);
    }"""
    assert run_source(source).exit == 0
