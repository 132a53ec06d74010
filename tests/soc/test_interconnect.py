"""Each type of main bus, from two Wishbone masters to a Wishbone main RAM."""

import pytest
from litex.soc.interconnect import axi, wishbone
from migen import If, Module, Mux, Signal, run_simulation

from liteseal.soc.axi_lite import AxiLiteInterconnect, AxiLiteToWishbone, WishboneToAxiLite
from liteseal.soc.interconnect import Crossbar, Interconnect

TIMEOUT = 8
MAIN_RAM, TAMPERED, SLOW, UNMAPPED = range(4)
on_wishbone_buses = pytest.mark.parametrize("bus_type", ["shared", "crossbar"])
on_axi_lite_buses = pytest.mark.parametrize("bus_type", ["axi-lite shared", "axi-lite crossbar"])
on_all_buses = pytest.mark.parametrize(
    "bus_type", ["shared", "crossbar", "axi-lite shared", "axi-lite crossbar"]
)


class Bench(Module):
    """Main RAM responds after `delay` cycles, with an error for its second word. Another slave times out."""

    def __init__(self, bus_type, delay=1):
        self.instructions, self.data, self.ram, slow = (wishbone.Interface() for _ in range(4))
        masters, self.native = [self.instructions, self.data], axi.AXILiteInterface()
        for bus, cycles in ((self.ram, delay), (slow, 3 * TIMEOUT)):
            wait_count = Signal(8)
            self.sync += If(bus.cyc & bus.stb & ~bus.ack, wait_count.eq(wait_count + 1)).Else(
                wait_count.eq(0)
            )
            self.comb += bus.ack.eq(wait_count == cycles), bus.err.eq(bus.ack & (bus.adr == TAMPERED))
            self.comb += bus.dat_r.eq(Mux(bus.ack & ~bus.err, 0x1234, 0))

        slaves = {
            "main_ram": (lambda address: address <= TAMPERED, self.ram),
            "slow": (lambda address: address == SLOW, slow),
        }
        if bus_type.startswith("axi-lite"):
            *bridged, slow_axi_bus = (axi.AXILiteInterface() for _ in range(3))
            self.submodules += AxiLiteToWishbone(slow_axi_bus, slow)
            for master, bus in zip(masters, bridged, strict=True):
                self.submodules += WishboneToAxiLite(
                    master, bus, is_instruction_bus=master is self.instructions
                )
            slaves["slow"] = (slaves["slow"][0], slow_axi_bus)
            bus = AxiLiteInterconnect(
                [*bridged, self.native], slaves, TIMEOUT, crossbar="crossbar" in bus_type
            )
        else:
            bus = {"shared": Interconnect, "crossbar": Crossbar}[bus_type](
                masters, slaves, masters[0], TIMEOUT
            )
        self.submodules.bus = bus

    def access_bus(self, address, *, master="instructions", write=False):
        bus, observed = getattr(self, master), {"cycles": 0, "bus_error": 0}
        yield [bus.cyc.eq(1), bus.stb.eq(1), bus.adr.eq(address), bus.cti.eq(2), bus.we.eq(write)]
        yield
        while True:
            observed["bus_error"] += yield self.bus.bus_error
            if (yield self.ram.ack):
                observed.update(
                    fetch=(yield self.bus.fetch), burst=(yield self.ram.cti), write=(yield self.ram.we)
                )
            if (yield bus.ack):
                break
            assert observed["cycles"] < 200
            observed["cycles"] += 1
            yield
        observed.update(error=(yield bus.err), data=(yield bus.dat_r))
        yield [bus.cyc.eq(0), bus.stb.eq(0)]
        yield
        return observed


def run_accesses(bus_type, *addresses, delay=1, **options):
    bench, observed = Bench(bus_type, delay), []

    def drive_master():
        for address in addresses:
            observed.append((yield from bench.access_bus(address, **options)))

    run_simulation(bench, drive_master())
    return observed


@on_wishbone_buses
def test_main_ram_bursts_have_no_added_wait_state(bus_type):
    (observed,) = run_accesses(bus_type, MAIN_RAM)
    assert (observed["cycles"], observed["error"], observed["data"], observed["burst"]) == (1, 0, 0x1234, 2)


@on_all_buses
def test_only_instruction_bus_asserts_fetch(bus_type):
    assert [
        run_accesses(bus_type, MAIN_RAM, master=name)[0]["fetch"] for name in ("instructions", "data")
    ] == [1, 0]


@on_all_buses
@pytest.mark.parametrize("write", [False, True])
def test_main_ram_error_reaches_master(bus_type, write):
    bad, good = run_accesses(bus_type, TAMPERED, MAIN_RAM, master="data", write=write)
    assert (bad["error"], bad["data"], bad["write"], bad["bus_error"], good["error"]) == (1, 0, write, 0, 0)


@on_all_buses
def test_main_ram_has_no_timeout(bus_type):
    (observed,) = run_accesses(bus_type, MAIN_RAM, delay=10 * TIMEOUT)
    assert observed["cycles"] >= 10 * TIMEOUT and (observed["error"], observed["data"]) == (0, 0x1234)


@on_wishbone_buses
@pytest.mark.parametrize(("address", "cycles"), [(UNMAPPED, 1), (SLOW, TIMEOUT + 1)])
def test_unmapped_or_timed_out_access_gets_error(bus_type, address, cycles):
    (observed,) = run_accesses(bus_type, address)
    assert (observed["cycles"], observed["error"], observed["data"]) == (cycles, 1, 0)


@on_all_buses
@pytest.mark.parametrize("write", [False, True])
def test_bus_recovers_from_errors_and_drops_late_responses(bus_type, write):
    observed = run_accesses(bus_type, UNMAPPED, *[SLOW] * 4, MAIN_RAM, write=write)
    assert [(result["error"], result["bus_error"]) for result in observed] == [(1, 1)] * 5 + [(0, 0)]


@on_axi_lite_buses
def test_reset_master_gets_no_stale_response(bus_type):
    bench = Bench(bus_type, delay=20)

    def drive_master():
        bus = bench.data
        for request_valid in (1, 1, 1, 1, 1, 0):
            yield [bus.cyc.eq(request_valid), bus.stb.eq(request_valid), bus.adr.eq(MAIN_RAM)]
            yield
        assert (yield from bench.access_bus(UNMAPPED, master="data"))["error"]

    run_simulation(bench, drive_master())


@on_axi_lite_buses
def test_pipelined_requests_get_matching_responses(bus_type):
    bench, responses = Bench(bus_type, delay=4), []
    address, data = bench.native.ar, bench.native.r

    def send_requests():
        for word in (MAIN_RAM, UNMAPPED, TAMPERED, MAIN_RAM):
            yield [address.valid.eq(1), address.addr.eq(4 * word)]
            yield
            while not (yield address.ready):
                yield
        yield address.valid.eq(0)

    def collect_responses():
        yield data.ready.eq(1)
        for _ in range(60):
            yield
            if (yield data.valid):
                responses.append(((yield data.resp), (yield data.data)))

    run_simulation(bench, [send_requests(), collect_responses()])
    good = (axi.RESP_OKAY, 0x1234)
    assert responses == [good, (axi.RESP_DECERR, 0), (axi.RESP_SLVERR, 0), good]
