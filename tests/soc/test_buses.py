"""`make test-ports`: the whole SoC on each non-default bus, with a tampered line and a faulty slave."""

import pytest
from litex.soc.integration.soc import SoCRegion
from litex.soc.interconnect import wishbone

from liteseal.sim.runs import Ending, Violation
from liteseal.sim.verilator.system import SimulatedSoC
from liteseal.soc.config import MAIN_RAM_BASE

pytestmark = pytest.mark.ports

FAULTY_BASE, RET_INSTRUCTION = 0x2000_0000, 0x0000_8067
FETCH_FAULT, LOAD_FAULT, STORE_FAULT = 1, 5, 7
LINE_ADDRESS, WINDOW_BASE = MAIN_RAM_BASE + (4 << 20), MAIN_RAM_BASE + (30 << 20)


class FaultySlaveSoC(SimulatedSoC):
    """Word n of the slave's nth 32-byte block gets a bus error, as if the engine locked during a refill."""

    bus_options: dict[str, str]

    def __init__(self, config, **options):
        super().__init__(config, **options, **self.bus_options)
        bus = wishbone.Interface()
        self.bus.add_slave("faulty", bus, SoCRegion(origin=FAULTY_BASE, size=0x1000))
        self.sync += bus.ack.eq(bus.cyc & bus.stb & ~bus.ack)
        self.comb += bus.err.eq(bus.ack & (bus.adr[:3] == bus.adr[3:6])), bus.dat_r.eq(RET_INSTRUCTION)


class WishboneCrossbar(FaultySlaveSoC):
    bus_options = {"bus_interconnect": "crossbar"}  # noqa: RUF012


class AxiLiteShared(FaultySlaveSoC):
    bus_options = {"bus_standard": "axi-lite"}  # noqa: RUF012


class AxiLiteCrossbar(FaultySlaveSoC):
    bus_options = {"bus_standard": "axi-lite", "bus_interconnect": "crossbar"}  # noqa: RUF012


ACCESS_PROGRAM = """
int main(int argc, char **argv) {
    uintptr_t address = strtoul(argv[2], NULL, 0);
    if (argc > 3) {
        *(volatile uint32_t *)address = 0x8067;
        liteseal_flush();
        liteseal_mark_at(1, (void *)address);
    }
    if (argv[1][0] == 'l') return *(volatile int *)address;
    if (argv[1][0] == 'f') ((void (*)(void))address)();
    if (argv[1][0] == 's') *(volatile char *)address = 1;
    for (;;);
}"""


@pytest.fixture(params=[WishboneCrossbar, AxiLiteShared, AxiLiteCrossbar])
def run(request):
    # Import here: the simulator's elaboration also loads this file, and cannot import the tests package.
    from tests.benchmarks.ports import runner

    return lambda *args, **options: runner.run_source(*args, soc=request.param, max_cycles=300_000, **options)


def test_program_uses_main_ram_and_plain_window(run):
    source = f"""
    int main(void) {{
        volatile uint8_t *sealed = (uint8_t *){LINE_ADDRESS}, *plain = (uint8_t *){WINDOW_BASE};
        unsigned sum = 0;
        for (int i = 0; i < 200; i++) sealed[65 * i] = plain[3 * i] = i;
        liteseal_flush();
        for (int i = 0; i < 200; i++) sum += sealed[65 * i] + plain[3 * i];
        printf("%u", sum);
    }}"""
    assert run(source).stdout == b"39800"


@pytest.mark.parametrize(("access", "cause"), [("load", LOAD_FAULT), ("fetch", FETCH_FAULT), ("store", None)])
def test_tampered_line_traps_and_locks(run, access, cause):
    result = run(ACCESS_PROGRAM, access, LINE_ADDRESS, "tampered", tamper=True)
    assert (result.ending, result.violation) == (
        Ending.VIOLATION,
        Violation(LINE_ADDRESS, access, "mismatch"),
    )
    assert cause is None or (result.trap.cause, result.trap.value) == (cause, LINE_ADDRESS)


def test_other_bus_errors_trap_without_lock(run):
    cases = [("fetch", WINDOW_BASE, FETCH_FAULT)]
    for address in (0, WINDOW_BASE - 4):
        cases += [
            ("load", address, LOAD_FAULT),
            ("fetch", address, FETCH_FAULT),
            ("store", address, STORE_FAULT),
        ]
    for word in (0, 6, 7):
        cases += [
            ("load", FAULTY_BASE + 36 * word, LOAD_FAULT),
            ("fetch", FAULTY_BASE + 36 * word, FETCH_FAULT),
        ]
    for access, address, cause in cases:
        result = run(ACCESS_PROGRAM, access, address)
        assert (result.ending, result.violation) == (Ending.TRAP, None), (access, hex(address))
        assert (result.trap.cause, result.trap.value) == (cause, address)
