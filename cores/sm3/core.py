"""SM3's compression function, which absorbs one 64-byte block into the chaining value.

The standard first expands a block into 132 words, and then runs 64 rounds over them. But a round needs only
the most recent words, so this core expands the message on the fly, in a sliding window (Zheng et al., 2020).
"""

from collections.abc import Sequence
from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import data, enum

from liteseal.cores.port.protocol import CommandCore, shift_word_in
from liteseal.cores.words import add_wire

IV = (0x7380166F, 0x4914B2B9, 0x172442D7, 0xDA8A0600, 0xA96F30BC, 0x163138AA, 0xE38DEE4D, 0xB0FB0E4E)
T_EARLY, T_LATE = 0x79CC4519, 0x7A879D8A
ROUNDS, EARLY_ROUNDS = 64, 16
BLOCK_WORDS = 16
# Round j needs the words j and j + 4.
LOOKAHEAD = 4


class SM3Operation(enum.Enum, shape=4):
    START = 0
    LOAD = 1
    BLOCK = 2
    DIGEST = 3


OPERAND_COUNTS = {
    SM3Operation.START: 0,
    SM3Operation.LOAD: len(IV),
    SM3Operation.BLOCK: BLOCK_WORDS,
    SM3Operation.DIGEST: 0,
}
DESCRIPTIONS = {
    SM3Operation.START: "Sets the chaining value to the IV.",
    SM3Operation.LOAD: "Loads a chaining value: 8 words.",
    SM3Operation.BLOCK: "Compresses a block: 16 words.",
    SM3Operation.DIGEST: "Outputs the chaining value without changing it: 8 words.",
}


class SM3(CommandCore):
    """Compresses a block in 65 cycles, back to back. Padding is left to the caller.

    The first four words of a block are prefetched while the previous block is compressed, and the others are
    read one per round. So the expansion needs no extra cycles, and 16 registers instead of 132.
    """

    big_endian = True

    def __init__(self) -> None:
        operands = {operation.value: count for operation, count in OPERAND_COUNTS.items()}
        super().__init__(data.StructLayout({"operation": SM3Operation}), operands, opcode_mask=0xF)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        word, operation = self.i.payload.word, self.i.payload.command.operation
        chain = [Signal(32, init=value, name=f"chain{index}") for index, value in enumerate(IV)]
        # The working variables are zero unless they have yet to be XORed into `chain`.
        working = [Signal(32, name=name) for name in "abcdefgh"]
        prefetched = [Signal(32, name=f"prefetched{index}") for index in range(LOOKAHEAD)]
        window = [Signal(32, name=f"window{index}") for index in range(BLOCK_WORDS)]
        prefetch_count, chain_index = Signal(range(LOOKAHEAD + 1)), Signal(range(len(IV)))
        round_index, constant = Signal(range(ROUNDS)), Signal(32)
        running, needs_words, early_round, feed_forward_pending = Signal(), Signal(), Signal(), Signal()
        m.d.comb += self.busy.eq((running & ~needs_words) | feed_forward_pending)

        start = add_wire(m, ~running & (prefetch_count == LOOKAHEAD) & self.i.valid, "start")
        with m.If(
            ~needs_words & (prefetch_count != LOOKAHEAD) & (operation == SM3Operation.BLOCK) & self.i.valid
        ):
            m.d.comb += self.i.ready.eq(1)
            m.d.sync += prefetch_count.eq(prefetch_count + 1)
            shift_word_in(m, prefetched, word)

        next_working = _apply_round(m, working, window[-1 - LOOKAHEAD], window[-1], constant, early_round)
        next_word = Mux(needs_words, word, _expand_message(m, window))
        with m.If(running & (self.i.valid | ~needs_words)):
            m.d.sync += [variable.eq(value) for variable, value in zip(working, next_working, strict=True)]
            shift_word_in(m, window, next_word)
            m.d.sync += [round_index.eq(round_index + 1), constant.eq(constant.rotate_left(1))]
            with m.If(round_index == BLOCK_WORDS - LOOKAHEAD - 2):
                m.d.sync += needs_words.eq(0)
            with m.If(round_index == EARLY_ROUNDS - 1):
                m.d.sync += [early_round.eq(0), constant.eq(Const(T_LATE, 32).rotate_left(EARLY_ROUNDS))]
            with m.If(round_index == ROUNDS - 1):
                m.d.sync += [running.eq(0), feed_forward_pending.eq(1)]

        next_chain = [add_wire(m, old ^ new, "next_chain") for old, new in zip(chain, working, strict=True)]
        with m.If(start):
            first_words = zip(window[-1 - LOOKAHEAD :], [*prefetched, word], strict=True)
            m.d.sync += [register.eq(value) for register, value in first_words]
            m.d.sync += [variable.eq(value) for variable, value in zip(working, next_chain, strict=True)]
            m.d.sync += [
                running.eq(1),
                needs_words.eq(1),
                early_round.eq(1),
                constant.eq(T_EARLY),
                prefetch_count.eq(0),
            ]
        with m.If(start | needs_words):
            m.d.comb += self.i.ready.eq(1)
        with m.If(feed_forward_pending):
            m.d.sync += [register.eq(value) for register, value in zip(chain, next_chain, strict=True)]
            m.d.sync += feed_forward_pending.eq(0)
        with m.If(feed_forward_pending & ~start):
            m.d.sync += [variable.eq(0) for variable in working]

        # The chaining value is loaded and read by rotating it.
        idle_with_command = add_wire(m, ~running & ~feed_forward_pending & self.i.valid, "idle_with_command")
        loading = idle_with_command & (operation == SM3Operation.LOAD)
        m.d.comb += [
            self.o.payload.eq(chain[0]),
            self.o.valid.eq(idle_with_command & (operation == SM3Operation.DIGEST)),
        ]
        with m.If(loading | (self.o.valid & self.o.ready)):
            shift_word_in(m, chain, Mux(loading, word, chain[0]))
            m.d.sync += chain_index.eq(chain_index + 1)
            m.d.comb += self.i.ready.eq(loading | (chain_index == len(IV) - 1))
        with m.If(idle_with_command & (operation == SM3Operation.START)):
            m.d.sync += [register.eq(register.init) for register in chain]
            m.d.comb += self.i.ready.eq(1)
        return m


def _expand_message(m: Module, window: Sequence[Value]) -> Value:
    """Return the expanded message word that follows the sixteen of `window`."""
    x = add_wire(m, window[-16] ^ window[-9] ^ window[-3].rotate_left(15))
    return x ^ x.rotate_left(15) ^ x.rotate_left(23) ^ window[-13].rotate_left(7) ^ window[-6]


def _apply_round(
    m: Module,
    working: Sequence[Value],
    word: Value,
    lookahead_word: Value,
    constant: Value,
    early_round: Value,
) -> list[Value]:
    """Return the `working` variables after one round. Variable names follow the standard."""
    a, b, c, d, e, f, g, h = working
    ff = Mux(early_round, a ^ b ^ c, (a & b) | (a & c) | (b & c))
    gg = Mux(early_round, e ^ f ^ g, (e & f) | (~e & g))
    ss1 = add_wire(m, _add_three_words(m, a.rotate_left(12), e, constant), "sum").rotate_left(7)
    ss2 = ss1 ^ a.rotate_left(12)
    # These sums run in parallel with that of SS1, so that only two carry chains are in series.
    tt1 = add_wire(m, (_add_three_words(m, ff, d, word ^ lookahead_word) + ss2)[:32], "tt1")
    tt2 = add_wire(m, (_add_three_words(m, gg, h, word) + ss1)[:32], "tt2")
    p0 = tt2 ^ tt2.rotate_left(9) ^ tt2.rotate_left(17)
    return [tt1, a, b.rotate_left(9), c, p0, e, f.rotate_left(19), g]


def _add_three_words(m: Module, x: Value, y: Value, z: Value) -> Value:
    return add_wire(m, (x + y + z)[:32], "add3")
