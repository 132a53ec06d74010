import os
import re
import subprocess
import threading
import time

import pytest

from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.firmware.toolchain.program import Program
from liteseal.sim import verilator
from liteseal.sim.host.ending import format_crash_report
from liteseal.sim.runs import Run
from liteseal.sim.verilator.model import build_simulator
from liteseal.soc.config import SoCConfig
from liteseal.support import tools
from tests.firmware import samples
from tests.sim.helpers import run_source

pytestmark = pytest.mark.slow


def test_hosted_program_matches_linux(cli, tmp_path):
    source, arguments, stdin = samples.PROGRAM_DIRECTORY / "hosted.c", ["", "a b", "-é"], bytes(range(256))
    tools.run_command(["gcc", "-O2", "-w", source, "-lm", "-o", tmp_path / "native"])
    for name in ("linux", "soc"):
        (tmp_path / name).mkdir()
    expected = subprocess.run(
        ["../native", *arguments], input=stdin, cwd=tmp_path / "linux", capture_output=True
    )
    actual = cli("run", source, "--", *arguments, stdin=stdin, cwd=tmp_path / "soc")
    assert (actual.returncode, actual.stdout) == (3, expected.stdout)
    assert actual.stderr.endswith(expected.stderr)
    assert [path.name for path in (tmp_path / "soc").iterdir()] == ["kept"]
    assert (tmp_path / "soc" / "kept").read_text() == "one two three\nfour"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("load", r"load from 0x00000000.*null pointer"),
        ("store", r"store to 0x00000000.*null pointer"),
        ("misaligned", r"misaligned load from 0x4\w+[159d]\n"),
        ("illegal", r"illegal instruction 0x0000202f"),
        ("library", r"load from 0x00000000.*\n.* in strlen .*\n  called from"),
    ],
)
def test_crash_report_has_cause_function_and_line(fault, cause):
    elf = samples.compile_sample("faults")
    result = verilator.run(SoCConfig(), Run(elf, args=(fault,)))
    report = format_crash_report(result, Program.read(elf))
    assert (result.exit, result.stdout) == (139, b"before\n")
    assert re.search(cause, report), report
    assert f"main at {samples.find_marked_line('faults', fault)}" in report


def test_stack_overflow_is_reported():
    elf = samples.compile_sample("faults")
    result = verilator.run(SoCConfig(), Run(elf, args=("overflow",)))
    assert result.exit == 139
    assert "stack overflow" in format_crash_report(result, Program.read(elf))


def test_double_constants_at_global_pointer_range_limit():
    functions = "".join(
        f"__attribute__((noipa)) double f{index}(double x) {{ return x * {index}.1234567; }}\n"
        for index in range(600)
    )
    calls = "".join(
        f"wrong += !(__builtin_fabs(f{index}(1) - {index} - 0.12) < 0.01);" for index in range(600)
    )
    result = run_source(f'{functions} int main(void) {{ int wrong = 0; {calls} printf("%d", wrong); }}')
    assert (result.exit, result.stdout) == (0, b"0")


def test_failed_assertion_aborts():
    result = verilator.run(SoCConfig(), Run(samples.compile_sample("faults"), args=("assert",)))
    assert result.exit == 134
    assert b"assertion" in result.stderr


@pytest.mark.parametrize("protection", [True, False])
def test_interrupts_counters_and_flush(protection):
    result = verilator.run(
        SoCConfig(protection=protection), Run(samples.compile_sample("services"), max_cycles=10**6)
    )
    assert result.exit == 0
    assert result.stdout.decode().splitlines() == [
        *("tick 1", "tick 2", "tick 3", "refused -1"),
        f"protected {protection:d}, locked 0, boots 1",
        "line 6, written back 1",
    ]


def test_instruction_count_is_independent_of_protection_and_chunking(tmp_path):
    (tmp_path / "timed.c").write_text(
        "#include <stdio.h>\n#include <time.h>\n"
        "int main(void) { int count = 0; while (getchar() != EOF) count++;\n"
        '  printf("%d %ld %ld\\n", count, (long)clock(), (long)time(NULL)); return 0; }\n'
    )
    elf, pipe = compile_program([tmp_path / "timed.c"]), tmp_path / "pipe"
    os.mkfifo(pipe)

    def run_with_chunks(protection, chunks):
        def write_chunks():
            with pipe.open("wb", buffering=0) as writer:
                for chunk in chunks:
                    writer.write(chunk)
                    time.sleep(0.3)

        config = SoCConfig(protection=protection)
        build_simulator(config)
        threading.Thread(target=write_chunks, daemon=True).start()
        result = verilator.run(config, Run(elf, stdin=pipe, instruction_clock=True))
        return result.stdout, result.instructions

    baseline = run_with_chunks(True, [b"x\n" * 600])
    assert baseline[0].startswith(b"1200 ")
    assert run_with_chunks(False, [b"x\n" * 100] * 6) == baseline
