"""The C library against known answers, and against the host's on seeded inputs.

The comparisons take millions of instructions, so they run on the interpreter. docs/programs/library.md
lists the permitted differences.
"""

import math
import struct
import subprocess
from pathlib import Path

import pytest

from liteseal.firmware.toolchain import newlib
from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.sim import functional, verilator
from liteseal.sim.runs import Run
from liteseal.soc.config import SoCConfig
from liteseal.support import tools
from liteseal.support.errors import LiteSealError
from tests.firmware import samples

pytestmark = pytest.mark.slow

# gcc must leave every call to the library.
FLAGS = ("-O1", "-fno-builtin", "-ffp-contract=off")
LONG_DOUBLE_ULP_ERROR = 4
# Units in the last place by which a function, or its float form, may differ. Any other must be exact.
MAX_ULP_ERROR = {
    **dict.fromkeys(("acos", "asin", "atan", "atan2", "cos", "sin", "tan", "cbrt", "hypot", "pow"), 4),
    **dict.fromkeys(("acosh", "asinh", "atanh", "cosh", "sinh", "tanh", "erf", "erfc"), 4),
    **dict.fromkeys(("exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p"), 4),
    **dict.fromkeys(("lgamma", "tgamma", "j0", "j1", "y0", "y1"), 16),
}


def test_newlib_fixes_and_additions():
    elf = compile_program([samples.PROGRAM_DIRECTORY / "library.c"], FLAGS)
    result = verilator.run(SoCConfig(), Run(elf))
    assert (result.exit, result.stdout.decode()) == (0, "done\n")


@pytest.fixture
def newlib_archive():
    return newlib.find_source_archive() or pytest.skip("the cross compiler brings its own newlib")


def test_patch_that_does_not_apply_is_an_error(newlib_archive, tmp_path):
    (tmp_path / "libc/include/sys").mkdir(parents=True)
    (tmp_path / "libc/include/sys/lock.h").write_text("/* another version */\n")
    with pytest.raises(LiteSealError, match=r"(?s)hooks.patch does not apply.*FAILED"):
        newlib.apply_patches(newlib.find_patches(newlib_archive), tmp_path)


def test_patches_are_selected_by_major_version():
    for name, expected in (("newlib-3.3.0.tar.xz", "3"), ("newlib-4.5.0.20241231.tar.xz", "4")):
        assert {path.parent.name for path in newlib.find_patches(Path(name))} == {"common", expected}
    with pytest.raises(LiteSealError, match=r"newlib-5.0.0.tar.xz is not supported"):
        newlib.find_patches(Path("newlib-5.0.0.tar.xz"))


def run_on_soc(source, directory, *args):
    elf = compile_program([source], FLAGS)
    return functional.run(SoCConfig(), Run(elf=elf, args=args, cwd=directory, stdin=b""))


def run_on_soc_and_host(name, directory, rounds=400):
    """Return the pairs of output lines of compared_`name`.c, the SoC's first."""
    source = samples.PROGRAM_DIRECTORY / f"compared_{name}.c"
    tools.run_command(["gcc", "-std=gnu17", *FLAGS, "-w", source, "-lm", "-o", directory / "native"])
    host_output = subprocess.check_output([directory / "native", str(rounds)], cwd=directory)
    soc_result = run_on_soc(source, directory, str(rounds))
    assert (soc_result.exit, soc_result.stderr) == (0, b"") and host_output.count(b"\n") > 2 * rounds
    return zip(
        *(output.decode("latin-1").split("\n") for output in (soc_result.stdout, host_output)), strict=True
    )


@pytest.mark.parametrize(
    ("name", "rounds"), [("stdio", 400), ("strings", 400), ("time", 400), ("posix", 400), ("complex", 30)]
)
def test_output_matches_host(name, rounds, tmp_path):
    (tmp_path / "link").symlink_to("file")
    assert [pair for pair in run_on_soc_and_host(name, tmp_path, rounds) if pair[0] != pair[1]] == []


def test_long_double_matches_host(tmp_path):
    mismatches = []
    for actual, expected in run_on_soc_and_host("long_double", tmp_path, rounds=20):
        actual_fields, expected_fields = actual.split(), expected.split()
        if actual != expected and actual_fields[0] in MAX_ULP_ERROR:
            results = actual_fields.pop(3), expected_fields.pop(3)
            if (
                "nan" not in results
                and abs(int(results[0], 16) - int(results[1], 16)) <= LONG_DOUBLE_ULP_ERROR
            ):
                actual, expected = actual_fields, expected_fields
        if actual != expected:
            mismatches.append((actual, expected))
    assert mismatches == []


@pytest.mark.parametrize(
    ("body", "status", "stdout", "stderr"),
    [
        # Functions of newlib that call one that LiteSeal replaces.
        (
            'setenv("TZ", "<+03>-3", 1); fputs(ctime(&(time_t){0}), stdout);',
            0,
            b"Thu Jan  1 03:00:00 1970\n",
            b"",
        ),
        ("exp2(5000); return errno != ERANGE;", 0, b"", b""),
        ("signal(SIGABRT, SIG_IGN); abort();", 134, b"", b"aborted"),
        ("sigprocmask(SIG_BLOCK, &(sigset_t){-1}, 0); assert(0);", 134, b"", b"aborted"),
        (
            'setenv("TZ", "Europe/Rome", 1); puts(localtime(&(time_t){0})->tm_zone);',
            0,
            b"UTC\n",
            b"warning: a TZ",
        ),
        (
            'errno = EPERM; openlog("app", LOG_PID, 0); syslog(LOG_ERR, "%d %m", 7);',
            0,
            b"",
            b"app[1]: 7 Not owner\n",
        ),
        ("struct utsname name; uname(&name); puts(name.machine);", 0, b"riscv32\n", b""),
    ],
)
def test_short_program(tmp_path, body, status, stdout, stderr):
    headers = ["assert", "errno", "math", "signal", "stdio", "stdlib", "sys/utsname", "syslog", "time"]
    includes = "".join(f"#include <{name}.h>\n" for name in headers)
    (tmp_path / "a.c").write_text(f"{includes}int main(void) {{ {body} }}\n")
    result = run_on_soc(tmp_path / "a.c", tmp_path)
    assert (result.exit, result.stdout) == (status, stdout) and stderr in result.stderr


def compute_ulp_index(bits, struct_format):
    """Return the ordinal of the float `bits`. The two zeros are adjacent, and all NaNs share one ordinal."""
    (value,) = struct.unpack(">d", bytes.fromhex(bits))
    if math.isnan(value):
        return 1 << 70
    magnitude = int.from_bytes(struct.pack(struct_format, abs(value)))
    return magnitude if math.copysign(1, value) > 0 else -1 - magnitude


def test_libm_matches_host(tmp_path):
    mismatches = []
    for actual, expected in list(run_on_soc_and_host("math", tmp_path))[:-1]:
        name, *_, result, second = actual.split()
        *_, expected_result, expected_second = expected.split()
        is_float = name.endswith("f") and name not in ("erf", "modf")
        tolerance = MAX_ULP_ERROR.get(name[:-1] if is_float else name, 0)
        struct_format = ">f" if is_float and tolerance else ">d"
        distance = abs(
            compute_ulp_index(result, struct_format) - compute_ulp_index(expected_result, struct_format)
        )
        if distance > tolerance or compute_ulp_index(second, ">d") != compute_ulp_index(
            expected_second, ">d"
        ):
            mismatches.append((actual, expected))
    assert mismatches == []
