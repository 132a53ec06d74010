"""Reads one line or timestamp block from DRAM."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.dram.port import READS_IN_FLIGHT
from liteseal.cores.memory.dram.transfers import TransferGenerator
from liteseal.cores.memory.interfaces import (
    create_flow,
    create_location_layout,
    create_probe_signature,
    create_read_signature,
)
from liteseal.cores.memory.parameters import QUARTERS, MemoryParameters


class DramReader(wiring.Component):
    """Reads `location` once while it is valid, and then its tag if `with_tag`.

    It waits while `probe` finds the location in the DRAM write queue. Deasserting `location.valid` aborts the
    read and discards outstanding responses. `received` counts the completed transfers.
    """

    def __init__(self, parameters: MemoryParameters, *, cache_tags: bool = False) -> None:
        self._parameters, self._cache_tags = parameters, cache_tags
        super().__init__(
            {
                "location": In(create_flow(create_location_layout(parameters))),
                "with_tag": In(1),
                "probe": Out(create_probe_signature(parameters)),
                "dram": Out(create_read_signature(parameters)),
                "chunks": Out(create_flow(parameters.chunk_bits)),
                "received": Out(range(QUARTERS + 2)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request, response = self.dram.request, self.dram.response
        m.submodules.transfers = transfers = TransferGenerator(self._parameters, cache_tags=self._cache_tags)
        wiring.connect(m, transfers.request, wiring.flipped(request))
        outstanding, discard_count = Signal(range(READS_IN_FLIGHT + 1)), Signal(range(READS_IN_FLIGHT + 1))
        m.d.comb += [
            self.probe.offset.eq(self.location.payload.offset),
            # PROMISE: FRESH - no read overtakes an earlier write to its address
            transfers.location.valid.eq(self.location.valid & ~self.probe.held),
            transfers.location.payload.eq(self.location.payload),
            transfers.with_tag.eq(self.with_tag),
            transfers.restart.eq(~self.location.valid),
            self.chunks.valid.eq(response.valid & (discard_count == 0)),
            self.chunks.payload.eq(response.payload.data),
        ]

        transfer_done = response.valid & response.payload.last
        still_outstanding = outstanding - transfer_done
        m.d.sync += outstanding.eq(
            Mux(request.valid & request.ready, still_outstanding + 1, still_outstanding)
        )
        with m.If(~self.location.valid):
            m.d.sync += [self.received.eq(0), discard_count.eq(still_outstanding)]
        with m.Elif(transfer_done & (discard_count != 0)):
            m.d.sync += discard_count.eq(discard_count - 1)
        with m.Elif(transfer_done):
            m.d.sync += self.received.eq(self.received + 1)
        return m
