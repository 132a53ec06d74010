"""Measures workloads by sampled simulation, as jobs: one plan for each configuration, shared by its SoCs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from liteseal.benchmarks.overhead.measurement import (
    Measurement,
    RunOptions,
    build_measurement,
    build_simulators,
    compute_source_key,
)
from liteseal.benchmarks.programs.workload import Workload
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.jobs.runner import Job, Runner
from liteseal.sim.runs import EXIT_STATUS, Ending, Result
from liteseal.sim.sampling import plan
from liteseal.sim.sampling.estimates import Sample
from liteseal.sim.sampling.plan import Plan, Population, SampleWindow
from liteseal.sim.sampling.recording import NotSampleableError, Replay, record_run
from liteseal.sim.sampling.windows import measure_windows
from liteseal.soc.config import SoCConfig
from liteseal.support.cache import compute_digest
from liteseal.support.errors import LiteSealError
from liteseal.support.notices import print_stderr
from liteseal.support.text import escape_single_line

# A workload's name, and the configuration whose SoCs are compared.
type Subject = tuple[str, SoCConfig]

# A run is simulated whole if that costs at most this multiple of `plan.CYCLE_BUDGET`.
_MAX_EXACT_COST = 1.25
# A trial of a validation costs at most this fraction of the whole run, so that it is a real sample.
_MAX_TRIAL_COST = 0.1


@dataclass(frozen=True)
class ExactFallback:
    """The workload must be simulated whole. `cause` is a clause, or None if that needs no warning."""

    cause: str | None = None

    def format_warning(self) -> str | None:
        return self.cause and f"is simulated whole, since {self.cause}"


# For each trial, the measurement on each SoC.
type SampledOutcome = list[dict[SoCConfig, Measurement]] | ExactFallback | LiteSealError


@dataclass(frozen=True)
class _PlannedRun:
    # The interpreter's.
    measurement: Measurement
    replay: Replay
    # One for each trial. There are none if the run has failed.
    plans: list[Plan]


def sample_workloads(
    workloads: Sequence[Workload],
    socs_by_config: Mapping[SoCConfig, Sequence[SoCConfig]],
    runner: Runner,
    options: RunOptions,
    trial_count: int | None = None,
) -> dict[Subject, SampledOutcome]:
    """Estimate the counts of each of `workloads` on the SoCs of each configuration.

    With `trial_count`, there are that many independent plans, and even a short workload is sampled.
    """
    subjects = {(workload.name, config): workload for workload in workloads for config in socs_by_config}
    # These jobs read the user's files, so they run on this machine, and are not cached.
    plan_jobs = [
        Job(name, _plan_workload, (workload, config, options, plan.CYCLE_BUDGET, trial_count))
        for (name, config), workload in subjects.items()
    ]
    finished_plans = replace(runner, scheduler=None).run(plan_jobs, "interpreting", show_eta=False)
    outcomes: dict[Subject, SampledOutcome] = {}
    planned_runs: dict[Subject, _PlannedRun] = {}
    for subject, finished in zip(subjects, finished_plans, strict=True):
        if finished.error:
            outcomes[subject] = finished.error
        elif isinstance(planned := finished.get_value(), ExactFallback):
            outcomes[subject] = planned
        elif planned.plans:
            planned_runs[subject] = planned
        else:
            outcomes[subject] = [dict.fromkeys(socs_by_config[subject[1]], planned.measurement)]

    source_key, jobs = compute_source_key(), {}
    for subject, planned in planned_runs.items():
        workload = subjects[subject]
        windows = sorted({window for trial_plan in planned.plans for window in trial_plan.windows})
        arguments = (planned.replay, windows, workload.seed, workload.elf if options.profile else None)
        # The replay holds all that the program has read, so the key needs no file.
        key = compute_digest(source_key, *vars(planned.replay).values(), *arguments[1:])
        for soc in socs_by_config[subject[1]]:
            jobs[subject, soc] = Job(
                subject[0], _measure_windows, (soc, *arguments), compute_digest(key, soc)
            )
    build_simulators([soc for _, soc in jobs], runner)
    finished_jobs = dict(zip(jobs, runner.run(list(jobs.values()), "sampling"), strict=True))
    for subject, planned in planned_runs.items():
        try:
            windows_by_soc = {
                soc: finished_jobs[subject, soc].get_value() for soc in socs_by_config[subject[1]]
            }
            outcomes[subject] = _estimate_trials(planned, windows_by_soc, options)
        except LiteSealError as error:
            outcomes[subject] = error
    fallbacks = (
        f"{name} {warning}"
        for (name, _), outcome in outcomes.items()
        if isinstance(outcome, ExactFallback) and (warning := outcome.format_warning())
    )
    for message in () if trial_count else dict.fromkeys(fallbacks):
        print_stderr(escape_single_line(message))
    return outcomes


def group_exact_runs(
    workloads: Sequence[Workload],
    socs_by_config: Mapping[SoCConfig, Sequence[SoCConfig]],
    sampled: Mapping[Subject, SampledOutcome],
) -> dict[tuple[SoCConfig, ...], list[Workload]]:
    """Group `workloads` by the SoCs that must simulate them whole, given the outcomes in `sampled`."""
    groups: dict[tuple[SoCConfig, ...], list[Workload]] = {}
    for workload in workloads:
        exact_socs = dict.fromkeys(
            soc
            for config, socs in socs_by_config.items()
            if isinstance(sampled.get((workload.name, config)), ExactFallback | None)
            for soc in socs
        )
        if exact_socs:
            groups.setdefault(tuple(exact_socs), []).append(workload)
    return groups


def _plan_workload(
    workload: Workload, config: SoCConfig, options: RunOptions, cycle_budget: int, trial_count: int | None
) -> _PlannedRun | ExactFallback:
    workload.check_fits(config.layout.data_bytes)
    with workload.stage_run() as staged_run:
        run = replace(staged_run, **vars(options))
        try:
            recording = record_run(config, run)
        except NotSampleableError as error:
            return ExactFallback(str(error))
        measurement = build_measurement(workload, run, recording.result)
    exact_cost = plan.predict_exact_cost(recording)
    if trial_count:
        cycle_budget = min(cycle_budget, round(_MAX_TRIAL_COST * exact_cost))
    elif exact_cost <= _MAX_EXACT_COST * cycle_budget:
        return ExactFallback()
    if recording.result.ending is Ending.LIMIT:
        measurement = _apply_cycle_limit(measurement, options.max_cycles)
    if recording.result.ending not in (Ending.EXIT, Ending.WINDOW) or not recording.result.instructions:
        return _PlannedRun(measurement, recording.replay, [])
    population = Population(recording, cycle_budget)
    seeds = (
        [workload.seed or 0, recording.replay.request_digest, trial] for trial in range(trial_count or 1)
    )
    return _PlannedRun(measurement, recording.replay, list(map(population.draw_plan, seeds)))


def _measure_windows(
    config: SoCConfig, replay: Replay, windows: list[SampleWindow], seed: int, profiled_elf: bytes | None
) -> dict[SampleWindow, Result] | ExactFallback:
    try:
        program = Program(Path("program"), profiled_elf) if profiled_elf else None
        return measure_windows(config, replay, windows, seed, program)
    except NotSampleableError as error:
        return ExactFallback(str(error))


def _estimate_trials(
    planned: _PlannedRun,
    windows_by_soc: Mapping[SoCConfig, dict[SampleWindow, Result] | ExactFallback],
    options: RunOptions,
) -> SampledOutcome:
    trials: list[dict[SoCConfig, Measurement]] = [{} for _ in planned.plans]
    for soc, windows in windows_by_soc.items():
        if isinstance(windows, ExactFallback):
            return windows
        for trial, trial_plan in zip(trials, planned.plans, strict=True):
            sample = Sample(trial_plan, windows)
            result = sample.estimate_result(planned.measurement.result)
            trial[soc] = _apply_cycle_limit(
                replace(planned.measurement, result=result, sample=sample), options.max_cycles
            )
    return trials


def _apply_cycle_limit(measurement: Measurement, max_cycles: int | None) -> Measurement:
    """Return `measurement` as a run that --max-cycles has ended, if its cycles exceed `max_cycles`."""
    if max_cycles is None or measurement.result.cycles <= max_cycles:
        return measurement
    ending, status = Ending.LIMIT, EXIT_STATUS[Ending.LIMIT]
    return replace(
        measurement, result=replace(measurement.result, ending=ending, exit=status, cycles=max_cycles)
    )
