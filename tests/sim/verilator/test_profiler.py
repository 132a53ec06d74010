"""`liteseal run --profile`."""

import dataclasses
import json
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from liteseal.sim.runs import Profile
from liteseal.sim.verilator.profiler.files import build_report
from liteseal.sim.verilator.profiler.summary import ProfileFile, sum_by_function
from liteseal.support.reports.report import write_report
from tests.sim.helpers import PROTECTED, compile_source, run_source

WORKLOAD_SOURCE = """
#include <stdlib.h>
#define FUNCTION __attribute__((noipa))
volatile uint32_t table[16384], near[4] __attribute__((aligned(16)));
FUNCTION void compute(void) { __asm__ volatile(".rept 100; nop; .endr"); }
FUNCTION void scatter(volatile uint32_t *words, int count) {
    for (uint32_t random = 1; count; count--)
        words[(random = random * 1664525 + 1013904223) >> 18]++;
}
FUNCTION int outer(void) {
    for (int i = 0; i < 20; i++)
        compute(), near[i & 3]++;
    scatter(table, 300);
    return 0;
}
int main(void) {
    volatile uint32_t local[16384];
    outer();
    scatter(malloc(sizeof table), 100);
    scatter(local, 50);
    puts("done");
}"""

NONLOCAL_JUMPS_SOURCE = """
#include <setjmp.h>
#define FUNCTION __attribute__((noipa))
static jmp_buf back;
volatile int sink, ticks;
FUNCTION void marker(void) { sink++; }
FUNCTION void tick(void) { ticks++, CSR(CSR_TIMER0_EV_PENDING) = 1; }
FUNCTION void thrower(void) { longjmp(back, 1); }
FUNCTION void down(int n) { n ? down(n - 1) : thrower(); sink++; }
FUNCTION void pong(int n);
FUNCTION void ping(int n) { if (n) pong(n - 1); sink++; }
FUNCTION void pong(int n) { ping(n); sink++; }
int main(void) {
    liteseal_on_interrupt(CSR_TIMER0_IRQ, tick);
    CSR(CSR_TIMER0_RELOAD) = 1499;
    CSR(CSR_TIMER0_EV_ENABLE) = CSR(CSR_TIMER0_EN) = 1;
    for (volatile int i = 0; i < 40; i++) {
        if (!setjmp(back))
            down(9);
        marker();
    }
    ping(300);
    marker();
    __asm__ volatile("csrci mstatus, 8" ::: "memory");
    return ticks;
}"""


def write_profile(directory, profile, config, program):
    summary = ProfileFile.from_profile(profile, config)
    write_report(build_report(profile, summary, program), directory)
    return summary


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"skip": 700, "instructions": 3000}, {"max_cycles": 9000}])
def test_profile_preserves_and_sums_to_counters(options):
    result, baseline = (
        run_source(WORKLOAD_SOURCE, profile=True, **options),
        run_source(WORKLOAD_SOURCE, **options),
    )
    assert dataclasses.replace(result, profile=None, sim_seconds=baseline.sim_seconds) == baseline
    memory = {
        **baseline.counters,
        "instruction_misses": baseline.instruction_misses,
        "data_misses": baseline.data_misses,
    }
    by_stack = sum(result.profile.stacks.values(), Counter())
    del by_stack["calls"]
    assert by_stack == Counter(memory, cycles=baseline.cycles, instructions=baseline.instructions)
    assert sum(result.profile.data.values(), Counter()) == Counter(memory)


@pytest.mark.slow
def test_cli_attributes_stalls_to_function_and_variable(cli, tmp_path):
    process = cli("run", compile_source(WORKLOAD_SOURCE), "--profile", "a profile", "--stats", "stats.json")
    assert (process.returncode, process.stdout) == (0, b"done\n") and re.search(
        rb"\nscatter +\d+\.\d%", process.stderr
    )
    profile = json.loads((tmp_path / "a profile/profile.json").read_text())
    stats = json.loads((tmp_path / "stats.json").read_text())
    for count in ("cycles", "instructions"):
        assert sum(function[count] for function in profile["functions"]) == stats[count] == profile[count]
    functions, data = ({entry["name"]: entry for entry in profile[part]} for part in ("functions", "data"))
    compute, scatter = functions["compute"], functions["scatter"]
    assert (compute["calls"], compute["instructions"], compute["data_misses"]) == (20, 20 * 101, 0)
    assert (
        scatter["calls"] == 3 and scatter["cycles"] / 2 < sum(scatter["stalls"].values()) < scatter["cycles"]
    )
    assert functions["outer"]["cycles_with_callees"] > compute["cycles"] + scatter["cycles"] / 2
    for name, accesses in {"table": 300, "(heap)": 100, "(stack)": 50}.items():
        assert 0.85 * accesses < data[name]["data_misses"] < accesses + 40  # Start-up has a stack too.
    assert (
        data["near"]["data_misses"] == 1
        and data["(code)"]["instruction_misses"] == stats["instruction_misses"]
    )
    assert "\nrun_main;main;outer;compute " in (tmp_path / "a profile/stacks.folded").read_text()


@pytest.mark.slow
def test_stacks_survive_longjmp_interrupts_and_deep_recursion():
    result = run_source(NONLOCAL_JUMPS_SOURCE, profile=True)
    stacks, functions = result.profile.stacks, sum_by_function(result.profile)
    assert [stack[1:] for stack in stacks if stack[-1] == "marker"] == [("main", "marker")]
    assert [stack[1:] for stack in stacks if stack[-1] == "thrower"] == [("main", "down", "thrower")]
    calls = {name: functions[name]["calls"] for name in ("marker", "down", "ping", "tick")}
    assert calls == {"marker": 41, "down": 400, "ping": 301, "tick": result.exit} and result.exit > 10
    assert max(map(len, stacks)) <= 100


def test_symbol_names_are_escaped_in_every_file(tmp_path):
    name = "(anonymous namespace)::f<script>(a;b)\n&"
    stacks = {("main",): Counter(cycles=10), ("main", name): Counter(cycles=30, stall=30, calls=2)}
    write_profile(tmp_path, Profile(stacks, {name: Counter(stall=30)}, ("stall",)), PROTECTED, "<b>.c")
    boxes = ElementTree.parse(tmp_path / "flame.svg").getroot()
    assert [float(box[1].get("width")) for box in boxes] == [1200, 900]
    assert boxes[1][0].text == f"{name}: 30 cycles (75.0%), 30 of them stalled"
    assert not re.search("<script>|<b>", (tmp_path / "report.html").read_text())
    assert [line.count(";") for line in (tmp_path / "stacks.folded").read_text().splitlines()] == [0, 1]
    call = "cfn=(2) (anonymous namespace)::f<script>(a;b)\\n&\ncalls=2 0\n0 30 0 0 0 30\n"
    assert f"fn=(1) main\n0 10 0 0 0 0\n{call}" in (tmp_path / "callgrind.out").read_text()


def test_empty_profile_has_no_rows(tmp_path):
    assert (
        write_profile(tmp_path, Profile({}, {}, ()), PROTECTED, "program").build_function_table().rows == []
    )
