"""Runs the same workloads, synthesis and attacks on each protection scheme."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from liteseal.attacks.lab import Finding, prepare_cases, run_cases
from liteseal.attacks.runs import DEFAULT_MAX_CYCLES
from liteseal.attacks.scenario import Outcome, list_scenarios
from liteseal.attacks.schemes.results import UNPROTECTED, SchemeResult, SchemeResults
from liteseal.benchmarks import memory_bound, workloads
from liteseal.benchmarks.overhead.results import RunMetrics, compute_mean
from liteseal.benchmarks.overhead.study import Study
from liteseal.benchmarks.programs.workload import Workload
from liteseal.cores.memory.path import MemoryPath
from liteseal.sim.jobs.runner import Runner
from liteseal.soc.area import area
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import combine_errors
from liteseal.support.notices import print_stderr
from liteseal.support.sizes import format_size


def list_row_names() -> list[str]:
    """Returns the workloads, memory-bound loops and scenarios that `--only` can select."""
    return [*workloads.NAMES, *memory_bound.PATTERNS, *list_scenarios()]


@dataclass(frozen=True)
class SchemeStudy:
    """Compares `schemes`, with all other SoC parameters taken from `config`."""

    config: SoCConfig
    schemes: Sequence[str]
    selected_names: Collection[str]
    size: str
    seed: int
    with_area: bool

    def run(self, runner: Runner) -> SchemeResults:
        configs = tuple(self.config.replace(scheme=scheme) for scheme in self.schemes)
        findings = Study(configs, seed=self.seed).run(self._build_workloads(), runner)
        if findings.failures:
            raise combine_errors([(failure.subject, failure.error) for failure in findings.failures])
        attacks = {config: self._run_attacks(config, runner) for config in configs}

        unprotected_outcomes = {
            name: finding.unprotected.verdict.outcome for name, finding in attacks[configs[0]].items()
        }
        results = [self._build_result(self.config.replace(protection=False), [], unprotected_outcomes)]
        for config in configs:
            outcomes = {name: finding.protected.verdict.outcome for name, finding in attacks[config].items()}
            results.append(self._build_result(config, findings.get_metrics(config), outcomes))
        return SchemeResults(config=self.config, seed=self.seed, size=self.size, schemes=results)

    def _build_workloads(self) -> list[Workload]:
        """Returns the selected programs, and the selected loops over the largest working set that fits."""
        programs = [
            workloads.build_workload(name, self.size, self.seed)
            for name in workloads.NAMES
            if name in self.selected_names
        ]
        patterns = [pattern for pattern in memory_bound.PATTERNS if pattern in self.selected_names]
        fitting_sizes = [
            working_set_bytes
            for working_set_bytes in memory_bound.get_working_sets(self.size)
            if working_set_bytes < self.config.layout.data_bytes
        ]
        if not patterns:
            return programs
        selection = ",".join([*patterns, format_size(fitting_sizes[-1])])
        return [*memory_bound.build_workloads(self.size, self.seed, selection), *programs]

    def _run_attacks(self, config: SoCConfig, runner: Runner) -> dict[str, Finding]:
        paths = {name: path for name, path in list_scenarios().items() if name in self.selected_names}
        cases = prepare_cases(list(paths.values()), {}, config)
        findings, errors = run_cases(cases, runner, self.seed, DEFAULT_MAX_CYCLES, [None] * len(cases))
        if errors:
            raise errors[0]
        return dict(zip(paths, findings, strict=True))

    def _build_result(
        self, config: SoCConfig, runs: Sequence[RunMetrics], attacks: dict[str, Outcome]
    ) -> SchemeResult:
        name = config.scheme if config.protection else UNPROTECTED
        if self.with_area:
            print_stderr(f"synthesising the memory path: {name}")
        programs = {run.workload: run.overhead_percent or 0.0 for run in runs if not run.pattern}
        return SchemeResult(
            scheme=name,
            mean_overhead_percent=compute_mean(programs.values()),
            overhead_percent=programs,
            loop_overhead_percent={run.workload: run.overhead_percent or 0.0 for run in runs if run.pattern},
            area=area(MemoryPath(config.memory)) if self.with_area else None,
            onchip_bytes=config.memory.onchip_bytes,
            attacks=attacks,
        )
