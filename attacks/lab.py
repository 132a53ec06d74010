"""Runs scenarios on the protected SoC and on the unprotected one.

Each SoC runs the victim twice, once clean and once with tampering. The simulator is deterministic, so the
attack causes any difference between the two runs. A step that never fires is an error, because an attack
that did not execute would otherwise be classified as harmless.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from liteseal.attacks.events import ObservedRun
from liteseal.attacks.linux import build_linux_victim, share_boot_checkpoint
from liteseal.attacks.outcomes import Verdict, classify_outcome, compute_timeout_cycles, find_fatal_read
from liteseal.attacks.plan import Plan, TraceWindow, Trial, build_clean_operation, translate_steps
from liteseal.attacks.runs import VictimSetup, run_locally
from liteseal.attacks.scenario import Outcome, Scenario, Step, read_scenario
from liteseal.attacks.targets import MarkAddresses, StepError, TargetResolver, uses_marks
from liteseal.attacks.victim import build_scenario_victim, get_program
from liteseal.benchmarks.programs.workload import Workload
from liteseal.firmware.linux.payload import select_linux_cpu
from liteseal.sim.jobs.runner import Job, JobResult, Runner
from liteseal.sim.runs import Ending
from liteseal.soc.config import OPTIONS, SoCConfig
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.toml import Document

# Cycles of waveform on either side of a step, a bad read, the lock and the trap.
TRACE_MARGIN = 300


@dataclass(frozen=True)
class ScenarioCase:
    """A scenario whose program has been built, and whose steps have been checked against it."""

    document: Document[Scenario]
    victim: Workload
    config: SoCConfig

    @property
    def scenario(self) -> Scenario:
        return self.document.value

    @property
    def name(self) -> str:
        return self.scenario.name or self.document.path.stem

    @property
    def expected(self) -> Outcome:
        onchip_outcome = self.scenario.expect_onchip if self.config.timestamps == "onchip" else None
        correction_outcome = self.scenario.expect_correction if self.config.correction else None
        return onchip_outcome or correction_outcome or self.scenario.expect

    def locate_error(self, error: StepError) -> InputError:
        return self.document.create_error(str(error), "step", error.index, error.key)


@dataclass(frozen=True)
class ScenarioRun:
    """The clean and the tampered run of a scenario on one SoC."""

    clean: ObservedRun
    tampered: ObservedRun
    trial: Trial
    verdict: Verdict


@dataclass(frozen=True)
class Finding:
    case: ScenarioCase
    protected: ScenarioRun
    unprotected: ScenarioRun
    seed: int
    trace: Path | None = None

    @property
    def surprises(self) -> list[str]:
        """One message for each outcome that differs from the expected one."""
        soc_runs = (
            ("protected", self.protected, self.case.expected),
            ("unprotected", self.unprotected, self.case.scenario.expect_unprotected),
        )
        return [
            f"expected {expected} on the {soc} SoC, but it was {run.verdict.outcome} ({run.verdict.why})"
            for soc, run, expected in soc_runs
            if expected and run.verdict.outcome != expected
        ]


def get_changed_options(config: SoCConfig) -> dict[str, str]:
    """Returns the options in which `config` differs from the default, in the format of a scenario's `soc`."""
    default = SoCConfig()
    return {
        option.name: option.format_value(getattr(config, field))
        for field, option in OPTIONS.items()
        if getattr(config, field) != getattr(default, field)
    }


def prepare_cases(
    paths: Sequence[Path], options: Mapping[str, str], base: SoCConfig | None = None
) -> list[ScenarioCase]:
    """Builds and statically validates the scenarios at `paths`. `options` override a scenario's `soc`."""
    base = (base or SoCConfig()).with_options(options)
    documents = [read_scenario(path) for path in paths]
    return [_prepare_case(document, options, base) for document in documents]


def _prepare_case(document: Document[Scenario], options: Mapping[str, str], base: SoCConfig) -> ScenarioCase:
    try:
        config = base.with_options({**document.value.soc, **options, "protection": "on"})
        config = select_linux_cpu(config) if document.value.linux else config
    except InputError as error:
        raise document.create_error(str(error), "soc") from None
    build_victim = build_linux_victim if document.value.linux else build_scenario_victim
    case = ScenarioCase(document, build_victim(document, config), config)
    resolver, steps = _create_resolver(case.victim, config, {}), document.value.steps
    try:
        resolved_steps = [
            resolver.resolve_step(index, step) for index, step in enumerate(steps) if not uses_marks(step)
        ]
        if len(resolved_steps) == len(steps):
            translate_steps(resolved_steps, config)
    except StepError as error:
        raise case.locate_error(error) from None
    return case


def run_cases(
    cases: Sequence[ScenarioCase], runner: Runner, seed: int, max_cycles: int, traces: Sequence[Path | None]
) -> tuple[list[Finding], list[LiteSealError]]:
    """Runs `cases`, and returns the findings of those that ran and the errors of the others.

    `seed` is the default for scenarios without one. `traces` has each case's protected-SoC waveform path.
    """
    seeds = [seed if case.scenario.seed is None else case.scenario.seed for case in cases]
    jobs = []
    for case, case_seed, trace in zip(cases, seeds, traces, strict=True):
        for protection in (True, False):
            setup = VictimSetup(
                case.config.replace(protection=protection), case.victim, case_seed, max_cycles
            )
            job_function = _run_linux_scenario if case.scenario.linux else run_scenario
            jobs.append(
                Job(case.name, job_function, (setup, case.scenario.steps, trace if protection else None))
            )
    finished = run_locally(runner, jobs, "scenarios")
    findings, errors = [], []
    for case, case_seed, trace, protected_job, unprotected_job in zip(
        cases, seeds, traces, finished[::2], finished[1::2], strict=True
    ):
        try:
            findings.append(
                Finding(
                    case,
                    _get_scenario_run(case, protected_job),
                    _get_scenario_run(case, unprotected_job),
                    case_seed,
                    trace,
                )
            )
        except LiteSealError as error:
            errors.append(error)
    return findings, errors


def _get_scenario_run(case: ScenarioCase, finished: JobResult[ScenarioRun]) -> ScenarioRun:
    try:
        return finished.get_value()
    except StepError as error:
        raise case.locate_error(error) from None
    except InputError as error:
        raise case.document.create_error(str(error), "program") from None


def run_scenario(setup: VictimSetup, steps: Sequence[Step], trace: Path | None = None) -> ScenarioRun:
    config = setup.config
    marks = _collect_mark_addresses(setup, steps) if any(map(uses_marks, steps)) else {}
    resolved_steps = _create_resolver(setup.victim, config, marks).resolve_steps(steps)
    trial = translate_steps(resolved_steps, config)
    clean_operations = tuple(
        build_clean_operation(resolved_step.step, resolved_step.watched, config)
        for resolved_step in resolved_steps
    )
    clean = setup.run_clean(Plan(trials=(clean_operations,))).observed

    setup = dataclasses.replace(setup, max_cycles=compute_timeout_cycles(clean))
    tampered = setup.run(Plan(trials=(trial,)))
    verdict = classify_outcome(clean.result, tampered, trial, config.protection)
    _check_steps_fired(steps, ScenarioRun(clean, tampered, trial, verdict), config.protection)
    if trace:
        setup.run(Plan(trials=(trial,), windows=compute_trace_windows(tampered)), trace=trace)
    return ScenarioRun(clean, tampered, trial, verdict)


def _run_linux_scenario(setup: VictimSetup, steps: Sequence[Step], trace: Path | None) -> ScenarioRun:
    with share_boot_checkpoint(setup, steps, trace) as booted_setup:
        return run_scenario(booted_setup, steps, trace)


def _create_resolver(victim: Workload, config: SoCConfig, marks: MarkAddresses) -> TargetResolver:
    return TargetResolver(get_program(victim), config.layout.data_bytes, marks)


def _collect_mark_addresses(setup: VictimSetup, steps: Sequence[Step]) -> MarkAddresses:
    """Returns the address arguments of the marks in a clean run, which `@N` targets resolve to."""
    timed_steps = (step for step in steps if step.at.read is None and step.at.write is None)
    clean_operations = tuple(build_clean_operation(step, None, setup.config) for step in timed_steps)
    return setup.run_clean(Plan(trials=(clean_operations,))).observed.marks


def _check_steps_fired(steps: Sequence[Step], scenario_run: ScenarioRun, protection: bool) -> None:
    for event in scenario_run.tampered.get_events("unrecorded"):
        index = event.values[0]
        raise StepError(f"a replay of {steps[index].target!r} with no record of it before", index)
    if scenario_run.tampered.result.ending is not Ending.EXIT:
        return
    # Tampering that changes the control flow can legitimately skip later steps.
    skippable_steps = (
        scenario_run.clean.fired_steps if scenario_run.verdict.outcome is Outcome.CORRUPTED else set()
    )
    for index in sorted(set(range(len(steps))) - scenario_run.tampered.fired_steps - skippable_steps):
        soc = "protected" if protection else "unprotected"
        cause = f"the program ended after {scenario_run.tampered.cycles:,} cycles on the {soc} SoC"
        raise StepError(f"never fired: {cause}, without {steps[index].at.describe(protection)}", index, "at")


def compute_trace_windows(run: ObservedRun) -> tuple[TraceWindow, ...]:
    read = find_fatal_read(run)
    reads = [read] if read else run.get_events("bad-read")[:1]
    events = [*run.get_events("step"), *reads, *run.get_events("lock"), *run.get_events("trap")[-1:]]
    windows: list[TraceWindow] = []
    for cycle in sorted(run.origin + event.cycle for event in events or run.events[-1:]):
        start = max(cycle - TRACE_MARGIN, 0)
        if windows and start <= windows[-1].close:
            start = windows.pop().open
        windows.append(TraceWindow(start, cycle + TRACE_MARGIN))
    return tuple(windows)
