"""The harness, its DRAM model and its clock gates."""

import dataclasses
import sys

import pytest

from liteseal.firmware.toolchain.program import Program
from liteseal.sim.runs import Ending
from liteseal.sim.verilator import model
from liteseal.sim.verilator.dram import configure_dram_module
from liteseal.soc.config import SoCConfig
from liteseal.support import tools
from liteseal.support.errors import InputError
from liteseal.support.sizes import GIB, KIB, MIB
from tests.sim.helpers import EXAMPLES, PROTECTED, UNPROTECTED, compile_source, run_source

# Uses the timer, the UART and the DRAM controller, with pauses of every length in between.
BUSY_AND_IDLE_SOURCE = """
static volatile uint32_t memory[16384];
int main(void) {
    uint32_t random = 1, times = 0;
    for (int round = 0; round < 600; round++) {
        random = random * 1664525 + 1013904223;
        if (random & 1 << 8) memory[random >> 18] = round; else times += memory[random >> 18];
        for (volatile uint32_t pause = random >> 10 & 15; pause; pause--);
        if (round % 50 == 0) {
            CSR(CSR_UART_RXTX) = 'a' + round / 50;
            CSR(CSR_TIMER0_LOAD) = 100000;
            CSR(CSR_TIMER0_EN) = round / 50 % 2;
        }
        CSR(CSR_TIMER0_UPDATE_VALUE) = 1;
        times = times * 31 + CSR(CSR_TIMER0_VALUE) + (uint32_t)liteseal_cycles();
    }
    printf(" %lx\\n", times);
}"""


@pytest.mark.variants
def test_clock_gating_preserves_timing_and_trace_is_written(tmp_path):
    trace = tmp_path / "a trace.fst"
    gated = run_source(BUSY_AND_IDLE_SOURCE, UNPROTECTED)
    ungated = run_source(
        BUSY_AND_IDLE_SOURCE, UNPROTECTED.replace(accelerators=()), gated_clocks=False, trace=trace
    )
    assert gated.stdout.startswith(b"abcdefghijkl ") and gated.writebacks > 100
    assert gated == dataclasses.replace(ungated, sim_seconds=gated.sim_seconds)
    # An FST file starts with a header block of 329 bytes.
    assert trace.read_bytes()[:9] == (329).to_bytes(9, "big") and trace.stat().st_size > 100_000


@pytest.mark.variants
def test_stock_soc_runs_program():
    result = run_source('int main(void) { puts("stock"); }', UNPROTECTED.replace(stock=True))
    assert (result.exit, result.stdout) == (0, b"stock\n") and result.fills > 0


@pytest.mark.variants
def test_counts_match_cpu_counters():
    result = run_source("""
    int main(void) {
        static volatile uint32_t words[8192];
        uint32_t cycles = liteseal_cycles(), instructions = liteseal_instructions();
        for (int index = 0; index < 8192; index += 8)
            words[index] = words[index] + 1;
        liteseal_print_hex(liteseal_instructions() - instructions);
        liteseal_print_hex(liteseal_cycles() - cycles);
    }""")
    instructions, cycles = (int(number, 16) for number in result.stdout.split(b"0x")[1:])
    assert instructions < result.instructions < instructions + 1500
    assert cycles < result.cycles < cycles + 10_000
    assert 1024 < result.loads < 1400 and 1024 < result.stores < 1400
    assert 1024 <= result.data_misses == result.counters["loads"] < 1100
    assert 0 < result.instruction_misses == result.counters["fetches"]


@pytest.mark.variants
@pytest.mark.parametrize("attribute", ["", "__attribute__((constructor))"])
def test_infinite_loop_stops_at_limit_even_before_main(attribute):
    result = run_source(
        f"{attribute} void spin(void) {{ for (;;); }} int main(void) {{ spin(); }}", max_cycles=1000
    )
    assert (result.ending, result.exit, result.cycles) == (Ending.LIMIT, 124, 0 if attribute else 1000)


def check_tamper_example(config):
    source = EXAMPLES / "tamper.c"
    untampered = run_source(source, config, args=("dry-run",))
    assert (untampered.exit, untampered.stdout.count(b"balance: 1000\n")) == (0, 2)
    tampered = run_source(source, config)
    assert (tampered.exit, tampered.stdout.count(b"balance")) == (135, 1)
    balance = Program.read(compile_source(source)).find_symbol("balance").address
    assert (tampered.violation.address, tampered.violation.access, tampered.trap.cause) == (
        balance,
        "load",
        5,
    )


@pytest.mark.variants
def test_software_control_reaches_dram_model():
    check_tamper_example(PROTECTED)
    unprotected = run_source(EXAMPLES / "tamper.c", UNPROTECTED)
    assert unprotected.exit == 0 and unprotected.stdout.endswith(b"balance: 0\n")


@pytest.mark.variants
def test_1_gib_ddr3():
    config = configure_dram_module(SoCConfig(dram_bytes=GIB, accelerators=(), lanes=1), "MT41K64M16")
    check_tamper_example(config)
    elf = compile_source("""#include <stdlib.h>
    int main(void) {
        volatile uint32_t *words = malloc(720 << 20), wrong = 0;
        for (uint32_t index = 0; index < 180 << 20; index += 1000003) words[index] = ~index;
        for (uint32_t index = 0; index < 180 << 20; index += 1000003) wrong += words[index] != ~index;
        return wrong;
    }""")
    options = ["--sdram-module", "MT41K64M16", "--dram", "1G", "--accelerators", "none", "--lanes", "1"]
    # A child's peak counts its parent's memory too, so a small process goes between pytest and the run.
    peak_rss_script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    process = tools.run_command(
        [sys.executable, "-c", peak_rss_script, sys.executable, "-m", "liteseal", "run", elf, *options]
    )
    assert int(process.stdout) * KIB < 500 * MIB


def test_options_of_absent_hardware_share_model():
    assert model.canonicalize_config(UNPROTECTED.replace(lanes=1, timestamps="onchip")) == UNPROTECTED
    assert model.canonicalize_config(SoCConfig(accelerators=(), sm4_rounds=4)) == SoCConfig(accelerators=())
    assert model.canonicalize_config(SoCConfig(lanes=1, sm4_rounds=4)) == SoCConfig(lanes=1, sm4_rounds=4)


def test_unknown_dram_module_error_lists_choices():
    with pytest.raises(InputError, match=r"choose from .*MT48LC16M16"):
        configure_dram_module(PROTECTED, "MT40A1G8")
