"""AES-128-GCM for one line or timestamp block at a time, including tag verification.

With quarters C1 to C4 and the lengths L, GCM's tag is

    T = L H + mask + C1 H^5 + C2 H^4 + C3 H^3 + C4 H^2.

If T comes from DRAM after the text, the sum is complete before T is, and they are compared. If T is on chip,
hashing C4 would be all that the CPU still waits for. So the equation is then solved for C4,

    C4 = L H^-1 + (mask + T) H^-2 + C1 H^3 + C2 H^2 + C3 H,

and C4 is compared while it arrives. That is the same test, since H has an inverse (unless it is 0, which
breaks GCM in any case). In both cases the verdict is valid in the cycle in which the last chunk is accepted.

With correction, the first mismatch produces no verdict. The error corrector searches for a patch, and then
the same text is verified again from the start.
"""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.engine.corrector import create_corrector_signature
from liteseal.cores.memory.engine.job import create_task_layout, is_fill
from liteseal.cores.memory.engine.line_hash import FIELD_BITS, Power, create_hash_signature
from liteseal.cores.memory.interfaces import create_chunk_layout, create_flow
from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.cores.memory.parameters import MemoryParameters


def is_mismatch(actual: Value, expected: Value) -> Value:
    """Return whether `actual` differs from `expected`. Every verdict depends on this one comparison."""
    return actual != expected


def can_solve(parameters: MemoryParameters) -> bool:
    """Return whether the tag equation can be solved for C4. That needs a tag cache and untruncated tags."""
    return parameters.layout.tag_bits == FIELD_BITS and parameters.tag_cache_bytes > 0


def _encode_lengths(text_bytes: int) -> Const:
    """Return GCM's length block for no associated data and `text_bytes` of text."""
    return Const(int.from_bytes((8 * text_bytes).to_bytes(FIELD_BITS // 8, "big"), "little"), FIELD_BITS)


class Cipher(wiring.Component):
    """Executes each `next_task`, and shows it on `task` meanwhile. `sink` to `source` is combinational.

    `pads` is the keystream of the same tasks, and `hash` the GHASH unit. `corrector` is used only with
    correction. `cipher_members` describes the other ports.
    """

    def __init__(self, parameters: MemoryParameters) -> None:
        self._parameters = parameters
        # The task's tag is on chip; an earlier chunk of the comparison mismatched. The proof reads both.
        self.tag_on_chip, self.mismatch_seen = Signal(), Signal()
        chunks = stream.Signature(parameters.chunk_bits)
        super().__init__(
            {
                "next_task": In(stream.Signature(create_task_layout(parameters))),
                "task": Out(create_flow(create_task_layout(parameters))),
                "pads": In(chunks),
                "hash": Out(create_hash_signature(parameters)),
                "corrector": Out(create_corrector_signature(parameters)),
                "sink": In(chunks),
                "source": Out(stream.Signature(create_chunk_layout(parameters))),
                "on_chip": In(create_flow(1)),
                "cached_tag": In(chunks),
                "retry": Out(1),
                "verdict": Out(create_flow(1)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, task, width = self._parameters, self.task.payload, self._parameters.chunk_bits
        pad, text, cached_tag, ghash, term = self.pads, self.sink, self.cached_tag, self.hash, self.hash.term
        index, power = ghash.index, Signal.like(term.payload.power)
        on_chip, mismatch_seen = self.tag_on_chip, self.mismatch_seen
        solving = on_chip if can_solve(parameters) else Const(0)
        ends_quarter, ends_tag = index == parameters.quarter_chunks - 1, index == parameters.tag_chunks - 1
        tag_mask = Const((1 << parameters.layout.tag_bits) - 1, FIELD_BITS).word_select(index, width)
        corrector = self.corrector
        input_text, corrected_tag = text.payload ^ corrector.patch, cached_tag.payload ^ corrector.patch
        output_text = input_text ^ pad.payload
        may_correct = ~corrector.correcting & ~task.unwritten if parameters.correction else Const(0)
        m.d.comb += [
            corrector.index.eq(index),
            corrector.solved.eq(solving),
            corrector.is_block.eq(task.location.is_block),
        ]
        # PROMISE: FRESH - a line that was never written reads as zeros, whatever DRAM holds
        m.d.comb += self.source.payload.data.eq(Mux(task.unwritten, 0, output_text))

        def advance_chunk(last: Value, next_state: str) -> None:
            m.d.sync += index.eq(Mux(last, 0, index + 1))
            with m.If(last):
                m.next = next_state

        def compare_chunk(actual: Value, last: Value) -> None:
            # PROMISE: VERIFIED_FIRST - the verdict covers every chunk of the tag
            mismatch = mismatch_seen | is_mismatch(actual & tag_mask, ghash.sum & tag_mask)
            m.d.sync += mismatch_seen.eq(mismatch)
            m.d.comb += self.verdict.valid.eq(last & ~(mismatch & may_correct))
            m.d.comb += self.verdict.payload.eq(~mismatch | task.unwritten)
            advance_chunk(last, "IDLE")
            if parameters.correction:
                m.d.comb += [
                    corrector.syndrome.valid.eq(1),
                    corrector.syndrome.payload.eq(actual ^ ghash.sum),
                ]
                with m.If(last & mismatch & may_correct):
                    m.next = "WAIT_CORRECTOR"

        def transform_chunk(enable: Value) -> Value:
            """Transfer a chunk if `enable` is high and the pad and `source` are ready. Return the strobe."""
            ready = enable & pad.valid & self.source.ready
            m.d.comb += self.source.valid.eq(enable & pad.valid & text.valid)
            m.d.comb += [text.ready.eq(ready), pad.ready.eq(ready & text.valid)]
            return Value.cast(ready & text.valid)

        with m.FSM() as self.fsm:
            with m.State("IDLE"):
                next_task = self.next_task.payload
                m.d.comb += [
                    self.next_task.ready.eq(~is_fill(next_task) | self.on_chip.valid),
                    ghash.clear.eq(1),
                    corrector.clear.eq(1),
                ]
                with m.If(self.next_task.valid & self.next_task.ready):
                    m.d.sync += [task.eq(next_task), mismatch_seen.eq(0)]
                    m.d.sync += on_chip.eq(is_fill(next_task) & self.on_chip.payload)
                    m.next = "HASH_LENGTHS"

            with m.State("HASH_LENGTHS"):
                lengths = Mux(
                    task.location.is_block,
                    _encode_lengths(parameters.layout.counter_bytes),
                    _encode_lengths(LINE_BYTES),
                )
                m.d.comb += [term.valid.eq(1), term.payload.data.eq(lengths.word_select(index, width))]
                m.d.comb += term.payload.power.eq(Mux(solving, Power.INVERSE_H1, Power.H1))
                with m.If(term.ready):
                    advance_chunk(ends_quarter, "HASH_MASK")

            with m.State("HASH_MASK"):
                m.d.comb += term.valid.eq(pad.valid & (~solving | cached_tag.valid))
                m.d.comb += term.payload.data.eq(pad.payload ^ Mux(solving, corrected_tag, 0))
                m.d.comb += term.payload.power.eq(Mux(solving, Power.INVERSE_H2, Power.ONE))
                first_power = Mux(task.location.is_block, parameters.block_quarters + 1, Power.H5)
                m.d.sync += power.eq(Mux(solving, Power.H3, first_power))
                with m.If(term.valid & term.ready):
                    m.d.comb += [pad.ready.eq(1), cached_tag.ready.eq(solving)]
                    advance_chunk(ends_quarter, "HASH_TEXT")

            with m.State("HASH_TEXT"):
                m.d.comb += term.payload.data.eq(Mux(task.sealing, output_text, input_text))
                m.d.comb += [term.payload.power.eq(power), corrector.weight.eq(power + Mux(solving, 2, 0))]
                with m.If(transform_chunk(term.ready)):
                    m.d.comb += term.valid.eq(1)
                    m.d.sync += [index.eq(index + 1), power.eq(power - ends_quarter)]
                    with m.If(ends_quarter & solving & (power == Power.H1)):
                        m.next = "COMPARE_LAST_QUARTER"
                    with m.Elif(ends_quarter & task.sealing & (power == Power.H2)):
                        m.next = "OUTPUT_TAG"
                    with m.Elif(ends_quarter & ~solving & (power == Power.H2)):
                        m.next = "COMPARE_TAG"

            with m.State("COMPARE_LAST_QUARTER"):
                m.d.comb += corrector.weight.eq(2)
                with m.If(transform_chunk(ghash.sum_valid)):
                    compare_chunk(input_text, ends_quarter)

            with m.State("COMPARE_TAG"), m.If(ghash.sum_valid):
                use_cached_tag = Const(0) if can_solve(parameters) else on_chip
                m.d.comb += [cached_tag.ready.eq(use_cached_tag), text.ready.eq(~use_cached_tag)]
                with m.If(Mux(use_cached_tag, cached_tag.valid, text.valid)):
                    compare_chunk(Mux(use_cached_tag, corrected_tag, input_text), ends_tag)

            if parameters.correction:
                with m.State("WAIT_CORRECTOR"):
                    m.d.comb += [corrector.search.eq(1), self.retry.eq(corrector.search_done)]
                    with m.If(corrector.search_done):
                        m.d.sync += mismatch_seen.eq(0)
                        m.next = "HASH_LENGTHS"

            with m.State("OUTPUT_TAG"):
                m.d.comb += self.source.valid.eq(ghash.sum_valid)
                m.d.comb += [
                    self.source.payload.data.eq(ghash.sum & tag_mask),
                    self.source.payload.last.eq(ends_tag),
                ]
                with m.If(self.source.valid & self.source.ready):
                    advance_chunk(ends_tag, "IDLE")

        m.d.comb += self.task.valid.eq(~self.fsm.ongoing("IDLE"))
        return m
