"""The tables of the overhead study. All except the sweep tables cover its main configuration."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from liteseal.benchmarks.overhead.attribution import STALL_CAUSES
from liteseal.benchmarks.overhead.published import ORIGINAL_RATES, PAPER_MEAN, PAPER_TABLE, PaperRow
from liteseal.benchmarks.overhead.results import (
    ConfigSummary,
    RunMetrics,
    SeedSpread,
    compute_geometric_mean_percent,
    compute_mean,
)
from liteseal.benchmarks.overhead.study import Findings, get_best_baseline
from liteseal.benchmarks.sweeps import AXES, find_differing_axes, format_label
from liteseal.soc.config import SoCConfig
from liteseal.support.estimates import Estimate, get_margin, propagate_margins
from liteseal.support.reports.tables import Column, Table
from liteseal.support.sizes import format_size

# Maps each column to the function that computes its cell from a row's item.
type Columns[T] = Mapping[Column, Callable[[T], float | None]]

COUNT, PERCENT, RATIO = "{:,}", "{:z.2f}%", "{:.2f}"
EXTRA_CYCLES = STALL_CAUSES | {"cpu": "CPU"}
ESTIMATES_LABEL = "± marks a sampled estimate and its 95% interval"
_MAX_SWEEP_COLUMNS = 9


@dataclass(frozen=True)
class OverheadColumn(Column):
    """A column of percentages that represent cycle ratios, and so also get a geometric mean."""

    format: str = PERCENT


def format_title_suffix(findings: Findings, config: SoCConfig | None = None, seed: int | None = None) -> str:
    """Return a title's qualifiers, like ` (cache 4K; over 3 seeds)`. Default values are omitted.

    If `config` is None, the suffix describes the whole sweep.
    """
    study, seeds = findings.study, findings.seeds
    non_default_axes = find_differing_axes(study.main_config, SoCConfig())
    axes = [axis for axis in AXES if (config if axis in study.swept_axes else axis in non_default_axes)]
    parts = [format_label(config or study.main_config, axes), str(study.window or "")]
    if len(seeds) > 1:
        parts.append(f"over {len(seeds)} seeds" if seed is None else f"seed {seed}")
    if findings.has_estimates(config):
        parts.append(ESTIMATES_LABEL)
    text = "; ".join(filter(None, parts))
    return text and f" ({text})"


def build_overhead_table(findings: Findings) -> Table:
    config = findings.study.main_config
    columns: Columns[RunMetrics] = {
        Column("Instructions", COUNT): lambda run: run.instructions,
        Column("Cycles\nunprotected", COUNT): lambda run: run.cycles_off,
        Column("Cycles\nprotected", COUNT): lambda run: run.cycles_on,
        OverheadColumn("Overhead"): lambda run: run.overhead_percent,
        OverheadColumn("Without\ntag cache"): lambda run: run.overhead_no_tag_cache_percent,
        OverheadColumn("Against the\nbest baseline"): lambda run: run.overhead_best_percent,
        Column("Fills per\n1,000 cycles", RATIO): lambda run: run.fills_per_1000_cycles,
    }
    onchip = config.memory.onchip_bytes
    note = (
        f"On chip: {onchip['cache']:,} bytes of cache, {onchip['tags']:,} of tags, "
        f"{onchip['timestamps']:,} of timestamps."
    )
    if findings.study.best_baseline and config.protection:
        cache = get_best_baseline(config).cache_bytes
        note += f"\nThe best baseline is unprotected, with {cache:,} bytes of cache and early restart."
    return _build_main_table(findings, "Overhead of protection", columns, note)


def build_seed_table(findings: Findings) -> Table | None:
    config = findings.study.main_config
    if not (spreads := findings.compute_spreads(config)):
        return None
    percent = "{:z.3f}%"
    overheads = {run.workload: run.overhead_percent for run in findings.get_averaged_metrics(config)}
    columns: Columns[SeedSpread] = {
        Column("Seeds", COUNT): lambda spread: spread.seeds,
        Column("Overhead", percent): lambda spread: overheads[spread.workload],
        Column("Standard\ndeviation", "± {:.3f}"): lambda spread: spread.stdev_overhead_percent,
        Column("Lowest", percent): lambda spread: spread.min_overhead_percent,
        Column("Highest", percent): lambda spread: spread.max_overhead_percent,
    }
    rows = [[spread.workload, *(cell(spread) for cell in columns.values())] for spread in spreads]
    summary = findings.compute_summary(config).attach_margins()
    footer = ["Mean", "", summary.mean_overhead_percent, summary.stdev_mean_overhead_percent, "", ""]
    title = f"How the overhead varies with the seed{format_title_suffix(findings, config)}"
    note = "The deviation is in points, and that of the mean is over the means that the seeds gave."
    return Table(title, [Column("Workload"), *columns], rows, footer if len(rows) > 1 else (), note)


def build_working_set_table(findings: Findings, best: bool = False) -> Table | None:
    config = findings.study.main_config
    cells = {
        (run.pattern, run.working_set_bytes or 0): 1 + percent / 100
        for run in findings.get_averaged_metrics(config)
        if (percent := run.overhead_best_percent if best else run.overhead_percent) is not None
    }
    if not cells:
        return None
    patterns, sizes = dict.fromkeys(key[0] for key in cells), sorted({key[1] for key in cells})
    baseline = "the best baseline's" if best else "unprotected ones"
    title = f"Protected cycles over {baseline}, by working set{format_title_suffix(findings, config)}"
    columns = [Column("Pattern"), *(Column(format_size(size), RATIO) for size in sizes)]
    return Table(title, columns, [[name, *(cells.get((name, size)) for size in sizes)] for name in patterns])


def build_stock_table(findings: Findings) -> Table:
    protection = "on" if findings.study.main_config.protection else "off"
    columns: Columns[RunMetrics] = {
        Column("Stock LiteX,\nunprotected", COUNT): lambda run: run.cycles_stock,
        Column(f"LiteSeal,\nprotection {protection}", COUNT): lambda run: run.cycles_on or run.cycles_off,
        Column("Fewer\ncycles", PERCENT): lambda run: run.saving_against_stock_percent,
    }
    note = "Stock LiteX has its own L2 of the same size. The gain is the cache's, not the engine's."
    return _build_main_table(findings, "Cycles against stock LiteX", columns, note)


def build_paper_table(findings: Findings) -> Table:
    """Build the paper's Table 1. For the bundled workloads, the published row follows each measured one."""
    columns: Columns[RunMetrics | PaperRow] = {
        Column("Instructions", COUNT): lambda run: run.instructions,
        Column("Instruction\nhits", PERCENT): lambda run: run.instruction_hit_percent,
        Column("Data\nhits", PERCENT): lambda run: run.data_hit_percent,
        Column("Write-back\ncache hits", PERCENT): lambda run: run.cache_hit_percent,
        Column("CPI\nwithout", RATIO): lambda run: run.cpi_off,
        Column("CPI\nwith", RATIO): lambda run: run.cpi_on,
        OverheadColumn("Overhead"): lambda run: run.overhead_percent,
    }
    note = "Instruction and data hits are those of VexRiscv's own caches; data hits count loads."
    table = _build_main_table(findings, "Hit rates and cycles per instruction", columns, note)
    if not findings.size or any(row[0] not in PAPER_TABLE for row in table.rows):
        return table

    def build_published_row(row: PaperRow) -> list[object]:
        return ["", "paper", *(columns[column](row) for column in table.columns[1:])]

    paired: list[Sequence[object]] = []
    for name, *values in table.rows:
        paired += [[name, "here", *values], build_published_row(PAPER_TABLE[str(name)])]
    has_all_workloads = len(table.rows) == len(PAPER_TABLE)
    means = (
        [["Mean", "here", *table.footer[1:]], build_published_row(PAPER_MEAN)] if has_all_workloads else []
    )
    note += "\nThe paper's read hits are under data hits, and its write hits under the write-back cache's."
    headings = [table.columns[0], Column("Source"), *table.columns[1:]]
    return Table(table.title, headings, paired, note=note, extra_footers=means)


def build_extra_cycles_table(findings: Findings) -> Table:
    share = "{:z.3f}%"
    columns: Columns[RunMetrics] = {
        **{
            Column(heading, share): partial(compute_extra_cycle_share, cause)
            for cause, heading in EXTRA_CYCLES.items()
        },
        Column("Sum", share): lambda run: run.overhead_percent,
        Column("Extra\ncycles", COUNT): _compute_extra_cycles,
    }
    note = (
        "Each is a stall counter of the protected SoC minus that of the unprotected one, as a share of the "
        "unprotected cycles.\nCPU is the rest: mostly stalls that the processor hides behind other work."
    )
    return _build_main_table(findings, "Where the extra cycles went", columns, note)


def compute_extra_cycle_share(cause: str, run: RunMetrics) -> float | None:
    """Return the extra cycles of `run` due to `cause`, in percent of the unprotected cycles."""
    if not run.extra_cycles:
        return None
    return propagate_margins(
        lambda counts: 100 * counts[0] / counts[1], [run.extra_cycles[cause], run.cycles_off]
    )


def _compute_extra_cycles(run: RunMetrics) -> float | None:
    if run.cycles_on is None:
        return None
    # The two SoCs' errors are paired, so the margin of their difference follows from the overhead's.
    extra_cycles, margin = round(run.cycles_on - run.cycles_off), get_margin(run.overhead_percent)
    return extra_cycles if margin is None else Estimate(extra_cycles, margin * run.cycles_off / 100)


def build_memory_load_table(findings: Findings) -> Table:
    def get_original_rates(run: RunMetrics) -> tuple[float | None, float | None]:
        return ORIGINAL_RATES.get(run.workload, (None, None)) if findings.size else (None, None)

    columns: Columns[RunMetrics] = {
        Column("Fills", RATIO): lambda run: run.fills_per_1000_cycles,
        Column("Original's\nfills", RATIO): lambda run: get_original_rates(run)[0],
        Column("Write-backs", RATIO): lambda run: run.writebacks_per_1000_cycles,
        Column("Original's\nwrite-backs", RATIO): lambda run: get_original_rates(run)[1],
    }
    note = "The MiBench originals were measured as with --size small --protection off --cache 8K --ways 1."
    note += "\nMiBench has no ecc, so the originals' means are of the others."
    title = "Lines moved per 1,000 unprotected cycles"
    return _build_main_table(
        findings, title, columns, note if findings.size and findings.set != "memory" else ""
    )


def get_sweep_metric(findings: Findings) -> tuple[Column, Callable[[RunMetrics], float | None]]:
    """Return the column and the accessor of the metric that compares a sweep's configurations."""
    if findings.study.main_config.protection:
        return OverheadColumn("Overhead"), lambda run: run.overhead_percent
    return Column("Cycles per instruction", RATIO), lambda run: run.cpi_off


def build_sweep_workload_table(findings: Findings) -> Table | None:
    """Build a table with one column per configuration, or return None if there are too many."""
    study = findings.study
    if len(study.configs) > _MAX_SWEEP_COLUMNS:
        return None
    column, get_metric = get_sweep_metric(findings)
    columns = {}
    for config in study.configs:
        by_name = {run.workload: get_metric(run) for run in findings.get_averaged_metrics(config)}
        columns[replace(column, heading=study.format_label(config).replace(", ", "\n"))] = by_name.get
    names = {run.workload: run.workload for run in findings.get_metrics()}
    return build_workload_table(
        f"{column.heading} by configuration{format_title_suffix(findings)}", names, columns
    )


def build_sweep_summary_table(findings: Findings) -> Table:
    columns: Columns[ConfigSummary] = {
        Column("Workloads", COUNT): lambda summary: summary.workloads,
        Column("Mean\noverhead", PERCENT): lambda summary: summary.mean_overhead_percent,
        Column("Standard\ndeviation", "± {:.3f}"): lambda summary: summary.stdev_mean_overhead_percent,
        Column("Geometric\nmean", PERCENT): lambda summary: summary.geometric_mean_overhead_percent,
        Column("Largest", PERCENT): lambda summary: summary.max_overhead_percent,
        OverheadColumn("Without\ntag cache"): lambda summary: summary.mean_overhead_no_tag_cache_percent,
        OverheadColumn("Against the\nbest baseline"): lambda summary: summary.mean_overhead_best_percent,
        Column("Fewer cycles\nthan stock", PERCENT): lambda summary: (
            summary.mean_saving_against_stock_percent
        ),
        Column("Fills per\n1,000 cycles", RATIO): lambda summary: summary.mean_fills_per_1000_cycles,
        Column("Cache\nbytes", COUNT): lambda summary: summary.onchip_bytes["cache"],
        Column("Tag\nbytes", COUNT): lambda summary: summary.onchip_bytes["tags"],
        Column("Timestamp\nbytes", COUNT): lambda summary: summary.onchip_bytes["timestamps"],
    }
    summaries = [findings.compute_summary(config).attach_margins() for config in findings.study.configs]
    cells = _compute_cells(columns, summaries)
    rows = list(zip((summary.configuration for summary in summaries), *cells.values(), strict=True))
    note = "Each configuration is measured against its own baseline."
    if len({summary.workloads for summary in summaries}) > 1:
        note += "\nSome workloads failed, so these means are not all over the same ones."
    title = f"Means and on-chip memory{format_title_suffix(findings)}"
    return Table(title, [Column("Configuration"), *cells], rows, note=note)


def _compute_cells[T](columns: Columns[T], rows: Sequence[T]) -> dict[Column, list[float | None]]:
    """Return the cells of each of `columns` for `rows`, omitting empty columns."""
    cells = {column: [cell(row) for row in rows] for column, cell in columns.items()}
    return {column: values for column, values in cells.items() if any(value is not None for value in values)}


def _build_main_table(findings: Findings, title: str, columns: Columns[RunMetrics], note: str) -> Table:
    config = findings.study.main_config
    runs = {run.workload: run for run in findings.get_averaged_metrics(config)}
    return build_workload_table(title + format_title_suffix(findings, config), runs, columns, note)


def build_workload_table[T](
    title: str, workloads: Mapping[str, T], columns: Columns[T], note: str = ""
) -> Table:
    """Build a table with one row per workload, and a footer with the means of the non-count columns."""
    cells = _compute_cells(columns, list(workloads.values()))
    means = ["" if column.format == COUNT else compute_mean(values) for column, values in cells.items()]
    geometric = [
        compute_geometric_mean_percent(cells[column]) if isinstance(column, OverheadColumn) else ""
        for column in cells
    ]
    rows = list(zip(workloads, *cells.values(), strict=True))
    if len(rows) == 1:
        return Table(title, [Column("Workload"), *cells], rows, note=note)
    extra_footers = [["Geometric mean", *geometric]] if any(cell != "" for cell in geometric) else []
    return Table(title, [Column("Workload"), *cells], rows, ["Mean", *means], note, extra_footers)
