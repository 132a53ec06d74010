"""Promises 5 and 6 on the whole SoC: the CPU's behaviour when it accesses a tampered line."""

import pytest

from liteseal.attacks.plan import Plan, translate_steps
from liteseal.attacks.runs import VictimSetup
from liteseal.attacks.targets import TargetResolver
from liteseal.attacks.victim import get_program
from liteseal.sim.runs import Ending, Violation
from liteseal.soc.config import MAIN_RAM_BASE
from tests.attacks.helpers import PROTECTED, build_victim, make_step

pytestmark = pytest.mark.slow

FETCH_FAULT, LOAD_FAULT, EXTERNAL_INTERRUPT = 1, 5, 0x8000_000B
S2, SENTINEL = 18, 0x5EA1ED
BOTH_INTERRUPT_MODES = pytest.mark.parametrize("interrupts", ["open", "masked"])


def get_address(name):
    return get_program(build_victim("precise")).find_symbol(name).address


def build_plan(target, **options):
    steps = [make_step(1, "spoof", f"{target}+33", xor="10"), make_step(1, "record", "intact_line")]
    resolved_steps = TargetResolver(
        get_program(build_victim("precise")), PROTECTED.layout.data_bytes, {}
    ).resolve_steps(steps)
    return Plan(trials=(translate_steps(resolved_steps, PROTECTED),), **options)


def access_tampered(target, *args):
    run = VictimSetup(PROTECTED, build_victim("precise", *args), seed=1).run(build_plan(target))
    assert (run.result.ending, run.result.exit, run.result.stdout) == (Ending.VIOLATION, 135, b"before\n")
    assert run.result.keys[-1] == bytes(16)
    return run


# The CPU refills 32 bytes at a time, and treats the last word of a refill differently.
@BOTH_INTERRUPT_MODES
@pytest.mark.parametrize("offset", [0, 60])
def test_tampered_load_traps_precisely(offset, interrupts):
    result = access_tampered("line", "load", offset, interrupts).result
    trap = result.trap
    assert (trap.cause, trap.pc, trap.value) == (
        LOAD_FAULT,
        get_address("the_load"),
        get_address("line") + offset,
    )
    assert trap.registers[S2] == SENTINEL
    assert result.violation == Violation(get_address("line"), "load", "mismatch")


def test_load_traps_when_interrupt_preempts_it():
    runs = [access_tampered("line", "late-load", number, "open") for number in range(8)]
    for number, run in enumerate(runs):
        trap, load = run.result.trap, get_address("late_loads") + 128 * number + 4 * (8 + number)
        assert (trap.cause, trap.pc, trap.value) == (LOAD_FAULT, load, get_address("line"))
        assert (trap.registers[S2], trap.registers[6:8]) == (SENTINEL, runs[0].result.trap.registers[6:8])
    assert EXTERNAL_INTERRUPT in [run.get_events("trap")[0].values[0] for run in runs]


def test_untrapped_bad_load_stops_program():
    result = access_tampered("line", "unseen-load", 0, "open").result
    assert result.trap.cause == EXTERNAL_INTERRUPT
    assert result.violation == Violation(get_address("line"), "load", "mismatch")


@BOTH_INTERRUPT_MODES
@pytest.mark.parametrize("offset", [0, 28])
def test_tampered_fetch_traps_precisely(offset, interrupts):
    result = access_tampered("code", "fetch", offset, interrupts).result
    entry = get_address("code") + offset
    assert (result.trap.cause, result.trap.pc, result.trap.value) == (FETCH_FAULT, entry, entry)
    assert result.violation == Violation(get_address("code"), "fetch", "mismatch")


def test_byte_store_raises_interrupt():
    result = access_tampered("line", "store", 5, "open").result
    assert result.trap.cause == EXTERNAL_INTERRUPT
    assert result.violation == Violation(get_address("line"), "store", "mismatch")


@BOTH_INTERRUPT_MODES
def test_byte_store_is_never_sealed(interrupts):
    setup = VictimSetup(PROTECTED, build_victim("precise", "store", 5, interrupts), seed=1)
    run, transfers = setup.run_recorded(build_plan("line", record_bus=True))
    assert run.result.violation == Violation(get_address("line"), "store", "mismatch")
    writes = [transfer for transfer in transfers if transfer.write]
    assert get_address("line") - MAIN_RAM_BASE in [write.offset for write in writes]
    assert [write for write in writes if write.cycle > run.get_events("step")[0].cycle] == []


def test_cache_hit_faults_after_lock():
    run = access_tampered("line", "store-hit", 5, "masked")
    _, is_cached, _ = run.get_events("step")[1].values
    assert is_cached
    assert (run.result.trap.cause, run.result.trap.value) == (LOAD_FAULT, get_address("intact_line"))
    assert run.result.trap.registers[S2] == SENTINEL
    assert run.result.violation == Violation(get_address("line"), "store", "mismatch")


def test_exit_detects_lock_with_interrupts_masked():
    run = access_tampered("line", "store-exit", 5, "masked")
    assert run.get_events("trap") == []
    assert run.result.violation == Violation(get_address("line"), "store", "mismatch")
