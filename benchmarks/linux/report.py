"""Reports of the Linux study: the overhead of each workload, and its causes."""

from pathlib import Path

from liteseal.benchmarks.linux.results import LinuxResults
from liteseal.benchmarks.overhead.attribution import STALL_CAUSES
from liteseal.support.reports.report import Report, ReportLayout
from liteseal.support.reports.tables import Column, Table

LAYOUT = ReportLayout(tables=["overhead", "extra_cycles"])

_COUNT, _PERCENT, _SIGNED = "{:,}", "{:.2f}%", "{:+.2f}%"
_OVERHEAD_COLUMNS = (
    Column("Workload"),
    Column("Unprotected", _COUNT),
    Column("Protected", _COUNT),
    Column("Overhead", _PERCENT),
    Column("Instructions", _SIGNED),
)
_CAUSE_COLUMNS = (
    Column("Workload"),
    *(Column(label, _PERCENT) for label in (*STALL_CAUSES.values(), "Other")),
)
_NOTE = "Instructions: how many more the protected SoC retires, since its timer interrupts differ."


def build_tables(results: LinuxResults) -> list[Table]:
    """Return two tables for each configuration: the overheads, and their causes."""
    tables = []
    for summary in results.summaries:
        runs = [run for run in results.runs if run.config == summary.config]
        overhead_rows = [
            (
                run.workload,
                run.cycles_off,
                run.cycles_on,
                run.overhead_percent,
                run.instructions_difference_percent,
            )
            for run in runs
        ]
        cause_rows = [
            (run.workload, *(100 * extra / run.cycles_off for extra in run.extra_cycles.values()))
            for run in runs
        ]
        mean = ("Mean", "", "", summary.mean_overhead_percent, "")
        tables += [
            Table(
                f"Cycles under Linux {results.kernel} ({summary.configuration})",
                _OVERHEAD_COLUMNS,
                overhead_rows,
                mean,
                _NOTE,
            ),
            Table(f"The overhead by cause ({summary.configuration})", _CAUSE_COLUMNS, cause_rows),
        ]
    return tables


def build_report(results: LinuxResults) -> Report:
    tables = build_tables(results)
    return Report(
        results=results,
        rows=[
            {key: value for key, value in run.to_json().items() if not isinstance(value, dict)}
            for run in results.runs
        ],
        tables={"overhead": tables[::2], "extra_cycles": tables[1::2]},
        template=Path(__file__).with_name("report.html"),
    )
