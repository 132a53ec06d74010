"""The queue of pending DRAM writes.

LiteDRAM cannot cancel a write, and samples its data whether valid or not. So no write is issued until the
whole line is in this queue, where it no longer depends on a key that the lock might erase.
"""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.buffers import LineQueue
from liteseal.cores.memory.dram.transfers import TransferGenerator
from liteseal.cores.memory.interfaces import (
    create_probe_signature,
    create_put_signature,
    create_write_signature,
)
from liteseal.cores.memory.parameters import MemoryParameters


class DramWriteQueue(wiring.Component):
    """Writes the lines from `put` to DRAM in order. `probes` match a line until its last chunk is sent."""

    def __init__(self, parameters: MemoryParameters, *, probes: int) -> None:
        self._parameters = parameters
        super().__init__(
            {
                "put": In(create_put_signature(parameters)),
                "probes": In(create_probe_signature(parameters)).array(probes),
                "dram": Out(create_write_signature(parameters)),
                "empty": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self._parameters
        m.submodules.queue = queue = LineQueue(
            parameters, sealed=parameters.line_tags, probes=len(self.probes)
        )
        m.submodules.transfers = transfers = TransferGenerator(
            parameters, cache_tags=parameters.tag_cache_bytes > 0
        )
        wiring.connect(m, wiring.flipped(self.put), queue.put)
        wiring.connect(m, transfers.request, wiring.flipped(self.dram.request))
        for outer, inner in zip(self.probes, queue.probes, strict=True):
            wiring.connect(m, wiring.flipped(outer), inner)

        head, data = queue.head.chunks, self.dram.data
        m.d.comb += [
            # PROMISE: SECRET - a write is issued only when its ciphertext is completely buffered
            transfers.location.valid.eq(head.valid),
            transfers.location.payload.eq(queue.head.place),
            transfers.with_tag.eq(1),
            transfers.restart.eq(head.valid & head.ready & head.payload.last),
            data.valid.eq(head.valid),
            data.payload.eq(head.payload.data),
            head.ready.eq(data.ready),
            # With a full queue, the writes are what stalls the CPU. Finishing the line in progress then
            # saves two DRAM bus turnarounds.
            self.dram.urgent.eq(transfers.in_progress & ~queue.put.space),
            self.empty.eq(queue.empty),
        ]
        return m
