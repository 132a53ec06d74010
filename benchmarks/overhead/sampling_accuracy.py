"""Compares many independent sampled estimates of a run with its exact result, for --validate-sampling."""

from collections.abc import Sequence
from statistics import fmean

from liteseal.benchmarks.overhead.results import RunMetrics, SamplingAccuracy
from liteseal.support.reports.tables import Column, Table

# An estimated overhead is within tolerance if its error is at most the larger of these.
_TOLERANCE_POINTS, _TOLERANCE_FRACTION = 0.1, 0.1


def compute_accuracy(exact: RunMetrics, trials: Sequence[RunMetrics], configuration: str) -> SamplingAccuracy:
    """Summarise the errors of `trials`, which estimate `exact`. All must have a protected SoC."""
    overhead = exact.overhead_percent or 0
    errors = [(trial.overhead_percent or 0) - overhead for trial in trials]
    margins = [(trial.margins or {})["overhead_percent"] for trial in trials]
    tolerance = max(_TOLERANCE_POINTS, _TOLERANCE_FRACTION * abs(overhead))
    cycle_errors = (
        getattr(trial, key) / getattr(exact, key) - 1
        for trial in trials
        for key in ("cycles_off", "cycles_on")
    )
    return SamplingAccuracy(
        workload=exact.workload,
        configuration=configuration,
        seed=exact.seed,
        trials=len(trials),
        sampled_windows=round(fmean(trial.sampled_windows or 0 for trial in trials)),
        overhead_percent=overhead,
        mean_error_points=fmean(errors),
        max_error_points=max(map(abs, errors)),
        mean_margin_points=fmean(margins),
        within_tolerance_percent=100 * fmean(abs(error) <= tolerance for error in errors),
        coverage_percent=100
        * fmean(abs(error) <= margin for error, margin in zip(errors, margins, strict=True)),
        max_cycles_error_percent=100 * max(map(abs, cycle_errors)),
    )


def build_accuracy_table(accuracies: Sequence[SamplingAccuracy]) -> Table:
    columns = {
        Column("Windows", "{:,}"): "sampled_windows",
        Column("Exact\noverhead", "{:z.2f}%"): "overhead_percent",
        Column("Mean\nerror", "{:+z.3f}"): "mean_error_points",
        Column("Largest\nerror", "{:.3f}"): "max_error_points",
        Column("Mean\nmargin", "{:.3f}"): "mean_margin_points",
        Column("Within\ntolerance", "{:.0f}%"): "within_tolerance_percent",
        Column("Interval\ncoverage", "{:.0f}%"): "coverage_percent",
        Column("Largest error\nof cycles", "{:.2f}%"): "max_cycles_error_percent",
    }
    rows = [
        [
            accuracy.workload + (accuracy.configuration and f" ({accuracy.configuration})"),
            *(getattr(accuracy, key) for key in columns.values()),
        ]
        for accuracy in accuracies
    ]
    note = (
        f"Errors and margins of the overhead are in points. The tolerance is {_TOLERANCE_POINTS} points or "
        f"{_TOLERANCE_FRACTION:.0%} of the overhead, whichever is more.\n"
        "Coverage is the share of trials whose 95% interval contains the exact overhead."
    )
    title = f"Sampled estimates against the exact run, over {accuracies[0].trials:,} trials"
    return Table(title, [Column("Workload"), *columns], rows, note=note)
