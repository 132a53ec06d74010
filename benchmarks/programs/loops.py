"""Support for programs that time their own loops, to exclude data initialisation.

Such a program writes `COUNTS_FILE` with a row of 32-bit words for each loop: cycles, instructions, and then
every counter of the memory path. A study treats each loop as a workload.
"""

import struct
from dataclasses import dataclass, replace

from liteseal.cores.memory.events import Event
from liteseal.sim.runs import Result
from liteseal.support.sizes import format_size

COUNTS_FILE = "counts.bin"
_ROW = struct.Struct(f"<{2 + len(Event)}I")


@dataclass(frozen=True)
class Loop:
    pattern: str
    working_set_bytes: int
    steps: int
    # The row index in `COUNTS_FILE`.
    index: int

    @property
    def name(self) -> str:
        return f"{self.pattern}-{format_size(self.working_set_bytes)}"

    def extract_result(self, run_result: Result, counts: bytes) -> Result:
        """Return `run_result` with this loop's `counts`. Counts that software cannot read are zeroed."""
        cycles, instructions, *events = _ROW.unpack_from(counts, self.index * _ROW.size)
        counters = {event.name.lower(): count for event, count in zip(Event, events, strict=True)}
        cleared = replace(run_result, loads=0, stores=0, instruction_misses=0, data_misses=0)
        return replace(cleared, cycles=cycles, instructions=instructions, counters=counters)
