"""C++ support in every command. Run by `make test-cxx`, since the first test has to build libstdc++."""

import json
import subprocess

import pytest

from liteseal import api
from liteseal.firmware.toolchain.compiler import load_program
from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY
from liteseal.firmware.toolchain.program import Program
from liteseal.support import tools
from liteseal.support.errors import InputError
from tests.firmware import samples
from tests.firmware.samples import write_files

pytestmark = pytest.mark.cxx

WORDS_SOURCE = """#include <iostream>
#include <set>
#include <string>
#include <vector>
#include <liteseal.h>
LITESEAL_LINE volatile int secret = 1;
int main() {
    liteseal_flush();
    liteseal_mark(1);
    for (const auto &word : std::set<std::string>{"c", "a", "b"}) std::cout << word << ' ' << secret;
    try { std::vector<int>().at(1); } catch (const std::out_of_range &) { std::cout << "caught\\n"; }
}
"""
WORDS_OUTPUT = b"a 1b 1c 1caught\n"
MIXED_SOURCES = {
    "main.cc": '#include <iostream>\nextern "C" int old(int);\nint main() { std::cout << old(2); }\n',
    # Not valid C++, and libstdc++ has a header with the same name as each of these.
    "old.c": "#include <complex.h>\n#include <fenv.h>\n#include <stdatomic.h>\n#include <stdlib.h>\n"
    "#include <tgmath.h>\natomic_int class = 5;\nint old(int new) { return class * new + creal(I); }\n",
}


def test_standard_library_matches_host(cli, tmp_path):
    source = samples.PROGRAM_DIRECTORY / "standard.cpp"
    tools.run_command([tools.HOST_CXX.require(), "-std=c++17", source, "-o", tmp_path / "native"])
    expected = subprocess.run(["./native"], input=b"typed in", cwd=tmp_path, capture_output=True)
    actual = cli("run", source, stdin=b"typed in")
    assert (actual.returncode, actual.stdout.decode()) == (3, expected.stdout.decode())


@pytest.mark.usefixtures("needs_renode")
def test_compiles_without_warnings_and_runs_in_renode(cli, tmp_path):
    write_files(tmp_path, {"words.cpp": WORDS_SOURCE})
    result = cli("c++", "-std=c++20", "-O2", "-Wall", "-Werror", "-pthread", "words.cpp", "-o", "words")
    assert (result.returncode, result.stderr) == (0, b"")
    assert cli("run", "--sim", "renode", "words").stdout == WORDS_OUTPUT


def test_uncaught_exception_is_reported(cli, tmp_path):
    write_files(
        tmp_path, {"a.cpp": '#include <stdexcept>\nint main() { throw std::runtime_error("why"); }\n'}
    )
    result = cli("run", "a.cpp")
    assert result.returncode == 134 and b"std::runtime_error" in result.stderr and b"why" in result.stderr


def test_first_throw_does_not_sort_unwind_tables(tmp_path):
    write_files(tmp_path, {"words.cpp": WORDS_SOURCE})
    result = api.run(tmp_path / "words.cpp")
    assert result.stdout == WORDS_OUTPUT and result.instructions < 100_000


def test_reports_and_symbol_lookup_demangle_names(cli, tmp_path):
    source = """namespace bank { volatile int balance, limit; }
        namespace shop { volatile int limit; }
        static int *volatile nowhere;
        struct Till { [[gnu::noipa]] int open() { return *nowhere; } };
        int main() { return Till().open(); }"""
    write_files(tmp_path, {"a.cpp": source})
    assert b"in Till::open at a.cpp:4 " in cli("run", "a.cpp").stderr
    program = load_program([tmp_path / "a.cpp"])
    mangled_names = [
        program.find_symbol(name).name for name in ("nowhere", "balance", "shop::limit", "Till::open")
    ]
    assert mangled_names == ["_ZL7nowhere", "_ZN4bank7balanceE", "_ZN4shop5limitE", "_ZN4Till4openEv"]
    with pytest.raises(InputError, match="is ambiguous"):
        program.find_symbol("limit")


def test_unused_library_code_is_not_linked(cli, tmp_path):
    write_files(
        tmp_path, {"a.cpp": "#include <array>\nint main(int n, char **) { return std::array{1, 2}[n]; }\n"}
    )
    assert cli("c++", "-O2", "a.cpp").returncode == 0
    names = {symbol.name for symbol in Program.read(tmp_path / "a.out").symbols}
    assert "main" in names and not names & {"_Unwind_RaiseException", "_vfprintf_r"}


def test_exception_state_is_per_task(cli):
    assert cli("run", samples.PROGRAM_DIRECTORY / "throwing_tasks.cpp").stdout == b"1 2 "


def test_mixed_c_and_cxx_under_run_make_and_cmake(cli, tmp_path):
    builds = {
        "Makefile": "mixed: main.o old.o\n\t$(CXX) $^ -o $@\n",
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(mixed)\nset(CMAKE_CXX_STANDARD 20)\n"
        "add_executable(mixed main.cc old.c)\n",
    }
    write_files(tmp_path, MIXED_SOURCES | builds)
    assert cli("run", *MIXED_SOURCES).stdout == b"10"
    for command in (["make"], ["cmake", "-B", "build"], ["cmake", "--build", "build"]):
        result = cli(*command, env={"CXX": "false"})
        assert result.returncode == 0, result.stderr.decode()
    assert cli("run", "mixed").stdout == cli("run", "build/mixed").stdout == b"10"


def test_bench_and_attack_accept_cxx_source(cli, tmp_path):
    scenario = (
        'format = 1\nname = "words"\nprogram = "words.cpp"\nexpect = "detected"\n'
        'expect_unprotected = "corrupted"\n'
        '[[step]]\nat = { mark = 1 }\ndo = "spoof"\ntarget = "secret"\nxor = "02"\n'
    )
    write_files(tmp_path, {"words.cpp": WORDS_SOURCE, "words.toml": scenario})
    for command in (
        ["bench", "words.cpp"],
        ["attack", "words.toml"],
        ["attack", "words.cpp", "--campaign=2"],
    ):
        result = cli(*command, "--out", command[0])
        assert result.returncode == 0, result.stderr.decode()
    (run,) = json.loads((tmp_path / "bench/results.json").read_text())["runs"]
    assert (run["workload"], run["exit"]) == ("words", 0)


def test_public_headers_compile_as_cxx(cli, tmp_path):
    names = [
        path.relative_to(FIRMWARE_DIRECTORY / "include")
        for path in sorted((FIRMWARE_DIRECTORY / "include").rglob("*.h"))
    ]
    calls = "sm3_fastest(), sm4_fastest(), sm2_fastest(), ascon_fastest(), htonl(1), liteseal_on_trap(0)"
    includes = "".join(f"#include <{name}>\n" for name in names)
    write_files(
        tmp_path, {"all.cpp": f'{includes}int main() {{ {calls}, warnx("-"), crypto_wipe(0, 0); }}\n'}
    )
    result = cli("c++", "-Wall", "-Wextra", "-Werror", "all.cpp")
    assert result.returncode == 0, result.stderr.decode()
