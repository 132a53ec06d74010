"""Random traffic for the memory path, checked against the reference model after each operation."""

import random
from collections import Counter
from typing import Any

from liteseal.cores.memory.events import Event
from liteseal.cores.memory.layout import ARITY, LINE_BYTES, Layout
from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.sim.soak.bench import MemoryBench
from liteseal.sim.soak.reference import ModelMismatchError, ReferenceModel
from liteseal.support.sizes import KIB, MIB

LINE_WORDS = LINE_BYTES // 4
_COUNTED_EVENTS = (Event.FILLS, Event.WRITEBACKS, Event.TIMESTAMP_MISSES, Event.OVERFLOWS, Event.CORRECTIONS)


def _create_tiny_design(
    port_bits: int, data_bytes: int, tag_bits: int = 128, wide_minors: bool = False, **overrides: int
) -> MemoryParameters:
    sizes: dict[str, Any] = {
        "cache_bytes": 512,
        "tag_cache_bytes": 128,
        "timestamp_bytes": 320,
        "minor_bits": 3,
        "major_bits": 30,
        **overrides,
    }
    return MemoryParameters(
        Layout(data_bytes, tag_bits, root_bytes=LINE_BYTES, wide_minors=wide_minors),
        True,
        port_bits,
        **sizes,
    )


# Keyed by DRAM port width. Caches and counters are so small that evictions and overflows often coincide,
# the trees have two or three levels in DRAM, and every other parameter takes each of its values.
DESIGNS = {
    16: _create_tiny_design(16, 3 * MIB),
    32: _create_tiny_design(
        32, 192 * KIB, 96, ways=2, lanes=1, digit_bits=32, tag_cache_bytes=0, minor_bits=2, scrub=True
    ),
    64: _create_tiny_design(64, 6 * MIB, ways=1, lanes=2, multipliers=2, digit_bits=8, correction=True),
    128: _create_tiny_design(128, 3 * MIB, ways=2, minor_bits=4, correction=True, scrub=True),
    256: _create_tiny_design(
        256, 192 * KIB, 64, wide_minors=True, multipliers=4, digit_bits=16, minor_bits=2
    ),
}


def run_soak(parameters: MemoryParameters, operation_count: int, seed: int) -> Counter[str]:
    """Run `operation_count` random operations and return event counts. Raises `LiteSealError` on failure."""
    return SoakTest(MemoryBench(parameters, seed=seed), seed).run(operation_count)


def generate_line_pool(layout: Layout, rng: random.Random, extra_count: int) -> list[int]:
    """Return the indices of a line and `extra_count` more that share its sets, timestamp blocks and slots."""
    lines = layout.level_lines[0]
    pool = [rng.choice([0, lines - 1, rng.randrange(lines)])]
    for _ in range(extra_count):
        distance = rng.randint(-3, 3) * ARITY ** rng.choice([0, 0, 0, 1, 1, 2, 3])
        pool.append((rng.choice(pool) + distance) % lines)
    return pool


class SoakTest:
    """Drives `bench`, and raises `ModelMismatchError` on a wrong read, a false alarm or a reused nonce.

    Each epoch between two resets uses one pool of lines. With correction, half of them inject DRAM errors.
    """

    def __init__(self, bench: MemoryBench, seed: int, *, resets: bool = True) -> None:
        self._bench, self._random, self._resets = bench, random.Random(seed), resets
        self._keys: set[bytes] = set()
        self._counts = Counter[str]()
        self._begin_epoch()

    def run(self, operation_count: int) -> Counter[str]:
        for _ in range(operation_count):
            choice = self._random.random()
            if choice < 0.002 and self._resets:
                self._reset_while_busy()
            elif choice < 0.006:
                self._flush_and_check()
            else:
                self._run_access()
            self._counts["operations"] += 1
        self._flush_and_check()
        self._end_epoch()
        return self._counts

    def _begin_epoch(self) -> None:
        bench, rng = self._bench, self._random
        if bench.parameters.protection:
            if bench.key in self._keys:
                raise ModelMismatchError("the key after a reset equals an earlier key")
            self._keys.add(bench.key)
        else:
            bench.dram[:] = bytes(len(bench.dram))
        self._model, self._nonces = ReferenceModel(bench.parameters), set[bytes]()
        bench.state.stall_percent, bench.state.latency = rng.choice([0, 0, 10, 50]), rng.randint(1, 10)

        self._pool = generate_line_pool(bench.parameters.layout, rng, rng.choice([10, 20, 60]))
        if bench.parameters.scrub:
            bench.set(bench.path.pace.interval, rng.choice([0, 1, 1, 300]))
        self._injecting_errors = bench.parameters.correction and rng.random() < 0.5
        self._faulty_offsets: dict[int, int] = {}

    def _end_epoch(self) -> None:
        self._check_invariants()
        for event in _COUNTED_EVENTS:
            self._counts[event.name.lower()] += self._bench.read_counter(event)
        self._counts["cycles"] = self._bench.state.cycles

    def _check_invariants(self) -> None:
        for nonce in self._bench.drain_sealed_nonces():
            if nonce in self._nonces:
                raise ModelMismatchError(f"nonce {nonce.hex()} was sealed twice under one key")
            self._nonces.add(nonce)
            self._counts["seals"] += 1
        if violation := self._bench.violation:
            raise ModelMismatchError(f"false alarm: {violation}")

    def _begin_access(self) -> bytes:
        """Start a load or a store on the bench and the model, and return the expected bus data."""
        bench, rng = self._bench, self._random
        first = rng.randrange(LINE_WORDS)
        size = 4 * rng.choice([1, rng.randint(1, LINE_WORDS - first)])
        address = rng.choice(self._pool) * LINE_BYTES + 4 * first
        if rng.random() < 0.4:
            bench.begin_load(address, size, fetch=rng.random() < 0.3)
            return self._model.load(address, size)
        data, select = rng.randbytes(size), rng.choice([0xF, rng.randrange(16)])
        bench.begin_store(address, data, select)
        self._model.store(address, data, select)
        return data

    def _run_access(self) -> None:
        bench, rng = self._bench, self._random
        expected = self._begin_access()
        actual = bench.finish_access()
        self._check_invariants()
        if actual != expected:
            raise ModelMismatchError(
                f"address {bench.state.address:#x}: got {actual!r}, expected {expected!r}"
            )
        if self._injecting_errors and rng.random() < 0.3:
            self._inject_byte_error()
        if rng.random() < 0.3:
            bench.run(rng.choice([1, 3, 10, 30, 100]))

    def _inject_byte_error(self) -> None:
        """Corrupt a random line or block, always in the same byte, so that its errors stay correctable."""
        rng, layout = self._random, self._bench.parameters.layout
        line = rng.choice(self._pool) * LINE_BYTES
        start = rng.choice([line, line, *layout.get_timestamp_path(line)])
        size = LINE_BYTES if start == line else layout.counter_bytes
        candidate_offset = rng.choice(
            [start + rng.randrange(size), layout.get_tag_offset(start) + rng.randrange(16)]
        )
        self._bench.dram[self._faulty_offsets.setdefault(start, candidate_offset)] ^= rng.randrange(1, 256)

    def _flush_and_check(self) -> None:
        bench, model = self._bench, self._model
        bench.flush()
        model.flush()
        self._check_invariants()
        self._counts["flushes"] += 1
        # The model cannot tell which errors were read, and each repair adds a write-back and a timestamp.
        if self._injecting_errors:
            return
        model.check_dram(bench.dram, bench.key, bench.root)
        actual_counts = (bench.read_counter(Event.FILLS), bench.read_counter(Event.WRITEBACKS))
        if actual_counts != (model.fills, model.writebacks):
            raise ModelMismatchError(
                f"(fills, write-backs) = {actual_counts}, expected {(model.fills, model.writebacks)}"
            )

    def _reset_while_busy(self) -> None:
        """Reset in the middle of an access or a flush, with write-backs in progress."""
        if self._random.random() < 0.8:
            self._begin_access()
        else:
            self._bench.begin_flush()
        self._bench.run(self._random.randrange(200))
        self._end_epoch()
        self._bench.restart()
        self._counts["resets"] += 1
        self._begin_epoch()
