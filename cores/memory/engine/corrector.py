"""Locates a single-byte error from the tag alone, so that a flipped bit need not lock the SoC.

GHASH is linear. Each quarter of the text enters the tag times a power of H, its weight, and the tag itself
has weight 0. An error E in the part of weight n thus makes the stored and the computed tag differ by

    S = E H^n.

Dividing the syndrome S by H repeatedly gives the error that each part would have had. If exactly one of these
candidates is confined to one byte, it is the patch. Security does not depend on this search: the cipher then
verifies the whole text a second time, from the same buffers, and only that verdict is used.

S and a known error would reveal H. So no candidate leaves the cipher, the lock erases them all, and the
search takes the same number of cycles for any error position, and when it finds none.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.buffers import ChunkBuffer
from liteseal.cores.memory.engine.line_hash import FIELD_BITS, Power, create_hash_signature
from liteseal.cores.memory.interfaces import create_flow
from liteseal.cores.memory.parameters import QUARTERS, MemoryParameters
from liteseal.cores.words import split_value


def create_corrector_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return the signature between the cipher and the corrector, oriented for the cipher.

    clear:       No task is in progress.
    syndrome:    A chunk of S, or of S H^-2 if the equation was `solved` for the last quarter.
    search:      Held until `search_done`. `is_block` distinguishes a timestamp block from a line.
    correcting:  The search is complete, and the second pass has started.
    patch:       The XOR mask for chunk `index` of the part with `weight`. Zero except at the error.
    """
    commands = {"clear": 1, "solved": 1, "is_block": 1, "search": 1}
    chunk = {"weight": range(len(Power)), "index": range(parameters.quarter_chunks)}
    return wiring.Signature(
        {name: Out(shape) for name, shape in (commands | chunk).items()}
        | {"syndrome": Out(create_flow(parameters.chunk_bits))}
        | {"search_done": In(1), "correcting": In(1), "patch": In(parameters.chunk_bits)}
    )


def has_multiple_bits_set(bits: Value) -> Value:
    return Cat(bit & bits[:index].any() for index, bit in enumerate(bits)).any()


class ErrorCorrector(wiring.Component):
    """Searches for a single-byte error, driving `hash` while `port.search` is high.

    The keystream may already have started the next job. So `keystream_pads` are buffered as they pass to
    `pads`, and replayed for the second pass. `erase` zeroes that buffer, one row per cycle.
    """

    def __init__(self, parameters: MemoryParameters) -> None:
        self._parameters = parameters
        chunks = stream.Signature(parameters.chunk_bits)
        super().__init__(
            {
                "port": In(create_corrector_signature(parameters)),
                "hash": Out(create_hash_signature(parameters)),
                "keystream_pads": In(chunks),
                "pads": Out(chunks),
                "erase": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, port, ghash, term = self._parameters, self.port, self.hash, self.hash.term
        self._add_pad_replay(m)
        width, index = parameters.chunk_bits, ghash.index
        candidate = Signal(FIELD_BITS)
        weight = Signal.like(port.weight)
        last_weight = Mux(port.is_block, parameters.block_quarters, QUARTERS) + 1
        # The candidate's latest nonzero chunk, and whether it has one nonzero byte or more than one.
        candidate_error = Signal(
            data.StructLayout({"data": width, "index": len(index), "weight": len(weight)})
        )
        has_byte, has_multiple_bytes = Signal(), Signal()
        error, error_found, ambiguous = Signal.like(candidate_error), Signal(), Signal()

        at_error = (port.weight == error.weight) & (port.index == error.index)
        m.d.comb += [
            port.patch.eq(Mux(error_found & ~ambiguous & at_error, error.data, 0)),
            term.payload.data.eq(candidate),
            term.payload.power.eq(Mux(weight != 0, Power.INVERSE_H1, Mux(port.solved, Power.H2, Power.ONE))),
        ]
        shift_input = Mux(port.search, ghash.sum, port.syndrome.payload)

        def shift_candidate() -> None:
            m.d.sync += candidate.eq(Cat(candidate[width:], shift_input))

        def advance_chunk(next_state: str) -> None:
            shift_candidate()
            m.d.sync += index.eq(index + 1)
            with m.If(index == parameters.quarter_chunks - 1):
                m.next = next_state

        with m.FSM():
            with m.State("WAIT_MISMATCH"):
                m.d.comb += ghash.clear.eq(1)
                m.d.sync += weight.eq(0)
                with m.If(port.syndrome.valid):
                    shift_candidate()
                with m.If(port.search):
                    m.next = "MULTIPLY"

            with m.State("MULTIPLY"):
                m.d.comb += term.valid.eq(1)
                m.d.sync += [has_byte.eq(0), has_multiple_bytes.eq(0)]
                with m.If(term.ready):
                    advance_chunk(next_state="SCAN_PRODUCT")

            with m.State("SCAN_PRODUCT"), m.If(ghash.sum_valid):
                nonzero = Cat(byte.any() for byte in split_value(ghash.sum, 8))
                with m.If(nonzero.any()):
                    m.d.sync += candidate_error.eq(Cat(ghash.sum, index, weight))
                    m.d.sync += [
                        has_byte.eq(1),
                        has_multiple_bytes.eq(has_byte | has_multiple_bits_set(nonzero)),
                    ]
                advance_chunk(next_state="CHECK_CANDIDATE")

            with m.State("CHECK_CANDIDATE"):
                m.d.comb += ghash.clear.eq(1)
                m.d.sync += weight.eq(weight + 1)
                # Weight 1 is that of the lengths, which are not stored.
                with m.If(~has_multiple_bytes & (weight != 1)):
                    m.d.sync += [error.eq(candidate_error), error_found.eq(1), ambiguous.eq(error_found)]
                with m.If(weight == last_weight):
                    m.d.comb += port.search_done.eq(1)
                    m.d.sync += port.correcting.eq(1)
                    m.next = "WAIT_MISMATCH"
                with m.Else():
                    m.next = "MULTIPLY"

        with m.If(port.clear):
            m.d.sync += [error_found.eq(0), ambiguous.eq(0), port.correcting.eq(0)]
        return m

    def _add_pad_replay(self, m: Module) -> None:
        parameters, keystream_pads = self._parameters, self.keystream_pads
        chunks = parameters.quarter_chunks + parameters.line_chunks
        m.submodules.pad_buffer = pad_buffer = ChunkBuffer(parameters.chunk_bits, chunks)
        m.d.comb += [
            pad_buffer.sink.valid.eq(keystream_pads.valid & keystream_pads.ready),
            pad_buffer.sink.payload.eq(keystream_pads.payload),
            pad_buffer.clear.eq(self.port.clear),
            pad_buffer.erase.eq(self.erase),
        ]
        with m.If(self.port.correcting):
            wiring.connect(m, pad_buffer.source, wiring.flipped(self.pads))
        with m.Else():
            wiring.connect(m, wiring.flipped(keystream_pads), wiring.flipped(self.pads))
