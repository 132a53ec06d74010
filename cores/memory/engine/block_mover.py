"""Moves a whole timestamp block between its slot on chip and the cipher.

In DRAM a block is its four rows in sequence. A row is three or four 32-bit words, which need not be
a whole number of chunks, so blocks are transferred one word at a time.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.engine.counters import COLUMNS, ROWS, create_row_layout
from liteseal.cores.memory.gearbox import Joiner, Splitter
from liteseal.cores.memory.interfaces import create_flow
from liteseal.cores.memory.layout import MINOR_BITS, WIDE_MINOR_BITS, Layout
from liteseal.cores.memory.parameters import MemoryParameters

_WORD_BITS = 32


def get_stored_row_layout(layout: Layout) -> data.StructLayout:
    return create_row_layout(WIDE_MINOR_BITS if layout.wide_minors else MINOR_BITS)


def pack_row(m: Module, layout: data.StructLayout, minors: data.View, major: Value, row: Value) -> Value:
    """Return row `row` of a block, packed from `minors` and `major`. Row 0 has the major's lowest bits."""
    packed = Signal(layout)
    m.d.comb += [field.eq(minor) for field, minor in zip(packed.minors, minors, strict=True)]
    m.d.comb += packed.major.eq(major.word_select(row, len(packed.major)))
    return packed.as_value()


class BlockMover(wiring.Component):
    """Serializes and deserializes a block. `minors` must follow `row` by one cycle, as block RAM does.

    load:           While it is high, `sink` is unpacked into a `new_row` for each `row`, then `new_major`.
    unload:         While it is high, `source` outputs the block, from `major` and the `minors` of `row`.
    transfer_done:  The whole block has been transferred.
    """

    def __init__(self, parameters: MemoryParameters) -> None:
        self._parameters = parameters
        minors = data.ArrayLayout(parameters.minor_bits, COLUMNS)
        super().__init__(
            {
                "load": In(1),
                "unload": In(1),
                "transfer_done": Out(1),
                "sink": In(stream.Signature(parameters.chunk_bits)),
                "source": Out(stream.Signature(parameters.chunk_bits)),
                "row": Out(range(ROWS)),
                "minors": In(minors),
                "major": In(parameters.major_bits),
                "new_row": Out(create_flow(minors)),
                "new_major": Out(parameters.major_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layout, width = get_stored_row_layout(self._parameters.layout), self._parameters.chunk_bits
        m.submodules.words_in = words_in = Splitter(width, _WORD_BITS)
        m.submodules.rows_in = rows_in = Joiner(_WORD_BITS, layout.size)
        m.submodules.words_out = words_out = Joiner(_WORD_BITS, width)
        wiring.connect(m, wiring.flipped(self.sink), words_in.sink)
        wiring.connect(m, words_in.source, rows_in.sink)
        wiring.connect(m, words_out.source, wiring.flipped(self.source))
        row, word, read_valid = Signal(range(ROWS)), Signal(range(layout.size // _WORD_BITS)), Signal()

        received_row = layout(rows_in.source.payload)
        major_shift_register = Signal(ROWS * len(received_row.major))
        m.d.comb += [
            rows_in.source.ready.eq(1),
            self.new_row.valid.eq(rows_in.source.valid),
            *(
                minor.eq(field)
                for minor, field in zip(self.new_row.payload, received_row.minors, strict=True)
            ),
            self.new_major.eq(major_shift_register),
        ]
        with m.If(self.new_row.valid):
            m.d.sync += major_shift_register.eq(
                Cat(major_shift_register[len(received_row.major) :], received_row.major)
            )

        # Block RAM has a long clock-to-output delay, so its data is registered before the cipher.
        word_stream, word_register = stream.Signature(_WORD_BITS).create(), words_out.sink
        m.d.comb += word_stream.ready.eq(word_register.ready | ~word_register.valid)
        with m.If(word_stream.ready):
            m.d.sync += [
                word_register.valid.eq(word_stream.valid),
                word_register.payload.eq(word_stream.payload),
            ]
        m.d.sync += read_valid.eq(self.unload)
        m.d.comb += word_stream.valid.eq(read_valid & self.unload & ~self.transfer_done)
        m.d.comb += word_stream.payload.eq(
            pack_row(m, layout, self.minors, self.major, row).word_select(word, _WORD_BITS)
        )
        row_sent = word_stream.valid & word_stream.ready & (word == layout.size // _WORD_BITS - 1)
        with m.If(word_stream.valid & word_stream.ready):
            m.d.sync += word.eq(Mux(row_sent, 0, word + 1))

        m.d.comb += self.row.eq(row + row_sent)
        with m.If(~self.load & ~self.unload):
            m.d.sync += self.transfer_done.eq(0)
        with m.Elif(self.new_row.valid | row_sent):
            m.d.sync += [row.eq(row + 1), self.transfer_done.eq(row.all())]
        return m
