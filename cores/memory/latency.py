"""Worst-case latency of one access, for real-time users. docs/design/architecture.md derives it."""

from dataclasses import dataclass

from liteseal.cores.aes.lanes import LATENCY as AES_CYCLES
from liteseal.cores.memory.buffers import QUEUE_LINES
from liteseal.cores.memory.engine.keystream import COUNTERS
from liteseal.cores.memory.engine.tag_prefetcher import DATA_PREFETCH_LINES
from liteseal.cores.memory.layout import ARITY, LINE_BYTES
from liteseal.cores.memory.parameters import QUARTER_BYTES, QUARTERS, MemoryParameters

# The cache's overhead for a miss: lookup, decision and response.
CACHE_CYCLES = 6
# The sequencer's overhead for one target.
LOOKUP_CYCLES = 6
# The cipher's overhead for one job, plus that of a timestamp block, which moves one word per cycle.
JOB_CYCLES = 8 + LINE_BYTES // 4
# The error corrector's overhead for one product.
CORRECTOR_CYCLES = 4


@dataclass(frozen=True)
class LatencyBound:
    """On-chip `cycles`, plus the DRAM time for `transfers` transfers, each a quarter of a line or a tag."""

    cycles: int = 0
    transfers: int = 0

    def __add__(self, other: LatencyBound) -> LatencyBound:
        return LatencyBound(self.cycles + other.cycles, self.transfers + other.transfers)

    def __rmul__(self, factor: int) -> LatencyBound:
        return LatencyBound(factor * self.cycles, factor * self.transfers)

    def get_total_cycles(self, transfer_cycles: int) -> int:
        """Return the bound in cycles if DRAM completes a transfer within `transfer_cycles` of its request."""
        return self.cycles + self.transfers * transfer_cycles


def compute_worst_miss_latency(parameters: MemoryParameters, *, overflows: bool = True) -> LatencyBound:
    """Return the bound from a request to its first word, assuming no overlap and no flush in progress.

    If `overflows` is false, the bound holds only while no minor counter overflows.
    """
    cache = LatencyBound(CACHE_CYCLES + parameters.line_chunks)
    if not parameters.protection:
        return cache + (2 * QUEUE_LINES + 1) * LatencyBound(parameters.line_chunks, QUARTERS)

    levels = parameters.layout.root_level - 1
    passes = -(-len(COUNTERS) // parameters.lanes)
    # The lengths, the mask, the quarters and the tag.
    hashing = (QUARTERS + 3) * 8 * QUARTER_BYTES // parameters.hash_bits
    cipher = LatencyBound(passes * (AES_CYCLES + 1) + hashing + JOB_CYCLES)
    write = LatencyBound(transfers=QUARTERS + 1)
    read = write + LatencyBound(transfers=DATA_PREFETCH_LINES if parameters.tag_cache_bytes else 0)
    open_, seal = cipher + read, cipher + write
    if parameters.correction:
        # A product for each power of H up to the fifth, and then the whole cipher again.
        product = 8 * QUARTER_BYTES // parameters.hash_bits + parameters.quarter_chunks + CORRECTOR_CYCLES
        open_ += LatencyBound((QUARTERS + 2) * product) + cipher
    # Resolving a target: a lookup at each level, and for each level in DRAM a read that may be aborted.
    search = LatencyBound(LOOKUP_CYCLES * (levels + 1)) + levels * write
    resealing = (ARITY - 1) * (open_ + seal) + LatencyBound(LOOKUP_CYCLES * (ARITY + 1))
    # An overflow also makes the fill read its line again.
    overflow = resealing + read if overflows else LatencyBound()

    # To bring a block on chip: seal the one in its slot and open it, each after fetching its own parent.
    fetch_parent = LatencyBound()
    for _ in range(levels):
        fetch_parent = 2 * (fetch_parent + search) + overflow + seal + open_
    write_back = fetch_parent + search + overflow + seal
    fill = fetch_parent + search + open_
    # The scrubber may have just started one target: fetching a block, or verifying and repairing a line.
    scrub = fetch_parent + search + open_ + overflow + seal + read if parameters.scrub else LatencyBound()
    return cache + read + QUEUE_LINES * (write + write_back) + scrub + fill
