"""The baseline: the cache's back end when protection is off.

It connects the engine's DRAM reader, write queue and port directly, so the difference between the two SoCs
is the cost of protection alone. It is also the smallest example of a back end.
"""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import wiring

from liteseal.cores.memory.dram.port import DramPort
from liteseal.cores.memory.dram.reader import DramReader
from liteseal.cores.memory.dram.write_queue import DramWriteQueue
from liteseal.cores.memory.events import Event
from liteseal.cores.memory.interfaces import create_backend_members
from liteseal.cores.memory.parameters import QUARTERS, MemoryParameters


class UnprotectedBackend(wiring.Component):
    """Transfers lines unchanged, and reports each complete one as authentic. See `create_backend_members`."""

    def __init__(self, parameters: MemoryParameters) -> None:
        self._parameters = parameters
        super().__init__(create_backend_members(parameters))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        fill, writeback = self.fill, self.writeback
        m.submodules.port = port = DramPort(self._parameters, readers=1)
        m.submodules.reader = reader = DramReader(self._parameters)
        m.submodules.write_queue = write_queue = DramWriteQueue(self._parameters, probes=1)
        wiring.connect(m, wiring.flipped(fill.request), reader.location)
        wiring.connect(m, reader.chunks, wiring.flipped(fill.chunks))
        wiring.connect(m, reader.probe, *write_queue.probes)
        wiring.connect(m, reader.dram, *port.reads)
        wiring.connect(m, write_queue.dram, port.write)
        wiring.connect(m, port.dram, wiring.flipped(self.dram))

        m.d.comb += [
            fill.verdict.valid.eq(fill.request.valid & (reader.received == QUARTERS)),
            fill.verdict.payload.eq(1),
            fill.stall.eq(Mux(reader.probe.held, Event.STALL_WRITEBACK, port.stall)),
            write_queue.put.place.eq(writeback.place),
            write_queue.put.chunks.payload.eq(writeback.chunks.payload),
            write_queue.put.chunks.valid.eq(writeback.chunks.valid & write_queue.put.space),
            writeback.chunks.ready.eq(write_queue.put.space),
            self.running.eq(1),
            self.idle.eq(write_queue.empty & port.idle & (reader.received == 0)),
            self.flushed.eq(self.idle),
        ]
        return m
