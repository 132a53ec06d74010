"""Builds the report of `liteseal speed`."""

from pathlib import Path

from liteseal.benchmarks.sim_speed.results import SpeedResults
from liteseal.support.reports.report import Report, ReportLayout
from liteseal.support.reports.tables import Table

LAYOUT = ReportLayout(tables=["speed"])


def build_report(results: SpeedResults, table: Table) -> Report:
    return Report(
        results=results,
        rows=[run.to_json() for run in results.runs],
        tables={"speed": table},
        template=Path(__file__).with_name("report.html"),
    )
