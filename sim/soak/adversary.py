"""Adversarial traffic that maximizes the latency of a miss."""

import random
from dataclasses import dataclass, replace

from liteseal.cores.memory.dram.beats import BeatGeometry
from liteseal.cores.memory.engine.timestamps import compute_slot
from liteseal.cores.memory.events import Event
from liteseal.cores.memory.latency import LatencyBound, compute_worst_miss_latency
from liteseal.cores.memory.layout import ARITY, LINE_BYTES
from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.sim.soak.bench import MemoryBench
from liteseal.support.errors import LiteSealError

DRAM_LATENCY = 8


@dataclass(frozen=True)
class LatencyMeasurement:
    """The latency `bound` for a DRAM that takes `transfer_cycles` per transfer, and the observed maximum."""

    bound: LatencyBound
    transfer_cycles: int
    max_observed_cycles: int

    @property
    def bound_cycles(self) -> int:
        return self.bound.get_total_cycles(self.transfer_cycles)


def measure_max_miss_latency(
    parameters: MemoryParameters, overflows: bool, access_count: int, seed: int
) -> LatencyMeasurement:
    """Measure `access_count` back-to-back stores to lines that share a cache set and a slot at every level.

    With `overflows`, the minors are 2 bits wide and every sibling on those lines' paths is written first.
    Otherwise an access that coincides with an overflow is excluded.
    The bound does not depend on the counters' widths. Raises `LiteSealError` on a false alarm.
    """
    parameters = replace(parameters, minor_bits=2) if overflows else parameters
    bench, rng = MemoryBench(parameters, seed=seed, latency=DRAM_LATENCY), random.Random(seed)
    conflicting_lines = _find_conflicting_lines(parameters, rng)
    for line in _list_sibling_lines(parameters, conflicting_lines) if overflows else ():
        bench.store(line * LINE_BYTES, rng.randbytes(4))

    max_latency = overflow_count = 0
    for _ in range(access_count):
        start_cycle = bench.state.cycles
        if not bench.store(rng.choice(conflicting_lines) * LINE_BYTES, rng.randbytes(4)):
            raise LiteSealError(f"false alarm: {bench.violation}")
        latency = bench.state.cycles - start_cycle
        if not overflows and bench.read_counter(Event.OVERFLOWS) != overflow_count:
            bench.wait_until_idle()
            overflow_count, latency = bench.read_counter(Event.OVERFLOWS), 0
        max_latency = max(max_latency, latency)
        bench.drain_sealed_nonces()
    # A transfer is requested one cycle before its first command.
    transfer_cycles = 1 + DRAM_LATENCY + BeatGeometry(parameters).per_quarter
    return LatencyMeasurement(
        compute_worst_miss_latency(parameters, overflows=overflows), transfer_cycles, max_latency
    )


def _find_conflicting_lines(parameters: MemoryParameters, rng: random.Random) -> list[int]:
    """Return line 0 and the `ways` + 2 lines of a sample of its set that share the most slots with it."""

    def count_shared_slots(line: int) -> int:
        return sum(
            (block := line // ARITY**level) != 0
            and compute_slot(block, slots, parameters.layout.level_lines[level]) == 0
            for level, slots in enumerate(parameters.timestamp_slots[:-1], 1)
        )

    sets = parameters.cache_bytes // LINE_BYTES // parameters.ways
    same_set = range(sets, parameters.layout.level_lines[0], sets)
    candidates = rng.sample(same_set, min(len(same_set), 50_000))
    return [0, *sorted(candidates, key=count_shared_slots, reverse=True)[: parameters.ways + 2]]


def _list_sibling_lines(parameters: MemoryParameters, conflicting_lines: list[int]) -> list[int]:
    """Return the lines to write so that no block above `conflicting_lines` has an unwritten child."""
    spans = [ARITY**level for level in range(parameters.layout.root_level)]
    lines = {
        line - line % (span * ARITY) + child * span
        for line in conflicting_lines
        for span in spans
        for child in range(ARITY)
    }
    return sorted(line for line in lines if line < parameters.layout.level_lines[0])
