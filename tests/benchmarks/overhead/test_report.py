"""Report contents, from fake runs whose expected metrics can be computed directly."""

import csv
import json
import re
from collections import Counter
from dataclasses import replace

import pytest

from liteseal.benchmarks.overhead import figures, report, study
from liteseal.benchmarks.overhead.study import Role, Study
from liteseal.benchmarks.programs.loops import COUNTS_FILE, Loop
from liteseal.benchmarks.sweeps import sweep
from liteseal.cores.memory.events import Event
from liteseal.sim.runs import Ending, Profile
from liteseal.support.errors import LiteSealError
from liteseal.support.reports.report import write_report
from tests.benchmarks.overhead.test_study import create_fake_run, create_workload


@pytest.fixture
def run_study(monkeypatch):
    def run(plan, workloads, measure):
        def measure_workloads(workloads, configs, *_):
            return {w.name: {config: measure(w, config) for config in configs} for w in workloads}

        monkeypatch.setattr(study, "measure_workloads", measure_workloads)
        return plan.run(workloads)

    return run


def create_fake_measure(get_percent):
    """Return a fake measurement function whose overhead is `get_percent(workload, config)`."""
    return lambda w, config: create_fake_run(
        config, cycles=1000 + config.protection * 10 * get_percent(w, config)
    )


def test_geometric_mean_uses_ratios(run_study):
    findings = run_study(
        Study(),
        [create_workload("a"), create_workload("b")],
        create_fake_measure(lambda w, _: 300 * (w.name == "a")),
    )
    table = report.build_tables(findings)["overhead"]
    column = [column.heading for column in table.columns].index("Overhead")
    assert [row[0] for row in table.rows] == ["a", "b"]
    assert {row[0]: row[column] for row in table.footers} == pytest.approx(
        {"Mean": 150, "Geometric mean": 100}
    )
    assert ("100.00%", "geometric mean of 2 workloads") in figures.build_summary_metrics(findings)


def test_sweep_summary_metrics_name_configs(run_study):
    def get_percent(w, config):
        return {0: 8, 2048: 2, 8192: 1}[config.tag_cache_bytes] * (2 if w.name == "b" else 1)

    plan = Study(sweep({"tag-cache": "0,2K,8K", "tag-bits": "64"}))
    assert figures.build_summary_metrics(
        run_study(plan, [create_workload("a"), create_workload("b")], create_fake_measure(get_percent))
    )[:3] == [
        ("1.50%", "lowest mean overhead of 2 workloads (tag-bits 64, tag-cache 8K)"),
        ("12.00%", "highest mean overhead of 2 workloads (tag-bits 64, tag-cache 0)"),
        ("16.00%", "largest overhead, of b (tag-bits 64, tag-cache 0)"),
    ]


@pytest.mark.slow
def test_layout_announces_every_file(run_study):
    plan = Study(sweep({"cache": "4K,8K"}), stock=True)
    workloads = [replace(create_workload("a"), seed=seed) for seed in (1, 2)]
    files = report.build_report(run_study(plan, workloads, create_fake_measure(lambda *_: 1))).render_files()
    announced = report.get_layout(plan, ["a"], has_seeds=True).list_file_names()
    assert {name for name in announced if not name.endswith("/")} == files.keys() - {
        "outputs/a/files/parent/file"
    }


def test_sweep_over_sdram_module_and_scheme():
    plan = Study(sweep({"sdram-module": "MT48LC16M16,MT41K64M16", "scheme": "sealed,encrypted"}))
    baselines = {plan.get_socs(config)[Role.OFF] for config in plan.configs}
    assert {(baseline.sdram_module, baseline.port_bits) for baseline in baselines} == {
        ("MT48LC16M16", 16),
        ("MT41K64M16", 128),
    }
    assert len(baselines) == 2
    assert plan.format_label(plan.configs[-1]) == "scheme encrypted, sdram-module MT41K64M16"


@pytest.mark.slow
def test_sweep_plots_and_stale_file_removal(run_study, tmp_path):
    measure = create_fake_measure(lambda _, config: 32768 // config.cache_bytes + config.lanes)
    plan = Study(sweep({"cache": "2K,4K,8K,16K", "lanes": "1,2,4"}))
    write_report(report.build_report(run_study(plan, [create_workload("a")], measure)), tmp_path)
    for name in ("sweep_cache", "sweep_lanes", "sweep_onchip"):
        assert (tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert f"{{{name}.pdf}}" in (tmp_path / "figures.tex").read_text()
    labels = re.findall(r"cache \w+, lanes \d", (tmp_path / "sweep_onchip.svg").read_text())
    assert set(labels) == {f"cache {size}K, lanes 1" for size in (2, 4, 8, 16)}
    assert "cache 2K, lanes 4 & 1 & 20.00\\%" in (tmp_path / "sweep_summary.tex").read_text()

    write_report(report.build_report(run_study(Study(), [create_workload("a")], measure)), tmp_path)
    assert not list(tmp_path.glob("sweep*"))


@pytest.mark.slow
def test_seed_averages_and_error_bars(run_study, tmp_path):
    repeated = [replace(create_workload(name), seed=seed) for seed in (1, 2, 3) for name in "ab"]
    findings = run_study(
        Study(), repeated, create_fake_measure(lambda w, _: w.seed * (3 if "b" in w.name else 1))
    )
    write_report(report.build_report(findings), tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    spreads = [
        (spread["mean_overhead_percent"], spread["stdev_overhead_percent"]) for spread in results["spreads"]
    ]
    assert spreads == [(2, 1), (6, 3)]
    keys = ("workloads", "mean_overhead_percent", "stdev_mean_overhead_percent", "max_overhead_percent")
    assert [results["summary"][0][key] for key in keys] == [2, 4, 2, 6]
    with (tmp_path / "results.csv").open(newline="") as file:
        assert " ".join(row["workload"] + row["seed"] for row in csv.DictReader(file)) == "a1 b1 a2 b2 a3 b3"
    assert "error-bars" in (tmp_path / "overhead.svg").read_text()
    assert report.build_tables(findings)["overhead"].rows[1][:4] == ("b", 500, 1000, 1060)


def test_failed_seed_is_reported_and_excluded(run_study):
    def measure(w, config):
        return (
            LiteSealError("broke")
            if w.name == "b (seed 3)"
            else create_fake_measure(lambda w, _: w.seed)(w, config)
        )

    findings = run_study(
        Study(), [replace(create_workload(n), seed=s) for s in (1, 2, 3) for n in "ab"], measure
    )
    assert list(map(str, findings.failures)) == ["b (seed 3): broke"]
    assert findings.compute_summary(Study().main_config).stdev_mean_overhead_percent == pytest.approx(
        0.5**0.5
    )


def test_window_compares_output_prefix_and_marks_titles(run_study):
    def measure(w, config):
        protected_stdout = {"right": b"out", "wrong": b"oxt", "unexpected": b"ou"}[w.name]
        return create_fake_run(
            config, ending=Ending.WINDOW, exit=0, stdout=protected_stdout if config.protection else b"ou"
        )

    workloads = [
        create_workload("right", exit=1, stdout=b"output"),
        create_workload("wrong"),
        create_workload("unexpected", stdout=b"x"),
    ]
    findings = run_study(Study(instructions=500, skip=2000), workloads, measure)
    assert [failure.workload for failure in findings.failures] == ["wrong", "unexpected"]
    titles = [table.title for table in report.build_tables(findings).values()]
    for title in [*titles, figures.build_summary_metrics(findings)[0][1]]:
        assert "a window of 500 instructions after the first 2,000" in title


def test_overhead_attribution(run_study):
    def measure(_, config):
        on = config.protection
        stacks = {("main", f"f{n}"): Counter(cycles=50 + on * n, stall_tag=on * n) for n in range(12)}
        data = {"table": Counter(stall_dram=9, stall_tag=on * 66, fills=4), "cached": Counter()}
        return create_fake_run(config, profile=Profile(stacks, data, ()))

    findings = run_study(Study(profile=True), [create_workload("a")], measure)
    (profile,) = findings.build_profiles()
    assert (profile.functions[0].name, profile.functions[0].extra_stalls["tag"]) == ("f11", 11)
    assert [(entry.name, entry.cycles_off, entry.extra_cycles) for entry in profile.data] == [
        ("table", 9, 66)
    ]
    rows = report.build_tables(findings)["functions"].rows
    assert (rows[-1][1:3], sum(row[2] for row in rows)) == (["(4 more)", 6], 66)


@pytest.mark.slow
def test_working_set_tables_for_both_baselines(run_study, tmp_path):
    def measure(w, config):
        cycles = (
            80 if config.early_restart else 100 + config.protection * w.loops[0].working_set_bytes // 1024
        )
        words = [cycles, 50, *[1] * len(Event)]
        return create_fake_run(config, {COUNTS_FILE: b"".join(word.to_bytes(4, "little") for word in words)})

    workloads = [replace(create_workload(str(n)), loops=(Loop("copy", n * 1024, 9, 0),)) for n in (20, 100)]
    findings = replace(run_study(Study(best_baseline=True), workloads, measure), size="tiny", set="memory")
    tables = report.build_tables(findings)
    assert tables["working_sets"].rows == [["copy", 1.2, 2]]
    assert tables["working_sets_best"].rows == [["copy", 1.5, 2.5]]
    best = ("100.00%", "mean overhead against the best baseline, and 150.00% for copy-100K")
    assert best in figures.build_summary_metrics(findings)
    write_report(report.build_report(findings), tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert all(
        part in page for part in ("largest overhead, of copy-100K", "Overhead of copy", "best baseline")
    )
    assert (tmp_path / "working_sets_best.pdf").is_file()
