"""Every study's report has HTML, JSON, CSV and LaTeX, in the files that its layout announces."""

import csv
import json
from pathlib import Path

import pytest

from liteseal.attacks.faults import report as faults
from liteseal.attacks.faults.results import FaultResults
from liteseal.attacks.schemes import report as schemes
from liteseal.attacks.schemes.results import SchemeResults
from liteseal.benchmarks.accelerators import report as accelerators
from liteseal.benchmarks.accelerators.parts import Section, Target
from liteseal.benchmarks.sim_speed import report as speed
from liteseal.benchmarks.sim_speed import versus_litex_sim
from liteseal.benchmarks.sim_speed.results import SpeedResults
from liteseal.soc.config import SoCConfig
from liteseal.support.reports.tables import Column, Table

STORED_DIRECTORY = Path(__file__).parents[2] / "released" / "stored"
NAME = "=<name>"


def create_fault_report():
    trial = {"outcome": "detected", "cycles": 9, "flips": 1, "corrections": 0}
    socs = [{"name": NAME, "clean_cycles": 10, "lives": [trial]}]
    results = FaultResults(config=SoCConfig(), seed=1, victim="v", rate=1, exposed_bytes=64, socs=socs)
    return faults.LAYOUT, faults.build_report(results)


def create_scheme_report():
    scheme = {key: {"a": 1} for key in ["overhead_percent", "loop_overhead_percent", "onchip_bytes"]}
    scheme |= {"scheme": NAME, "mean_overhead_percent": 1, "area": None, "attacks": {"replay": "detected"}}
    return schemes.LAYOUT, schemes.build_report(
        SchemeResults(config=SoCConfig(), seed=1, size="tiny", schemes=[scheme])
    )


def create_speed_report():
    results = SpeedResults.read(STORED_DIRECTORY / "speed.json")
    results = results.model_copy(update={"runs": [results.runs[0].model_copy(update={"workload": NAME})]})
    return speed.LAYOUT, speed.build_report(results, versus_litex_sim.build_table(results.runs))


def create_accelerator_report():
    cycles = {"sm3_block": 1, "sm3_block_software": 9, NAME: 1}
    section = Section(cycles=cycles, tables=[Table("Cycles", [Column("Name")], [[NAME]])])
    report = accelerators.build_report(Target(SoCConfig(), area=False), {"sm3": [section]})
    return accelerators.get_layout(["sm3"]), report


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "create_report"),
    [
        ("faults", create_fault_report),
        ("schemes", create_scheme_report),
        ("speed", create_speed_report),
        ("accelerators", create_accelerator_report),
    ],
)
def test_report_has_every_format(kind, create_report):
    layout, report = create_report()
    files = report.render_files()
    assert files.keys() == set(layout.list_file_names())
    assert json.loads(files["results.json"])["kind"] == kind
    assert any(f"'{NAME}" in row for row in csv.reader(files["results.csv"].splitlines()))
    assert "=&lt;name&gt;" in files["report.html"]
    assert all(r"=\textless{}name\textgreater{}" in files[f"{name}.tex"] for name in layout.tables)
