"""The overhead study: selects the SoCs to compare, validates their runs, and computes the metrics."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from liteseal.benchmarks.overhead import attribution, averages, validation
from liteseal.benchmarks.overhead.attribution import STALL_CAUSES
from liteseal.benchmarks.overhead.margins import add_intervals, add_profile_margins
from liteseal.benchmarks.overhead.measurement import (
    Measurement,
    MeasurementOutcomes,
    RunOptions,
    measure_workloads,
)
from liteseal.benchmarks.overhead.results import (
    ConfigSummary,
    FailedRun,
    OverheadProfile,
    RunMetrics,
    SamplingAccuracy,
    SeedSpread,
    StudyResults,
    Throughput,
    Window,
    compute_geometric_mean_percent,
    compute_mean,
)
from liteseal.benchmarks.overhead.sampling import (
    ExactFallback,
    SampledOutcome,
    Subject,
    group_exact_runs,
    sample_workloads,
)
from liteseal.benchmarks.overhead.sampling_accuracy import compute_accuracy
from liteseal.benchmarks.programs.loops import COUNTS_FILE, Loop
from liteseal.benchmarks.programs.workload import Workload, WorkloadFailure
from liteseal.benchmarks.sweeps import AXES, find_nearest_config, format_label
from liteseal.sim.jobs.runner import Runner
from liteseal.sim.runs import Ending, Result
from liteseal.sim.sampling.estimates import Sample
from liteseal.sim.verilator.model import canonicalize_config
from liteseal.soc.config import OPTIONS, SoCConfig
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.reports.records import Json
from liteseal.support.sizes import KIB


class Role(StrEnum):
    """The role of a SoC in the comparison for one configuration."""

    OFF = "off"
    ON = "on"
    NO_TAG_CACHE = "no_tag_cache"
    STOCK = "stock"
    BEST = "best"


_DESCRIPTIONS = {
    Role.OFF: "unprotected",
    Role.ON: "protected",
    Role.NO_TAG_CACHE: "without a tag cache",
    Role.STOCK: "on stock LiteX",
    Role.BEST: "on the best baseline",
}


def get_best_baseline(config: SoCConfig) -> SoCConfig:
    """Return the best unprotected baseline: all of `config`'s on-chip bytes as cache, and early restart."""
    onchip = sum(config.memory.onchip_bytes.values())
    size = min(OPTIONS["cache_bytes"].choices, key=lambda choice: (abs(choice - onchip), -choice))
    return canonicalize_config(config.replace(protection=False, cache_bytes=size, early_restart=True))


@dataclass(frozen=True)
class Study:
    """The parameters of a study. Each configuration is measured against itself with protection off."""

    configs: tuple[SoCConfig, ...] = (SoCConfig(),)
    stock: bool = False
    no_tag_cache: bool = False
    seed: int = 1
    max_cycles: int | None = None
    best_baseline: bool = False
    # The window of retired instructions, and whether to profile, as in `Run`.
    instructions: int | None = None
    skip: int = 0
    profile: bool = False
    # Estimate long runs by sampled simulation.
    sample: bool = False
    # Compare this many sampled estimates of each run with its exact result.
    sampling_trials: int | None = None

    def get_socs(self, config: SoCConfig) -> dict[Role, SoCConfig]:
        """Return the SoCs for `config` by role. Configs that differ only in the engine share a baseline."""
        off = canonicalize_config(config.replace(protection=False))
        socs = {Role.OFF: off}
        if config.protection:
            socs[Role.ON] = config
            if self.no_tag_cache:
                socs[Role.NO_TAG_CACHE] = config.replace(tag_cache_bytes=0)
            if self.best_baseline:
                socs[Role.BEST] = get_best_baseline(config)
        if self.stock:
            socs[Role.STOCK] = canonicalize_config(off.replace(stock=True))
        return socs

    @property
    def swept_axes(self) -> list[str]:
        """The fields in which the configurations differ."""
        return [name for name in AXES if len({getattr(config, name) for config in self.configs}) > 1]

    @property
    def main_config(self) -> SoCConfig:
        """The configuration that is reported in most detail: the one nearest to the default."""
        return find_nearest_config(self.configs, SoCConfig())

    def format_label(self, config: SoCConfig) -> str:
        """Return the values of `config` on the swept axes, like `cache 4K, lanes 2`."""
        return format_label(config, self.swept_axes)

    @property
    def window(self) -> Window | None:
        return (
            Window(skip=self.skip, instructions=self.instructions) if self.skip or self.instructions else None
        )

    def run(self, workloads: Sequence[Workload], runner: Runner | None = None) -> Findings:
        """Measure `workloads`. Those with the same name and different seeds are repetitions."""
        workloads = [
            replace(workload, seed=self.seed) if workload.seed is None else workload for workload in workloads
        ]
        for (name, _), count in Counter((workload.name, workload.seed) for workload in workloads).items():
            if count > 1:
                raise InputError(f"{count} workloads are named {name!r}: names must be unique")
        has_multiple_seeds = len({workload.seed for workload in workloads}) > 1
        jobs = [
            replace(workload, name=f"{workload.name} (seed {workload.seed})")
            if has_multiple_seeds
            else workload
            for workload in workloads
        ]
        runner = runner or Runner()
        options = RunOptions(self.max_cycles, self.instructions, self.skip, self.profile)
        socs_by_config = {config: list(self.get_socs(config).values()) for config in self.configs}
        sampled = sample_workloads(jobs, socs_by_config, runner, options) if self.sample else {}
        exact: dict[str, MeasurementOutcomes] = {}
        for socs, group in group_exact_runs(jobs, socs_by_config, sampled).items():
            exact |= measure_workloads(
                group, socs, runner, options, not (self.sample or self.sampling_trials)
            )
        comparisons_by_subject = {
            (job.name, config): self._compare_runs(
                workload, config, sampled.get((job.name, config)), exact.get(job.name, {})
            )
            for config in self.configs
            for workload, job in zip(workloads, jobs, strict=True)
        }
        comparisons = [
            part for comparison in comparisons_by_subject.values() for part in comparison.split_by_loop()
        ]

        def format_failure_context(failed: Comparison) -> str:
            return ", ".join(
                filter(
                    None,
                    [self.format_label(failed.config), has_multiple_seeds * f"seed {failed.workload.seed}"],
                )
            )

        failures = [
            WorkloadFailure(c.workload.name, c.error, format_failure_context(c))
            for c in comparisons
            if c.error
        ]
        findings = Findings(self, comparisons, failures)
        if not self.sampling_trials:
            return findings
        trials = sample_workloads(jobs, socs_by_config, runner, options, self.sampling_trials)
        return self._add_sampling_accuracy(findings, comparisons_by_subject, trials)

    def _compare_runs(
        self,
        workload: Workload,
        config: SoCConfig,
        sampled: SampledOutcome | None,
        exact: MeasurementOutcomes,
    ) -> Comparison:
        """Validate the runs of `workload`: those of `sampled` if it has any, or else those of `exact`."""
        if isinstance(sampled, LiteSealError):
            return Comparison(workload, config, {}, sampled)
        outcomes = sampled[0] if isinstance(sampled, list) else exact
        runs: dict[Role, Measurement] = {}
        for role, soc in self.get_socs(config).items():
            outcome = outcomes[soc]
            if isinstance(outcome, LiteSealError):
                return Comparison(workload, config, runs, outcome)
            runs[role] = outcome
        for role, run in runs.items():
            if error := validation.find_run_error(workload, run, runs[Role.OFF], self.skip):
                return Comparison(workload, config, runs, LiteSealError(f"{_DESCRIPTIONS[role]}, {error}"))
        fallback = sampled if isinstance(sampled, ExactFallback) else None
        return Comparison(workload, config, runs, fallback=fallback)

    def _add_sampling_accuracy(
        self,
        findings: Findings,
        comparisons: Mapping[Subject, Comparison],
        trials: Mapping[Subject, SampledOutcome],
    ) -> Findings:
        accuracies, failures = [], list(findings.failures)
        for subject, exact in comparisons.items():
            if exact.error:
                continue
            label, outcome = self.format_label(exact.config), trials[subject]
            if isinstance(outcome, ExactFallback):
                outcome = LiteSealError(f"it cannot be sampled, since {outcome.cause}")
            outcomes: Sequence[SampledOutcome] = (
                [[trial] for trial in outcome] if isinstance(outcome, list) else [outcome]
            )
            estimates = [self._compare_runs(exact.workload, exact.config, trial, {}) for trial in outcomes]
            if error := next((estimate.error for estimate in estimates if estimate.error), None):
                failures.append(WorkloadFailure(f"the sampling of {exact.name}", error, label))
            else:
                accuracies.append(
                    compute_accuracy(exact.metrics, [estimate.metrics for estimate in estimates], label)
                )
        return replace(findings, failures=failures, sampling_accuracy=accuracies)


@dataclass(frozen=True)
class Comparison:
    """The runs of one workload for one configuration. If `error` is set, there are no metrics."""

    workload: Workload
    config: SoCConfig
    runs: Mapping[Role, Measurement]
    error: LiteSealError | None = None
    # The part of the workload that is measured, if not all of it.
    loop: Loop | None = None
    # Set if sampling was requested, but the runs are exact.
    fallback: ExactFallback | None = None

    @property
    def name(self) -> str:
        return self.loop.name if self.loop else self.workload.name

    def split_by_loop(self) -> list[Comparison]:
        """Return one comparison per self-timed loop, or just this one if there are none."""
        if self.error or not self.workload.loops:
            return [self]
        return [replace(self, loop=loop) for loop in self.workload.loops]

    @property
    def samples(self) -> dict[str, Sample]:
        return {role.value: run.sample for role, run in self.runs.items() if run.sample}

    @cached_property
    def metrics(self) -> RunMetrics:
        metrics = self._compute_point_metrics()
        return add_intervals(metrics, self.samples) if self.samples or self.fallback else metrics

    def _compute_point_metrics(self) -> RunMetrics:
        loop = self.loop
        results = {
            role: loop.extract_result(run.result, run.written[COUNTS_FILE] or b"") if loop else run.result
            for role, run in self.runs.items()
        }
        off, on = results[Role.OFF], results.get(Role.ON)
        no_tag_cache, stock, best = map(results.get, (Role.NO_TAG_CACHE, Role.STOCK, Role.BEST))
        main = on or off
        accesses = sum(main.counters[name] for name in ("fetches", "loads", "stores"))
        return RunMetrics(
            workload=self.name,
            cache_kib=self.config.cache_bytes // KIB,
            instructions=main.instructions,
            cycles_off=off.cycles,
            cycles_on=on.cycles if on else None,
            overhead_percent=_compute_percent_increase(on.cycles, off.cycles) if on else None,
            fills=main.fills,
            writebacks=main.writebacks,
            exit=main.exit,
            cpi_off=off.cycles / off.instructions,
            cpi_on=on.cycles / on.instructions if on else None,
            instruction_hit_percent=None
            if loop
            else _compute_hit_percent(main.instruction_misses, main.instructions),
            data_hit_percent=_compute_hit_percent(main.data_misses, main.loads),
            cache_hit_percent=_compute_hit_percent(main.fills, accesses),
            fills_per_1000_cycles=1000 * off.fills / off.cycles,
            writebacks_per_1000_cycles=1000 * off.writebacks / off.cycles,
            cycles_no_tag_cache=no_tag_cache.cycles if no_tag_cache else None,
            overhead_no_tag_cache_percent=_compute_percent_increase(no_tag_cache.cycles, off.cycles)
            if no_tag_cache
            else None,
            cycles_stock=stock.cycles if stock else None,
            saving_against_stock_percent=-_compute_percent_increase(main.cycles, stock.cycles)
            if stock
            else None,
            cycles_best=best.cycles if best else None,
            best_cache_kib=get_best_baseline(self.config).cache_bytes // KIB if best else None,
            overhead_best_percent=_compute_percent_increase(main.cycles, best.cycles) if best else None,
            pattern=loop.pattern if loop else None,
            working_set_bytes=loop.working_set_bytes if loop else None,
            steps=loop.steps if loop else None,
            extra_cycles=_compute_extra_cycles(on, off) if on else None,
            onchip_bytes=self.config.memory.onchip_bytes,
            counters={role.value: dict(result.counters) for role, result in results.items()},
            config=self.config,
            seed=self.workload.seed,
        )

    def collect_warnings(self, window: Window | None = None) -> list[str]:
        """Return warnings that the program may not have done the intended work, even if all SoCs agree."""
        warnings = list(filter(None, [self.fallback and self.fallback.format_warning()]))
        for run in list(self.runs.values())[:1]:
            if denied_paths := [
                path for path in run.result.paths if not self.workload.files.is_allowed(path)
            ]:
                warnings.append(
                    f"was denied {denied_paths[0]}, which is outside its directories: see --dir, or dirs"
                )
            elif missing_path := self._find_missing_input(run):
                warnings.append(f"read no input: opening {missing_path} failed")
            if run.result.exit and self.workload.expected.exit is None and not self.error:
                stderr_tail = run.result.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
                warnings.append(f"exits with status {run.result.exit}{stderr_tail and f': {stderr_tail}'}")
            if window and window.instructions and run.result.ending is Ending.EXIT and not self.error:
                warnings.append(f"ends {run.result.instructions:,} instructions into the window")
        return [f"{self.workload.name} {text}" for text in warnings]

    def _find_missing_input(self, run: Measurement) -> str | None:
        """Return the first path that `run` tried, if it did no I/O. Many programs still exit with 0."""
        accessed_paths = [path for path in run.result.paths if not path.startswith(("/.temporary", "/dev/"))]
        did_io = self.workload.stdin or run.written or any(map(self.workload.files.has_path, accessed_paths))
        return None if did_io else next(iter(accessed_paths), None)


@dataclass(frozen=True)
class Findings:
    """The results of a study. `rows` and `to_json` return them in the format of `results.json`."""

    study: Study
    comparisons: Sequence[Comparison]
    failures: Sequence[WorkloadFailure] = ()
    # The size of the bundled workloads, or None for the user's own.
    size: str | None = None
    # The GCM throughput results, if requested.
    throughput: Throughput | None = None
    # The bundled workload set: `programs` or `memory`.
    set: str | None = None
    sampling_accuracy: Sequence[SamplingAccuracy] = ()

    def has_estimates(self, config: SoCConfig | None = None) -> bool:
        return any(comparison.samples for comparison in self._get_valid_comparisons(config))

    def get_metrics(self, config: SoCConfig | None = None) -> list[RunMetrics]:
        """Return the metrics of each successful workload and seed, for `config` or all configurations."""
        return [comparison.metrics for comparison in self._get_valid_comparisons(config)]

    def get_averaged_metrics(self, config: SoCConfig) -> list[RunMetrics]:
        """Return the metrics of each workload in `config`, averaged over the seeds."""
        return averages.average_over_seeds(self.get_metrics(config))

    def compute_spreads(self, config: SoCConfig | None = None) -> list[SeedSpread]:
        configs = [config] if config else self.study.configs
        return [
            spread
            for selected in configs
            for spread in averages.compute_spreads(
                self.get_metrics(selected), self.study.format_label(selected)
            )
        ]

    def build_profiles(self, config: SoCConfig | None = None) -> list[OverheadProfile]:
        overhead_profiles = []
        for comparison in self._get_valid_comparisons(config):
            profiles = {role: run.result.profile for role, run in comparison.runs.items()}
            if (on := profiles.get(Role.ON)) and (off := profiles[Role.OFF]):
                overhead_profile = OverheadProfile(
                    workload=comparison.name,
                    configuration=self.study.format_label(comparison.config),
                    seed=comparison.workload.seed or 0,
                    functions=attribution.attribute_to_functions(on, off),
                    data=attribution.attribute_to_symbols(on, off),
                )
                samples = comparison.samples
                overhead_profiles.append(
                    add_profile_margins(overhead_profile, samples) if samples else overhead_profile
                )
        return overhead_profiles

    @property
    def seeds(self) -> list[int]:
        seeds = (comparison.workload.seed for comparison in self.comparisons)
        return list(dict.fromkeys(seed for seed in seeds if seed is not None)) or [self.study.seed]

    def _get_valid_comparisons(self, config: SoCConfig | None) -> list[Comparison]:
        return (
            self._comparisons_by_config.get(config, [])
            if config
            else [c for c in self.comparisons if not c.error]
        )

    @cached_property
    def _comparisons_by_config(self) -> dict[SoCConfig, list[Comparison]]:
        groups: dict[SoCConfig, list[Comparison]] = {}
        for comparison in self._get_valid_comparisons(None):
            groups.setdefault(comparison.config, []).append(comparison)
        return groups

    def compute_summary(self, config: SoCConfig) -> ConfigSummary:
        runs = self.get_averaged_metrics(config)
        overhead_by_workload = {
            run.workload: run.overhead_percent for run in runs if run.overhead_percent is not None
        }
        overheads = overhead_by_workload.values()
        return ConfigSummary.from_estimates(
            configuration=self.study.format_label(config),
            workloads=len(runs),
            mean_overhead_percent=compute_mean(overheads),
            geometric_mean_overhead_percent=compute_geometric_mean_percent(overheads),
            max_overhead_percent=max(overheads, default=None),
            mean_overhead_no_tag_cache_percent=compute_mean(
                run.overhead_no_tag_cache_percent for run in runs
            ),
            mean_saving_against_stock_percent=compute_mean(run.saving_against_stock_percent for run in runs),
            mean_fills_per_1000_cycles=compute_mean(run.fills_per_1000_cycles for run in runs),
            mean_overhead_best_percent=compute_mean(run.overhead_best_percent for run in runs),
            max_overhead_workload=max(
                overhead_by_workload, key=overhead_by_workload.__getitem__, default=None
            ),
            stdev_mean_overhead_percent=averages.compute_stdev_of_mean(self.get_metrics(config)),
            onchip_bytes=config.memory.onchip_bytes,
            config=config,
        )

    def collect_warnings(self) -> list[str]:
        warnings = [
            text for comparison in self.comparisons for text in comparison.collect_warnings(self.study.window)
        ]
        if len(self.seeds) > 1 and not self.size:
            warnings.append(
                "for your own programs the seed changes only the key, not the input: error bars will be zero"
            )
        return list(dict.fromkeys(warnings))

    def build_results(self) -> StudyResults:
        return StudyResults(
            config=self.study.main_config,
            seed=self.study.seed,
            size=self.size,
            set=self.set,
            swept=self.study.swept_axes,
            summary=[self.compute_summary(config) for config in self.study.configs],
            runs=self.get_metrics(),
            failures=[
                FailedRun(
                    workload=failure.workload, configuration=failure.configuration, error=str(failure.error)
                )
                for failure in self.failures
            ],
            warnings=self.collect_warnings(),
            throughput=self.throughput,
            seeds=self.seeds if len(self.seeds) > 1 else None,
            spreads=self.compute_spreads() or None,
            window=self.study.window,
            profiles=self.build_profiles() or None,
            sampling_accuracy=list(self.sampling_accuracy) or None,
        )

    def rows(self, config: SoCConfig | None = None) -> list[Json]:
        return [metrics.to_json() for metrics in self.get_metrics(config)]

    def to_json(self) -> Json:
        return self.build_results().to_json()


def _compute_extra_cycles(on: Result, off: Result) -> dict[str, int]:
    stalls = {cause: on.counters[f"stall_{cause}"] - off.counters[f"stall_{cause}"] for cause in STALL_CAUSES}
    return stalls | {"cpu": on.cycles - off.cycles - sum(stalls.values())}


def _compute_percent_increase(cycles: int, baseline: int) -> float:
    return 100 * (cycles - baseline) / baseline


def _compute_hit_percent(misses: int, accesses: int) -> float | None:
    return max(100 * (1 - misses / accesses), 0) if accesses else None
