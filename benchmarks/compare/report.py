"""Compares two result files of one kind. Overhead studies are compared by workload, other kinds by key."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from liteseal.benchmarks.compare import studies
from liteseal.benchmarks.compare.files import ComparedFile
from liteseal.benchmarks.compare.results import ComparisonResults, ValuePair
from liteseal.benchmarks.overhead.results import RunMetrics, Window
from liteseal.support.errors import InputError
from liteseal.support.estimates import Estimate
from liteseal.support.reports.records import Json, flatten_row
from liteseal.support.reports.report import Report
from liteseal.support.reports.tables import Column, Table
from liteseal.support.text import escape_single_line

# For a sweep with more configurations, only the means are shown.
_MAX_DETAILED_CONFIGS = 9
_DETAIL_TABLE_NAMES = ["overhead", *(f"overhead_{number}" for number in range(2, _MAX_DETAILED_CONFIGS + 1))]
_METADATA_KEYS = ("config", "tools", "seed", "seeds", "size", "window", "simulator")
# The keys that identify an element of a list.
_IDENTIFYING_KEYS = ("name", "workload", "scheme", "scenario")
_RUN_KEYS = ("instructions", "cycles_off", "cycles_on", "overhead_percent")


@dataclass(frozen=True)
class FileComparison:
    results: ComparisonResults
    tables: dict[str, Table]
    # Pairs that are plotted, by the name of their table.
    plotted: dict[str, studies.ConfigPair] = field(default_factory=dict)

    def build_report(self) -> Report:
        return Report(
            results=self.results,
            rows=[pair.to_json() for pair in (*self.results.metadata, *self.results.values)],
            tables=self.tables,
            figures={name: figure for name, pair in self.plotted.items() if (figure := pair.build_figure())},
            template=Path(__file__).with_name("report.html"),
        )


def compare_results(a: ComparedFile, b: ComparedFile) -> FileComparison:
    both_paths = f"{escape_single_line(a.path)} and {escape_single_line(b.path)}"
    if a.kind != b.kind:
        kinds = escape_single_line(f"{a.kind} and {b.kind}")
        raise InputError(f"{both_paths} are not results of the same command: their kinds are {kinds}")
    metadata, tables, plotted = [_get_metadata(a), _get_metadata(b)], {}, {}
    if a.study and b.study:
        if not (pairs := studies.match_configs(a.study, b.study)):
            raise InputError(f"{both_paths} have no workload in common")
        for side_metadata, config in zip(metadata, pairs[0].configs, strict=True):
            side_metadata["config"] = config.to_json()
        warnings = studies.collect_warnings(a.study, b.study, pairs)
        values = _pair_values(*(_get_run_values(pairs, side) for side in (0, 1)), ratios=True)
        if len(pairs) > 1:
            tables["configurations"] = studies.build_overview_table(pairs)
        if len(pairs) <= _MAX_DETAILED_CONFIGS:
            plotted = dict(zip(_DETAIL_TABLE_NAMES, pairs, strict=False))
            tables |= {name: pair.build_table() for name, pair in plotted.items()}
    else:
        warnings = _collect_warnings(a, b)
        values = _pair_values(_get_values(a), _get_values(b), ratios=True)
        tables["values"] = _build_difference_table("Results", values)
    results = ComparisonResults(
        compared_kind=a.kind,
        a=escape_single_line(a.path),
        b=escape_single_line(b.path),
        warnings=warnings,
        metadata=_pair_values(*map(flatten_row, metadata), ratios=False),
        values=values,
    )
    return FileComparison(
        results,
        {"circumstances": _build_difference_table("Metadata values", results.metadata)} | tables,
        plotted,
    )


def _get_metadata(file: ComparedFile) -> Json:
    metadata = {key: file.content[key] for key in _METADATA_KEYS if key in file.content}
    if isinstance(seeds := metadata.pop("seeds", None), list):
        metadata["seed"] = ", ".join(map(str, seeds))
    if window := _get_stats_window(file):
        metadata["window"] = window.to_json()
    return metadata


def _get_stats_window(file: ComparedFile) -> Window | None:
    """Return the window that a file of `--stats` has counted, or None for a whole run or another kind."""
    match file.kind, {"skipped": 0} | file.content:
        case "stats", {"skipped": int(skip), "ending": "window", "instructions": int(instructions)}:
            return Window(skip=skip, instructions=instructions)
        case "stats", {"skipped": int(skip)} if skip:
            return Window(skip=skip, instructions=None)
    return None


def _collect_warnings(a: ComparedFile, b: ComparedFile) -> list[str]:
    """Return warnings about signs that `a` and `b` measured different work."""
    warnings = studies.compare_windows(_get_stats_window(a), _get_stats_window(b))
    warnings += studies.compare_sizes(a.content.get("size"), b.content.get("size"))
    match a.content.get("instructions"), b.content.get("instructions"):
        case int(count_a), int(count_b) if not warnings and studies.is_different_work(count_a, count_b):
            warnings.append(f"the work differs: A has {count_a:,} instructions, but B {count_b:,}")
    return warnings


def _get_values(file: ComparedFile) -> Json:
    excluded_keys = (*_METADATA_KEYS, "format", "kind")
    return dict(
        _iterate_leaves({key: value for key, value in file.content.items() if key not in excluded_keys})
    )


def _get_run_values(pairs: Sequence[studies.ConfigPair], side: int) -> Json:
    return {
        f"{name}{pair.title_suffix}.{key}": value
        for pair in pairs
        for name, runs in pair.common_workloads.items()
        for key, value in _iterate_run_values(runs[side])
    }


def _iterate_run_values(run: RunMetrics) -> Iterator[tuple[str, object]]:
    """Yield the compared keys of `run`, each followed by its margin if it is an estimate."""
    for key in _RUN_KEYS:
        if isinstance(value := getattr(run, key), Estimate):
            yield from ((key, value.value), (f"margins.{key}", value.margin))
        else:
            yield key, value


def _pair_values(a: Json, b: Json, *, ratios: bool) -> list[ValuePair]:
    return [
        ValuePair(
            key=key,
            a=a.get(key),
            b=b.get(key),
            change_percent=_compute_percent_change(a.get(key), b.get(key)) if ratios else None,
        )
        for key in a | b
    ]


def _build_difference_table(title: str, pairs: Sequence[ValuePair]) -> Table:
    rows = [
        [pair.key, _format_value(pair.a), _format_value(pair.b), pair.change_percent]
        for pair in pairs
        if pair.a != pair.b
    ]
    columns = [Column("Key"), Column("A", "{}"), Column("B", "{}"), Column("B against A", "{:+z.2f}%")]
    width = len(columns) if any(row[-1] is not None for row in rows) else len(columns) - 1
    note = f"{'The other' if rows else 'All'} {len(pairs) - len(rows):,} values are the same."
    return Table(f"{title} that differ", columns[:width], [row[:width] for row in rows], note=note)


def _iterate_leaves(value: object, key: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(value, list):
        names = [_get_entry_name(entry) for entry in value]
        counts = Counter(names)
        value = {
            name if name and counts[name] == 1 else index: entry
            for index, (name, entry) in enumerate(zip(names, value, strict=True))
        }
    if not isinstance(value, dict):
        yield key, value
        return
    for name, child in value.items():
        if name != "config":
            yield from _iterate_leaves(child, f"{key}.{name}" if key else str(name))


def _get_entry_name(entry: object) -> str:
    return (
        next((str(entry[key]) for key in _IDENTIFYING_KEYS if key in entry), "")
        if isinstance(entry, dict)
        else ""
    )


def _format_value(value: object) -> str | None:
    if isinstance(value, float):
        return f"{value:,.6g}" if abs(value) < 1e6 else f"{value:,.0f}"
    return None if value is None else f"{value:,}" if type(value) is int else escape_single_line(value)[:60]


def _compute_percent_change(a: object, b: object) -> float | None:
    if isinstance(a, int | float) and isinstance(b, int | float) and a and not isinstance(a, bool):
        change = 100 * (float(b) - a) / abs(a)
        return change if math.isfinite(change) else None
    return None
