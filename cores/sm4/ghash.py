"""GHASH for SM4-GCM, fed a word at a time.

The memory engine's GHASH must finish a line in a few cycles. Here a block arrives only every 16 cycles, so
the narrowest form of the same multiplier suffices, and no powers of the subkey are stored.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal

from liteseal.cores.gcm.multiplier import GfMultiplier
from liteseal.cores.port.protocol import CommandCore, shift_word_in
from liteseal.cores.sm4.operations import BLOCK_WORDS, COMMAND, SM4Operation, get_operand_counts
from liteseal.cores.words import split_value, swap_bytes

HASH_OPERATIONS = (SM4Operation.HASH_START, SM4Operation.HASH, SM4Operation.DIGEST)


class WordGhash(CommandCore):
    """Accepts a block in four cycles, then is `busy` multiplying for 18. It stalls a block only then."""

    big_endian = True

    def __init__(self) -> None:
        super().__init__(COMMAND, get_operand_counts(*HASH_OPERATIONS), opcode_mask=0xF)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.multiplier = multiplier = GfMultiplier(digit_bits=8)
        # The digest rotates, so that the word needed next is the first.
        subkey, digest = (
            [Signal(32, name=f"{name}{index}") for index in range(BLOCK_WORDS)]
            for name in ("subkey", "digest")
        )
        index = Signal(range(BLOCK_WORDS))
        m.d.comb += [
            multiplier.a.eq(Cat(map(swap_bytes, subkey))),
            multiplier.b.eq(Cat(map(swap_bytes, digest))),
        ]

        word, operation = self.i.payload.word, self.i.payload.command.operation
        starting, outputting = operation == SM4Operation.HASH_START, operation == SM4Operation.DIGEST
        at_last_word = index == BLOCK_WORDS - 1
        m.d.comb += [
            self.i.ready.eq(~self.busy & (~outputting | (self.o.ready & at_last_word))),
            self.o.valid.eq(~self.busy & outputting & self.i.valid),
            self.o.payload.eq(digest[0]),
        ]
        m.d.sync += multiplier.start.eq(0)
        with m.If(~self.busy & self.i.valid & (~outputting | self.o.ready)):
            shift_word_in(m, digest, Mux(outputting, 0, word) ^ Mux(starting, 0, digest[0]))
            m.d.sync += index.eq(index + 1)
            with m.If(starting):
                shift_word_in(m, subkey, digest[0])
            with m.If(at_last_word & ~starting & ~outputting):
                m.d.sync += [multiplier.start.eq(1), self.busy.eq(1)]
        with m.If(multiplier.done):
            product = split_value(multiplier.product, 32)
            m.d.sync += [
                register.eq(swap_bytes(part)) for register, part in zip(digest, product, strict=True)
            ]
            m.d.sync += self.busy.eq(0)
        return m
