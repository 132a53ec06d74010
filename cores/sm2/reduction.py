"""Reduces a 512-bit product modulo the SM2 prime, without dividing or multiplying.

The prime is a sum of a few powers of 2^32. So each 32-bit word above bit 256 is congruent to a few copies of
itself at lower positions, and the whole reduction consists of word additions.
"""

from typing import Any

from amaranth import Cat, Const, Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.sm2.adders import add_wide, subtract_wide
from liteseal.cores.sm2.curve import BITS, P
from liteseal.cores.sm2.stages import add_lookup_stage, add_stage

WORD_BITS = 32
COLUMN_BIAS = 4  # added to column 2, in units of 2^96, so that no column is negative
OVERFLOW_BITS = 4


class Reduction(wiring.Component):
    """`reduced` is congruent to `product` mod P and below 2 P, after `get_latency()` cycles. Fully pipelined.

    Replacing 2^256 by 2^224 + 2^96 - 2^64 + 1 until nothing is left above it turns the words c0 to c15
    into eight columns:

        c0 + c8 + c9 + c10 + c11 +   c12 + 2 c13 + 2 c14 + 2 c15
        c1      + c9 + c10 + c11 +   c12 +   c13 + 2 c14 + 2 c15
        c2 - c8 - c9                     -   c13 -   c14
        c3 + c8            + c11 +   c12 + 2 c13 +   c14 +   c15
        c4      + c9             +   c12 +   c13 + 2 c14 +   c15
        c5           + c10               +   c13 +   c14 + 2 c15
        c6                 + c11                 +   c14 +   c15
        c7 + c8 + c9 + c10 + c11 + 2 c12 + 2 c13 + 2 c14 + 3 c15
    """

    product: In(2 * BITS)
    reduced: Out(BITS + 1)

    def __init__(self, short_stages: bool) -> None:
        self._short_stages = short_stages
        super().__init__()

    @staticmethod
    def get_latency(short_stages: bool) -> int:
        return 1 + short_stages

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        c = [self.product.word_select(index, WORD_BITS) for index in range(16)]

        def add_words(x: Value, y: Value) -> Value:
            """Add in one carry chain. Synthesis would merge plain sums into deeper and larger trees."""
            return add_wide(m, x, y) if len(x) >= len(y) else add_wide(m, y, x)

        # No column is more than four additions deep, since this stage is the critical path.
        c8_13, c9_14, c10_15 = add_words(c[8], c[13]), add_words(c[9], c[14]), add_words(c[10], c[15])
        c14_15 = add_words(c[14], c[15])
        top_three = add_words(c[13], c14_15)
        top_five = add_words(add_words(c[11], c[12]), top_three)
        c8_9_13_14 = add_words(c8_13, c9_14)
        rest_of_7 = add_words(add_words(c[7], c[12]), add_words(c[10], c[15].shift_left(1)))
        columns = [
            add_words(add_words(add_words(c[0], c10_15), c8_9_13_14), top_five),
            add_words(add_words(add_words(c[1], c10_15), c9_14), top_five),
            subtract_wide(m, Cat(c[2], Const(COLUMN_BIAS)), c8_9_13_14),
            add_words(add_words(c[3], c8_13), top_five),
            add_words(add_words(add_words(c[4], c[12]), c9_14), top_three),
            add_words(add_words(c[5], c10_15), top_three),
            add_words(add_words(c[6], c[11]), c14_15),
            add_words(add_words(rest_of_7, c8_9_13_14), top_five),
        ]
        columns = [
            add_stage(m, column[: WORD_BITS + OVERFLOW_BITS], f"column_{index}", present=self._short_stages)
            for index, column in enumerate(columns)
        ]

        # Each column's overflow carries into the next. The last one's is reduced once more, from a table.
        words = Cat(column[:WORD_BITS] for column in columns)
        overflows = Cat(
            Const(0, WORD_BITS),
            [Cat(column[WORD_BITS:], Const(0, WORD_BITS))[:WORD_BITS] for column in columns[:-1]],
        )
        folds = [
            (overflow * (2**BITS - P) - (COLUMN_BIAS << 96)) % 2 ** (BITS + 1)
            for overflow in range(1 << OVERFLOW_BITS)
        ]
        total = add_stage(m, add_wide(m, words, overflows), "total")
        fold = add_lookup_stage(m, folds, columns[-1][WORD_BITS:], BITS + 1)
        m.d.comb += self.reduced.eq(add_wide(m, total, fold))
        return m
