"""The two components that remove the tree from the engine. DRAM then holds timestamp blocks in plaintext.

DRAM is uninitialized at power-up, and a real chip would write every block at boot. Here one on-chip bit
per block records whether it was ever written, which adds no run-time overhead and prevents no replay.
"""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring

from liteseal.cores.memory.engine.counters import CounterRam
from liteseal.cores.memory.engine.job import cipher_members
from liteseal.cores.memory.engine.timestamps import TimestampStore
from liteseal.cores.memory.interfaces import SchemeComponent
from liteseal.cores.memory.parameters import MemoryParameters


class FlatTimestamps(TimestampStore):
    """A timestamp store whose root minors saturate at 1: they only mark a block as written."""

    def connect_root(self, m: Module, root: CounterRam, selected: Value) -> None:
        super().connect_root(m, root, selected)
        # If the memory is so small that its leaf blocks are the root, they stay on chip and count normally.
        if self.parameters.layout.root_level > 1:
            m.d.comb += root.set_minor.payload.eq(1)
            with m.If(selected):
                m.d.sync += [self.lookup.minor_full.eq(0), self.lookup.major.eq(0)]


class ClearBlocks(wiring.Component):
    """Sends data lines to `cipher`; timestamp blocks bypass it unchanged. Both have `cipher_members`."""

    def __init__(self, parameters: MemoryParameters, cipher: SchemeComponent) -> None:
        self._parameters, self._cipher = parameters, cipher
        super().__init__(cipher_members(parameters))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.line_cipher = line_cipher = self._cipher
        wiring.connect(m, wiring.flipped(self), line_cipher)
        task, bypassing = Signal.like(self.task.payload), Signal()
        with m.If(self.job.payload.task.location.is_block):
            m.d.comb += [line_cipher.job.valid.eq(0), self.job.ready.eq(~line_cipher.task.valid)]
            with m.If(self.job.valid & self.job.ready):
                m.d.sync += [task.eq(self.job.payload.task), bypassing.eq(1)]

        chunks = self._parameters.block_quarters * self._parameters.quarter_chunks
        index = Signal(range(chunks))
        last = index == chunks - 1
        with m.If(bypassing):
            m.d.comb += [
                self.task.valid.eq(1),
                self.task.payload.eq(task),
                self.sink.ready.eq(self.source.ready),
                self.source.valid.eq(self.sink.valid),
                self.source.payload.data.eq(Mux(task.unwritten, 0, self.sink.payload)),
                self.source.payload.last.eq(last),
            ]
            with m.If(self.source.valid & self.source.ready):
                m.d.sync += [index.eq(Mux(last, 0, index + 1)), bypassing.eq(~last)]
        return m
