"""The `results.json` schema of the overhead study.

`off` is the SoC without protection and `on` the same SoC with it. A metric is None if the SoC that it
needs was not run.
"""

from collections.abc import Iterable
from statistics import fmean, geometric_mean
from typing import Any, Literal, Self

from pydantic import NonNegativeFloat

from liteseal.soc.area import Area
from liteseal.soc.result_file import Configuration, ResultFile
from liteseal.support.estimates import Estimate, propagate_margins
from liteseal.support.reports.records import Omissible, Record


class RunMetrics(Record):
    """One workload in one configuration, under one seed. Counts are of the protected SoC, if there is one."""

    workload: str
    cache_kib: int
    instructions: int
    cycles_off: int
    cycles_on: int | None
    overhead_percent: float | None
    fills: int
    writebacks: int
    exit: int
    cpi_off: float
    cpi_on: float | None
    instruction_hit_percent: float | None
    data_hit_percent: float | None
    cache_hit_percent: float | None
    fills_per_1000_cycles: float
    writebacks_per_1000_cycles: float
    cycles_no_tag_cache: Omissible[int] = None
    overhead_no_tag_cache_percent: Omissible[float] = None
    cycles_stock: Omissible[int] = None
    saving_against_stock_percent: Omissible[float] = None
    cycles_best: Omissible[int] = None
    best_cache_kib: Omissible[int] = None
    overhead_best_percent: Omissible[float] = None
    # Only for memory-bound loops.
    pattern: Omissible[str] = None
    working_set_bytes: Omissible[int] = None
    steps: Omissible[int] = None
    # Extra cycles due to protection, by cause. They sum to `cycles_on - cycles_off`.
    extra_cycles: Omissible[dict[str, int]] = None
    onchip_bytes: dict[str, int]
    # The memory path's counters, by the role of each SoC.
    counters: dict[str, dict[str, int]]
    config: Configuration
    seed: Omissible[int] = None
    # Only with --sample. A run that was simulated whole is not `sampled`, and its interval has no width.
    sampled: Omissible[bool] = None
    overhead_interval_percent: Omissible[tuple[float, float]] = None
    sampled_windows: Omissible[int] = None
    # The half-width of the 95% confidence interval of each estimated key, like `extra_cycles.tag`.
    margins: Omissible[dict[str, NonNegativeFloat]] = None

    def attach_margins(self) -> Self:
        """Return a copy for display, in which each value that has a margin is an `Estimate`."""
        update: dict[str, object] = {"extra_cycles": (extra_cycles := dict(self.extra_cycles or {})) or None}
        for key, margin in (self.margins or {}).items():
            if (cause := key.removeprefix("extra_cycles.")) in extra_cycles:
                extra_cycles[cause] = Estimate(extra_cycles[cause], margin)  # type: ignore[assignment]
            elif key in type(self).model_fields and isinstance(value := getattr(self, key), int | float):
                update[key] = Estimate(value, margin)
        return self.model_copy(update=update)


class ConfigSummary(Record):
    """One configuration, over the workloads that did not fail. Means are arithmetic, as in the paper."""

    configuration: str
    workloads: int
    mean_overhead_percent: float | None
    geometric_mean_overhead_percent: float | None
    max_overhead_percent: float | None
    mean_overhead_no_tag_cache_percent: float | None
    mean_saving_against_stock_percent: float | None
    mean_fills_per_1000_cycles: float | None
    mean_overhead_best_percent: Omissible[float] = None
    max_overhead_workload: Omissible[str] = None
    # The sample standard deviation of the per-seed mean overheads.
    stdev_mean_overhead_percent: Omissible[float] = None
    onchip_bytes: dict[str, int]
    config: Configuration
    # Only if a workload was sampled: as in `RunMetrics`.
    mean_overhead_interval_percent: Omissible[tuple[float, float]] = None
    margins: Omissible[dict[str, NonNegativeFloat]] = None

    @classmethod
    def from_estimates(cls, **values: Any) -> Self:
        """Construct a summary from `values`, and record the margins of those that are an `Estimate`."""
        margins = {key: value.margin for key, value in values.items() if isinstance(value, Estimate)}
        interval = get_interval(values["mean_overhead_percent"], margins.get("mean_overhead_percent"))
        return cls(**values, mean_overhead_interval_percent=interval, margins=margins or None)

    def attach_margins(self) -> Self:
        """Return a copy for display, in which each value that has a margin is an `Estimate`."""
        margins = (self.margins or {}).items()
        return self.model_copy(update={key: Estimate(getattr(self, key), margin) for key, margin in margins})


class SeedSpread(Record):
    """The overheads of one workload in one configuration, over several seeds."""

    workload: str
    configuration: str
    seeds: int
    mean_overhead_percent: float
    stdev_overhead_percent: float
    min_overhead_percent: float
    max_overhead_percent: float


class Window(Record):
    """The measured part of each run. If `instructions` is None, it extends to the end."""

    skip: int
    instructions: int | None

    def __str__(self) -> str:
        if self.instructions is None:
            return f"a window of all but the first {self.skip:,} instructions"
        if self.skip:
            return f"a window of {self.instructions:,} instructions after the first {self.skip:,}"
        return f"a window of the first {self.instructions:,} instructions"


class SymbolOverhead(Record):
    """The overhead of a function or data symbol. A data symbol's cycles are the stalls of its accesses."""

    name: str
    cycles_off: int
    cycles_on: int
    extra_cycles: int
    fills: int
    # By cause.
    extra_stalls: dict[str, int]
    # For a sampled run, the half-width of the 95% confidence interval of `extra_cycles`.
    extra_cycles_margin: Omissible[float] = None


class OverheadProfile(Record):
    """The overhead attribution of one run. Each list is sorted by descending extra cycles."""

    workload: str
    configuration: str
    seed: int
    functions: list[SymbolOverhead]
    data: list[SymbolOverhead]


class SamplingAccuracy(Record):
    """The errors of `trials` independent sampled estimates of one exact run."""

    workload: str
    configuration: str
    seed: int | None
    trials: int
    # The mean number of distinct windows in a trial.
    sampled_windows: int
    # The exact overhead. The errors in points are estimates minus this.
    overhead_percent: float
    mean_error_points: float
    max_error_points: float
    mean_margin_points: float
    # The shares of trials that are within the tolerance, and whose interval contains the exact overhead.
    within_tolerance_percent: float
    coverage_percent: float
    max_cycles_error_percent: float


class FailedRun(Record):
    workload: str
    configuration: str
    error: str


class DesignThroughput(Record):
    """One design of the GCM core. It has `cycles` for each length in `Throughput.blocks`."""

    name: str
    lanes: int
    multipliers: int
    stages: int
    cycles: list[int]
    bits_per_cycle: float
    long_bits_per_cycle: float
    area: Area | None


class Throughput(Record):
    blocks: list[int]
    long_blocks: int
    paper_bits_per_cycle: float
    designs: list[DesignThroughput]


class StudyResults(ResultFile):
    kind: Literal["overhead"] = "overhead"
    seed: int
    # The size of the bundled workloads, or None for the user's own.
    size: str | None
    # The bundled workload set: `programs` or `memory`.
    set: Omissible[str] = None
    # The fields in which the configurations differ.
    swept: list[str]
    summary: list[ConfigSummary]
    runs: list[RunMetrics]
    failures: list[FailedRun]
    warnings: list[str]
    throughput: Throughput | None
    # Present only with several seeds. `seed` is the first.
    seeds: Omissible[list[int]] = None
    spreads: Omissible[list[SeedSpread]] = None
    window: Omissible[Window] = None
    profiles: Omissible[list[OverheadProfile]] = None
    sampling_accuracy: Omissible[list[SamplingAccuracy]] = None


def compute_mean(values: Iterable[float | None]) -> float | None:
    """Return the mean of the `values` that are not None, or None if there are none."""
    present = [value for value in values if value is not None]
    return propagate_margins(fmean, present) if present else None


def compute_geometric_mean_percent(overheads: Iterable[float | None]) -> float | None:
    """Return the geometric mean of `overheads` as cycle ratios, so zero and negative ones are allowed."""

    def compute_from_ratios(percents: list[float]) -> float:
        return 100 * (geometric_mean(1 + percent / 100 for percent in percents) - 1)

    present = [overhead for overhead in overheads if overhead is not None]
    return propagate_margins(compute_from_ratios, present) if present else None


def get_interval(value: float | None, margin: float | None) -> tuple[float, float] | None:
    return None if value is None or margin is None else (value - margin, value + margin)
