"""The read and write aligners of the DMA engine, which let a buffer start at any byte address.

A core consumes and produces whole words of a byte string, and the bus transfers only aligned words. If the
string is unaligned, each word on one side spans two on the other. So an aligner stores the previous word and
selects four bytes from the pair. That costs one extra access per transfer, and none per word.
"""

from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

WORD_ADDRESS_BITS = 30
# Half the depth of a core's queue, so that the core processes one half while the bus transfers the other.
BURST_WORDS = 8


class _Aligner(wiring.Component):
    """Base class of the aligners. `start` latches a buffer of `words` words at the byte address `address`.

    `adr` is the word address of the next bus access, and `ack` signals its completion. The bus is released
    after an access with `ends_burst`.
    """

    start: In(1)
    address: In(32)
    words: In(WORD_ADDRESS_BITS)
    adr: Out(WORD_ADDRESS_BITS)
    ack: In(1)
    ends_burst: Out(1)
    finished: Out(1)

    def _build_address_counter(self, m: Module) -> tuple[Signal, Signal]:
        """Increment `adr` on `ack`. Returns the buffer's byte offset and a counter loaded with `words`."""
        offset, remaining_words = Signal(2), Signal.like(self.words)
        with m.If(self.ack):
            m.d.sync += self.adr.eq(self.adr + 1)
        with m.If(self.start):
            m.d.sync += [Cat(offset, self.adr).eq(self.address), remaining_words.eq(self.words)]
        return offset, remaining_words


class ReadAligner(_Aligner):
    """Aligns read data into operands. `operand_valid` and `operand` lag `ack` and `dat_r` by one cycle."""

    dat_r: In(32)
    operand_valid: Out(1)
    operand: Out(32)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        offset, remaining_words = self._build_address_counter(m)
        # The first word of an unaligned buffer is only part of an operand.
        primed, word_valid = Signal(), Signal()
        word, previous_word = Signal(32), Signal(32)
        with m.If(self.start):
            m.d.sync += primed.eq(self.address[:2] == 0)
        with m.If(self.ack):
            m.d.sync += primed.eq(1)
        with m.If(self.ack & primed):
            m.d.sync += remaining_words.eq(remaining_words - 1)
        m.d.sync += [word.eq(self.dat_r), word_valid.eq(self.ack), self.operand_valid.eq(self.ack & primed)]
        with m.If(word_valid):
            m.d.sync += previous_word.eq(word)
        m.d.comb += [
            self.operand.eq(_extract_word(previous_word, word, offset - 1)),
            self.ends_burst.eq(_is_burst_boundary(self.adr) | (primed & (remaining_words == 1))),
            self.finished.eq(remaining_words == 0),
        ]
        return m


class WriteAligner(_Aligner):
    """Aligns results into bus writes, whose byte enables select only bytes inside the buffer.

    While `available` is high, `result_ready` consumes `result`, at most every second cycle. `sel` and
    `dat_w` are the next write, unless `sel` is zero.
    """

    available: In(1)
    result: In(32)
    result_ready: Out(1)
    sel: Out(4)
    dat_w: Out(32)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        offset, remaining_words = self._build_address_counter(m)
        word, previous_word = Signal(32), Signal(32)
        # The byte enables of the write after `sel`, and those that overflow into the write after that.
        next_sel, overflow_sel = Signal(4), Signal(4)

        m.d.comb += self.result_ready.eq((next_sel == 0) & (remaining_words != 0) & self.available)
        with m.If(self.result_ready):
            m.d.sync += [
                remaining_words.eq(remaining_words - 1),
                Cat(next_sel, overflow_sel).eq(Const(0b1111) << offset | overflow_sel),
            ]
            m.d.sync += [word.eq(self.result), previous_word.eq(word)]
        with m.Elif((next_sel == 0) & (remaining_words == 0)):
            m.d.sync += [next_sel.eq(overflow_sel), overflow_sel.eq(0), previous_word.eq(word)]
        with m.If(self.ack | (self.sel == 0)):
            m.d.sync += [self.sel.eq(next_sel), self.dat_w.eq(_extract_word(previous_word, word, ~offset))]
            with m.If(next_sel != 0):
                m.d.sync += next_sel.eq(0)
        m.d.comb += [
            self.ends_burst.eq(_is_burst_boundary(self.adr) | (next_sel == 0)),
            self.finished.eq((remaining_words == 0) & (Cat(self.sel, next_sel, overflow_sel) == 0)),
        ]
        return m


def _extract_word(previous_word: Value, word: Value, byte_offset: Value) -> Value:
    """Return the four bytes that start `byte_offset` + 1 bytes into `previous_word`, followed by `word`."""
    return Cat(previous_word[8:], word).bit_select(Cat(Const(0, 3), byte_offset[:2]), 32)


def _is_burst_boundary(adr: Value) -> Value:
    return adr[: exact_log2(BURST_WORDS)].all()
