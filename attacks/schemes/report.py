"""Reports the scheme comparison as a table with one column per scheme."""

from collections.abc import Callable
from pathlib import Path

from liteseal.attacks.scenario import Outcome
from liteseal.attacks.schemes.results import SchemeResult, SchemeResults
from liteseal.support.reports.report import Report, ReportLayout
from liteseal.support.reports.tables import Column, Table

LAYOUT = ReportLayout(tables=["schemes"])

_PERCENT_FORMAT, _COUNT_FORMAT = "{:.2f}%", "{:,}"
_NOTE = "Any outcome but corrupted means that the attack failed. Area and bytes cover the cache and engine."


def build_table(results: SchemeResults) -> Table:
    rows: list[list[object]] = []

    def add_row(heading: str, cell_format: str, get_value: Callable[[SchemeResult], object]) -> None:
        values = [get_value(scheme) for scheme in results.schemes]
        if any(cell is not None for cell in values):
            rows.append([heading, *(None if cell is None else cell_format.format(cell) for cell in values)])

    def add_field_rows(prefix: str, cell_format: str, field: str) -> None:
        for name in getattr(results.schemes[-1], field):
            cells = [getattr(scheme, field).get(name) for scheme in results.schemes]
            rows.append(
                [f"{prefix} {name}", *(None if cell is None else cell_format.format(cell) for cell in cells)]
            )

    workload_count = len(results.schemes[-1].overhead_percent)
    add_row(
        f"Overhead, mean of {workload_count} {results.size} workloads",
        _PERCENT_FORMAT,
        lambda s: s.mean_overhead_percent,
    )
    add_field_rows("Overhead,", _PERCENT_FORMAT, "loop_overhead_percent")
    add_row("LUT4", _COUNT_FORMAT, lambda s: s.area and s.area.lut)
    add_row("Flip-flops", _COUNT_FORMAT, lambda s: s.area and s.area.ff)
    add_row("Block RAMs", _COUNT_FORMAT, lambda s: s.area and s.area.bram)
    add_row("Bytes on chip", _COUNT_FORMAT, lambda s: sum(s.onchip_bytes.values()))
    add_field_rows("Attack", "{}", "attacks")
    add_row("Attacks that corrupt", _COUNT_FORMAT, _count_corrupted)
    columns = [Column("Measure"), *(Column(scheme.scheme, "{}") for scheme in results.schemes)]
    return Table("What each scheme costs, and what it stops", columns, rows, note=_NOTE)


def _count_corrupted(scheme: SchemeResult) -> int | None:
    return list(scheme.attacks.values()).count(Outcome.CORRUPTED) if scheme.attacks else None


def build_report(results: SchemeResults) -> Report:
    return Report(
        results=results,
        rows=[scheme.to_json() for scheme in results.schemes],
        tables={"schemes": build_table(results)},
        template=Path(__file__).with_name("report.html"),
    )
