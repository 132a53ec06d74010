"""The Linux study without a boot: its shell commands on the host, and its arithmetic on fake counts."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from liteseal.benchmarks.linux import report, study, workloads
from liteseal.benchmarks.overhead.attribution import STALL_CAUSES
from liteseal.sim.jobs.runner import JobResult
from liteseal.soc.config import SoCConfig
from liteseal.support.reports.report import write_report

TASKS = workloads.create_tasks("tiny", 1)


@pytest.mark.parametrize("name", TASKS)
def test_task_output_matches_expected(tmp_path, name):
    task = TASKS[name]
    for file, content in task.files.items():
        (tmp_path / file).write_bytes(content)
    process = subprocess.run(
        ["sh", "-c", f"{task.command} && {task.check_command}"], cwd=tmp_path, capture_output=True
    )
    assert process.stdout == task.expected_stdout


class FakeRunner:
    """Reports 5% overhead for the boot and 15% for the next interval, a fifth of it from tag stalls."""

    def run(self, jobs, title):
        self.jobs = jobs
        return [
            JobResult(job, [self.build_counts(job.arguments[0], share) for share in (1, 3)]) for job in jobs
        ]

    def build_counts(self, config, share):
        extra = share * config.protection
        counts = {"cycles": 1000 + 50 * extra, "instructions": 200 + extra, "fills": 9, "writebacks": 4}
        return counts | {f"stall_{cause}": 7 for cause in STALL_CAUSES} | {"stall_tag": 10 * extra}


def test_configs_share_baseline(tmp_path, monkeypatch):
    monkeypatch.setattr(workloads, "create_boot", lambda tasks: None)
    monkeypatch.setattr(study, "link_payload", lambda config, boot: b"")
    monkeypatch.setattr(study, "get_kernel", lambda: SimpleNamespace(version="6.1"))
    configs, runner = tuple(SoCConfig(cpu="linux", lanes=lanes) for lanes in (2, 4)), FakeRunner()
    write_report(report.build_report(study.LinuxStudy(configs, ("hash", "boot")).run(runner)), tmp_path)

    results = json.loads((tmp_path / "results.json").read_text())
    assert len(runner.jobs) == 3
    assert [(run["workload"], run["overhead_percent"]) for run in results["runs"]] == [
        ("boot", 5),
        ("hash", 15),
    ] * 2
    assert {cause: extra for cause, extra in results["runs"][1]["extra_cycles"].items() if extra} == {
        "tag": 30,
        "other": 120,
    }
    summary = results["summaries"][0]
    assert (summary["mean_overhead_percent"], summary["max_instructions_difference_percent"]) == (10, 1.5)
    assert "cache 8K, lanes 2" in (tmp_path / "report.html").read_text()
