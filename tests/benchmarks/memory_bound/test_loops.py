import json
import subprocess

import pytest

from liteseal.benchmarks import memory_bound
from liteseal.benchmarks.memory_bound import expected
from liteseal.cli import main
from liteseal.support.errors import InputError
from liteseal.support.sizes import KIB, MIB
from liteseal.support.tools import HOST_CXX

STUB_HEADER = """
#include <stdint.h>
#define LITESEAL_LINE_BYTES 64
#define liteseal_counter(event) 0
#define liteseal_cycles() 0
#define liteseal_instructions() 0
#define liteseal_flush()
"""


@pytest.mark.parametrize("working_set", [16 * KIB, 256 * KIB, 16 * MIB])
def test_host_build_matches_reference(working_set, tmp_path):
    (tmp_path / "liteseal.h").write_text(STUB_HEADER)
    checks = ["-Wall", "-Wextra", "-Werror", "-fsanitize=undefined", "-fno-sanitize-recover"]
    flags = [*checks, f"-I{tmp_path}", *memory_bound.get_cflags(working_set)]
    subprocess.run([HOST_CXX.require(), "-xc", *flags, memory_bound.SOURCE], cwd=tmp_path, check=True)
    for parameters in [(1, 4096, 4096), (4_000_000_000, 256, 512)]:
        stdout = subprocess.check_output(["./a.out", *map(str, parameters), "counts"], cwd=tmp_path)
        assert stdout == expected.compute_output(working_set, *parameters)
        assert b" 00000000" not in stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("only", "names"),
    [
        ("copy", ["copy-16K", "copy-64K"]),
        ("hash, 64 KiB,Read", ["read-64K", "hash-64K"]),
        ("fill-16k,chase-64K", ["fill-16K", "chase-64K"]),
    ],
)
def test_loop_selection(only, names):
    assert [
        loop.name for workload in memory_bound.build_workloads("tiny", only=only) for loop in workload.loops
    ] == names


def test_unknown_loop_suggests_nearest():
    with pytest.raises(InputError, match="did you mean 'chase'"):
        memory_bound.build_workloads(only="chasing")


@pytest.mark.slow
def test_only_loop_is_timed(tmp_path):
    assert main(["bench", "--set", "memory", "--size", "tiny", "--only", "64K", "--out", str(tmp_path)]) == 0
    runs = {run["pattern"]: run for run in json.loads((tmp_path / "results.json").read_text())["runs"]}
    assert tuple(runs) == memory_bound.PATTERNS
    for pattern, writes in (("line-loads", 0), ("read", 0), ("line-stores", 1), ("fill", 1)):
        run = runs[pattern]
        # A few more lines hold the code and the stack.
        assert run["fills"] == pytest.approx(run["steps"], abs=20)
        assert run["writebacks"] == pytest.approx(writes * run["steps"], abs=20)
        assert run["cycles_on"] > run["cycles_off"] > run["counters"]["off"]["stall"] > 0
    assert "scattered-loads" in (tmp_path / "working_sets.svg").read_text()
