"""Validates that two runs did the same work, without which their cycle counts are not comparable."""

import itertools

from liteseal.benchmarks.overhead.measurement import Measurement
from liteseal.benchmarks.programs.workload import Workload, describe_first_difference
from liteseal.sim.runs import Ending


def find_run_error(
    workload: Workload, run: Measurement, baseline_run: Measurement, skip_count: int = 0
) -> str | None:
    """Return why `run` is invalid, on its own or against the unprotected `baseline_run`, or None."""
    if error := _find_termination_error(run, skip_count):
        return error
    if Ending.WINDOW in (run.result.ending, baseline_run.result.ending):
        return _find_partial_output_mismatch(workload, run, baseline_run)
    # A self-timing program writes counts that differ between SoCs, so only its expected output is checked.
    return workload.find_mismatch(run.result, run.written) or (
        None if workload.loops else _find_output_mismatch(run, baseline_run)
    )


def _find_termination_error(run: Measurement, skip_count: int) -> str | None:
    result = run.result
    if result.ending == Ending.LIMIT:
        return (
            "it reached --max-cycles"
            if skip_count
            else f"it was still running after {result.cycles:,} cycles"
        )
    if result.violation:
        return f"an integrity violation at {result.violation.address:#010x} ended it"
    if result.trap:
        site = f" in {run.trap_site}" if run.trap_site else ""
        return f"a trap with cause {result.trap.cause} at {result.trap.pc:#010x}{site} ended it"
    if result.instructions:
        return None
    if skip_count:
        return f"it ended after {result.skipped:,} instructions, before the window began: lower --skip"
    return "it ended before it reached main"


def _find_output_mismatch(run: Measurement, baseline_run: Measurement) -> str | None:
    result, baseline_result = run.result, baseline_run.result
    if result.exit != baseline_result.exit:
        return f"its exit status is {result.exit}, but {baseline_result.exit} unprotected"
    if names := sorted(run.written.keys() ^ baseline_run.written.keys()):
        return f"it did not write the same files as unprotected: {names[0]}"
    pairs = [
        ("standard output", result.stdout, baseline_result.stdout),
        ("standard error", result.stderr, baseline_result.stderr),
    ]
    files = ((name, run.written[name] or b"", baseline_run.written[name] or b"") for name in run.written)
    for name, actual_bytes, reference_bytes in itertools.chain(pairs, files):
        if difference := describe_first_difference(actual_bytes, reference_bytes):
            return f"{name} differs from the unprotected run's: {difference}"
    return None


def _find_partial_output_mismatch(
    workload: Workload, run: Measurement, baseline_run: Measurement
) -> str | None:
    """Compare only the common prefix of the outputs, since a window may end in the middle of a write."""
    result, baseline_result, expected = run.result, baseline_run.result, workload.expected
    pairs = {
        "standard output differs from the unprotected run's": (result.stdout, baseline_result.stdout),
        "standard error differs from the unprotected run's": (result.stderr, baseline_result.stderr),
    }
    if expected.stdout is not None and not expected.tolerance:
        pairs["the output is not the expected one"] = (result.stdout, expected.stdout)
    for message, (actual_bytes, reference_bytes) in pairs.items():
        if difference := describe_first_difference(
            actual_bytes[: len(reference_bytes)], reference_bytes[: len(actual_bytes)]
        ):
            return f"{message}: {difference}"
    return None
