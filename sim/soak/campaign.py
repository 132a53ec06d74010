"""Fault injection into the memory path alone, fast enough for a million injections.

Random traffic brings the path to a checkpoint at which caches are warm and write-backs are in progress. Each
injection restores that checkpoint, tampers with DRAM, makes a few more accesses, and then reads the target
line. The result is compared with the data last written.
"""

import enum
import random
from collections import Counter, defaultdict
from dataclasses import replace

from liteseal.cores.memory.events import Event
from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.sim.soak.bench import MemoryBench
from liteseal.sim.soak.reference import ModelMismatchError
from liteseal.sim.soak.traffic import DESIGNS, generate_line_pool

# Keyed by whether correction is enabled.
CAMPAIGN_DESIGNS = {False: DESIGNS[16], True: replace(DESIGNS[16], correction=True, scrub=True)}
INJECTIONS_PER_CHECKPOINT = 250
_WARM_UP_STORES = 80


class FaultKind(enum.StrEnum):
    ONE_BIT = "one bit"
    ONE_BYTE = "one byte"
    TWO_BYTES = "two bytes"
    MANY_BYTES = "many bytes"
    RELOCATION = "relocation"
    REPLAY = "replay"


class FaultOutcome(enum.StrEnum):
    DETECTED = "detected"
    CORRECTED = "corrected"
    HARMLESS = "harmless"
    CORRUPTED = "corrupted"
    # A lock on an error that should have been corrected.
    FALSE_ALARM = "false alarm"


def run_campaign(
    correction: bool, checkpoints: range, injection_count: int, seed: int
) -> Counter[tuple[FaultKind, FaultOutcome]]:
    """Run the share of `injection_count` that belongs to `checkpoints`, each with its own key.

    Returns the number of injections for each fault kind and outcome.
    """
    bench = MemoryBench(CAMPAIGN_DESIGNS[correction], seed=hash((seed, checkpoints.start)))
    counts = Counter[tuple[FaultKind, FaultOutcome]]()
    for checkpoint_index in checkpoints:
        checkpoint = _Checkpoint(bench, random.Random(f"{seed}/{correction}/{checkpoint_index}"))
        remaining = injection_count - checkpoint_index * INJECTIONS_PER_CHECKPOINT
        counts.update(checkpoint.inject_fault() for _ in range(min(remaining, INJECTIONS_PER_CHECKPOINT)))
    return counts


class _Checkpoint:
    def __init__(self, bench: MemoryBench, rng: random.Random) -> None:
        self._bench, self._random, self._layout = bench, rng, bench.parameters.layout
        bench.restart()
        bench.state.stall_percent, bench.state.latency = rng.choice([0, 0, 10]), rng.randint(1, 6)
        if bench.parameters.scrub:
            bench.set(bench.path.pace.interval, rng.choice([0, 1, 100]))
        self._pool = sorted(
            {line * LINE_BYTES for line in generate_line_pool(self._layout, rng, 30)} | {0, LINE_BYTES}
        )
        self._written = dict.fromkeys(self._pool, bytes(LINE_BYTES))
        # The DRAM contents of each line's regions before each store to it.
        self._history: defaultdict[int, list[list[bytes]]] = defaultdict(list)
        for address in [*self._pool, *rng.choices(self._pool, k=_WARM_UP_STORES)]:
            self._history[address].append([bench.dram[region] for region in self._get_regions(address)])
            self._written[address] = rng.randbytes(LINE_BYTES)
            if not bench.store(address, self._written[address]):
                raise ModelMismatchError(f"false alarm: {bench.violation}")
        bench.run(rng.randrange(100))
        bench.save_snapshot()

    def inject_fault(self) -> tuple[FaultKind, FaultOutcome]:
        bench, rng = self._bench, self._random
        fault, target = rng.choice(list(FaultKind)), rng.choice(self._pool)
        for offset, forged in self._build_faulty_writes(fault, target):
            bench.tamper_dram(offset, forged)
        outcome = self._classify_outcome(target)
        bench.restore_snapshot()
        should_correct = bench.parameters.correction and fault in (FaultKind.ONE_BIT, FaultKind.ONE_BYTE)
        return (
            fault,
            FaultOutcome.FALSE_ALARM if outcome is FaultOutcome.DETECTED and should_correct else outcome,
        )

    def _get_regions(self, address: int) -> list[slice]:
        """Return the DRAM regions of the line at `address`, its tag, and the timestamp blocks above it."""
        layout = self._layout
        sizes = [(address, LINE_BYTES), (layout.get_line_tag_offset(address), layout.tag_bits // 8)]
        sizes += [(offset, layout.block_bytes) for offset in layout.get_timestamp_path(address)]
        return [slice(offset, offset + size) for offset, size in sizes]

    def _build_faulty_writes(self, fault: FaultKind, target: int) -> list[tuple[int, bytes]]:
        rng, dram, regions = self._random, self._bench.dram, self._get_regions(target)
        if fault in (FaultKind.RELOCATION, FaultKind.REPLAY):
            if fault is FaultKind.REPLAY:
                replacements = rng.choice(self._history[target][-3:])
            else:
                source = rng.choice([address for address in self._pool if address != target])
                replacements = [dram[region] for region in self._get_regions(source)]
            replaced_regions = regions[: rng.randint(1, len(regions))]
            return [
                (region.start, content)
                for region, content in zip(replaced_regions, replacements, strict=False)
            ]
        region = rng.choice([regions[0], *regions])
        size = region.stop - region.start
        count = {FaultKind.TWO_BYTES: 2, FaultKind.MANY_BYTES: rng.randint(3, size)}.get(fault, 1)
        forged = bytearray(dram[region])
        for position in rng.sample(range(size), count):
            forged[position] ^= 1 << rng.randrange(8) if fault is FaultKind.ONE_BIT else rng.randrange(1, 256)
        return [(region.start, bytes(forged))]

    def _classify_outcome(self, target: int) -> FaultOutcome:
        bench, rng, expected = self._bench, self._random, dict(self._written)
        for address in rng.choices(self._pool, k=rng.choice([0, 0, 1, 2])):
            word = rng.randbytes(4)
            if bench.store(address, word):
                expected[address] = word + expected[address][len(word) :]
        actual = bench.load(target, LINE_BYTES)
        if actual is None:
            bench.run(1)
            if not bench.violation:
                raise ModelMismatchError(
                    f"load from {target:#x} got a bus error, but the engine did not lock"
                )
            return FaultOutcome.DETECTED
        if actual != expected[target]:
            return FaultOutcome.CORRUPTED
        if bench.violation:
            return FaultOutcome.DETECTED
        return FaultOutcome.CORRECTED if bench.read_counter(Event.CORRECTIONS) else FaultOutcome.HARMLESS
