"""Cycle targets of the accelerator study, whose counts are deterministic."""

import gc
import json

import pytest

from liteseal.benchmarks.accelerators import ascon, measurements, sm2_clock, sm2_processor, sm3, sm4
from liteseal.benchmarks.accelerators.parts import Section, Target
from liteseal.benchmarks.accelerators.report import build_report
from liteseal.cli import main
from liteseal.soc.area import Area
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import LiteSealError
from liteseal.support.reports.report import write_report

pytestmark = pytest.mark.slow
TARGET = Target(SoCConfig(), area=False)


def measure_cycles(*names):
    return measurements.measure_timings(
        TARGET, "", [measurements.TimingBenchmark(name, name, "") for name in names]
    ).cycles


def test_sm3_study_via_cli(tmp_path, cli):
    run = cli("cores", "--only", "sm3", "--no-area", "--out", "output directory", "--jobs", 1)
    assert run.returncode == 0, run.stderr
    results = json.loads((tmp_path / "output directory" / "results.json").read_text())
    assert (results["format"], results["area"]) == (1, {})
    assert results["cycles"]["sm3_core_block"] <= 66
    # The driver's link address affects a few cache misses, which change this count by up to five cycles.
    assert 65 <= results["cycles"]["sm3_block"] <= 80 < results["cycles"]["sm3_block_software"]
    assert 65 <= results["cycles"]["sm3_1m_uncached"] / 16384 <= 100
    assert 0 < results["code_bytes"]["sm3"] < results["code_bytes"]["sm3_software"]
    assert b"Zheng: 69 cycles" in run.stdout
    assert "Zheng: 69 cycles" in (tmp_path / "output directory" / "report.html").read_text()


def raise_yosys_error(_target):
    raise LiteSealError("<yosys> failed")


@pytest.mark.usefixtures("in_process_jobs")
def test_failing_part_is_isolated(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sm3, "PARTS", [raise_yosys_error, sm3.measure_size])
    assert main(["cores", "--only", "sm3", "--no-area", "--out", str(tmp_path)]) == 1
    assert capsys.readouterr().err.endswith("error: sm3 raise_yosys_error: <yosys> failed\n")
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["errors"] == {"sm3 raise_yosys_error": "<yosys> failed"}
    assert results["code_bytes"]["sm3"] > 0
    assert "&lt;yosys&gt; failed" in (tmp_path / "report.html").read_text()


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
@pytest.mark.usefixtures("in_process_jobs")
def test_sm2_core_targets_and_tables(monkeypatch, capsys):
    monkeypatch.setattr(sm2_processor, "area", lambda _core: Area(12_345, 1, 2, 3))
    section = sm2_processor.measure_processor(Target(SoCConfig()))
    gc.collect()  # Amaranth warns about unelaborated cores when they are freed.
    assert section.cycles["sm2_mul_fast"] <= 13_000
    assert section.cycles["sm2_mul_compact"] <= 50_000
    for table in section.tables:
        table.print()
    stdout = capsys.readouterr().out
    assert all(value in stdout for value in ("13,662", "12,345", "76,241"))


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
@pytest.mark.usefixtures("in_process_jobs")
def test_sm2_routing_converts_cycles_to_time(tmp_path, monkeypatch):
    monkeypatch.setattr(
        sm2_clock, "place_and_route", lambda *_, **__: sm2_clock.RoutingResult(Area(1, 2, 3, 4), 20.0)
    )
    monkeypatch.setattr(sm2_clock, "measure_core_cycles", lambda *_: {"mul": 9_000, "generator_mul": 3_000})
    assert sm2_clock.measure_clock(TARGET) == Section()
    target = Target(SoCConfig(), area=False, route=True)
    section = sm2_clock.measure_clock(target)
    gc.collect()
    assert [[round(row[3]), row[4]] for row in section.tables[0].rows] == [[450, 150]] * 2 + [[275, None]]
    write_report(build_report(target, {"sm2": [section]}), tmp_path)
    assert json.loads((tmp_path / "results.json").read_text())["fmax_mhz"]["sm2_fast_placed"] == 20.0


def test_sm4_targets():
    cycles = sm4.measure_core(TARGET).cycles
    assert (cycles["sm4_cascade1_block"], cycles["sm4_core_block"]) == (32, 16)
    targets = {"sm4_ecb": 30, "sm4_cbc": 40, "sm4_ctr": 30, "sm4_gcm": 90}
    cycles = measure_cycles(*targets)
    assert {
        name: cycles[name] / 256 for name, max_cycles in targets.items() if cycles[name] > 256 * max_cycles
    } == {}


def test_ascon_targets():
    assert ascon.measure_core(TARGET).cycles["ascon_core_block"] == 13
    cycles = measure_cycles("ascon_aead128", "ascon_aead128_short")
    assert cycles["ascon_aead128"] <= 9000 and cycles["ascon_aead128_short"] <= 700
    assert 10 * cycles["ascon_aead128"] <= cycles["ascon_aead128_software"]
