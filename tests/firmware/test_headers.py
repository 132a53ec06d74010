"""Every shipped header compiles alone, and every function that one declares links or is itself undefined."""

import re

import pytest

from liteseal.firmware.toolchain.gcc import build_gcc_command
from liteseal.firmware.toolchain.library import build_headers, build_library, find_cross_tool
from liteseal.firmware.toolchain.newlib import get_newlib
from liteseal.support import tools

pytestmark = pytest.mark.slow

# Parts of other headers of newlib, which programs do not include.
HEADER_FRAGMENTS = {
    "machine/_endian.h",
    "machine/_time.h",
    "machine/setjmp.h",
    "machine/types.h",
    "ssp/stdio.h",
}
ISO_C_HEADERS = [
    "assert",
    "complex",
    "ctype",
    "fenv",
    "inttypes",
    "locale",
    "math",
    "setjmp",
    "signal",
    "stdio",
    "stdlib",
    "string",
    "time",
    "uchar",
    "wchar",
    "wctype",
]


def find_headers():
    roots = (build_headers(), get_newlib().include)
    names = {str(path.relative_to(root)) for root in roots for path in root.rglob("*.h")}
    assert len(names) > 150 and names >= HEADER_FRAGMENTS
    return sorted(names - HEADER_FRAGMENTS)


def run_gcc(directory, *arguments):
    result = tools.run_command(build_gcc_command(arguments, directory), cwd=directory, check=False)
    assert result.returncode == 0, result.stdout


def find_declared_functions(directory, headers, flag):
    (directory / "all.c").write_text("".join(f"#include <{name}>\n" for name in headers))
    run_gcc(directory, flag, "-fsyntax-only", "-aux-info", "declarations.txt", "all.c")
    return set(
        re.findall(r"\*/ extern .*?\b([a-z]\w*) \((?!\*)", (directory / "declarations.txt").read_text())
    )


@pytest.fixture(scope="module")
def defined_symbols():
    archives = [
        build_library() / "libliteseal.a",
        *(get_newlib().lib / name for name in ("libc.a", "libm.a")),
    ]
    listing = tools.run_command([find_cross_tool("nm"), "--defined-only", "--extern-only", *archives]).stdout
    return set(re.findall(r"(?m)^\w+ \w (\w+)$", listing))


@pytest.mark.parametrize("flag", ["-std=gnu17", "-std=c11", "-D_GNU_SOURCE"])
def test_each_header_compiles_alone(tmp_path, flag):
    sources = {name.replace("/", "-") + ".c": name for name in find_headers()}
    for source, name in sources.items():
        (tmp_path / source).write_text(f"#include <{name}>\n")
    run_gcc(tmp_path, flag, "-fsyntax-only", *sources)


def test_defined_functions_have_no_undefined_dependencies(tmp_path, defined_symbols):
    headers = find_headers()
    functions = find_declared_functions(tmp_path, headers, "-D_GNU_SOURCE") & defined_symbols
    assert len(functions) > 1000
    (tmp_path / "main.c").write_text("int main(void) {}\n")
    run_gcc(tmp_path, "main.c", *(f"-Wl,--require-defined={name}" for name in sorted(functions)))


def test_all_iso_c_functions_are_defined(tmp_path, defined_symbols):
    functions = find_declared_functions(tmp_path, [f"{name}.h" for name in ISO_C_HEADERS], "-std=c11")
    # <time.h> always declares POSIX's timers.
    missing = [name for name in functions - defined_symbols if not name.startswith(("clock_", "timer_"))]
    assert len(functions) > 450 and missing == []
