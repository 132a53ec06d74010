"""End-to-end tests of `liteseal attack`."""

import json

import pytest

from liteseal.attacks.scenario import VICTIMS_DIRECTORY
from tests.sim.jobs.loopback_cluster import start_loopback_cluster

pytestmark = pytest.mark.slow

SCENARIO = f"""format = 1
name = "<script>alert(1)</script> [bold]"
program = '{VICTIMS_DIRECTORY / "bank.c"}'
expect = "detected"

[[step]]
at = {{ mark = 2 }}
do = "spoof"
target = "balance"
xor = "01"
"""
SUM_SOURCE = r"""
#include <stdio.h>
int main(int argc, char **argv) {
    FILE *in = fopen(".numbers", "r"), *out = fopen(argv[1], "w");
    int sum = getchar(), number;
    while (fscanf(in, "%d", &number) == 1) fprintf(out, "%d\n", sum += number);
    return fclose(out);
}
"""
SUITE = """
[config]
cache = ["4K", "8K"]

[[workload]]
name = "sum"
sources = "sum.c"
args = "sums"
exit = 0
"""


def read_results(directory):
    return json.loads((directory / "results.json").read_text())


def test_scenario_writes_table_results_and_report(cli, tmp_path):
    (tmp_path / "mine.toml").write_text(SCENARIO)
    process = cli("attack", "mine.toml", "--out", "out")
    assert process.returncode == 0, process.stderr
    assert b"</script> [bold]" in process.stdout
    (scenario,) = read_results(tmp_path / "out")["scenarios"]
    assert (scenario["protected"], scenario["unprotected"]) == ("detected", "corrupted")
    events = [entry["event"] for entry in scenario["runs"]["protected"]["timeline"]]
    assert [event for event in events if event != "bad read"] == ["step 1", "lock", "trap", "end"]
    report = (tmp_path / "out" / "report.html").read_text()
    assert "<script>" not in report
    for text in ("bad read", "(balance)", "mcause 5", "main at bank.c:", "900: 100\n", "900: 101\n"):
        assert text in report


def test_unexpected_outcome_exits_1_and_is_reported(cli, tmp_path):
    (tmp_path / "mine.toml").write_text(SCENARIO.replace('"detected"', '"harmless"'))
    process = cli("attack", "mine.toml", "--out", "out")
    assert (process.returncode, b"expected harmless on the protected SoC" in process.stderr) == (1, True)
    assert read_results(tmp_path / "out")["scenarios"][0]["passed"] is False


def test_unfired_step_exits_2(cli, tmp_path):
    (tmp_path / "mine.toml").write_text(SCENARIO.replace("mark = 2", "mark = 5"))
    process = cli("attack", "mine.toml")
    assert (process.returncode, process.stdout) == (2, b"")
    assert process.stderr.splitlines()[-1].startswith(b"error: mine.toml, line 7, step 1: never fired")


@pytest.mark.parametrize(
    "arguments",
    [
        ["absent.toml"],
        ["bank.c"],
        ["--campaign", "0"],
        ["--export", "3"],
        ["--campaign", "5", "--export", "3"],
    ],
)
def test_invalid_arguments_print_one_error(cli, arguments):
    process = cli("attack", *arguments)
    assert (process.returncode, process.stderr.count(b"\n"), process.stderr[:7]) == (2, 1, b"error: ")


def test_campaign_preserves_user_files_and_is_reproducible(cli, tmp_path):
    (tmp_path / "sum.c").write_text(SUM_SOURCE)
    (tmp_path / ".numbers").write_text("1 2 3")
    (tmp_path / "first").write_text("A")
    campaign = ["attack", "--campaign", 12, "--seed", 5, "--out", "out", "--fresh"]
    campaign += ["sum.c", "--stdin", "first"]
    process = cli(*campaign, "--", "sums")
    assert process.returncode == 0, process.stderr
    assert not (tmp_path / "sums").exists()
    counts = read_results(tmp_path / "out")["campaign"]
    assert (counts["corrupted"], counts["detected"] + counts["harmless"]) == (0, 12)

    injection = next(entry for entry in counts["injections"] if entry["unprotected"] == "corrupted")
    exported = cli(*campaign, "--export", injection["number"], "--", "sums").stdout.decode().strip()
    assert cli("attack", exported, "--out", "again").returncode == 0
    (repeated,) = read_results(tmp_path / "again")["scenarios"]
    assert repeated["unprotected"] == "corrupted"
    assert repeated["runs"]["protected"]["latency"] == injection["latency"]


def test_suite_campaign_runs_on_cluster_and_resumes_locally(cli, tmp_path):
    project_directory = tmp_path / "project"
    project_directory.mkdir()
    for name, text in {"sum.c": SUM_SOURCE, ".numbers": "1 2 3", "suite.toml": SUITE}.items():
        (project_directory / name).write_text(text)
    campaign = ["attack", "--campaign", 6, "--seed", 5, "--suite", "suite.toml", "--out", "out"]
    assert b"suite.toml sweeps cache" in cli(*campaign, cwd=project_directory).stderr

    campaign += ["--cache", "8K"]
    with start_loopback_cluster(tmp_path, worker_count=1) as (address, _):
        process = cli(*campaign, "--scheduler", address, "--fresh", cwd=project_directory)
    assert process.returncode == 0, process.stderr
    remote = read_results(project_directory / "out")["campaign"]
    assert (remote["corrupted"], remote["detected"] + remote["harmless"]) == (0, 6)
    # The report is now in the program's directory, but the program does not read it, so the cache hits.
    assert b"campaign: 2 of 2 cached" in cli(*campaign, cwd=project_directory).stderr

    (project_directory / "suite.toml").write_text(SUITE.replace("exit = 0", "exit = 3"))
    process = cli(*campaign, cwd=project_directory)
    assert process.returncode == 1
    assert b"sum, with no tampering: exit status 0, expected 3" in process.stderr
