"""Counts over a window of retired instructions."""

import json
from collections import Counter
from pathlib import Path

import pytest

from liteseal.sim.runs import Ending, Run
from liteseal.support.errors import InputError
from tests.sim.helpers import PROTECTED, UNPROTECTED, compile_source, run_source

RANDOM_ACCESS_SOURCE = """
static volatile uint32_t words[16384];
int main(void) {
    for (uint32_t round = 0, random = 1; round < 400; round++) {
        random = random * 1664525 + 1013904223;
        words[random >> 18] += random / (round + 1);
    }
    return 3;
}"""


def get_counts(result):
    names = ("cycles", "instructions", "loads", "stores", "instruction_misses", "data_misses")
    return Counter({name: getattr(result, name) for name in names}) + Counter(result.counters)


@pytest.mark.slow
def test_adjacent_windows_sum_to_full_run():
    full_run = run_source(RANDOM_ACCESS_SOURCE)
    first, single = (
        run_source(RANDOM_ACCESS_SOURCE, instructions=1234),
        run_source(RANDOM_ACCESS_SOURCE, skip=1234, instructions=1),
    )
    rest = run_source(RANDOM_ACCESS_SOURCE, skip=1235, instructions=10**18)
    assert (first.ending, first.exit, first.instructions, single.instructions) == (Ending.WINDOW, 0, 1234, 1)
    assert (rest.ending, rest.exit, rest.skipped) == (Ending.EXIT, 3, 1235)
    assert first.fills > 50 and first.total_cycles < full_run.total_cycles
    assert get_counts(first) + get_counts(single) + get_counts(rest) == get_counts(full_run)


@pytest.mark.slow
def test_window_covers_same_instructions_on_both_socs():
    protected, unprotected = (
        run_source(RANDOM_ACCESS_SOURCE, config, skip=500, instructions=2000)
        for config in (PROTECTED, UNPROTECTED)
    )
    assert (protected.instructions, protected.loads, protected.stores) == (
        2000,
        unprotected.loads,
        unprotected.stores,
    )
    assert protected.cycles > unprotected.cycles


@pytest.mark.slow
def test_exit_before_window_counts_nothing(cli, tmp_path):
    process = cli("run", compile_source(RANDOM_ACCESS_SOURCE), "--skip", "1e9", "--stats", "stats.json")
    stats = json.loads((tmp_path / "stats.json").read_text())
    assert (process.returncode, stats["cycles"], stats["fills"]) == (3, 0, 0)
    assert (
        stats["skipped"] == run_source(RANDOM_ACCESS_SOURCE).instructions
        and b"nothing was counted" in process.stderr
    )


@pytest.mark.parametrize("window", [{"instructions": 0}, {"skip": -1}, {"skip": 10**19}])
def test_out_of_range_window_is_rejected(window):
    with pytest.raises(InputError, match="must be from"):
        Run(Path("program"), **window)
