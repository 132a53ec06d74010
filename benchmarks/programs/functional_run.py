"""Runs each workload once, to record the files that it opens and estimate its length."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from liteseal.benchmarks.programs.file_cache import FileCache
from liteseal.benchmarks.programs.workload import Workload, WrittenFiles
from liteseal.sim import functional, verilator
from liteseal.sim.host.recording import Access, read_accesses
from liteseal.sim.jobs.runner import Job, Runner
from liteseal.sim.runs import Result, Run
from liteseal.soc.config import SoCConfig
from liteseal.support.cache import compute_digest
from liteseal.support.errors import InputError, LiteSealError

# The length of a workload that needs no recording is estimated from at most this many instructions.
_MAX_ESTIMATE_INSTRUCTIONS = 2_000_000_000
# The RTL may issue a request to the host device before the window's last instruction retires.
_WINDOW_MARGIN_INSTRUCTIONS = 100


@dataclass(frozen=True)
class FunctionalRun:
    # The workload, with the files that it accessed.
    workload: Workload
    result: Result
    written: WrittenFiles


@dataclass(frozen=True)
class RecordedWorkload:
    """A workload with exactly the files that it accessed, so that it can run on any machine."""

    workload: Workload
    # None if the interpreter cannot run it.
    estimated_cycles: int | None


@dataclass(frozen=True)
class _Trace:
    """The cached result of a recording run. It is valid while `accesses` give the same `files_digest`."""

    cycles: int
    accesses: tuple[Access, ...]
    files_digest: str


def run_functional(workload: Workload, config: SoCConfig, instruction_limit: int | None) -> FunctionalRun:
    with workload.stage_run() as run:
        result = functional.run(config, replace(run, seed=1, max_cycles=instruction_limit))
        return FunctionalRun(workload.with_recorded_files(run), result, workload.collect_written_files(run))


def record_workloads(
    workloads: Mapping[str, tuple[Workload, SoCConfig]],
    runner: Runner,
    source_key: str,
    max_cycles: int | None = None,
    window_end: int | None = None,
) -> dict[str, RecordedWorkload | LiteSealError]:
    """Run each of `workloads` on its SoC, on this machine and up to `window_end` instructions.

    A cached run is reused if `source_key` and all that it accessed on disk are unchanged.
    """
    recorded: dict[str, RecordedWorkload | LiteSealError] = {}
    file_cache = FileCache()
    for fresh in dict.fromkeys((runner.fresh, True)):
        jobs = [
            Job(
                name,
                _trace_workload,
                (workload, config, max_cycles, window_end),
                compute_digest(source_key, workload.cache_key, config, max_cycles, window_end),
            )
            for name, (workload, config) in workloads.items()
            if name not in recorded
        ]
        for finished in replace(runner, scheduler=None, quiet=True, fresh=fresh).run(jobs):
            name = finished.job.name
            workload = workloads[name][0]
            if not workload.files.needs_recording:
                recorded[name] = RecordedWorkload(workload, finished.value.cycles if finished.value else None)
                continue
            try:
                trace = finished.get_value()
                files = workload.files.with_accesses(trace.accesses, read_file=file_cache.read_file)
                if files.compute_digest() == trace.files_digest:
                    recorded[name] = RecordedWorkload(replace(workload, files=files), trace.cycles)
            except LiteSealError as error:
                recorded[name] = error
    changed_error = InputError("one of its input files changed while it was running")
    return {name: recorded.get(name, changed_error) for name in workloads}


def _trace_workload(
    workload: Workload, config: SoCConfig, max_cycles: int | None, window_end: int | None
) -> _Trace:
    def build_trace(run: Run, result: Result) -> _Trace:
        accesses = read_accesses(run.recording.access_log) if run.recording else ()
        return _Trace(result.cycles, accesses, workload.with_recorded_files(run).files.compute_digest())

    estimate_limit = None if workload.files.needs_recording else _MAX_ESTIMATE_INSTRUCTIONS
    window_end = window_end and window_end + _WINDOW_MARGIN_INSTRUCTIONS
    limit = min(filter(None, (estimate_limit, max_cycles, window_end)), default=None)
    with workload.stage_run() as run:
        try:
            result = functional.run(config, replace(run, max_cycles=limit))
        except LiteSealError:
            if not workload.files.needs_recording:
                raise
        else:
            return build_trace(run, result)
    # The program needs a device or an instruction that only the RTL has.
    with workload.stage_run() as run:
        result = verilator.run(config, replace(run, max_cycles=max_cycles, instructions=window_end))
        return build_trace(run, result)
