"""Workload discovery in legacy suite layouts. The test program's output reveals the input that it got."""

import json
import shutil
from pathlib import Path

import pytest

from liteseal.benchmarks.discovery.search import WorkloadSearch
from liteseal.benchmarks.discovery.suite_writer import write_suite
from liteseal.benchmarks.programs.functional_run import run_functional
from liteseal.benchmarks.programs.suites import Suite
from liteseal.cli import main
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError

pytestmark = pytest.mark.slow

# Adds STEP to each byte, from a file or standard input to a file or standard output.
SHIFT = r"""
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    int step = getenv("STEP") ? atoi(getenv("STEP")) : 1;
    FILE *from = argc > 1 ? fopen(argv[1], "r") : stdin;
    if (!from)
        return puts("cannot open"), 0;
    FILE *to = argc > 2 ? fopen(argv[2], "w") : stdout;
    for (int c; (c = getc(from)) != EOF;)
        putc(c + step, to);
    return 1;
}
"""
MAKEFILE = (
    "../bin/shift1: shift.o\r\n\tgcc -static shift.o -o $@\r\nshift.o: shift.c\r\n\tgcc -O -c shift.c\r\n"
)
SCRIPT = """\ufeffDATA=../data
rm never-made
../bin/shift1 $DATA/in.txt out.txt
../bin/shift1 out.txt again.txt
printf x | ../bin/shift1 | STEP=2 ../bin/shift1 > out.txt
cd ../bin
shift1 < ../run/out.txt > ../run/last.txt
printf '%s\\n' "../run/again.txt" "$PWD/../run/last.txt" | while read -r name; do env ./shift1 "$name"; done
echo overwritten > $DATA/in.txt
""".replace("\n", "\r\n")
EXPECTED_STDOUT = [b"", b"", b"y", b"{", b"|", b"def", b"}"]


def write_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def get_tree_state(root):
    return {path: (path.is_file() and path.read_bytes(), path.stat().st_ctime_ns) for path in root.rglob("*")}


def collect_stdout(workloads):
    return [run_functional(workload, SoCConfig(), None).result.stdout for workload in workloads]


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    host_program = Path(shutil.which("true")).read_bytes()
    files = {
        "text/src/shift.c": SHIFT,
        "text/src/Makefile": MAKEFILE,
        # Left from a build for the host, and newer than the source.
        "text/src/shift.o": host_program,
        "text/bin/shift1": host_program,
        "text/data/in.txt": "abc",
        "text/run/go": SCRIPT,
        "text/run/out.txt": "stale",
        "incomplete/go": "#!/bin/sh\nshift1 none.txt\nshift1 < nothing.txt\nshift1 ../text/data/in.txt\n",
        "broken/Makefile": "all:\n\tgcc bad.c -o bad\n",
        "broken/bad.c": "int main(void) { return undeclared; }",
        "broken/go": "./bad",
        "idle/go": "echo nothing",
    }
    root = write_files(tmp_path_factory.mktemp("my suite"), files)
    (root / "incomplete/shift1").symlink_to(root / "text/bin/shift1")
    return root


@pytest.fixture(scope="module")
def discovered(suite):
    before = get_tree_state(suite)
    workloads, failures = WorkloadSearch(suite, "go").find_workloads()
    assert get_tree_state(suite) == before
    return workloads, {failure.workload: str(failure.error) for failure in failures}


def test_commands_capture_stdin_and_files(discovered):
    _, *workloads = discovered[0]
    assert [workload.name for workload in workloads] == [f"text/run/shift1-{n}" for n in range(1, 8)]
    assert collect_stdout(workloads) == EXPECTED_STDOUT
    assert dict(run_functional(workloads[1], SoCConfig(), None).written) == {"again.txt": b"cde"}
    assert [dict(workload.environment) for workload in workloads[2:4]] == [{}, {"STEP": "2"}]


def test_failures_are_reported_and_isolated(discovered):
    (valid_workload, *_), errors = discovered
    assert (valid_workload.name, collect_stdout([valid_workload])) == ("incomplete/shift1-2", [b"bcd"])
    assert errors.keys() == {"broken", "idle", "incomplete", "incomplete/shift1-1"}
    assert "does not build" in errors["broken"]
    assert "undeclared" in errors["broken"]
    assert "go runs no program" in errors["idle"]
    assert "nothing.txt" in errors["incomplete"]
    assert "cannot open none.txt" in errors["incomplete/shift1-1"]


@pytest.mark.parametrize(("only", "count"), [("text", 7), ("run/shift1", 7), ("shift1-7", 1)])
def test_only_selects_directory_program_or_command(suite, discovered, only, count):
    assert len(WorkloadSearch(suite, "go").find_workloads(only)[0]) == count


def test_saved_suite_round_trip(discovered, tmp_path):
    write_suite(discovered[0], tmp_path / "saved/suite.toml")
    workloads, failures = Suite.read(tmp_path / "saved/suite.toml").build_workloads()
    assert (collect_stdout(workloads[1:]), failures) == (EXPECTED_STDOUT, [])


def test_bench_uses_cached_discovery(suite, discovered, tmp_path, capsys):
    only = "text/run/shift1-4"
    assert main(["bench", str(suite), "--script", "go", "--only", only, "--out", str(tmp_path)]) == 0
    (run,) = json.loads((tmp_path / "results.json").read_text())["runs"]
    assert run["workload"] == only
    assert run["cycles_on"] > run["cycles_off"]
    assert [path.read_bytes() for path in tmp_path.glob("outputs/*/stdout")] == [b"{"]
    assert "tracing" not in capsys.readouterr().err


def test_build_time_programs_sibling_data_and_environment(tmp_path):
    makefile = "all: table unneeded\ntable: shift\n\t-./shift ../data/in.txt table\n"
    script = f"cd {tmp_path}/one\n./shift table > out.txt\n"
    write_files(
        tmp_path, {"one/shift.c": SHIFT, "one/Makefile": makefile, "one/go": script, "data/in.txt": "a"}
    )
    before = get_tree_state(tmp_path)
    workloads, failures = WorkloadSearch(tmp_path / "one", "go", environment={"STEP": "2"}).find_workloads()
    assert ([workload.name for workload in workloads], collect_stdout(workloads), failures) == (
        ["one"],
        [b"e"],
        [],
    )
    assert get_tree_state(tmp_path) == before


def test_discovery_without_script(tmp_path, capsys):
    source_template = '#include <stdio.h>\nint main(void) {{ puts("{}"); }}'
    files = {
        "alone.c": source_template.format("alone"),
        "bad.c": "syntax error",
        "parts/main.c": '#include "word.h"\nint main(void) { say(); }',
        "parts/lib/word.h": "void say(void);",
        "parts/lib/word.c": '#include <stdio.h>\nvoid say(void) { puts("parts"); }',
        "made/Makefile": "tool: tool.c\n",
        "made/tool.c": source_template.format("made"),
        "data/notes.txt": "",
    }
    workloads, (failure,) = WorkloadSearch(write_files(tmp_path, files)).find_workloads()
    assert [f"{workload.name}\n".encode() for workload in workloads] == collect_stdout(workloads)
    assert ([workload.name for workload in workloads], failure.workload) == (
        ["alone", "made", "parts"],
        "bad",
    )

    assert main(["bench", str(tmp_path), "--list", "--only", "made,bad"]) == 2
    stdout, stderr = capsys.readouterr()
    assert ("made" in stdout, "alone" in stdout, "error: bad: " in stderr) == (True, False, True)


@pytest.mark.parametrize(
    ("script", "only", "message"),
    [("go.sh", None, "did you mean 'go'"), ("go", "idel", "did you mean 'idle'")],
)
def test_misspelt_name_suggests_nearest(suite, script, only, message):
    with pytest.raises(InputError, match=message):
        WorkloadSearch(suite, script).find_workloads(only)
