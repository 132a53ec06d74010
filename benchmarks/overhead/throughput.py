"""The throughput of the streaming GCM core, for comparison with Figure 13 of Zhang et al. (2021)."""

import dataclasses
import random
import sys
from dataclasses import dataclass

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from liteseal.benchmarks.overhead.results import DesignThroughput, Throughput
from liteseal.cores.gcm.core import GcmCore
from liteseal.sim.core_model.gcm import GcmModel
from liteseal.soc.area import area as synthesised_area
from liteseal.support.errors import LiteSealError
from liteseal.support.reports import plots
from liteseal.support.reports.tables import Column, Table

BLOCKS = tuple(range(10, 101, 10))
LONG_BLOCKS = 1000
# 14.93 Gbit/s at 100 MHz
PAPER_BITS_PER_CYCLE = 149.3


@dataclass(frozen=True)
class GcmDesign:
    name: str
    lanes: int
    multipliers: int = 1
    stages: int = 1

    def create_core(self) -> GcmCore:
        return GcmCore(self.lanes, self.multipliers, self.stages)


DESIGNS = (
    GcmDesign("1 lane", 1),
    GcmDesign("2 lanes", 2),
    GcmDesign("4 lanes", 4),
    GcmDesign("4 lanes, pipelined", 4, multipliers=2, stages=5),
)


def measure_cycles(design: GcmDesign, lengths: tuple[int, ...]) -> list[int]:
    """Return the nonce-to-tag cycles for each block count in `lengths`. Every result is verified."""
    gcm, rng = GcmModel(design.create_core()), random.Random(0)
    key = rng.randbytes(16)
    gcm.set_key(key)
    counts = []
    for blocks in lengths:
        nonce, text = rng.randbytes(12), rng.randbytes(16 * blocks)
        sealed = gcm.process_message(nonce, b"", text)
        if sealed.text + sealed.tag != AESGCM(key).encrypt(nonce, text, b""):
            raise LiteSealError(f"the GCM core ({design.name}) encrypted {blocks} blocks wrongly")
        counts.append(sealed.cycles)
    return counts


def measure_throughput(area: bool = False) -> Throughput:
    """Simulates each design and, with `area`, synthesises it. Models and areas are cached."""
    designs = []
    for design in DESIGNS:
        print(f"GCM core: {design.name}", file=sys.stderr)
        *counts, long_count = measure_cycles(design, (*BLOCKS, LONG_BLOCKS))
        designs.append(
            DesignThroughput(
                **dataclasses.asdict(design),
                cycles=counts,
                bits_per_cycle=128 * BLOCKS[-1] / counts[-1],
                long_bits_per_cycle=128 * LONG_BLOCKS / long_count,
                area=synthesised_area(design.create_core()) if area else None,
            )
        )
    return Throughput(
        blocks=list(BLOCKS),
        long_blocks=LONG_BLOCKS,
        paper_bits_per_cycle=PAPER_BITS_PER_CYCLE,
        designs=designs,
    )


def build_tables(data: Throughput) -> list[Table]:
    designs, longest = data.designs, data.blocks[-1]
    columns = [
        Column("GCM core"),
        Column("Stages", "{}"),
        Column("Multipliers", "{}"),
        Column(f"Cycles, {longest} blocks", "{:,}"),
        Column("Bits a cycle", "{:.1f}"),
        Column("Against 1 lane", "{:.2f}x"),
        Column(f"Bits a cycle, {data.long_blocks:,} blocks", "{:.1f}"),
        Column("LUT4", "{:,}"),
        Column("FF", "{:,}"),
    ]
    rows = [
        [
            design.name,
            design.stages,
            design.multipliers,
            design.cycles[-1],
            design.bits_per_cycle,
            design.bits_per_cycle / designs[0].bits_per_cycle,
            design.long_bits_per_cycle,
            *((design.area.lut, design.area.ff) if design.area else (None, None)),
        ]
        for design in designs
    ]
    note = (
        f"From nonce to tag, with the key set. Zhang et al. report {data.paper_bits_per_cycle} bits a "
        "cycle, at 100 MHz on a Virtex-5. Area is for the ECP5, after synthesis."
    )
    return [Table("AES-GCM throughput", columns, rows, note=note)]


def plot_cycles(data: Throughput) -> plots.Plot:
    series = {design.name: design.cycles for design in data.designs}
    return plots.plot_lines(data.blocks, series, "Blocks of 128 bits", "Cycles")
