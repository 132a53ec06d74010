"""Builds that run their own tools, under `liteseal make` and `liteseal cmake`."""

import os
import subprocess
import sys

import pytest

from tests.firmware.samples import write_files

pytestmark = pytest.mark.slow

# Appends its input and $GREETING to the file that it names, and exits with its second argument.
TOOL = r"""
#include <liteseal.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    FILE *file = fopen(argv[1], "a");
    for (int c; (c = getchar()) != EOF;)
        putc(c, file);
    fprintf(file, "%s;", getenv("GREETING"));
    fclose(file);
    puts("out");
    fflush(stdout);
    if (argv[2][0] == 'c')
        return *(volatile int *)4;
    return argv[2][0] == 'd' ? CSR(CSR_TRNG_STATUS) * 0 + 5 : atoi(argv[2]);
}
"""
WORD_SIZE = '#include <stdio.h>\nint main(void) { printf("%d ", (int)sizeof(long) * SCALE); }\n'


@pytest.fixture
def without_python(tmp_path):
    """The variables that make any further start of Python fail, for a command line of make."""
    return [f"PYTHONHOME={tmp_path / 'absent'}"]


def test_make_compiles_and_runs_tools_without_python(cli, tmp_path, without_python):
    makefile = """all: tool
\t./tool log 0 < /dev/null
\techo a | env ./tool log 3 | cat; echo b | ./tool log 7; echo status $$?
\t! $(CC) absent.c 2>/dev/null
\t! {python} -c '' 2>/dev/null
tool: CFLAGS = -m32 -march=native -fPIC
"""
    write_files(tmp_path, {"tool.c": TOOL, "Makefile": makefile.format(python=sys.executable)})
    result = cli("make", "-s", "GREETING=hi", *without_python)
    assert (result.returncode, result.stderr, result.stdout) == (0, b"", b"out\nout\nout\nstatus 7\n")
    assert (tmp_path / "log").read_text() == "hi;a\nhi;b\nhi;"


def test_crash_is_reported_and_device_access_repeats_on_rtl(cli, tmp_path):
    makefile = (
        "all: tool\n\t./tool crashed crash </dev/null; echo $$?\n\techo a | ./tool log device; echo $$?\n"
    )
    write_files(tmp_path, {"tool.c": TOOL, "Makefile": makefile, "log": "old;"})
    result = cli("make", "-s", "GREETING=hi")
    assert result.stdout == b"out\n139\nout\n5\n"
    assert b"tool: crash: load from 0x00000004" in result.stderr
    assert (tmp_path / "log").read_text() == "old;a\nhi;"


def test_repeat_on_rtl_preserves_changes_of_other_processes(cli, tmp_path):
    # The tool probes two files, and accesses a device only after the shell has changed both.
    source = r"""
    #include <liteseal.h>
    #include <stdio.h>
    #include <unistd.h>
    int main(void)
    {
        fopen("input", "r");
        access("generated", F_OK);
        fclose(fopen("probed", "w"));
        while (access("resume", F_OK));
        return CSR(CSR_TRNG_STATUS) * 0;
    }"""
    other_job = "until test -e probed; do sleep 0.1; done; echo new >input; echo new >generated; touch resume"
    makefile = f"all: tool\n\t({other_job}) & ./tool </dev/null; wait\n"
    write_files(tmp_path, {"tool.c": source, "Makefile": makefile, "input": "old"})
    assert cli("make", "-s").returncode == 0
    assert [(tmp_path / name).read_text() for name in ("input", "generated")] == ["new\n", "new\n"]


@pytest.mark.parametrize(
    ("name", "compiler"), [("HOSTCC", "gcc"), ("CC_FOR_BUILD", "$(CC)"), ("HOSTCC", "{path}")]
)
def test_host_compiler_variable_builds_for_host(cli, tmp_path, name, compiler):
    path = subprocess.run(["which", "gcc"], capture_output=True, text=True).stdout.strip()
    makefile = f"""{name} = {compiler.format(path=path)} -DSCALE=10
all:
\t$(MAKE) both
both:
\t$({name}) size.c -o host && ./host
\t$(CC) -DSCALE=1 size.c -o target && ./target
"""
    write_files(tmp_path, {"size.c": WORD_SIZE, "Makefile": makefile})
    result = cli("make", "-s", "--no-print-directory")
    assert (result.stdout, result.stderr) == (b"80 4 ", b"")


def test_make_reports_stale_host_object(cli, tmp_path):
    write_files(tmp_path, {"size.c": WORD_SIZE, "Makefile": "size: size.o\n"})
    subprocess.run(["gcc", "-DSCALE=1", "-c", "size.c"], cwd=tmp_path, check=True)
    assert b"error: size.o was compiled for" in cli("make").stderr


def test_cmake_runs_generator_without_python(cli, tmp_path):
    project = """cmake_minimum_required(VERSION 3.21)
        project(generated C)
        add_executable(tool tool.c)
        add_custom_target(generate ALL tool ${CMAKE_SOURCE_DIR}/log 0 < /dev/null)
    """
    write_files(tmp_path, {"tool.c": TOOL, "CMakeLists.txt": project})
    assert cli("cmake", "-B", "build").returncode == 0
    environment = os.environ | {"GREETING": "hi", "PYTHONHOME": str(tmp_path / "absent")}
    subprocess.run(["make", "-C", "build"], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "log").read_text() == "hi;"
