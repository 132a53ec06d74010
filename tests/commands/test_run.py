"""End-to-end tests of `liteseal run`."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from liteseal.support import tools
from tests.sim.helpers import compile_source

pytestmark = pytest.mark.slow

ECHO = """int main(int argc, char **argv) {
    for (int index = 1; index < argc; index++) fprintf(stderr, "<%s>", argv[index]);
    for (int byte; (byte = getchar()) != EOF;) putchar(byte);
    return 42;
}"""
INFINITE_LOOP = 'int main(void) { for (;;) puts("again"); }'


def test_streams_arguments_status_and_statistics(cli, tmp_path):
    directory = tmp_path / "a directory"
    directory.mkdir()
    (directory / "an echo.c").write_text(f"#include <stdio.h>\n{ECHO}")
    data = bytes(range(256))
    process = cli(
        "run", "an echo.c", "--stats", "new/stats.json", "--", "--seed", "", "--", stdin=data, cwd=directory
    )
    assert (process.returncode, process.stdout) == (42, data) and process.stderr.endswith(b"<--seed><><-->")

    stats = json.loads((directory / "new/stats.json").read_text())
    assert (stats["format"], stats["exit"], stats["violation"], stats["config"]["protection"]) == (
        1,
        42,
        None,
        True,
    )
    assert stats["cycles"] > stats["instructions"] > 256 and stats["fills"] > 0 and stats["sim_seconds"] > 0
    assert set(stats["onchip_bytes"]) == {"cache", "timestamps", "tags"} and "writebacks" in stats
    assert "verilator" in stats["tools"]


def test_env_option_sets_environment(cli):
    elf = compile_source("int main(int argc, char **argv, char **envp) { while (*envp) puts(*envp++); }")
    process = cli("run", "--env=A=x = \xe9", elf, "--env", "B=")
    assert (process.returncode, process.stdout.decode()) == (0, "A=x = \xe9\nB=\n")
    for invalid_value in ("MODE", "=fast"):
        rejected = cli("run", "--env", invalid_value, elf)
        assert rejected.returncode == 2 and b"is not NAME=VALUE" in rejected.stderr


def test_cycle_limit_exits_124_with_stats_and_dump(cli, tmp_path):
    process = cli(
        "run", compile_source(INFINITE_LOOP), "--max-cycles", "2e4", "--stats", "stats.json", "--dump", "dump"
    )
    assert (
        process.returncode == 124
        and process.stdout.startswith(b"again\n")
        and b"20,000 cycles" in process.stderr
    )
    assert json.loads((tmp_path / "stats.json").read_text())["cycles"] == 20_000
    assert json.loads((tmp_path / "dump/lines.json").read_text())["lines"]


@pytest.mark.parametrize(
    ("stop", "status"),
    [
        (lambda process: process.send_signal(signal.SIGINT), 130),
        (lambda process: process.terminate(), 143),
        (lambda process: process.stdout.close(), 141),
    ],
)
def test_infinite_loop_stops_without_orphan_process(stop, status):
    command = [sys.executable, "-m", "liteseal", "run", compile_source(INFINITE_LOOP)]
    with tools.spawn_process(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"again\n"
        (simulator,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        stop(process)
        assert process.wait(timeout=120) == status and b"Traceback" not in process.stderr.read()
        assert not Path(f"/proc/{simulator}").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no program"),
        (["missing.elf"], "missing.elf"),
        (["program", "--cache", "3K"], "--cache 3K"),
        (["program", "--max-cycles", "-5"], "number of cycles"),
        (["program", "--dir", "nowhere"], "nowhere"),
        (["program", "--stats", "."], "directory"),
        (["program", "--trace", "program"], "the program"),
        (["program", "--dump", "program"], "it is a file"),
        (["program", "--inject", "main"], "--sim renode"),
        (["program", "--gdb", "65536"], "not a port"),
        (["program", "--profile", "program"], "it is a file"),
        (["program", "--sim", "renode", "--profile", "out"], "--sim verilator"),
        (["program", "--instructions", "0"], "number of instructions"),
        (["program", "--sim", "renode", "--dump", "out"], "--sim verilator"),
        (["program", "--bios", "--stats", "out"], "--bios"),
        (["program", "--protected-size", "64K"], "memory"),
    ],
)
def test_invalid_input_fails_before_model_build(cli, tmp_path, arguments, cause):
    program = compile_source("char big[1 << 20]; int main(int argc, char **argv) { return big[argc]; }")
    (tmp_path / "program").write_bytes(program.read_bytes())
    process = cli("run", *arguments)
    assert (process.returncode, process.stdout) == (2, b"")
    assert (
        process.stderr.startswith(b"error: ")
        and process.stderr.count(b"\n") == 1
        and cause in process.stderr.decode()
    )
