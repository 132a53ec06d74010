"""Stream width converters, least significant piece first. With equal widths they are plain wires."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out


class Splitter(wiring.Component):
    """Registers a word of `wide_bits`, and outputs it in pieces of `narrow_bits` from the next cycle on."""

    def __init__(self, wide_bits: int, narrow_bits: int) -> None:
        self._piece_count = wide_bits // narrow_bits
        super().__init__(
            {"sink": In(stream.Signature(wide_bits)), "source": Out(stream.Signature(narrow_bits))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        sink, source = self.sink, self.source
        if self._piece_count == 1:
            wiring.connect(m, wiring.flipped(sink), wiring.flipped(source))
            return m
        word, piece_index = Signal.like(sink.payload), Signal(range(self._piece_count))
        m.d.comb += source.payload.eq(word.word_select(piece_index, len(source.payload)))
        m.d.comb += sink.ready.eq(~source.valid | source.ready & piece_index.all())
        with m.If(source.valid & source.ready):
            m.d.sync += piece_index.eq(piece_index + 1)
        with m.If(sink.ready):
            m.d.sync += [word.eq(sink.payload), source.valid.eq(sink.valid)]
        return m


class Joiner(wiring.Component):
    """Joins pieces of `narrow_bits` into a word of `wide_bits`, valid in the same cycle as the last piece."""

    def __init__(self, narrow_bits: int, wide_bits: int) -> None:
        self._piece_count = wide_bits // narrow_bits
        super().__init__(
            {"sink": In(stream.Signature(narrow_bits)), "source": Out(stream.Signature(wide_bits))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        sink, source = self.sink, self.source
        earlier_pieces, piece_index = (
            Signal(len(source.payload) - len(sink.payload)),
            Signal(range(self._piece_count)),
        )
        last = piece_index == self._piece_count - 1
        m.d.comb += [
            source.payload.eq(Cat(earlier_pieces, sink.payload)),
            source.valid.eq(sink.valid & last),
            sink.ready.eq(source.ready | ~last),
        ]
        with m.If(sink.valid & sink.ready):
            m.d.sync += [
                earlier_pieces.eq(source.payload[len(sink.payload) :]),
                piece_index.eq(piece_index + 1),
            ]
            with m.If(last):
                m.d.sync += piece_index.eq(0)
        return m
