"""The plots and summary metrics of the overhead study. Each label names its workloads and SoC."""

from collections.abc import Callable, Mapping, Sequence

from liteseal.benchmarks import sweeps
from liteseal.benchmarks.overhead import tables, throughput
from liteseal.benchmarks.overhead.published import PAPER_TABLE
from liteseal.benchmarks.overhead.results import (
    ConfigSummary,
    RunMetrics,
    compute_geometric_mean_percent,
    compute_mean,
)
from liteseal.benchmarks.overhead.study import Findings
from liteseal.soc.config import SoCConfig
from liteseal.support.estimates import format_number
from liteseal.support.reports import plots
from liteseal.support.reports.report import Figure
from liteseal.support.sizes import KIB, format_size

OVERHEAD = "Overhead (%)"
_ERROR_BARS = ". Error bars are one standard deviation"
_MAX_SERIES = len(plots.PALETTE)


def get_axis_figure_name(axis: str) -> str:
    return f"sweep_{sweeps.AXES[axis].name.replace('-', '_')}"


def build_summary_metrics(findings: Findings) -> list[tuple[str, str]]:
    """Return pairs of a formatted value and its label. For a sweep they cover all configurations."""
    study = findings.study
    summaries = [
        summary.attach_margins()
        for summary in map(findings.compute_summary, study.configs)
        if summary.mean_overhead_percent is not None
    ]
    main = findings.compute_summary(study.main_config).attach_margins()
    metrics: list[tuple[float | None, str]] = []

    def format_workloads(summary: ConfigSummary) -> str:
        first_workload = findings.get_averaged_metrics(summary.config)[0].workload
        return f"of {first_workload}" if summary.workloads == 1 else f"of {summary.workloads} workloads"

    def format_config(summary: ConfigSummary) -> str:
        return tables.format_title_suffix(findings, summary.config)

    if summaries:
        low, high = (
            select(summaries, key=lambda summary: summary.mean_overhead_percent or 0) for select in (min, max)
        )
        worst = max(summaries, key=lambda summary: summary.max_overhead_percent or 0)
        several = worst.workloads > 1
        metric_name = "mean overhead" if several else "overhead"
        if len(summaries) > 1:
            metrics.append(
                (
                    low.mean_overhead_percent,
                    f"lowest {metric_name} {format_workloads(low)}{format_config(low)}",
                )
            )
            metrics.append(
                (
                    high.mean_overhead_percent,
                    f"highest {metric_name} {format_workloads(high)}{format_config(high)}",
                )
            )
        else:
            metrics.append(
                (low.mean_overhead_percent, f"{metric_name} {format_workloads(low)}{format_config(low)}")
            )
            geometric = low.geometric_mean_overhead_percent if several else None
            metrics.append((geometric, f"geometric mean {format_workloads(low)}{format_config(low)}"))
        largest = worst.max_overhead_percent if several else None
        metrics.append((largest, f"largest overhead, of {worst.max_overhead_workload}{format_config(worst)}"))
    variants: dict[str, Callable[[RunMetrics], float | None]] = {
        "without a tag cache": lambda run: run.overhead_no_tag_cache_percent,
        "against the best baseline": lambda run: run.overhead_best_percent,
    }
    for variant, overhead in variants.items():
        metrics.append(
            _summarize_mean_and_worst(
                findings.get_averaged_metrics(main.config), overhead, variant + format_config(main)
            )
        )
    saving = main.mean_saving_against_stock_percent
    metrics.append((saving, f"fewer cycles than stock LiteX, on the mean{format_config(main)}"))
    sizes = sorted(_get_onchip_kib(config) for config in study.configs)
    onchip = "\N{EN DASH}".join(dict.fromkeys(f"{size:.1f}" for size in (sizes[0], sizes[-1])))
    formatted = [
        (format_number(tables.PERCENT, percent), label) for percent, label in metrics if percent is not None
    ]
    return [*formatted, (onchip, "KiB on chip for cache, tags and timestamps")]


def _summarize_mean_and_worst(
    runs: Sequence[RunMetrics], overhead: Callable[[RunMetrics], float | None], description: str
) -> tuple[float | None, str]:
    """Return the mean `overhead` and a label with the worst case, which may exceed the overall largest."""
    percents = {run.workload: percent for run in runs if (percent := overhead(run)) is not None}
    if len(percents) < 2:
        return compute_mean(percents.values()), f"overhead {description}"
    worst = max(percents, key=percents.__getitem__)
    label = f"mean overhead {description}, and {format_number(tables.PERCENT, percents[worst])} for {worst}"
    return compute_mean(percents.values()), label


def build_figures(findings: Findings) -> dict[str, Figure]:
    """Return the figures for which `findings` has data, by name."""
    study = findings.study
    figures = _build_main_figures(findings) if findings.get_metrics(study.main_config) else {}
    if study.swept_axes and findings.get_metrics():
        figures |= _SweepPlotter(findings).build_figures()
    if findings.throughput:
        caption = "Cycles against blocks, as in the paper's Figure 13"
        figures["throughput"] = Figure(throughput.plot_cycles(findings.throughput), caption)
    return figures


def plot_bars_with_means(
    names: Sequence[str],
    series: plots.Series,
    y_label: str,
    errors: Mapping[str, tuple[Mapping[str, float], float | None]] | None = None,
) -> plots.Plot:
    """Plot `series` and its means. `errors` maps a series to the deviations by workload and of the mean."""
    means: dict[str, Callable[[Sequence[float | None]], float | None]] = {}
    if len(names) > 1:
        means = {"mean": compute_mean} | (
            {"geomean": compute_geometric_mean_percent} if y_label == OVERHEAD else {}
        )
    extended = {
        label: [*values, *(compute_mean(values) for compute_mean in means.values())]
        for label, values in series.items()
    }
    error_bars = {
        label: [*map(deviations.get, names), *[mean_deviation, None][: len(means)]]
        for label, (deviations, mean_deviation) in (errors or {}).items()
    }
    return plots.plot_bars([*names, *means], extended, y_label, errors=error_bars, summary_count=len(means))


def _get_deviations(findings: Findings, config: SoCConfig) -> tuple[dict[str, float], float | None]:
    by_workload = {
        spread.workload: spread.stdev_overhead_percent for spread in findings.compute_spreads(config)
    }
    return by_workload, findings.compute_summary(config).stdev_mean_overhead_percent


def _build_main_figures(findings: Findings) -> dict[str, Figure]:
    study, config = findings.study, findings.study.main_config
    rows, title_suffix = findings.get_averaged_metrics(config), tables.format_title_suffix(findings, config)
    figures = {}
    if config.protection and findings.set == "memory":
        figures["working_sets"] = Figure(
            _plot_by_working_set(findings, lambda run: run.overhead_percent),
            f"Overhead against working set{title_suffix}",
        )
        if study.best_baseline:
            plot = _plot_by_working_set(findings, lambda run: run.overhead_best_percent)
            figures["working_sets_best"] = Figure(
                plot, f"Overhead over the best baseline against working set{title_suffix}"
            )
        # Bars for every pattern over every working set would be too many to read.
        largest = max(run.working_set_bytes or 0 for run in rows)
        rows = [run for run in rows if run.working_set_bytes == largest]
    names = [row.workload for row in rows]
    if config.protection and findings.set != "memory":
        series = {"LiteSeal": [row.overhead_percent for row in rows]}
        if study.no_tag_cache:
            series["without its tag cache"] = [row.overhead_no_tag_cache_percent for row in rows]
        if study.best_baseline:
            series["against the best baseline"] = [row.overhead_best_percent for row in rows]
        if findings.size and set(names) <= set(PAPER_TABLE):
            series["Zhang et al., on their platform"] = [PAPER_TABLE[name].overhead_percent for name in names]
        plot = plot_bars_with_means(names, series, OVERHEAD, {"LiteSeal": _get_deviations(findings, config)})
        figures["overhead"] = Figure(
            plot, f"Extra cycles with protection{title_suffix}{_get_error_bar_note(findings)}"
        )
    if config.protection:
        causes = {
            label: [tables.compute_extra_cycle_share(cause, row) for row in rows]
            for cause, label in tables.EXTRA_CYCLES.items()
        }
        plot = plots.plot_bars(names, causes, "Extra cycles (%)", stacked=True)
        figures["extra_cycles"] = Figure(
            plot, f"Extra cycles by cause, from the hardware's counters{title_suffix}"
        )
    if study.stock:
        savings = {"LiteSeal": [row.saving_against_stock_percent for row in rows]}
        plot = plot_bars_with_means(names, savings, "Fewer cycles than stock LiteX (%)")
        figures["stock"] = Figure(plot, f"Cycles saved{title_suffix}")
    return figures


def _get_error_bar_note(findings: Findings) -> str:
    if findings.has_estimates():
        return ". Error bars of estimates are 95% intervals"
    return _ERROR_BARS if findings.compute_spreads() else ""


def _plot_by_working_set(findings: Findings, get_value: Callable[[RunMetrics], float | None]) -> plots.Plot:
    config = findings.study.main_config
    runs = {
        (run.pattern or "", run.working_set_bytes or 0): run for run in findings.get_averaged_metrics(config)
    }
    patterns, sizes = dict.fromkeys(key[0] for key in runs), sorted({key[1] for key in runs})

    def build_curves(get_metric: Callable[[RunMetrics], float | None]) -> plots.Series:
        return {
            pattern: [get_metric(runs[pattern, size]) if (pattern, size) in runs else None for size in sizes]
            for pattern in patterns
        }

    deviations, _ = _get_deviations(findings, config)
    is_overhead = all(get_value(run) == run.overhead_percent for run in runs.values())
    errors = build_curves(lambda run: deviations.get(run.workload)) if is_overhead else None
    y_label = OVERHEAD if len(patterns) > 1 else f"Overhead of {next(iter(patterns))} (%)"
    return plots.plot_lines(
        list(map(format_size, sizes)), build_curves(get_value), "Working set (bytes)", y_label, errors=errors
    )


def _get_onchip_kib(config: SoCConfig) -> float:
    return sum(config.memory.onchip_bytes.values()) / KIB


class _SweepPlotter:
    """Plots a sweep by workload, against each swept option, and against on-chip memory size."""

    def __init__(self, findings: Findings) -> None:
        self._findings, self._study = findings, findings.study
        column, self._get_metric = tables.get_sweep_metric(findings)
        self._metric_name, self._unit = column.heading, " (%)" if "%" in column.format else ""
        self._names = list(dict.fromkeys(run.workload for run in findings.get_metrics()))
        self._mean_label = (
            f"Mean {self._metric_name.lower()}" if len(self._names) > 1 else self._metric_name
        ) + self._unit
        self._summaries = {
            config: findings.compute_summary(config).attach_margins() for config in self._study.configs
        }
        self._means = {
            config: compute_mean(map(self._get_metric, findings.get_averaged_metrics(config)))
            for config in self._summaries
        }

    def build_figures(self) -> dict[str, Figure]:
        figures = {
            get_axis_figure_name(axis): self._plot_against_axis(axis) for axis in self._study.swept_axes
        }
        figures["sweep_onchip"] = self._plot_against_onchip_bytes()
        if len(self._study.configs) <= _MAX_SERIES and self._findings.set != "memory":
            figures["sweep"] = self._plot_by_workload()
        return figures

    def _format_caption(self, x_description: str, note: str = "") -> str:
        workload_description = self._names[0] if len(self._names) == 1 else f"{len(self._names)} workloads"
        title_suffix = tables.format_title_suffix(self._findings)
        notes = note + _get_error_bar_note(self._findings)
        return f"{self._metric_name} of {workload_description} {x_description}{title_suffix}{notes}"

    def _plot_by_workload(self) -> Figure:
        series, errors = {}, {}
        for config in self._study.configs:
            values = {
                run.workload: self._get_metric(run) for run in self._findings.get_averaged_metrics(config)
            }
            series[self._study.format_label(config)] = list(map(values.get, self._names))
            errors[self._study.format_label(config)] = _get_deviations(self._findings, config)
        plot = plot_bars_with_means(self._names, series, self._metric_name + self._unit, errors)
        by_cache = self._study.swept_axes == ["cache_bytes"]
        return Figure(
            plot,
            self._format_caption(
                "by cache size, as in the paper's Figure 12" if by_cache else "by configuration"
            ),
        )

    def _plot_against_axis(self, axis: str) -> Figure:
        option, other_axes = sweeps.AXES[axis], [other for other in self._study.swept_axes if other != axis]
        values = list(dict.fromkeys(getattr(config, axis) for config in self._study.configs))
        is_number = isinstance(values[0], int)
        values = sorted(values) if is_number else values
        # A curve for each combination of the other options, with a configuration for each value of this one.
        curves: dict[str, dict[object, SoCConfig]] = {}
        for config in self._study.configs:
            curves.setdefault(sweeps.format_label(config, other_axes) or "mean", {})[
                getattr(config, axis)
            ] = config
        note = ""
        if len(curves) > _MAX_SERIES:
            main_label = sweeps.format_label(self._study.main_config, other_axes)
            curves, note = {main_label: curves[main_label]}, f", with {main_label}"

        def build_series(
            name: str, get_metric: Callable[[ConfigSummary], float | None]
        ) -> list[float | None]:
            return [
                get_metric(self._summaries[curves[name][v]]) if v in curves[name] else None for v in values
            ]

        series = {name: build_series(name, lambda summary: self._means[summary.config]) for name in curves}
        errors = {
            name: build_series(name, lambda summary: summary.stdev_mean_overhead_percent) for name in curves
        }
        y_label = self._mean_label
        if not other_axes and len(self._names) > 1 and self._study.main_config.protection:
            series["geometric mean"] = build_series(
                "mean", lambda summary: summary.geometric_mean_overhead_percent
            )
            series["largest"] = build_series("mean", lambda summary: summary.max_overhead_percent)
            y_label = OVERHEAD
        names = [option.format_value(value) for value in values]
        x_label = option.name.replace("-", " ").capitalize() + " (bytes)" * axis.endswith("_bytes")
        plot = plots.plot_lines(names, series, x_label, y_label, errors=errors, joined=is_number)
        return Figure(plot, self._format_caption(f"against --{option.name}", note))

    def _plot_against_onchip_bytes(self) -> Figure:
        points = {
            config: (_get_onchip_kib(config), value)
            for config, value in self._means.items()
            if value is not None
        }
        labelled, note = list(points), ""
        if len(points) > _MAX_SERIES:
            labelled = []
            for config in sorted(points, key=points.__getitem__):
                labelled += [config] if not labelled or points[config][1] < points[labelled[-1]][1] else []
            note = ". A configuration is named if it does better than every smaller one"
        label = self._study.format_label
        plot = plots.plot_points(
            {label(config): points[config] for config in labelled},
            "Cache, tags and timestamps on chip (KiB)",
            self._mean_label,
            background_points=[point for config, point in points.items() if config not in labelled],
            errors={
                label(config): self._summaries[config].stdev_mean_overhead_percent for config in labelled
            },
        )
        return Figure(plot, self._format_caption("against the memory on chip", note))
