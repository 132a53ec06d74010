"""The study's arithmetic and validation, on fake runs. tests/commands/test_bench.py has real ones."""

import csv
import json
from dataclasses import replace

import pytest

from liteseal.benchmarks.overhead import study, throughput
from liteseal.benchmarks.overhead.measurement import Measurement
from liteseal.benchmarks.overhead.report import build_report
from liteseal.benchmarks.overhead.study import Role, Study
from liteseal.benchmarks.programs.snapshots import Snapshot
from liteseal.benchmarks.programs.workload import ExpectedResult, Workload, describe_first_difference
from liteseal.benchmarks.sweeps import sweep
from liteseal.cores.memory.events import Event
from liteseal.sim.runs import Ending, Result
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.reports.report import write_report


def create_workload(name, **expected):
    return Workload(name, b"", name, (), Snapshot.from_files({}), expected=ExpectedResult(**expected))


def create_fake_run(config, written=None, **changes):
    cycles = 1250 if config.stock else 1000 + config.protection * (10 if config.tag_cache_bytes else 40)
    counters = {event.name.lower(): 0 for event in Event} | {"stall_tag": 7 * config.protection, "fills": 5}
    result = Result(Ending.EXIT, 1, cycles, 500, counters=counters, stdout=b"out")
    return Measurement(replace(result, **changes), written or {"../file": b"data"})


@pytest.fixture
def run_study(monkeypatch):
    def run(plan, workloads, measure=lambda _name, config: create_fake_run(config)):
        def measure_workloads(workloads, configs, *_):
            return {w.name: {config: measure(w.name, config) for config in configs} for w in workloads}

        monkeypatch.setattr(study, "measure_workloads", measure_workloads)
        return plan.run(workloads)

    return run


def test_stale_outputs_are_removed(run_study, tmp_path):
    def write_and_list_outputs(measure):
        write_report(build_report(run_study(Study(), [create_workload("a")], measure)), tmp_path)
        return {
            str(path.relative_to(workload_directory))
            for path in workload_directory.rglob("*")
            if path.is_file()
        }

    workload_directory = tmp_path / "outputs" / "a"
    workload_directory.mkdir(parents=True)
    (workload_directory / "notes.txt").write_text("the user's")
    agreeing = write_and_list_outputs(lambda _name, config: create_fake_run(config, {"old": b""}))
    assert agreeing == {"notes.txt", "stdout", "stderr", "files/old"}
    differing = write_and_list_outputs(
        lambda _name, config: create_fake_run(config, stdout=bytes([config.protection]))
    )
    assert differing & agreeing == {"notes.txt"}
    assert write_and_list_outputs(lambda _name, config: create_fake_run(config, {"new": b""})) - agreeing == {
        "files/new"
    }


def test_removed_workload_leaves_no_outputs(run_study, tmp_path):
    (tmp_path / "outputs/mine/files").mkdir(parents=True)
    write_report(
        build_report(
            run_study(Study(), [create_workload("a"), create_workload("b"), create_workload("c", exit=9)])
        ),
        tmp_path,
    )
    write_report(build_report(run_study(Study(), [create_workload("b")])), tmp_path)
    assert {path.name for path in tmp_path.glob("outputs/*")} == {"b", "mine"}


def test_sweep_is_cartesian_product_with_shared_baselines():
    plan = Study(sweep({"cache": "4K, 8KiB,8192", "lanes": "1,4", "protection": "on,off"}))
    assert list(map(plan.format_label, plan.configs)) == [
        f"cache {c}, lanes {n}" for c in ("4K", "8K") for n in (1, 4)
    ]
    assert plan.main_config == SoCConfig()
    baselines = {plan.get_socs(config)[Role.OFF] for config in plan.configs}
    assert baselines == {SoCConfig(protection=False, cache_bytes=size) for size in (4096, 8192)}


def test_baseline_matches_cache_and_memory():
    for config in sweep({"tag-bits": "64,128", "ways": "1,4", "timestamps": "onchip,tree", "dram": "8M,32M"}):
        off = Study().get_socs(config)[Role.OFF]
        assert (off.ways, off.layout.data_bytes) == (config.ways, config.layout.data_bytes)


@pytest.mark.parametrize(("cache", "best_kib"), [("2K", 32), ("8K", 32), ("32K", 64), ("128K", 128)])
def test_best_baseline_cache_size(run_study, cache, best_kib):
    def measure(_name, config):
        return create_fake_run(config, **{"cycles": 808} if config.early_restart else {})

    plan = Study(sweep({"cache": cache}), best_baseline=True)
    best = SoCConfig(protection=False, cache_bytes=1024 * best_kib, early_restart=True)
    assert plan.get_socs(plan.main_config)[Role.BEST] == best
    (row,) = run_study(plan, [create_workload("a")], measure).rows()
    assert (row["cycles_best"], row["best_cache_kib"], row["overhead_best_percent"]) == (808, best_kib, 25)


def test_invalid_sweep_is_rejected():
    with pytest.raises(InputError, match="invalid --cache 3K"):
        sweep({"cache": "2K,3K"})


def test_duplicate_workload_names_are_rejected(run_study):
    with pytest.raises(InputError, match="2 workloads are named 'a'"):
        run_study(Study(), [create_workload("a"), create_workload("b"), create_workload("a")])


def test_run_metrics(run_study):
    (row,) = run_study(Study(stock=True, no_tag_cache=True), [create_workload("a")]).rows()
    assert (row["cycles_off"], row["cycles_on"], row["cycles_stock"], row["cpi_on"]) == (
        1000,
        1010,
        1250,
        2.02,
    )
    assert (row["overhead_percent"], row["overhead_no_tag_cache_percent"]) == (1, 4)
    assert row["saving_against_stock_percent"] == 19.2
    assert {cause: cycles for cause, cycles in row["extra_cycles"].items() if cycles} == {"tag": 7, "cpu": 3}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"exit": 0}, "its exit status is 0, but 1 unprotected"),
        ({"stdout": b"oot"}, "standard output differs from the unprotected run's: at byte 1"),
        ({"stderr": b"!"}, "standard error differs"),
        ({"written": {"../file": b"date"}}, "../file differs"),
        ({"written": {"../file": b"data", "more": b""}}, "did not write the same files"),
        ({"ending": Ending.LIMIT}, "still running"),
    ],
)
def test_mismatching_run_is_excluded(run_study, changes, message):
    def measure(name, config):
        return create_fake_run(config, **changes if name == "bad" and config.protection else {})

    findings = run_study(Study(), [create_workload("bad"), create_workload("good")], measure)
    assert [row["workload"] for row in findings.rows()] == ["good"]
    assert message in str(findings.failures[0])


def test_matching_runs_are_checked_against_expected(run_study):
    incorrect_workloads = [
        create_workload("a", exit=0),
        create_workload("b", stdout=b"other"),
        create_workload("c", files={"../file": b"x"}),
    ]
    findings = run_study(Study(), [*incorrect_workloads, create_workload("right", exit=1, stdout=b"out")])
    assert [failure.workload for failure in findings.failures] == ["a", "b", "c"]


def test_numeric_tolerance():
    assert describe_first_difference(b"x -0.000 1.001\n", b"x 0.000 1.002\n", tolerance=0.002) is None
    assert describe_first_difference(b"x 1.001\n", b"x 1.004\n", tolerance=0.002)
    assert describe_first_difference(b"x nan\n", b"x 1.001\n", tolerance=0.002)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{}, {"protection": "off"}, {"cache": "2K,8K"}, {"cache": "2K,4K,8K,16K", "ways": "1,2,4"}]
)
def test_reports_escape_names_and_include_failures(run_study, tmp_path, options):
    name = '=HYPERLINK("../../x")<script>'

    def measure(name, config):
        return LiteSealError("<b>broke</b>") if name == "bad" else create_fake_run(config)

    plan = Study(sweep(options), stock=True, no_tag_cache=True)
    write_report(
        build_report(
            run_study(plan, [create_workload(name), create_workload("bad"), create_workload("_b")], measure)
        ),
        tmp_path,
    )
    page = (tmp_path / "report.html").read_text()
    assert "<svg" in page
    assert "&lt;b&gt;broke" in page
    assert "<script>" not in page
    assert json.loads((tmp_path / "results.json").read_text())["runs"][0]["workload"] == name
    with (tmp_path / "results.csv").open(newline="") as file:
        row = next(csv.DictReader(file))
    assert (row["workload"], row["seed"], row["config.tag_bits"]) == (f"'{name}", "1", "128")
    assert len(list(tmp_path.glob("outputs/*/files/parent/file"))) == 2


@pytest.mark.slow
def test_report_includes_throughput(run_study, monkeypatch, tmp_path):
    monkeypatch.setattr(
        throughput, "measure_cycles", lambda design, lengths: [12 * n // design.lanes for n in lengths]
    )
    write_report(
        build_report(
            replace(run_study(Study(), [create_workload("a")]), throughput=throughput.measure_throughput())
        ),
        tmp_path,
    )
    page = (tmp_path / "report.html").read_text()
    assert all(part in page for part in ("Figure 13", "4.00x", (tmp_path / "throughput.svg").read_text()))
