"""The stack limit and `misa`, on every CPU and in every simulator."""

import pytest

from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.firmware.toolchain.program import Program
from liteseal.sim import functional, renode, verilator
from liteseal.sim.host.ending import format_crash_report
from liteseal.sim.runs import Run
from liteseal.soc.config import SoCConfig
from liteseal.support.host_compiler import WARNING_FLAGS
from tests.firmware import samples
from tests.sim.helpers import compile_source

pytestmark = pytest.mark.slow

# Maps a mode of stack_limit.c to the function that overflows.
OVERFLOWS = {
    "large": "use_large_frame",
    "masked": "use_variable_frame",
    "wrapping": "use_variable_frame",
    "vector": "use_large_frame",
    "task": "recurse",
    "after-task": "use_large_frame",
    "context": "liteseal_resumable_trap",
    "port": "recurse",
}
EXPECTED_MISA = {"full": b"40001100", "imac": b"40001104", "secure": b"40101100", "linux": b"40141101"}
MISA_SOURCE = r"""
int main(void) {
    unsigned isa;
    __asm__ volatile("csrw misa, zero\ncsrr %0, misa" : "=r"(isa));
    printf("%08x", isa);
}"""

on_rtl = pytest.mark.parametrize(
    "config",
    [
        pytest.param(SoCConfig(), id="full"),
        pytest.param(SoCConfig(protection=False), id="baseline"),
        *(
            pytest.param(SoCConfig(cpu=name, accelerators=()), id=name, marks=pytest.mark.cpus)
            for name in ("imac", "secure", "linux", "full+debug")
        ),
    ],
)


def compile_for(config):
    flags = [*WARNING_FLAGS, *config.processor.program_flags]
    return compile_program(["stack_limit.c"], flags, cwd=samples.PROGRAM_DIRECTORY)


def run_mode(simulator, config, mode):
    return simulator.run(config, Run(compile_for(config), args=(mode,), max_cycles=200_000))


def check_overflow(simulator, config, mode):
    result = run_mode(simulator, config, mode)
    assert (result.exit, result.stdout) == (139, b""), mode
    report = format_crash_report(result, Program.read(compile_for(config), config.processor))
    assert result.trap.stack_overflow and report.startswith("crash: stack overflow"), report
    assert f" in {OVERFLOWS[mode]}" in report.splitlines()[1], report
    return result.trap


def check_valid_stacks(simulator, config):
    result = run_mode(simulator, config, "valid")
    assert (result.exit, result.stdout) == (0, b"heap block refused\n")


def check_misa(simulator, config):
    result = simulator.run(config, Run(compile_source(MISA_SOURCE)))
    assert result.stdout == EXPECTED_MISA[config.cpu.removesuffix("+debug")]


@on_rtl
def test_overflow_traps_before_any_output(config):
    for mode in OVERFLOWS:
        check_overflow(verilator, config, mode)


def test_trap_is_precise_at_the_limit():
    trap = check_overflow(verilator, SoCConfig(), "port")
    stacks = Program.read(compile_for(SoCConfig())).find_symbol("stacks")
    assert trap.value == stacks.address + stacks.size // 2 < trap.registers[2]


@on_rtl
def test_stack_switches_do_not_trap(config):
    check_valid_stacks(verilator, config)


@on_rtl
def test_misa_names_implemented_extensions(config):
    check_misa(verilator, config)


@pytest.mark.parametrize("mode", OVERFLOWS)
def test_interpreter_traps_on_overflow(mode):
    check_overflow(functional, SoCConfig(), mode)


@pytest.mark.parametrize("check", [check_valid_stacks, check_misa])
def test_interpreter_runs_valid_programs(check):
    check(functional, SoCConfig())


@pytest.mark.usefixtures("needs_renode")
@pytest.mark.parametrize(
    ("cpu", "mode"),
    [("full", "masked"), *(pytest.param("imac", mode, marks=pytest.mark.cpus) for mode in ("large", "task"))],
)
def test_renode_reports_the_trap_of_the_rtl(cpu, mode):
    config = SoCConfig() if cpu == "full" else SoCConfig(cpu=cpu, accelerators=())
    actual, expected = (check_overflow(simulator, config, mode) for simulator in (renode, verilator))
    assert (actual.cause, actual.pc, actual.value) == (expected.cause, expected.pc, expected.value)


@pytest.mark.usefixtures("needs_renode")
@pytest.mark.parametrize("check", [check_valid_stacks, check_misa])
def test_renode_runs_valid_programs(check):
    check(renode, SoCConfig())
