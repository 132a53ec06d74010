"""A traced script gives either a correct workload or a message, and leaves nothing behind."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from liteseal.benchmarks.discovery import search
from liteseal.benchmarks.discovery.search import WorkloadSearch
from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.support.outputs.directory import OutputDirectory
from tests.benchmarks.discovery.test_builds import PRINT_VALUE, search_suite
from tests.benchmarks.discovery.test_search import get_tree_state, write_files

pytestmark = pytest.mark.slow

# Copies the file that it names, or its input. An argument that starts with - selects another behaviour.
COPY = r"""
#include <stdio.h>
int main(int argc, char **argv)
{
    char option = argc > 1 && argv[1][0] == '-' ? argv[1][1] : 0;
    if (option == '1')
        return fputs("it failed\n", stderr), 1;
    if (option == 'c')
        return *(volatile int *)4;
    for (volatile int count = 0; option == 'e' || (option == 's' && count < 100000); count++)
        ;
    FILE *from = argc > 1 && !option ? fopen(argv[1], "r") : stdin;
    FILE *to = argc > 2 ? fopen(argv[2], "w") : stdout;
    for (int c; from && (c = getc(from)) != EOF;)
        putc(c, to);
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(["copy.c"], cwd=write_files(tmp_path_factory.mktemp("source"), {"copy.c": COPY}))


@pytest.fixture
def suite(tmp_path, program):
    directory = write_files(tmp_path / "suite", {"in.txt": "abc"})
    shutil.copy(program, directory)
    return directory


def test_changed_outside_header_or_input_invalidates_cache(tmp_path, suite, capsys):
    files = {
        "show.c": PRINT_VALUE,
        "Makefile": f"CFLAGS = -I{tmp_path}/first -I{tmp_path}/second\nshow:\n",
        "go": f"./show; ./copy < {tmp_path}/input",
    }
    write_files(tmp_path, {"second/value.h": "#define VALUE 1", "first/unrelated": "", "input": "a"})
    write_files(suite, files)
    for changes, expected_outputs, is_cached in [
        ({}, [b"1", b"a"], False),
        ({"first/unrelated": "changed"}, [b"1", b"a"], True),
        ({"second/value.h": "#define VALUE 2"}, [b"2", b"a"], False),
        ({"first/value.h": "#define VALUE 3"}, [b"3", b"a"], False),
        ({"input": "b"}, [b"3", b"b"], False),
    ]:
        write_files(tmp_path, changes)
        assert list(search_suite(suite, {})[0].values()) == expected_outputs
        assert ("tracing" not in capsys.readouterr().err) == is_cached


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("set -e\ncopy -1\ncopy in.txt", "go stopped before its end, with status 1: it failed"),
        (
            "copy -1\necho no licence; exit 3\ncopy in.txt",
            "go stopped before its end, with status 3: no licence",
        ),
        ("copy -1", None),
        ("exec copy -1\n", None),
        ("copy -1\nexit $?  # the end\n\n", None),
    ],
)
def test_script_that_stops_early_is_reported(suite, script, error):
    outputs, errors = search_suite(suite, {"go": script})
    assert (len(outputs), errors.get("suite")) == (1, error)


def test_failed_last_command_is_a_warning_also_when_cached(suite, capsys):
    write_files(suite, {"go": "copy in.txt > out; cmp out go"})
    for _ in range(2):
        assert search_suite(suite, {})[1] == {}
        assert "warning: suite: go ended with status 1: out go differ" in capsys.readouterr().err


def test_command_is_not_measured_on_truncated_input(suite, monkeypatch):
    write_files(suite, {"go": "copy -s < in.txt > out; copy out"})
    outputs, _ = search_suite(suite, {}, max_cycles=1000)
    assert outputs["suite/copy-2"] == b"abc"
    monkeypatch.setattr(search, "_MIN_TRACED_INSTRUCTIONS", 0)
    _, errors = search_suite(suite, {}, max_cycles=1001)
    assert errors == {"suite/copy-2": "its input may be incomplete, since --max-cycles stopped copy"}


def test_crash_fails_only_commands_that_may_depend_on_it(suite):
    outputs, errors = search_suite(suite, {"go": "copy -c > out; copy out; copy in.txt; copy < in.txt"})
    assert outputs == {"suite/copy-3": b"abc", "suite/copy-4": b"abc"}
    assert "crash" in errors["suite/copy-1"] and "may be incomplete" in errors["suite/copy-2"]


def test_outside_argument_is_an_error(tmp_path, suite):
    write_files(tmp_path, {"outside/in.txt": "abc"})
    _, errors = search_suite(suite, {"go": f"copy {tmp_path}/outside/in.txt"})
    assert "outside the suite directory: see --dir" in errors["suite"]
    assert search_suite(suite, {}, dirs=[tmp_path / "outside"]) == ({"suite": b"abc"}, {})


def test_output_directory_keeps_its_workloads_and_the_cache(suite, capsys):
    write_files(suite, {"text/go": "../copy ../in.txt"})
    for text in ("first", "second"):
        OutputDirectory(suite / "text", "study").write({f"outputs/{text}": text})
        assert search_suite(suite, {}, output_directories=[suite / "text"]) == ({"text": b"abc"}, {})
    assert capsys.readouterr().err.count("tracing") == 1


def test_absolute_paths_and_symlinks_reach_the_copy(tmp_path, suite):
    (tmp_path / "alias").symlink_to(suite)
    script = f"""set -e
        echo x > {tmp_path}/alias/in.txt; copy in.txt
        sed -i s/x/y/ "$TOP/in.txt"; cp "$TOP/in.txt" "$TOP/second"; mv "$TOP/second" "$TOP/third"; copy third
        ln -s "$TOP" link; mkdir -p link/a/b; copy link/third link/a/b/out; "$TOP/copy" "$TOP/a/b/out"
        cd "$TOP"; rm -r "$TOP/a" in.txt; chmod 0 "$TOP/go"; touch "$TOP/copy"; test ! -e "$TOP/in.txt"
        temporary=$(mktemp); echo z > "$temporary"; copy "$temporary"
    """
    before = get_tree_state(write_files(suite, {"go": script}))
    outputs, errors = search_suite(suite, {}, environment={"TOP": str(suite)})
    assert (list(outputs.values()), errors) == ([b"x\n", b"y\n", b"", b"y\n", b"z\n"], {})
    assert get_tree_state(suite) == before


def test_compiled_in_path_of_copy_is_replayed(suite):
    source = '#include <stdio.h>\nint main(void) { putchar(getc(fopen(DATA, "r"))); }'
    makefile = "CFLAGS = -DDATA='\"$(CURDIR)/in.txt\"'\nshow:\n"
    assert search_suite(suite, {"show.c": source, "Makefile": makefile, "go": "show"}) == (
        {"suite": b"a"},
        {},
    )


def test_workload_has_only_opened_files(suite):
    write_files(suite, {"go": "copy in.txt owner.pem", "owner.pem": "key", "other.pem": "key"})
    (workload,), _ = WorkloadSearch(suite, "go").find_workloads()
    assert [entry for entry in workload.files.entries.values() if isinstance(entry, bytes)] == [b"abc"]


def list_processes_using(directory):
    def is_using(process):
        try:
            return bytes(directory) in (process / "cmdline").read_bytes()
        except OSError:
            return False

    return list(filter(is_using, Path("/proc").glob("[0-9]*")))


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("signal_number", "files"),
    [
        (signal.SIGHUP, {"go": "timeout 600 copy -e"}),
        (signal.SIGINT, {"go": "", "Makefile": "all:\n\t./copy -e\n"}),
    ],
)
def test_signal_leaves_no_process_or_temporary_file(tmp_path, suite, signal_number, files):
    write_files(suite, files)
    temporary_directory = tmp_path / "temporary"
    temporary_directory.mkdir()
    command = [sys.executable, "-m", "liteseal", "bench", suite, "--script", "go", "--list"]

    def restore_signal():
        signal.signal(signal_number, signal.SIG_DFL)

    environment = os.environ | {"TMPDIR": str(temporary_directory)}
    with subprocess.Popen(command, env=environment, preexec_fn=restore_signal) as process:
        wait_until(lambda: process.poll() is not None or len(list_processes_using(temporary_directory)) >= 2)
        process.send_signal(signal_number)
    assert process.returncode == 128 + signal_number
    wait_until(lambda: not list_processes_using(temporary_directory))
    assert list(temporary_directory.iterdir()) == []
