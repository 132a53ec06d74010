"""Runtime support for an RTOS, on the RTL and in Renode."""

import shutil

import pytest

from liteseal import api
from liteseal.firmware.toolchain.program import Program
from liteseal.sim import renode, verilator
from liteseal.sim.host.ending import format_crash_report
from liteseal.sim.renode.injection import Injection
from liteseal.sim.runs import Run
from liteseal.soc.config import SoCConfig
from tests.firmware import samples
from tests.sim.helpers import EXAMPLES, compile_source

pytestmark = pytest.mark.slow

YIELD_OUTPUT = b"2 yields, t0 9\n"
TAMPER_SCENARIO = """format = 1
name = "port"
program = "port"
args = ["{}"]
expect = "detected"
[[step]]
at = {{ mark = 1 }}
do = "spoof"
target = "secret"
xor = "01"
"""


def run_elf(elf, *args, simulator=verilator, **options):
    return simulator.run(SoCConfig(), Run(elf, args=args, max_cycles=3_000_000), **options)


@pytest.fixture(params=[verilator, renode], ids=["verilator", "renode"])
def simulator(request):
    if request.param is renode:
        request.getfixturevalue("needs_renode")
    return request.param


@pytest.mark.parametrize(
    ("mode", "expected_output"),
    [
        ("stacks", b"task 1 1 1.5\n" * 3),
        ("switch", b"switched 1, kept 1 1\n"),
        ("sleep", b"ticked 1\n"),
        ("atomics", b"interrupted 1, counted 1 1 1\n"),
    ],
)
def test_tasks_without_runtime_support(mode, expected_output):
    result = run_elf(samples.compile_sample("tasks"), mode)
    assert (result.exit, result.stdout) == (0, expected_output)


def test_per_context_errno_thread_locals_and_port_lock():
    assert run_elf(samples.compile_sample("port"), "contexts").stdout.decode().splitlines() == [
        "refused 1",
        "the task has errno 0 and 5",
        "main has errno 7 and 7",
        "> locked 1 1 1",
    ]


def test_port_trap_vector_handles_ecall_and_forwards_crash():
    elf = samples.compile_sample("port")
    result = run_elf(elf, "crash")
    assert (result.exit, result.stdout) == (139, YIELD_OUTPUT)
    assert f"main at {samples.find_marked_line('port', 'crash')}" in format_crash_report(
        result, Program.read(elf)
    )


def test_unhandled_ecall_crashes():
    result = run_elf(samples.compile_sample("port"), "unowned")
    assert (result.exit, result.trap.cause) == (139, 11)


@pytest.mark.parametrize(("mode", "final_output"), [("vector", b"handler\n"), ("mtvec", b"")])
def test_tampering_terminates_program_with_custom_trap_vector(tmp_path, simulator, mode, final_output):
    elf = shutil.copy(samples.compile_sample("port"), tmp_path)
    program = Program.read(elf)
    if simulator is renode:
        injection = Injection.parse("secret@1", program, SoCConfig())
        result = run_elf(program.path, mode, simulator=renode, injection=injection)
    else:
        (tmp_path / "port.toml").write_text(TAMPER_SCENARIO.format(mode))
        result = api.attack(tmp_path / "port.toml")[0].protected.tampered.result
    assert (result.exit, result.stdout) == (135, YIELD_OUTPUT + final_output)
    assert result.violation.address == program.find_symbol("secret").address


def test_scheduler_example(simulator):
    result = run_elf(compile_source(EXAMPLES / "scheduler.c"), simulator=simulator)
    assert (result.exit, result.stdout) == (0, b"the balance is 100\n669 primes, and a chain of 127 steps\n")


def test_tampered_task_stack_is_detected_before_resume():
    (case,) = api.attack(EXAMPLES / "scheduler.toml")
    protected, unprotected = case.protected.tampered.result, case.unprotected.tampered.result
    stacks = Program.read(compile_source(EXAMPLES / "scheduler.c")).find_symbol("stacks")
    assert (protected.exit, protected.stdout) == (135, b"")
    assert stacks.address <= protected.violation.address < stacks.address + stacks.size
    # Without protection the task jumps to the attacker's address.
    assert (unprotected.exit, unprotected.trap.cause) == (139, 1)


def test_time_register_tracks_cycles(simulator):
    source = r"""
    #define READ(name) ({ uint32_t value; __asm__ volatile(#name " %0" : "=r"(value)); value; })
    int main(void) {
        uint32_t cycle = READ(rdcycle), time = READ(rdtime);
        for (volatile int round = 0; round < 5000; round++) {}
        time = READ(rdtime) - time, cycle = READ(rdcycle) - cycle;
        printf("%d %d", time <= cycle && time > cycle * 9 / 10, READ(rdtimeh) == 0);
    }"""
    assert run_elf(compile_source(source), simulator=simulator).stdout == b"1 1"


def test_plain_program_links_no_locks_or_context_switch():
    program = Program.read(compile_source('int main(int argc, char **argv) { printf("%d", argc); }'))
    names = {symbol.name for symbol in program.symbols}
    assert "_malloc_r" in names
    assert not names & {"__retarget_lock_acquire_recursive", "__malloc_lock", "liteseal_switch_context"}
