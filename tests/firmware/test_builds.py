"""Build features that real firmware needs: CMake, other toolchains' options, and coverage."""

import re
import shutil
import subprocess

import pytest

from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY, find_cross_tool
from liteseal.firmware.toolchain.program import Program
from liteseal.firmware.toolchain.shims import build_cross_environment
from liteseal.support import tools
from tests.firmware.samples import write_files

PRINTF_SOURCE = '#include <stdio.h>\nint main(int argc, char **argv) { printf("%.1f", argc / 2.0); }\n'
CMAKE_PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(sums)
        find_library(MATH m REQUIRED)
        find_program(GCOV gcov REQUIRED)
        execute_process(COMMAND ${GCOV} --version OUTPUT_FILE gcov.txt WORKING_DIRECTORY ${CMAKE_BINARY_DIR})
        add_library(part STATIC part.c)
        add_executable(check check.c)
        target_link_libraries(check part ${MATH})
        enable_testing()
        add_test(NAME right COMMAND check --seed ${CMAKE_SOURCE_DIR}/nine)
        add_test(NAME wrong COMMAND check --seed missing)
    """,
    "nine": "9",
    "part.c": "#include <math.h>\nint root(int square) { return sqrt(square); }\n",
    "check.c": """#include <stdio.h>
        #include <stdlib.h>
        int root(int);
        int main(int argc, char **argv) {
            FILE *file = fopen(argv[2], "r");
            return !file || root(getc(file) - '0') != atoi(getenv("ROOT"));
        }""",
}
COVERAGE_SOURCE = """int main(int argc, char **argv) {
    volatile int sum = 0;
    for (int index = 0; index < 3; index++)
        sum += index;
    if (argc > 1)
        sum = 0;
    return 0;
}
"""


@pytest.mark.slow
def test_ctest_runs_tests_on_soc(cli, tmp_path):
    write_files(tmp_path / "a project", CMAKE_PROJECT)
    configure = ["-S", "a project", "-B", "a build", "-DLITESEAL_RUN_OPTIONS=--env ROOT=3"]
    for arguments in (configure, ["--build", "a build"]):
        result = cli("cmake", *arguments)
        assert result.returncode == 0, result.stderr.decode()
    # project() also enables C++, which must not trigger a libstdc++ build for a C-only project.
    detected = next(tmp_path.glob("a build/CMakeFiles/*/CMakeCXXCompiler.cmake")).read_text()
    assert 'CMAKE_CXX_COMPILER_ID "GNU"' in detected and "libstdc++" not in detected
    cross_gcov_version = tools.run_command([find_cross_tool("gcov"), "--version"]).stdout
    assert (tmp_path / "a build/gcov.txt").read_text() == cross_gcov_version
    ctest_output = subprocess.run(["ctest"], cwd=tmp_path / "a build", capture_output=True, text=True).stdout
    assert re.findall(r"#\d: (\w+) \.+[ *]+(\w+)", ctest_output) == [("right", "Passed"), ("wrong", "Failed")]


@pytest.mark.parametrize(
    "flags",
    [
        "--specs=nano.specs -specs=nosys.specs -u _printf_float -lnosys",
        "--specs nano.specs -latomic -pthread -lpthread",
        "-lc -lgcc -lm",
    ],
)
def test_other_toolchain_options_are_ignored(tmp_path, flags):
    write_files(tmp_path, {"a.c": PRINTF_SOURCE})
    plain, other = (
        Program.read(compile_program(["a.c"], cflags, cwd=tmp_path)) for cflags in ([], flags.split())
    )
    assert other.end == plain.end and other.find_symbol("_dtoa_r").size == plain.find_symbol("_dtoa_r").size


def test_nostdlib_with_explicit_libc_links_printf(tmp_path):
    write_files(
        tmp_path, {"a.c": "#include <stdio.h>\nvoid _start(char *text) { sprintf(text, text, 1); }\n"}
    )
    elf = compile_program(["a.c"], ["-nostdlib", "-lc", "-lgcc"], cwd=tmp_path)
    assert Program.read(elf).find_symbol("__liteseal_order")


def test_pg_error_suggests_profiler(cli, tmp_path):
    write_files(tmp_path, {"a.c": PRINTF_SOURCE})
    result = cli("cc", "-pg", "a.c")
    assert result.returncode == 2 and re.fullmatch(rb"error: -pg .*run --profile.*\n", result.stderr)


@pytest.mark.slow
@pytest.mark.parametrize("link_flag", ["--coverage", "-lgcov"])
def test_gcov_accumulates_counts_across_runs(cli, tmp_path, link_flag):
    write_files(tmp_path, {"a.c": COVERAGE_SOURCE})
    assert cli("cc", "--coverage", "-c", "a.c").returncode == cli("cc", "a.o", link_flag).returncode == 0

    def run_and_get_counts(*args):
        assert cli("run", "a.out", "--", *args).returncode == 0
        report = tools.run_command([find_cross_tool("gcov"), "--stdout", "a.c"], cwd=tmp_path).stdout
        return re.findall(r"(\S+): +[46]:", report)

    assert run_and_get_counts() == ["3", "#####"]
    assert run_and_get_counts("again") == ["6", "1"]


def test_condition_coverage_accumulates_across_runs(tmp_path):
    """Uses the host's GCC, since a cross compiler before GCC 14 has no -fcondition-coverage."""
    write_files(tmp_path, {"a.c": "int main(int argc, char **argv) { if (argc > 1) argc = 0; return 0; }"})
    host_flags = "-DLITESEAL_RUNTIME_H -Dany_word=uint32_t -Dfiprintf=fprintf -Wl,--allow-multiple-definition"
    headers = "-include errno.h -include stdint.h"
    for command in (
        ["gcc", "--coverage", "-fcondition-coverage", "-c", "a.c"],
        [
            "gcc",
            *host_flags.split(),
            *headers.split(),
            FIRMWARE_DIRECTORY / "libc/coverage.c",
            "a.o",
            "-lgcov",
        ],
    ):
        tools.run_command(command, cwd=tmp_path)
    gcov = tools.run_command(["gcc", "-print-prog-name=gcov"]).stdout.strip()

    def run_and_get_coverage(*args):
        tools.run_command([tmp_path / "a.out", *args], cwd=tmp_path)
        report = tools.run_command([gcov, "--conditions", "--stdout", "a.c"], cwd=tmp_path).stdout
        return re.findall(r"condition outcomes covered (\S+)", report)

    assert [run_and_get_coverage(), run_and_get_coverage("again")] == [["1/2"], ["2/2"]]


def test_lex_and_yacc_libraries_supply_defaults(tmp_path):
    source = 'int yywrap(void), yyerror(char *);\nint yyparse(void) { return yywrap() + yyerror(""); }\n'
    write_files(tmp_path, {"a.c": source})
    program = Program.read(compile_program(["a.c"], ["-ly", "-ll", "-lfl"], cwd=tmp_path))
    assert all(program.find_symbol(name).size for name in ("main", "yywrap", "yyerror"))


def test_assembly_functions_get_sizes(tmp_path):
    assembly = """.globl outer, typed
        outer: li a0, 3
        loop: addi a0, a0, -1; bnez a0, loop; jal helper; ret
        helper: nop; ret
        .type typed, @function
        typed: ret
    """
    write_files(tmp_path, {"a.s": assembly, "a.c": "int outer(void);\nint main(void) { return outer(); }\n"})
    program = Program.read(compile_program(["a.s", "a.c"], cwd=tmp_path))
    symbols = [program.find_symbol(name) for name in ("outer", "loop", "helper", "typed")]
    assert [symbol.size if symbol.is_function else None for symbol in symbols] == [20, None, 8, 4]


def test_host_cxx_lookup_skips_shims(monkeypatch):
    host_compiler = tools.HOST_CXX.find()
    for name, value in build_cross_environment().items():
        monkeypatch.setenv(name, value)
    assert shutil.which("g++") != str(host_compiler) and tools.HOST_CXX.find() == host_compiler
