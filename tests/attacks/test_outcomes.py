"""Classification of runs as detected, harmless or corrupted."""

from dataclasses import replace

import pytest

from liteseal.attacks.events import InjectorEvent, ObservedRun
from liteseal.attacks.outcomes import classify_outcome
from liteseal.attacks.plan import InjectorOperation, Span
from liteseal.attacks.scenario import Outcome
from liteseal.sim.runs import Ending, Result, Violation

CLEAN = Result(Ending.EXIT, 0, 1000, 500, stdout=b"one\ntwo\n")
STOPPED = replace(
    CLEAN, ending=Ending.VIOLATION, exit=135, violation=Violation(0x4000_0040, "load", "mismatch")
)
TRIAL = (InjectorOperation("mark", 1, action="spoof", line=64, spans=(Span(64, 1, pattern=b"\1"),)),)
TAMPERED = (InjectorEvent(10, "step"), InjectorEvent(10, "damaged"))


def classify_run(result, *events):
    return classify_outcome(
        CLEAN, ObservedRun(result, (*TAMPERED, *events, InjectorEvent(1000, "end"))), TRIAL, protection=True
    )


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        (CLEAN, Outcome.HARMLESS),
        (replace(STOPPED, stdout=b"one\nt"), Outcome.DETECTED),
        (replace(STOPPED, stdout=b"one\nto"), Outcome.CORRUPTED),
        (replace(STOPPED, stderr=b"oops"), Outcome.CORRUPTED),
        # A lock that never ends the run, and a program that merely exits with the exception's status.
        (replace(STOPPED, ending=Ending.LIMIT, exit=124), Outcome.CORRUPTED),
        (replace(CLEAN, exit=135), Outcome.CORRUPTED),
        (replace(CLEAN, ending=Ending.TRAP, exit=139), Outcome.CORRUPTED),
        (replace(CLEAN, stdout=b"one\n"), Outcome.CORRUPTED),
        (replace(CLEAN, files_digest=1), Outcome.CORRUPTED),
    ],
)
def test_outcome(result, outcome):
    assert classify_run(result).outcome == outcome


def test_latency_spans_fatal_read_to_first_trap():
    kinds = {
        100: "bad-read",
        150: "trap",
        200: "bad-read",
        240: "lock",
        245: "bad-read",
        250: "trap",
        300: "trap",
    }
    assert classify_run(STOPPED, *(InjectorEvent(cycle, kind) for cycle, kind in kinds.items())).latency == 50
