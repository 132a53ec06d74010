"""Averages and spreads of a workload's metrics over several seeds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean, stdev
from typing import Any

from liteseal.benchmarks.overhead.results import RunMetrics, SeedSpread, compute_mean
from liteseal.support.estimates import Estimate, propagate_margins

_AVERAGED_FIELDS = set(RunMetrics.model_fields) - {
    "exit",
    "seed",
    "sampled",
    "overhead_interval_percent",
    "margins",
}


def average_over_seeds(runs: Iterable[RunMetrics]) -> list[RunMetrics]:
    """Return one entry per workload for `runs`, which share a configuration, with `attach_margins` applied.

    Counts are rounded.
    """
    return [
        group[0].model_copy(
            update={name: _average_values([getattr(run, name) for run in group]) for name in _AVERAGED_FIELDS}
        )
        if len(group) > 1
        else group[0]
        for group in _group_by_workload(map(RunMetrics.attach_margins, runs)).values()
    ]


def compute_spreads(runs: Iterable[RunMetrics], configuration: str = "") -> list[SeedSpread]:
    """Return the spread of each workload in `runs` that has an overhead for more than one seed."""
    groups = {name: _get_overheads(group) for name, group in _group_by_workload(runs).items()}
    return [
        SeedSpread(
            workload=name,
            configuration=configuration,
            seeds=len(overheads),
            mean_overhead_percent=fmean(overheads),
            stdev_overhead_percent=stdev(overheads),
            min_overhead_percent=min(overheads),
            max_overhead_percent=max(overheads),
        )
        for name, overheads in groups.items()
        if len(overheads) > 1
    ]


def compute_stdev_of_mean(runs: Sequence[RunMetrics]) -> float | None:
    """Return the standard deviation of the per-seed mean overheads, skipping seeds that lack a workload."""
    by_seed: dict[int | None, list[float]] = defaultdict(list)
    for run in runs:
        by_seed[run.seed] += _get_overheads([run])
    means = [
        fmean(overheads) for overheads in by_seed.values() if len(overheads) == len(_group_by_workload(runs))
    ]
    return stdev(means) if len(means) > 1 else None


def _get_overheads(runs: Iterable[RunMetrics]) -> list[float]:
    return [run.overhead_percent for run in runs if run.overhead_percent is not None]


def _group_by_workload(runs: Iterable[RunMetrics]) -> dict[str, list[RunMetrics]]:
    groups = defaultdict(list)
    for run in runs:
        groups[run.workload].append(run)
    return groups


def _average_values(values: list[Any]) -> Any:
    first = values[0]
    if isinstance(first, dict):
        return {key: _average_values([value[key] for value in values]) for key in first}
    if None not in values and isinstance(first.value if isinstance(first, Estimate) else first, int):
        return propagate_margins(lambda counts: round(fmean(counts)), values)
    return compute_mean(values) if isinstance(first, float) else first
