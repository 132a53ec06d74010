"""Classifies a tampered run by comparing it with the clean run.

The tampering was detected if the engine stopped the program before any wrong output. It was harmless if the
program ended as the clean run did. Anything else counts as corruption, a crash or a hang included. A
harmless verdict includes a reason, such as that the line was overwritten before it was read.
"""

from dataclasses import dataclass

from liteseal.attacks.events import InjectorEvent, ObservedRun
from liteseal.attacks.plan import Trial
from liteseal.attacks.scenario import Outcome
from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.sim.runs import Ending, Result

HANG = "hang"
CORRECTED = "corrected"
NOT_IN_DRAM = "not in this SoC's DRAM"


@dataclass(frozen=True)
class Verdict:
    """An outcome, with a short reason in `why`."""

    outcome: Outcome
    why: str
    # For `detected`: the cycles from the last corrupted read on the bus to the CPU's trap.
    latency: int | None = None


def compute_timeout_cycles(clean: ObservedRun) -> int:
    """Returns the cycle count after which a tampered run is classified as a hang."""
    return 2 * clean.cycles + 100_000


def classify_outcome(clean: Result, tampered: ObservedRun, trial: Trial, protection: bool) -> Verdict:
    result = tampered.result
    if result.ending is Ending.VIOLATION:
        if not (clean.stdout.startswith(result.stdout) and clean.stderr.startswith(result.stderr)):
            return Verdict(Outcome.CORRUPTED, "wrong output before the exception")
        access = result.violation.access if result.violation else "access"
        return Verdict(Outcome.DETECTED, f"{access} refused", _compute_latency(tampered))
    if reason := describe_difference(clean, result):
        return Verdict(Outcome.CORRUPTED, reason)
    return Verdict(Outcome.HARMLESS, _explain_harmless(tampered, trial, protection))


def describe_difference(clean: Result, result: Result) -> str | None:
    """Returns how `result` differs from `clean`, a run that ended with `exit`, or None if it does not."""
    if result.ending is Ending.LIMIT:
        return HANG
    if result.ending is not Ending.EXIT:
        return "crash" if result.ending is Ending.TRAP else "integrity exception"
    if (result.stdout, result.stderr) != (clean.stdout, clean.stderr):
        return "wrong output"
    if result.files_digest != clean.files_digest:
        return "wrong file written"
    return "wrong exit status" if result.exit != clean.exit else None


def find_fatal_read(run: ObservedRun) -> InjectorEvent | None:
    """Returns the last bad read of `run` before the engine locked, if any."""
    locks = run.get_events("lock")
    reads = [read for read in run.get_events("bad-read") if locks and read.cycle <= locks[-1].cycle]
    return reads[-1] if reads else None


def _compute_latency(run: ObservedRun) -> int | None:
    read = find_fatal_read(run)
    if not read:
        return None
    lock_cycle = run.get_events("lock")[-1].cycle
    # With interrupts masked and no further miss there is no trap, and `exit` detects the lock.
    trap_cycle = next((trap.cycle for trap in run.get_events("trap") if trap.cycle >= lock_cycle), run.cycles)
    return trap_cycle - read.cycle


def _explain_harmless(run: ObservedRun, trial: Trial, protection: bool) -> str:
    fired_steps = [(trial[event.values[0]], event.values[1]) for event in run.get_events("step")]
    tampering_steps = [
        (step, cached) for step, cached in fired_steps if step.action not in ("record", "reset")
    ]
    if not tampering_steps:
        return "nothing was tampered with"
    if not any(step.spans for step, _ in tampering_steps):
        return NOT_IN_DRAM
    if run.result.corrections:
        return CORRECTED
    if reads := run.get_events("bad-read"):
        if not protection:
            return "read, to no effect on the output"
        lines = {step.line // LINE_BYTES for step, _ in tampering_steps}
        in_data = any(read.values[0] // LINE_BYTES in lines for read in reads)
        return "never written, so read as zeros" if in_data else "read, but never used"
    changes = [event.kind for event in run.events if event.kind in ("damaged", "overwritten")]
    if changes and changes[-1] == "overwritten":
        return "overwritten"
    if not changes and not any(step.in_flight or step.action == "alias" for step, _ in tampering_steps):
        return "no byte changed"
    if any(cached for _, cached in tampering_steps):
        return "still cached"
    return "tag or timestamp still cached" if run.get_events("line-read") else "never read"
