"""Reports the fault study as a table and as survival curves."""

from pathlib import Path

from liteseal.attacks.faults.results import FaultResults, SoCFaultResult
from liteseal.attacks.scenario import Outcome
from liteseal.support.reports.plots import plot_lines
from liteseal.support.reports.report import Figure, Report, ReportLayout
from liteseal.support.reports.tables import Column, Table
from liteseal.support.text import escape_unprintable

LAYOUT = ReportLayout(tables=["lives"], figures=["survival"])

_COUNT_COLUMNS = ("Survived", "Locked", "Corrupted", "Flips", "Corrections")
_CURVE_POINTS = 25


def build_table(results: FaultResults) -> Table:
    return Table(
        f"Fault trials of {escape_unprintable(results.victim)}",
        [
            Column("SoC"),
            *(Column(name, "{:,}") for name in _COUNT_COLUMNS),
            Column("Mean cycles to a lock", "{:,.0f}"),
        ],
        [
            [
                soc.name,
                *map(soc.count_outcomes, (Outcome.HARMLESS, Outcome.DETECTED, Outcome.CORRUPTED)),
                sum(trial.flips for trial in soc.lives),
                sum(trial.corrections for trial in soc.lives),
                soc.mean_cycles_to_lock,
            ]
            for soc in results.socs
        ],
        note=f"{results.rate:g} flips per million cycles, on {results.exposed_bytes:,} bytes. "
        f"A complete run takes {results.socs[0].clean_cycles:,} cycles.",
    )


def _compute_survival_percent(soc: SoCFaultResult, cycle: float) -> float:
    return (
        100
        * sum(trial.outcome is Outcome.HARMLESS or trial.cycles > cycle for trial in soc.lives)
        / len(soc.lives)
    )


def build_report(results: FaultResults) -> Report:
    max_cycles = max(trial.cycles for soc in results.socs for trial in soc.lives)
    cycles = [max_cycles * point / _CURVE_POINTS for point in range(_CURVE_POINTS + 1)]
    curves = {soc.name: [_compute_survival_percent(soc, cycle) for cycle in cycles] for soc in results.socs}
    plot = plot_lines(
        [cycle / 1e6 for cycle in cycles], curves, "Millions of cycles from main", "Still running, %"
    )
    return Report(
        results=results,
        rows=[
            {"soc": soc.name, "trial": index, **trial.to_json()}
            for soc in results.socs
            for index, trial in enumerate(soc.lives)
        ],
        tables={"lives": build_table(results)},
        figures={"survival": Figure(plot, "The percentage of trials in which the engine has not locked.")},
        template=Path(__file__).with_name("report.html"),
    )
