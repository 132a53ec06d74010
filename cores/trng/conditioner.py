"""Compresses raw samples into bits that are suitable for a key.

A raw sample may be biased, and contain well under one bit of entropy. Mixing many into a short output
concentrates their entropy. The mixing function is CBC-MAC with AES-128, one of the vetted conditioners of SP
800-90B, section 3.1.5.1.1. It need not be fast, so it is byte-serial.
"""

from operator import xor
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.aes.rounds import ROUNDS, expand_key, mix_column, shift_rows
from liteseal.cores.aes.sbox import sub_bytes
from liteseal.cores.words import add_wire

# A conditioner's key may be fixed and public.
KEY = b"LiteSeal entropy"


class Conditioner(wiring.Component):
    """Absorbs `blocks` blocks from `data`, then outputs their `mac`, byte by byte. Reset it between MACs.

    It has one S-box, and a round takes 17 cycles. `state` holds the value after ShiftRows: MixColumns
    and the round key are applied to each byte before it re-enters the S-box.
    """

    data: In(stream.Signature(8))
    mac: Out(stream.Signature(8))
    finished: Out(1)

    def __init__(self, blocks: int) -> None:
        self._blocks = blocks
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        first_key, *inner_keys, last_key = expand_key(KEY)
        # Round 0 ends the previous block and starts this one. Round 10 only ends the last block.
        keys = [bytes(map(xor, first_key, last_key, strict=True)), *inner_keys, last_key]
        m.submodules.keys = rom = memory.Memory(shape=8, depth=16 * len(keys), init=b"".join(keys))
        key = rom.read_port(domain="comb")

        # The last round key cancels this value, which makes the first block's chaining value zero.
        state = Signal(128, init=int.from_bytes(last_key, "little"))
        index, round_index, block_index = (
            Signal(4),
            Signal(range(ROUNDS + 1)),
            Signal(range(self._blocks + 1)),
        )
        absorbing, emitting = round_index == 0, round_index == ROUNDS
        column = add_wire(m, state.word_select(index[2:], 32))
        mixed = Mux(absorbing | emitting, column, mix_column(m, column))
        byte = add_wire(m, mixed.word_select(index[:2], 8) ^ key.data)
        m.d.comb += key.addr.eq(Cat(index, round_index))

        sbox_input, sbox_input_valid, sbox_outputs = Signal(8), Signal(), Signal(120)
        round_ends = sbox_input_valid & (index == 0)
        substituted = add_wire(m, Cat(sbox_outputs, sub_bytes(m, sbox_input)))
        shifted = Cat(*shift_rows(m, substituted))
        m.d.sync += sbox_input_valid.eq(0)
        with m.If(sbox_input_valid):
            m.d.sync += sbox_outputs.eq(substituted[8:])

        with m.If(round_ends):
            m.d.sync += [state.eq(shifted), round_index.eq(round_index + 1)]
            with m.If((round_index == ROUNDS - 1) & (block_index != self._blocks - 1)):
                m.d.sync += [round_index.eq(0), block_index.eq(block_index + 1)]
        with m.Elif(emitting):
            m.d.comb += [self.mac.valid.eq(~self.finished), self.mac.payload.eq(byte)]
            with m.If(self.mac.valid & self.mac.ready):
                m.d.sync += [index.eq(index + 1), self.finished.eq(index.all())]
        with m.Else():
            m.d.comb += self.data.ready.eq(absorbing)
            with m.If(self.data.valid | ~absorbing):
                m.d.sync += sbox_input.eq(byte ^ Mux(absorbing, self.data.payload, 0))
                m.d.sync += [sbox_input_valid.eq(1), index.eq(index + 1)]
        return m
