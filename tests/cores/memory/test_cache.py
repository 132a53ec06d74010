"""Bus behaviour and access latency of the memory path."""

from dataclasses import replace
from functools import partial

import pytest
from amaranth import Fragment
from amaranth.sim import Simulator

from liteseal.cores.memory.cache.controller import Cache
from liteseal.cores.memory.events import Event
from liteseal.sim.soak.bench import MemoryBench
from liteseal.sim.soak.traffic import SoakTest
from tests.cores.memory.helpers import TINY, generate_pattern, write_back

pytestmark = pytest.mark.slow

UNPROTECTED = replace(TINY, protection=False)
EARLY_RESTART = replace(UNPROTECTED, early_restart=True)


def measure_cycles(bench, access):
    before = bench.state.cycles
    access()
    return bench.state.cycles - before


def test_hit_latency(bench):
    bench.load(0)
    assert measure_cycles(bench, lambda: bench.store(4, b"word")) == 2
    assert measure_cycles(bench, lambda: bench.load(4)) == 3
    assert measure_cycles(bench, lambda: bench.load(32, 32)) == 3 + 7


def test_burst_crosses_line_boundary(bench):
    bench.store(0, generate_pattern(0))
    bench.store(64, generate_pattern(1))
    assert bench.load(48, 32) == generate_pattern(0)[48:] + generate_pattern(1)[:16]


def test_fill_with_cached_tag_and_timestamp_has_no_overhead(bench):
    def measure_fill_cycles(bench):
        write_back(bench, 128, generate_pattern(1))
        return measure_cycles(bench, lambda: bench.load(128, 32))

    assert measure_fill_cycles(bench) == measure_fill_cycles(MemoryBench(UNPROTECTED))


def test_early_restart_returns_critical_word_first():
    baseline, early = MemoryBench(UNPROTECTED), MemoryBench(EARLY_RESTART)
    for line, word in enumerate(range(0, 64, 16)):
        cycles = [measure_cycles(bench, partial(bench.load, 64 * line + word)) for bench in (baseline, early)]
        # The first of 16 words, at two beats each.
        assert cycles[0] - cycles[1] == 30
        early.run(50)


def test_early_restart_passes_soak():
    SoakTest(MemoryBench(EARLY_RESTART), seed=4).run(3000)


def test_reset_zeroes_data_array():
    cache = Cache(replace(TINY, cache_bytes=256))
    design = Fragment.get(cache, None)
    (rows,) = (
        part._data for part, name, _ in design.find_subfragment("data_array").subfragments if name == "rows"
    )

    async def run_testbench(ctx):
        for row in range(rows.depth):
            ctx.set(rows[row], 0xC0FFEE)
        await ctx.tick().until(cache.ready)
        assert [ctx.get(rows[row]) for row in range(rows.depth)] == [0] * rows.depth

    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(run_testbench)
    simulator.run()


def test_aborted_access_gets_no_stale_response(bench):
    for abort_delay in range(1, 70):
        for line in (0, 64):
            bench.store(line, generate_pattern(line))
        bench.flush()
        bench.load(1024)
        bench.begin_load(0, 32)
        bench.run(abort_delay)
        bench.abort_access()
        bench.run(1)
        assert bench.load(64, 64) == generate_pattern(64)
        assert bench.load(0, 64) == generate_pattern(0)


def test_access_and_stall_counters(bench):
    bench.load(0, 32, fetch=True)
    bench.load(0, 32)
    bench.load(64)
    bench.store(0, b"word")
    assert [
        bench.read_counter(event) for event in (Event.FETCHES, Event.LOADS, Event.STORES, Event.FILLS)
    ] == [
        1,
        2,
        1,
        2,
    ]
    bench.restart()
    SoakTest(bench, seed=3, resets=False).run(2000)
    causes = [bench.read_counter(event) for event in Event if event.name.startswith("STALL_")]
    assert all(causes)
    assert sum(causes) == bench.read_counter(Event.STALL)


@pytest.mark.parametrize("parameters", [TINY, UNPROTECTED], ids=["protected", "unprotected"])
def test_clock_gating_is_cycle_accurate(parameters):
    def record_dram_traffic(gated_clocks):
        bench = MemoryBench(parameters, gated_clocks=gated_clocks)
        counts = SoakTest(bench, seed=2).run(1500)
        return counts, bench.dram[:]

    assert record_dram_traffic(True) == record_dram_traffic(False)
