"""Small buffer memories for lines, with one chunk per row."""

from typing import Any

from amaranth import Array, Cat, Module, Signal, Value
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.interfaces import (
    create_chunk_layout,
    create_flow,
    create_head_signature,
    create_location_layout,
    create_probe_signature,
    create_put_signature,
)
from liteseal.cores.memory.parameters import MemoryParameters

QUEUE_LINES = 2


def erase_while(m: Module, port: memory.WritePort, erase: Value) -> None:
    """Override `port` to zero one row per cycle while `erase` is high, because RAM has no reset."""
    # The start value is arbitrary, and the counter must run while the parent module is held in reset.
    row = Signal.like(port.addr, reset_less=True)
    # PROMISE: FAIL_STOP - buffered plaintext and pads are zeroed
    with m.If(erase):
        m.d.sync += row.eq(row + 1)
        m.d.comb += [port.addr.eq(row), Value.cast(port.data).eq(0), port.en.eq(1)]


class LineQueue(wiring.Component):
    """A FIFO of two lines, each followed by its tag if `sealed` is true.

    A line matches `probes` from the cycle after its first chunk is written until its last is read, but
    `head` is valid only when the line is complete. `erase` zeroes one row per cycle.
    """

    def __init__(self, parameters: MemoryParameters, *, sealed: bool = False, probes: int = 1) -> None:
        self._parameters = parameters
        self._chunks = parameters.line_chunks + (parameters.tag_chunks if sealed else 0)
        super().__init__(
            {
                "put": In(create_put_signature(parameters)),
                "head": Out(create_head_signature(parameters)),
                "probes": In(create_probe_signature(parameters)).array(probes),
                "empty": Out(1),
                "erase": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        put, head = self.put.chunks, self.head.chunks
        put_row, head_row = Signal(range(self._chunks)), Signal(range(self._chunks))
        put_slot, head_slot = Signal(range(QUEUE_LINES)), Signal(range(QUEUE_LINES))
        locations = [
            Signal(create_location_layout(self._parameters), name=f"location{slot}")
            for slot in range(QUEUE_LINES)
        ]
        occupied, complete = Signal(QUEUE_LINES), Signal(QUEUE_LINES)

        depth = QUEUE_LINES * self._chunks
        m.submodules.rows = rows = memory.Memory(
            shape=create_chunk_layout(self._parameters), depth=depth, init=[]
        )
        write, read = rows.write_port(), rows.read_port(domain="comb")
        m.d.comb += [
            write.addr.eq(Cat(put_slot, put_row)),
            write.data.eq(put.payload),
            write.en.eq(put.valid),
            read.addr.eq(Cat(head_slot, head_row)),
            self.put.space.eq(~complete.bit_select(put_slot, 1)),
            self.head.place.eq(Array(location.as_value() for location in locations)[head_slot]),
            head.valid.eq(complete.bit_select(head_slot, 1)),
            head.payload.eq(read.data),
            self.empty.eq(occupied == 0),
        ]
        erase_while(m, write, self.erase)
        for probe in self.probes:
            m.d.comb += probe.held.eq(
                (Cat(location.offset == probe.offset for location in locations) & occupied).any()
            )

        for slot, location in enumerate(locations):
            with m.If(~occupied[slot]):
                m.d.sync += location.eq(self.put.place)
        with m.If(put.valid):
            m.d.sync += [put_row.eq(put_row + 1), occupied.bit_select(put_slot, 1).eq(1)]
            with m.If(put.payload.last):
                m.d.sync += [put_row.eq(0), put_slot.eq(put_slot + 1), complete.bit_select(put_slot, 1).eq(1)]
        with m.If(head.valid & head.ready):
            m.d.sync += head_row.eq(head_row + 1)
            with m.If(head.payload.last):
                m.d.sync += [head_row.eq(0), head_slot.eq(head_slot + 1)]
                m.d.sync += [occupied.bit_select(head_slot, 1).eq(0), complete.bit_select(head_slot, 1).eq(0)]
        return m


class ChunkBuffer(wiring.Component):
    """Buffers up to `chunks` chunks for `source`. `clear` discards them and frees the space.

    A chunk is valid from the cycle after it was written; there is no bypass around the memory.
    `rewind` replays all chunks. `erase` zeroes one row per cycle.
    """

    def __init__(self, width: int, chunks: int) -> None:
        self._width, self._chunks = width, chunks
        commands = {name: In(1) for name in ("clear", "rewind", "erase")}
        super().__init__({"sink": In(create_flow(width)), "source": Out(stream.Signature(width))} | commands)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.rows = rows = memory.Memory(shape=self._width, depth=self._chunks, init=[])
        write, read = rows.write_port(), rows.read_port(domain="comb")
        write_count, read_count = Signal(range(self._chunks + 1)), Signal(range(self._chunks + 1))
        m.d.comb += [
            write.addr.eq(write_count),
            write.data.eq(self.sink.payload),
            write.en.eq(self.sink.valid),
            read.addr.eq(read_count),
        ]
        erase_while(m, write, self.erase)

        # High while `write_count` != `read_count`. Registered, because long handshake paths start here.
        not_empty = Signal()
        m.d.comb += [self.source.valid.eq(not_empty), self.source.payload.eq(read.data)]

        with m.If(self.sink.valid):
            m.d.sync += [write_count.eq(write_count + 1), not_empty.eq(1)]
        with m.If(self.source.valid & self.source.ready):
            m.d.sync += [
                read_count.eq(read_count + 1),
                not_empty.eq(self.sink.valid | (write_count != read_count + 1)),
            ]
        with m.If(self.rewind):
            m.d.sync += [read_count.eq(0), not_empty.eq(self.sink.valid | (write_count != 0))]
        with m.If(self.clear):
            m.d.sync += [write_count.eq(0), read_count.eq(0), not_empty.eq(0)]
        return m
