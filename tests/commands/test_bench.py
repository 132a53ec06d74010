import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from liteseal.benchmarks import workloads
from liteseal.benchmarks.overhead import study, throughput
from liteseal.cli import main
from liteseal.soc.area import Area
from liteseal.support.errors import LiteSealError
from tests.benchmarks.overhead.test_study import create_fake_run
from tests.sim.jobs.loopback_cluster import start_loopback_cluster
from tests.sim.jobs.test_runner import wait_until

pytestmark = pytest.mark.slow

# Behaves like a MiBench program: exits with 1, prints its run time, and reads and writes files.
PACKER = r"""
#include <stdio.h>
#include <time.h>

int main(int argc, char **argv)
{
    FILE *input = fopen(argv[1], "rb"), *output = fopen(argv[2], "ab"), *key = fopen(".key", "rb");
    if (!input || !output || !key) {
        perror("packer");
        return 9;
    }
    int mask = getc(key);
    for (int byte; (byte = getc(input)) != EOF;)
        putc(byte ^ mask, output);
    for (int byte; (byte = getchar()) != EOF;)
        putchar(~byte);
    fprintf(stderr, "took %ld ticks\n", (long)clock());
    return 1;
}
"""
SUITE = """
[[workload]]
name = "packer"
sources = ["src/pack*.c"]
cflags = ["-O3"]
cwd = "work"
args = ["../data/in.txt", "out.bin"]
stdin = "data/bytes"
expect_stdout = "data/inverted"
exit = 1
"""
FAILING = """
[[workload]]
name = "crash"
sources = ["src/crash.c"]
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    files = {
        # A unique version string prevents a cache hit from an earlier run of this test.
        "src/packer.c": f'const char *version = "{uuid.uuid4()}";{PACKER}'.encode(),
        "src/crash.c": b"int main(void) { return *(volatile int *)4; }",
        "src/huge.c": b"volatile char all[40 << 20]; int main(void) { return all[0]; }",
        "data/in.txt": b"abc",
        "data/bytes": bytes(range(256)),
        "data/inverted": bytes(reversed(range(256))),
        "work/.key": b" ",
        "work/out.bin": b"old ",
        "suite.toml": SUITE.encode(),
    }
    project_directory = tmp_path / "my project"
    for name, content in files.items():
        (project_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (project_directory / name).write_bytes(content)
    monkeypatch.chdir(project_directory)
    return project_directory


def run_bench(output_directory, *argv, status=0):
    assert main(["bench", "--out", str(output_directory), *argv]) == status
    return json.loads((output_directory / "results.json").read_text())


def test_tiny_workloads_have_consistent_counters(tmp_path, capsys):
    results = run_bench(tmp_path, "--size", "tiny")
    assert [run["workload"] for run in results["runs"]] == list(workloads.NAMES)
    for run in results["runs"]:
        assert 100_000 <= run["instructions"] <= 500_000
        assert run["overhead_percent"] == pytest.approx(100 * (run["cycles_on"] / run["cycles_off"] - 1))
        for counters in run["counters"].values():
            assert (
                counters["stall"] == sum(n for name, n in counters.items() if name.startswith("stall_")) > 0
            )
        assert f"{run['cycles_on']:,}" in (tmp_path / "report.html").read_text()
    assert f"{results['summary'][0]['mean_overhead_percent']:.2f}%" in capsys.readouterr().out

    repeated = run_bench(tmp_path, "--size", "tiny", "--only", "crc32", "--fresh")
    assert repeated["runs"][0] in results["runs"]


def test_window_profiles_sum_to_overhead(tmp_path, capsys):
    window = ("--skip", "150,000", "--instructions", "2e4")
    only = ("--size", "tiny", "--only", "crc32,patricia")
    results = run_bench(tmp_path, *only, *window, "--seed", "1,2", "--profile", status=1)
    assert results["window"] == {"skip": 150_000, "instructions": 20_000}
    assert [(run["seed"], run["instructions"]) for run in results["runs"]] == [(1, 20_000), (2, 20_000)]
    for run, profile in zip(results["runs"], results["profiles"], strict=True):
        stalls = run["counters"]["on"]["stall"] - run["counters"]["off"]["stall"]
        assert (
            sum(entry["extra_cycles"] for entry in profile["functions"])
            == run["cycles_on"] - run["cycles_off"]
        )
        assert sum(entry["extra_cycles"] for entry in profile["data"]) == stalls
        assert "chunk" in [entry["name"] for entry in profile["data"]]
    assert "These are not whole runs" in (tmp_path / "report.html").read_text()
    assert "before the window began" in capsys.readouterr().err


def test_suite_with_exit_status_binary_io_and_files(project, capsys):
    output_directory, written_path = project / "out", project / "out/outputs/packer/files/out.bin"
    first = run_bench(output_directory, "--suite", "suite.toml")
    assert written_path.read_bytes() == b"old ABC"
    assert (project / "work/out.bin").read_bytes() == b"old "
    capsys.readouterr()

    (project / "suite.toml").write_text(SUITE + FAILING)
    (project / "work/unrelated").touch()
    second = run_bench(output_directory, "--suite", "suite.toml", status=1)
    assert second["runs"] == first["runs"]
    messages = capsys.readouterr().err
    assert "2 of 4 cached" in messages
    assert "error: crash: unprotected, a trap with cause 5" in messages

    (project / "data/in.txt").write_text("xyz")
    run_bench(output_directory, "--suite", "suite.toml", "--only", "packer")
    assert written_path.read_bytes() == b"old XYZ"


def test_program_file_access_is_sandboxed(project, monkeypatch):
    monkeypatch.chdir("work")
    program = ["../src/packer.c", "--", "../data/in.txt", str(project / "work/out.bin")]
    denied = run_bench(project / "out", *program)
    assert denied["runs"][0]["exit"] == 9
    assert "was denied ../data/in.txt" in denied["warnings"][0]

    allowed = run_bench(project / "out", "--dir", "../data", "--stdin", "../data/bytes", *program)
    assert allowed["runs"][0]["exit"] == 1
    assert (project / "out/outputs/packer/stdout").read_bytes() == (project / "data/inverted").read_bytes()
    assert (project / "out/outputs/packer/files/out.bin").read_bytes() == b"old ABC"
    assert (project / "work/out.bin").read_bytes() == b"old "


def test_environment_is_passed_and_missing_input_warns(project):
    source = '#include <stdio.h>\n#include <stdlib.h>\nint main(void) { fopen(getenv("INPUT"), "r"); }'
    (project / "opener.c").write_text(source)
    results = run_bench(project / "out", "opener.c", "--env", "INPUT=a=b.txt")
    assert results["warnings"] == ["opener read no input: opening a=b.txt failed"]


@pytest.fixture
def paper(monkeypatch):
    """Arguments for the paper's experiments, on fake runs: the real ones need sixteen models."""

    def measure_workloads(selected_workloads, configs, *_):
        def make_passing_run(config, expected):
            return create_fake_run(config, expected.files, exit=expected.exit, stdout=expected.stdout)

        return {
            workload.name: {config: make_passing_run(config, workload.expected) for config in configs}
            for workload in selected_workloads
        }

    monkeypatch.setattr(study, "measure_workloads", measure_workloads)
    monkeypatch.setattr(throughput, "measure_cycles", lambda design, lengths: [9 * n for n in lengths])
    monkeypatch.setattr(throughput.GcmDesign, "create_core", lambda design: design)
    return ["--paper", "--size", "tiny", "--compare-tag-cache"]


@pytest.mark.usefixtures("in_process_jobs")
def test_paper_experiments_produce_one_report(paper, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(throughput, "synthesised_area", lambda core: Area(12_345 * core.lanes, 1, 0, 0))
    results = run_bench(tmp_path, *paper, "--details")
    assert [run["cache_kib"] for run in results["runs"] if run["workload"] == "aes"] == [2, 4, 8, 16]
    assert len(list(tmp_path.glob("*.svg"))) == len(list(tmp_path.glob("*.pdf"))) == 7
    page, stdout_text = (tmp_path / "report.html").read_text(), capsys.readouterr().out
    assert all(part in page for part in ("Table 1", "Figure 12", "Figure 13"))
    assert all(part in page and part in stdout_text for part in ("cache 16K", "19.20%", "2.65%", "49,380"))


@pytest.mark.usefixtures("in_process_jobs")
def test_failed_synthesis_preserves_study(paper, monkeypatch, tmp_path):
    def fail_out_of_memory(_core):
        raise LiteSealError("yosys failed with status -9")

    monkeypatch.setattr(throughput, "synthesised_area", fail_out_of_memory)
    results = run_bench(tmp_path, *paper, "--only", "aes", status=1)
    assert len(results["runs"]) == 4
    assert [failure["error"] for failure in results["failures"]] == ["yosys failed with status -9"]


def test_cluster_results_survive_worker_loss(project, tmp_path):
    (project / "suite.toml").write_text(SUITE + SUITE.replace("packer", "second").replace("-O3", "-O1"))
    arguments = ("--suite", "suite.toml", "--fresh")
    with ThreadPoolExecutor() as pool, start_loopback_cluster(tmp_path, worker_count=2) as (address, workers):

        def kill_busy_worker():
            wait_until(lambda: any((tmp_path / "worker0").glob("liteseal-*")))
            workers[0].kill()

        stopped = pool.submit(kill_busy_worker)
        remote = run_bench(project / "remote", *arguments, "--scheduler", address)
        stopped.result()
    assert len(remote["runs"]) == 2
    assert remote["runs"] == run_bench(project / "local", *arguments)["runs"]


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["--only", "sha"], "did you mean 'sha1'"),
        (["--cache", "4K,5K"], "invalid --cache 5K"),
        (["--max-cycles", "0e6"], "not a number of cycles"),
        (["src/crash.c", "--cflags=-D'"], "--cflags: no closing quotation"),
        (["--seed", "1,two"], "like 1,2,3"),
        (["--sdram-module", "MT41"], "no SDR or DDR3 module 'MT41'"),
        (["--set", "memory", "--instructions", "9"], "times its own loops"),
        (["--profile", "--protection", "off"], "use liteseal run --profile"),
        (["--jobs", "0"], "--jobs 0"),
        (["missing.elf"], "missing.elf"),
        (["aes"], "--only aes"),
        (["suite.toml"], "--suite suite.toml"),
        (["--suite", "missing.toml"], "missing.toml"),
        (["--stdin", "data/bytes"], "are for a PROGRAM"),
        (["src/crash.c", "--dir", "missing"], "missing: no such directory"),
        (["src/crash.c", "--out", "suite.toml"], "it is a file"),
        (["src/crash.c", "--out", "/proc/self"], "cannot write /proc/self"),
        (["src/huge.c"], "huge: src/huge.c is too big for memory"),
    ],
)
def test_invalid_input_prints_one_error(project, capsys, argv, message):
    assert main(["bench", *argv]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ")
    assert message in line
    assert not (project / "build").exists()
