"""LiteX's DMA cores stop at a bus error, and leave the bus to the CPU, on each type of main bus."""

from types import SimpleNamespace

import pytest
from litex.soc.cores.dma import WishboneDMAReader, WishboneDMAWriter
from litex.soc.integration.soc import SoCBusHandler
from litex.soc.interconnect import wishbone
from migen import Module, Mux, passive, run_simulation

from liteseal.soc import main_bus
from liteseal.soc.axi_lite import AxiLiteInterconnect
from liteseal.soc.config import SoCConfig
from liteseal.soc.interconnect import Interconnect

TAMPERED_WORD, DATA = 4, 0x1234

on_all_buses = pytest.mark.parametrize("standard", ["wishbone", "axi-lite"])


class Bench(Module):
    """A CPU and `master`, added as in a SoC. Main RAM fails from `TAMPERED_WORD` on."""

    def __init__(self, standard, data_width=32):
        self.cpu = SimpleNamespace(ibus=wishbone.Interface(), dbus=None)
        self.master, ram = wishbone.Interface(data_width=data_width, address_width=32), wishbone.Interface()
        self.sync += ram.ack.eq(ram.cyc & ram.stb & ~ram.ack)
        self.comb += ram.err.eq(ram.ack & (ram.adr >= TAMPERED_WORD)), ram.dat_r.eq(Mux(ram.err, 0, DATA))

        bus = SoCBusHandler(standard=standard)
        bus.do_finalize = lambda: None
        main_bus.prepare_bus(SimpleNamespace(bus=bus, cpu=self.cpu, seal_config=SoCConfig()))
        bus.add_master("cpu", self.cpu.ibus)
        bus.add_master("dma", self.master)
        masters, slaves = list(bus.masters.values()), {"main_ram": (lambda address: address < 64, ram)}
        self.submodules += bus
        if standard == "wishbone":
            self.submodules += Interconnect(masters, slaves, self.cpu.ibus, None)
        else:
            self.submodules += AxiLiteInterconnect(masters, slaves, None, crossbar=False)


def access_bus(bus, address):
    """Read `address`, and return ACK and ERR."""
    yield [bus.cyc.eq(1), bus.stb.eq(1), bus.sel.eq(0xF), bus.adr.eq(address)]
    for _ in range(40):
        yield
        if any(response := ((yield bus.ack), (yield bus.err))):
            yield [bus.cyc.eq(0), bus.stb.eq(0)]
            yield
            return response
    raise AssertionError("bus timeout: no response within 40 cycles")


@on_all_buses
@pytest.mark.parametrize("data_width", [32, 64])
@pytest.mark.parametrize("dma_class", [WishboneDMAReader, WishboneDMAWriter])
def test_litex_dma_stops_at_first_error(standard, data_width, dma_class):
    bench, completed = Bench(standard, data_width), []
    bench.submodules.dma = dma = dma_class(bench.master)

    @passive
    def request_words():
        yield dma.sink.valid.eq(1)
        while True:
            yield
            if (yield dma.sink.ready):
                completed.append((yield dma.sink.address))
                yield dma.sink.address.eq(len(completed))

    def run_cpu():
        yield from [None] * 80
        assert (yield from access_bus(bench.cpu.ibus, 0)) == (1, 0)
        assert (yield from access_bus(bench.cpu.ibus, TAMPERED_WORD)) == (1, 1)

    run_simulation(bench, [request_words(), run_cpu()])
    assert completed == list(range(TAMPERED_WORD * 32 // data_width))


@on_all_buses
def test_master_that_handles_err_continues(standard):
    bench = Bench(standard)

    def drive_master():
        assert (yield from access_bus(bench.master, TAMPERED_WORD)) == (0, 1)
        assert (yield from access_bus(bench.master, 0)) == (1, 0)

    run_simulation(bench, drive_master())
