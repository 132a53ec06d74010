"""A FIFO that zeroises its RAM on reset.

Resetting an ordinary FIFO only resets its pointers, and leaves a key that passed through it in the RAM. This
one overwrites every entry.
"""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

DEPTH = 16


class WipedQueue(wiring.Component):
    """A FIFO of `DEPTH` entries that overwrites its RAM after a reset, unlike Amaranth's FIFOs.

    It accepts no input during those `DEPTH` cycles, in which `wiping` is high. `level` counts the entries.
    """

    def __init__(self, shape: ShapeLike) -> None:
        entries = stream.Signature(shape)
        super().__init__(
            {"i": In(entries), "o": Out(entries), "level": Out(range(DEPTH + 1)), "wiping": Out(1, init=1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.storage = storage = memory.Memory(
            shape=len(Value.cast(self.i.payload)), depth=DEPTH, init=[]
        )
        write, read = storage.write_port(), storage.read_port(domain="comb")
        push, pop = Signal(), Signal()
        m.d.comb += [
            self.i.ready.eq(~self.wiping & (self.level != DEPTH)),
            self.o.valid.eq(self.level != 0),
            self.o.payload.eq(read.data),
            push.eq(self.i.valid & self.i.ready),
            pop.eq(self.o.valid & self.o.ready),
            write.en.eq(push | self.wiping),
            write.data.eq(Mux(self.wiping, 0, self.i.payload)),
        ]
        with m.If(write.en):
            m.d.sync += write.addr.eq(write.addr + 1)
        with m.If(write.addr == DEPTH - 1):
            m.d.sync += self.wiping.eq(0)
        with m.If(pop):
            m.d.sync += read.addr.eq(read.addr + 1)
        with m.If(push != pop):
            m.d.sync += self.level.eq(Mux(push, self.level + 1, self.level - 1))
        return m
