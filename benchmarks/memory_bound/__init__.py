"""The memory-bound workloads of `liteseal bench --set memory`: loops dominated by cache misses.

Initialising every line of a large array takes far longer than the loops, so one program runs all loops over
one working set and times each of them.
"""

from collections.abc import Collection
from pathlib import Path
from random import Random
from typing import NamedTuple

from liteseal.benchmarks.memory_bound import expected
from liteseal.benchmarks.programs.loops import COUNTS_FILE, Loop
from liteseal.benchmarks.programs.snapshots import Snapshot
from liteseal.benchmarks.programs.workload import ExpectedResult, Workload
from liteseal.cores.memory.events import Event
from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.support.errors import InputError
from liteseal.support.sizes import KIB, MIB, format_size, parse_size
from liteseal.support.text import format_suggestion, split_comma_list

SOURCE = Path(__file__).with_name("loops.c")
PATTERNS = tuple(expected.LOOPS)


class _Scale(NamedTuple):
    working_sets: tuple[int, ...]
    warm_steps: int
    timed_steps: int


_WORKING_SETS = (16 * KIB, 64 * KIB, 256 * KIB, MIB, 4 * MIB, 16 * MIB)
# 4,096 steps cover twice the line count of the largest cache.
_SCALES = {
    "tiny": _Scale(_WORKING_SETS[:2], 256, 256),
    "small": _Scale(_WORKING_SETS, 4096, 4096),
    "large": _Scale(_WORKING_SETS, 32_768, 32_768),
}


def get_working_sets(size: str) -> tuple[int, ...]:
    return _SCALES[size].working_sets


def get_cflags(working_set: int) -> list[str]:
    return [f"-DWORKING_SET={working_set}", f"-DEVENTS={len(Event)}"]


def build_workloads(size: str = "small", seed: int = 1, only: str | None = None) -> list[Workload]:
    """Build one program per working set. `only` lists patterns, working sets, or names like `copy-1M`."""
    scale = _SCALES[size]
    selected = _select_loops(only, scale.working_sets)
    selected_working_sets = [
        working_set for working_set in scale.working_sets if any(working_set == loop[1] for loop in selected)
    ]
    return [_build_workload(working_set, scale, seed, selected) for working_set in selected_working_sets]


def _build_workload(
    working_set: int, scale: _Scale, seed: int, selected: Collection[tuple[str, int]]
) -> Workload:
    # All loops run regardless of the selection, so that their results do not depend on it.
    loops = tuple(
        Loop(pattern, working_set, scale.timed_steps, index)
        for index, pattern in enumerate(PATTERNS)
        if (pattern, working_set) in selected
    )
    parameters = (Random(f"memory {seed}").getrandbits(32), scale.warm_steps, scale.timed_steps)
    name = f"memory-{format_size(working_set)}"
    return Workload(
        name,
        compile_program([SOURCE.name], get_cflags(working_set), cwd=SOURCE.parent).read_bytes(),
        SOURCE.stem,
        (*map(str, parameters), COUNTS_FILE),
        Snapshot.from_files({}),
        expected=ExpectedResult(0, expected.compute_output(working_set, *parameters)),
        origin=name,
        loops=loops,
    )


def _select_loops(only: str | None, working_sets: Collection[int]) -> set[tuple[str, int]]:
    names = {
        f"{pattern}-{format_size(working_set)}": (pattern, working_set)
        for pattern in PATTERNS
        for working_set in working_sets
    }
    by_lower_case = {name.lower(): loop for name, loop in names.items()}
    selected, patterns, sizes = set(), [], []
    for selector in [] if only is None else split_comma_list(only):
        if selector.lower() in by_lower_case:
            selected.add(by_lower_case[selector.lower()])
        elif selector.lower() in PATTERNS:
            patterns.append(selector.lower())
        elif selector[:1].isdigit() and parse_size(selector) in working_sets:
            sizes.append(parse_size(selector))
        else:
            known = [*PATTERNS, *map(format_size, working_sets), *names]
            suggestion = format_suggestion(selector, known)
            raise InputError(f"--only: no pattern or working set {selector!r}{suggestion}")
    if patterns or sizes or not selected:
        selected |= {
            (pattern, working_set)
            for pattern in patterns or PATTERNS
            for working_set in sizes or working_sets
        }
    return selected
