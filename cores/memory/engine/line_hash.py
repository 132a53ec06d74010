"""The GHASH half of GCM, as a sum of products with stored powers of H.

GHASH is usually a chain, in which each product waits for the one before. Multiplied out, it is a plain sum:
every piece of the text times a power of H that depends only on its position. So each chunk is multiplied as
it arrives, by a multiplier no wider than DRAM can feed, and nothing waits for a chain.
"""

import enum
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.gating import Gated
from liteseal.cores.gcm.polynomials import (
    combine_subproducts,
    compute_subproducts,
    multiply_carryless,
    reduce_polynomial,
)
from liteseal.cores.memory.interfaces import create_flow
from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.cores.words import add_wire, reflect_bytes, split_value, xor_all

FIELD_BITS = 128


class Power(enum.IntEnum):
    """The rows of the table of powers. H to the n, for n from 0 to 5, is in row n."""

    ONE = 0
    H1 = 1
    H2 = 2
    H3 = 3
    H4 = 4
    H5 = 5
    INVERSE_H1 = 6
    INVERSE_H2 = 7


def create_hash_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return the signature of a multiply-accumulate unit over GF(2^128).

    term:       Adds a field element, supplied chunk by chunk, times a power. `index` counts those chunks.
    sum_valid:  Every term has been added.
    sum:        Chunk `index` of the sum.
    clear:      Sets the sum to 0.
    store:      Writes the sum to a row of the table.
    """
    term = data.StructLayout({"data": parameters.chunk_bits, "power": range(len(Power))})
    return wiring.Signature(
        {
            "term": Out(stream.Signature(term)),
            "index": Out(range(parameters.quarter_chunks)),
            "sum_valid": In(1),
            "sum": In(parameters.chunk_bits),
            "clear": Out(1),
            "store": Out(create_flow(range(len(Power)))),
        }
    )


class LineHash(wiring.Component):
    """A multiplier of `hash_bits` by 128 bits, in two stages, and the table of powers.

    `one` sets a cleared sum to 1. While `erase` is high, the sum overwrites a row of the table in each cycle:
    so holding this in reset at the same time zeroes the table.
    """

    def __init__(self, parameters: MemoryParameters) -> None:
        self._chunk_bits, self._digit_bits = parameters.chunk_bits, parameters.hash_bits
        super().__init__({"port": In(create_hash_signature(parameters)), "one": In(1), "erase": In(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        port, term, width = self.port, self.port.term, self._digit_bits
        m.submodules.powers = powers = memory.Memory(shape=FIELD_BITS, depth=len(Power), init=[])
        read, write = powers.read_port(domain="comb"), powers.write_port()
        # These hold polynomials, whose bits are those of GCM's bytes mirrored.
        chunk, factor, total = Signal(self._chunk_bits), Signal(FIELD_BITS), Signal(FIELD_BITS, name="sum")
        digits_left, adding = Signal(range(self._chunk_bits // width + 1)), Signal()
        accepted, multiplying = term.valid & term.ready, digits_left != 0
        m.d.comb += [
            read.addr.eq(term.payload.power),
            term.ready.eq(digits_left <= 1),
            port.sum_valid.eq(~multiplying & ~adding),
            port.sum.eq(reflect_bytes(m, add_wire(m, total.word_select(port.index, self._chunk_bits)))),
        ]
        m.d.sync += adding.eq(multiplying)
        m.d.sync += digits_left.eq(Mux(accepted, self._chunk_bits // width, digits_left - multiplying))

        # Each stage has its own clock gate, so that a simulator computes a product only once.
        operands, products = Module(), Module()
        m.submodules.operands = Gated(operands, accepted | (digits_left > 1))
        m.submodules.products = Gated(products, multiplying)
        # The digits come lowest first, so the factor moves up by a digit for each.
        next_factor = (
            reduce_polynomial(operands, factor.shift_left(width)) if width < FIELD_BITS else read.data
        )
        operands.d.sync += [
            chunk.eq(Mux(term.ready, reflect_bytes(m, add_wire(m, term.payload.data)), chunk[width:])),
            factor.eq(Mux(term.ready & (port.index == 0), read.data, next_factor)),
        ]
        product = self._multiply(operands, products, chunk[:width], factor)

        with m.If(port.clear):
            m.d.sync += total.eq(0)
        with m.Elif(adding):
            m.d.sync += total.eq(total ^ product)
        with m.If(self.one):
            m.d.sync += total[0].eq(1)

        # The counter must run while this component is held in reset.
        erase_row = Signal.like(write.addr, reset_less=True)
        with m.If(self.erase):
            m.d.sync += erase_row.eq(erase_row + 1)
        m.d.comb += [
            write.addr.eq(Mux(self.erase, erase_row, port.store.payload)),
            write.data.eq(total),
            write.en.eq(self.erase | port.store.valid),
        ]
        return m

    def _multiply(self, first_stage: Module, second_stage: Module, digit: Value, factor: Value) -> Value:
        """Return `digit` * `factor`, a cycle later. `second_stage` registers and sums partial products."""
        width = len(digit)
        if width == FIELD_BITS:
            parts = compute_subproducts(first_stage, digit, factor)
        else:
            parts = [multiply_carryless(first_stage, digit, piece) for piece in split_value(factor, width)]
        registers = [Signal(len(part), name="part") for part in parts]
        second_stage.d.sync += [register.eq(part) for register, part in zip(registers, parts, strict=True)]
        if width == FIELD_BITS:
            return reduce_polynomial(second_stage, combine_subproducts(second_stage, *registers))
        return reduce_polynomial(
            second_stage,
            add_wire(
                second_stage, xor_all(part.shift_left(index * width) for index, part in enumerate(registers))
            ),
        )
