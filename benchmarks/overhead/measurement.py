"""Runs workloads on SoCs as jobs, with the same code locally and on a cluster."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from liteseal.benchmarks import programs
from liteseal.benchmarks.programs.functional_run import record_workloads
from liteseal.benchmarks.programs.workload import Workload, WrittenFiles
from liteseal.firmware.toolchain.program import Program
from liteseal.sim import verilator
from liteseal.sim.jobs.cluster import compute_source_digest
from liteseal.sim.jobs.runner import Job, Runner
from liteseal.sim.runs import Result, Run
from liteseal.sim.sampling.estimates import Sample
from liteseal.sim.verilator.model import build_simulator
from liteseal.soc.config import SoCConfig
from liteseal.support.cache import compute_digest
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.notices import print_stderr
from liteseal.support.text import escape_single_line
from liteseal.support.tools import get_versions

# The start-up time of a simulator, expressed in simulated cycles.
_STARTUP_CYCLES = 500_000
# The typical speed of a simulator, and the expected duration above which a study prints a notice.
_CYCLES_PER_SECOND = 700_000
_NOTICE_MINUTES = 10


@dataclass(frozen=True)
class Measurement:
    result: Result
    written: WrittenFiles
    # The program location of the trap, if there was one and the ELF resolves it.
    trap_site: str | None = None
    # The windows from which the counts of `result` are estimated, or None if they are exact.
    sample: Sample | None = None


MeasurementOutcomes = dict[SoCConfig, Measurement | LiteSealError]


@dataclass(frozen=True)
class RunOptions:
    """The options that all runs of a study share. The field names are those of `Run`."""

    max_cycles: int | None = None
    instructions: int | None = None
    skip: int = 0
    profile: bool = False


def measure_workload(config: SoCConfig, workload: Workload, options: RunOptions) -> Measurement:
    with workload.stage_run() as run:
        return build_measurement(workload, run, verilator.run(config, replace(run, **vars(options))))


def build_measurement(workload: Workload, run: Run, result: Result) -> Measurement:
    """Complete `result`, which the staged `run` of `workload` has given."""
    trap_site = Program.read(run.elf).describe_address(result.trap.pc) if result.trap else None
    return Measurement(result, workload.collect_written_files(run), trap_site)


def compute_source_key() -> str:
    """Return a digest of the sources and tools that a measurement depends on."""
    source_paths = (Path(__file__), Path(programs.__path__[0]))
    return compute_digest(compute_source_digest("sim"), *source_paths, get_versions())


def build_simulators(configs: Iterable[SoCConfig], runner: Runner) -> None:
    """Build the simulators of `configs` in parallel. The workers of a cluster build their own."""
    builds = [Job("model", _build_simulator, (config,)) for config in dict.fromkeys(configs)]
    for built in () if runner.scheduler else runner.run(builds, "building simulators", show_eta=False):
        built.get_value()


def measure_workloads(
    workloads: Sequence[Workload],
    configs: Sequence[SoCConfig],
    runner: Runner,
    options: RunOptions,
    suggest_sampling: bool = False,
) -> dict[str, MeasurementOutcomes]:
    """Run `workloads` on all `configs`. Each job carries only the files that its program accesses.

    A notice gives the expected duration if it is long, and with `suggest_sampling` names --sample.
    """
    workloads_by_name = {workload.name: workload for workload in workloads}
    outcomes = {name: _find_size_errors(workload, configs) for name, workload in workloads_by_name.items()}
    pending = [
        (name, config) for name in workloads_by_name for config in configs if config not in outcomes[name]
    ]
    for name, size_errors in outcomes.items() if pending else ():
        for error in dict.fromkeys(map(str, size_errors.values())):
            print_stderr(f"going on without {escape_single_line(name)}: {error}")
    source_key = compute_source_key()

    # The first configuration of each workload: in a study, an unprotected one.
    first_runs = {name: (workloads_by_name[name], config) for name, config in reversed(pending)}
    window_end = options.instructions and options.skip + options.instructions
    weights = {}
    for name, recorded in record_workloads(
        first_runs, runner, source_key, options.max_cycles, window_end
    ).items():
        if isinstance(recorded, LiteSealError):
            outcomes[name] = dict.fromkeys(configs, recorded) | outcomes[name]
            continue
        workloads_by_name[name] = recorded.workload
        if recorded.estimated_cycles:
            weights[name] = recorded.estimated_cycles + _STARTUP_CYCLES
    pending = [(name, config) for name, config in pending if config not in outcomes[name]]
    default_weight = fmean(weights.values()) if weights else 1
    keys = {
        name: compute_digest(source_key, options, workload.cache_key)
        for name, workload in workloads_by_name.items()
    }
    jobs = [
        Job(
            name,
            measure_workload,
            (config, workloads_by_name[name], options),
            compute_digest(keys[name], config),
            weights.get(name, default_weight),
        )
        for name, config in pending
    ]
    if notice := format_duration_notice(runner.estimate_makespan(jobs), suggest_sampling):
        print_stderr(notice)
    build_simulators((config for _, config in pending), runner)
    for (name, config), finished in zip(pending, runner.run(jobs, "simulating"), strict=True):
        try:
            measurement = finished.get_value()
            workloads_by_name[name].files.check_recorded(measurement.result.paths, measurement.written)
            outcomes[name][config] = measurement
        except LiteSealError as error:
            outcomes[name][config] = error
    return outcomes


def format_duration_notice(cycles: float, suggest_sampling: bool) -> str | None:
    """Return the notice for a study that lasts as long as `cycles` on one core, or None if that is short."""
    minutes = cycles / _CYCLES_PER_SECOND / 60
    if minutes <= _NOTICE_MINUTES:
        return None
    duration = f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:,.0f} hours"
    suggestion = ": `liteseal bench --sample` gives estimates in under a minute per workload"
    return f"note: exact simulation will take about {duration}{suggestion if suggest_sampling else ''}"


def _find_size_errors(workload: Workload, configs: Sequence[SoCConfig]) -> MeasurementOutcomes:
    """Return an error for each of `configs` with too little RAM for `workload`. No build is needed."""
    size_errors: MeasurementOutcomes = {}
    for ram_bytes in {config.layout.data_bytes for config in configs}:
        try:
            workload.check_fits(ram_bytes)
        except InputError as error:
            size_errors |= {config: error for config in configs if config.layout.data_bytes == ram_bytes}
    return size_errors


def _build_simulator(config: SoCConfig) -> None:
    build_simulator(config)
