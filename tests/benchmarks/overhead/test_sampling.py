"""Sampled studies on the RTL, with a budget so small that `tiny` workloads are sampled."""

import json
import re
from dataclasses import replace

import pytest

from liteseal import api, cli
from liteseal.benchmarks import workloads
from liteseal.benchmarks.overhead import measurement
from liteseal.benchmarks.overhead.report import build_report
from liteseal.benchmarks.overhead.study import Study
from liteseal.benchmarks.programs.workload import ExpectedResult
from liteseal.sim.jobs.runner import Runner
from liteseal.sim.sampling import plan
from liteseal.support.estimates import Estimate, format_number, propagate_margins
from tests.sim.jobs.loopback_cluster import start_loopback_cluster

TINY = ("--size", "tiny", "--only", "crc32")


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(plan, "CYCLE_BUDGET", 150_000)


def run_bench(output_directory, *arguments):
    assert cli.main(["bench", "--out", str(output_directory), *arguments]) == 0
    return json.loads((output_directory / "results.json").read_text())


def create_user_workload(tmp_path, body):
    (tmp_path / "a.c").write_text(f"#include <liteseal.h>\n#include <stdio.h>\nint main(void) {{ {body} }}")
    return api.workload(tmp_path / "a.c", cwd=tmp_path)


def test_margins_add_in_quadrature_and_round_up():
    total = propagate_margins(sum, [Estimate(1, 0.3), 5, Estimate(2, 0.4)])
    assert (total, total.margin) == (8, pytest.approx(0.5))
    assert not isinstance(propagate_margins(sum, [1, 2]), Estimate)
    assert format_number("{:z.2f}%", Estimate(1.254, 0.001)) == "1.25% ± 0.01"
    assert format_number("{:,}", Estimate(1_200_000, 3400.2)) == "1,200,000 ± 3,401"


def test_long_study_notice_names_sampling():
    assert measurement.format_duration_notice(1e8, True) is None
    assert re.search(r"about \d+ minutes: .*--sample", measurement.format_duration_notice(1e9, True))
    assert measurement.format_duration_notice(1e11, False).endswith("hours")


@pytest.mark.slow
@pytest.mark.usefixtures("small_budget")
class TestOnRtl:
    def test_estimates_are_accurate_and_marked(self, tmp_path, capsys):
        (exact,) = run_bench(tmp_path / "exact", *TINY)["runs"]
        assert "sampled" not in exact and "±" not in capsys.readouterr().out
        results = run_bench(tmp_path / "sampled", *TINY, "--sample", "--profile", "--stock")
        (run,) = results["runs"]
        low, high = run["overhead_interval_percent"]
        assert run["sampled"] and low < run["overhead_percent"] < high
        assert abs(run["overhead_percent"] - exact["overhead_percent"]) < high - low
        assert run["cycles_on"] == pytest.approx(exact["cycles_on"], abs=run["margins"]["cycles_on"])
        assert run["instructions"] == exact["instructions"] and run.keys() >= exact.keys()
        assert results["summary"][0]["mean_overhead_interval_percent"] == pytest.approx([low, high])
        functions = results["profiles"][0]["functions"]
        assert sum(function["cycles_on"] for function in functions) == pytest.approx(run["cycles_on"], abs=50)
        assert functions[0]["extra_cycles_margin"] > 0
        for path in (tmp_path / "sampled").glob("*.tex"):
            assert r"$\pm$ marks a sampled estimate" in path.read_text(), path
        assert all("error-bars" in path.read_text() for path in (tmp_path / "sampled").glob("*.svg"))
        outputs = [tmp_path / name / "outputs" / "crc32" / "stdout" for name in ("exact", "sampled")]
        assert outputs[0].read_bytes() == outputs[1].read_bytes()

        capsys.readouterr()
        directories = [str(tmp_path / name) for name in ("exact", "sampled")]
        assert cli.main(["compare", *directories, "--out", str(tmp_path / "comparison")]) == 0
        assert re.search(r"crc32 +[\d.]+% +[\d.]+% ± [\d.]+ +[-+][\d.]+ ± ", capsys.readouterr().out)

    def test_repeated_study_is_cached_and_seeds_are_averaged(self, capsys):
        seeded = [replace(workloads.build_workload("crc32", "tiny"), seed=seed) for seed in (1, 2)]
        first, second = (Study(sample=True).run(seeded, Runner()) for _ in range(2))
        assert first.rows() == second.rows() and "sampling: 4 of 4 cached" in capsys.readouterr().err
        (mean,) = first.get_averaged_metrics(first.study.main_config)
        assert (
            0 < mean.overhead_percent.margin < max(row["margins"]["overhead_percent"] for row in first.rows())
        )
        assert isinstance(build_report(first).tables["seeds"].rows[0][2], Estimate)

    def test_cluster_gives_the_local_estimates(self, tmp_path):
        study, selected = Study(sample=True), [workloads.build_workload("crc32", "tiny")]
        with start_loopback_cluster(tmp_path, 1) as (address, _):
            (row,) = study.run(selected, Runner(scheduler=address, fresh=True)).rows()
        assert row["sampled"] and [row] == study.run(selected, Runner(fresh=True)).rows()

    def test_window_is_estimated(self):
        (row,) = (
            Study(sample=True, skip=50_000, instructions=9000)
            .run([workloads.build_workload("crc32", "tiny")])
            .rows()
        )
        assert (row["sampled"], row["instructions"]) == (True, 9000)

    def test_wrong_output_trap_and_cycle_limit_fail(self, tmp_path):
        workload = workloads.build_workload("crc32", "tiny")
        wrong = replace(workload, name="wrong", expected=ExpectedResult(stdout=b"other"))
        trapping = create_user_workload(
            tmp_path, "for (volatile int i = 0; i < 50000; i++); return *(volatile int *)4;"
        )
        failures = api.study([wrong, trapping], sample=True).failures
        assert "not the expected one" in str(failures[0]) and "a trap with cause 5" in str(failures[1])
        (failure,) = Study(sample=True, max_cycles=200_000).run([workload]).failures
        assert "still running after 200,000 cycles" in str(failure)

    @pytest.mark.parametrize(
        ("body", "warnings"),
        [
            ("return 0;", []),
            (
                "liteseal_cycles();",
                ["a is simulated whole, since it reads a cycle or event counter, or flushes the cache"],
            ),
        ],
    )
    def test_short_or_timed_program_is_exact(self, body, warnings, tmp_path):
        results = api.study([create_user_workload(tmp_path, body)], sample=True).to_json()
        (run,) = results["runs"]
        assert run["sampled"] is False and run["overhead_interval_percent"] == [run["overhead_percent"]] * 2
        assert results["warnings"] == warnings

    def test_validation_reports_accuracy(self, tmp_path):
        results = run_bench(tmp_path, *TINY, "--validate-sampling", "20")
        (accuracy,) = results["sampling_accuracy"]
        assert accuracy["overhead_percent"] == results["runs"][0]["overhead_percent"]
        assert accuracy["trials"] == 20 and accuracy["max_error_points"] > 0
        assert accuracy["coverage_percent"] >= 70

    def test_notice_is_printed_only_for_uncached_runs(self, monkeypatch, capsys):
        monkeypatch.setattr(measurement, "_CYCLES_PER_SECOND", 1)
        for fresh in (True, False):
            Study(instructions=10).run([workloads.build_workload("crc32", "tiny")], Runner(fresh=fresh))
            assert ("--sample" in capsys.readouterr().err) == fresh
