"""Compares two overhead studies by workload. Means cover only the workloads that both have."""

from dataclasses import dataclass

from liteseal.benchmarks import sweeps
from liteseal.benchmarks.overhead import averages
from liteseal.benchmarks.overhead.figures import OVERHEAD, plot_bars_with_means
from liteseal.benchmarks.overhead.results import RunMetrics, StudyResults, Window, compute_mean
from liteseal.benchmarks.overhead.tables import (
    COUNT,
    ESTIMATES_LABEL,
    PERCENT,
    Columns,
    OverheadColumn,
    build_workload_table,
)
from liteseal.soc.config import SoCConfig
from liteseal.support.estimates import Estimate, propagate_margins
from liteseal.support.reports.report import Figure
from liteseal.support.reports.tables import Column, Table

MetricsPair = tuple[RunMetrics, RunMetrics]
_POINTS, _CHANGE = "{:+z.2f}", "{:+z.2f}%"
# Relative instruction count difference to tolerate: start-up code differs slightly between releases.
_INSTRUCTION_TOLERANCE = 0.01


@dataclass(frozen=True)
class ConfigPair:
    """One configuration from each study, with its runs."""

    configs: tuple[SoCConfig, SoCConfig]
    label: str
    runs: tuple[list[RunMetrics], list[RunMetrics]]

    @property
    def common_workloads(self) -> dict[str, MetricsPair]:
        a, b = ({run.workload: run for run in averages.average_over_seeds(runs)} for runs in self.runs)
        return {name: (a[name], b[name]) for name in a if name in b}

    @property
    def title_suffix(self) -> str:
        return self.label and f" ({self.label})"

    @property
    def estimates_suffix(self) -> str:
        return _format_estimates_suffix([self])

    def build_table(self) -> Table:
        columns: Columns[MetricsPair] = {
            OverheadColumn("Overhead\nA"): lambda both: both[0].overhead_percent,
            OverheadColumn("Overhead\nB"): lambda both: both[1].overhead_percent,
            Column("B minus A,\npoints", _POINTS): _compute_overhead_delta,
            Column("Cycles\nA", COUNT): lambda both: _get_cycles(both[0]),
            Column("Cycles\nB", COUNT): lambda both: _get_cycles(both[1]),
            OverheadColumn("Cycles,\nB against A", _CHANGE): lambda both: _compute_percent_change(
                *map(_get_cycles, both)
            ),
            OverheadColumn("Baseline,\nB against A", _CHANGE): lambda both: _compute_percent_change(
                *(r.cycles_off for r in both)
            ),
        }
        note = "Cycles are the protected SoC's, where a study has one. Each overhead has its own baseline."
        return build_workload_table(
            f"A and B by workload{self.title_suffix}{self.estimates_suffix}",
            self.common_workloads,
            columns,
            note,
        )

    def build_figure(self) -> Figure | None:
        common = self.common_workloads
        if any(_compute_overhead_delta(both) is None for both in common.values()):
            return None
        series, errors = {}, {}
        for index, side in enumerate("AB"):
            runs = [run for run in self.runs[index] if run.workload in common]
            series[side] = [both[index].overhead_percent for both in common.values()]
            deviations = {
                spread.workload: spread.stdev_overhead_percent for spread in averages.compute_spreads(runs)
            }
            errors[side] = (deviations, averages.compute_stdev_of_mean(runs))
        return Figure(
            plot_bars_with_means(list(common), series, OVERHEAD, errors),
            f"Overhead in A and in B{self.title_suffix}{self.estimates_suffix}",
        )


def match_configs(a: StudyResults, b: StudyResults) -> list[ConfigPair]:
    """Pair the configurations of `a` and `b` that agree on all swept axes, or else the nearest two."""
    axes = [axis for axis in sweeps.AXES if axis in (*a.swept, *b.swept)]
    runs_a, runs_b = _group_by_config(a), _group_by_config(b)
    by_label = {sweeps.format_label(config, axes): config for config in runs_b}
    matched = [(c, by_label[label]) for c in runs_a if (label := sweeps.format_label(c, axes)) in by_label]
    if not matched and runs_a and runs_b:
        config_a = sweeps.find_nearest_config(runs_a, b.config)
        matched = [(config_a, sweeps.find_nearest_config(runs_b, config_a))]
    pairs = [
        ConfigPair(
            (config_a, config_b),
            " against ".join(_format_labels(config_a, config_b, axes)),
            (runs_a[config_a], runs_b[config_b]),
        )
        for config_a, config_b in matched
    ]
    return [pair for pair in pairs if pair.common_workloads]


def build_overview_table(pairs: list[ConfigPair]) -> Table:
    rows = []
    for pair in pairs:
        common = pair.common_workloads.values()
        means = (compute_mean(both[side].overhead_percent for both in common) for side in (0, 1))
        rows.append([pair.label, len(common), *means, compute_mean(map(_compute_overhead_delta, common))])
    columns = [Column("Mean overhead\nA", PERCENT), Column("Mean overhead\nB", PERCENT)]
    columns = [
        Column("Configuration"),
        Column("Workloads", COUNT),
        *columns,
        Column("B minus A,\npoints", _POINTS),
    ]
    return Table(f"A and B by configuration{_format_estimates_suffix(pairs)}", columns, rows)


def compare_windows(a: Window | None, b: Window | None) -> list[str]:
    """Return a warning if the windows differ."""
    return [] if a == b else [f"A measures {a or 'whole runs'}, but B {b or 'whole runs'}"]


def compare_sizes(a: object, b: object) -> list[str]:
    """Return a warning if the workload sizes differ."""
    size_a, size_b = (f"size {size}" if size else "a user's own programs" for size in (a, b))
    return [] if a == b else [f"A is of {size_a}, but B of {size_b}"]


def is_different_work(instructions_a: int, instructions_b: int) -> bool:
    return abs(instructions_a - instructions_b) > _INSTRUCTION_TOLERANCE * instructions_a


def collect_warnings(a: StudyResults, b: StudyResults, pairs: list[ConfigPair]) -> list[str]:
    """Return warnings about omitted runs, and about signs that `a` and `b` measured different work."""
    warnings = compare_windows(a.window, b.window) + compare_sizes(a.size, b.size)
    mismatched_workloads = dict.fromkeys(
        name
        for pair in pairs
        for name, (run_a, run_b) in pair.common_workloads.items()
        if is_different_work(run_a.instructions, run_b.instructions)
    )
    if mismatched_workloads:
        warnings.append(
            f"the instructions differ by over {_INSTRUCTION_TOLERANCE:.0%}, and so the work, "
            f"in {', '.join(mismatched_workloads)}"
        )
    for index, (side, results) in enumerate((("A", a), ("B", b))):
        paired = {pair.configs[index] for pair in pairs}
        unmatched = [
            sweeps.format_label(c, results.swept) for c in _group_by_config(results) if c not in paired
        ]
        unmatched += dict.fromkeys(
            run.workload + pair.title_suffix
            for pair in pairs
            for common in [pair.common_workloads]
            for run in pair.runs[index]
            if run.workload not in common
        )
        if unmatched:
            warnings.append(f"left out, since only {side} has them: {'; '.join(unmatched)}")
    return warnings


def _format_estimates_suffix(pairs: list[ConfigPair]) -> str:
    runs = (run for pair in pairs for both in pair.common_workloads.values() for run in both)
    return f", where {ESTIMATES_LABEL}" if any(isinstance(run.cycles_off, Estimate) for run in runs) else ""


def _group_by_config(results: StudyResults) -> dict[SoCConfig, list[RunMetrics]]:
    groups: dict[SoCConfig, list[RunMetrics]] = {}
    for run in results.runs:
        groups.setdefault(run.config, []).append(run)
    return groups


def _format_labels(config_a: SoCConfig, config_b: SoCConfig, axes: list[str]) -> list[str]:
    return list(dict.fromkeys(sweeps.format_label(config, axes) for config in (config_a, config_b)))


def _get_cycles(run: RunMetrics) -> int:
    return run.cycles_on or run.cycles_off


def _compute_percent_change(a: int, b: int) -> float | None:
    if a <= 0 or b <= 0:
        return None
    return propagate_margins(lambda cycles: 100 * (cycles[1] - cycles[0]) / cycles[0], [a, b])


def _compute_overhead_delta(both: MetricsPair) -> float | None:
    a, b = (run.overhead_percent for run in both)
    return (
        None
        if a is None or b is None
        else propagate_margins(lambda percents: percents[1] - percents[0], [a, b])
    )
