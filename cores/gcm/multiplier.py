"""Multiplies in GF(2^128), the field of GHASH.

An element is a polynomial with 128 one-bit coefficients, so addition is XOR, without carries. Karatsuba's
method builds a product from three half-width products instead of four, which saves area at each level. A
small device can save more by processing one operand a digit at a time.
"""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.gating import Gated
from liteseal.cores.gcm.polynomials import (
    combine_subproducts,
    compute_subproducts,
    multiply_carryless,
    reduce_polynomial,
)
from liteseal.cores.words import add_wire, reflect_bytes, shift_left_truncated, split_value, xor_all

DIGIT_BITS = (8, 16, 32, 64, 128)
ONE = 0x80


class GfMultiplier(wiring.Component):
    """A Karatsuba multiplier that processes `digit_bits` bits of `b` per cycle.

    At 128 bits it is a pipeline that accepts a product every cycle. Otherwise it computes one at a time.
    Byte i of an element, as SP 800-38D writes it, is bits 8i to 8i+7: the field's 1 is `ONE`.
    Reset clears every register.

    start:   Latches `a` and `b`. Allowed while `ready` is high.
    done:    High for one cycle, `latency` cycles after each start.
    product: Valid from `done` until the next start.
    """

    start: In(1)
    a: In(128)
    b: In(128)
    ready: Out(1)
    done: Out(1)
    product: Out(128)

    def __init__(self, digit_bits: int = 128) -> None:
        if digit_bits not in DIGIT_BITS:
            raise ValueError(f"invalid digit_bits {digit_bits}: must be one of {DIGIT_BITS}")
        self.digit_bits = digit_bits
        self.latency = 128 // digit_bits + 1
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        build = self._build_parallel if self.digit_bits == 128 else self._build_digit_serial
        m.d.comb += self.product.eq(reflect_bytes(m, build(m)))
        return m

    def _build_parallel(self, m: Module) -> Value:
        # Each stage has its own clock gate, so that a simulator computes a product only once.
        input_stage, product_stage = Module(), Module()
        # PROMISE: FAIL_STOP - operands and subproducts are resettable registers, so a reset erases H.
        a, b, running = Signal(128), Signal(128), Signal()
        m.submodules.input_stage, m.submodules.product_stage = (
            Gated(input_stage, self.start),
            Gated(product_stage, running),
        )
        m.d.sync += [running.eq(self.start), self.done.eq(running)]
        m.d.comb += self.ready.eq(1)

        input_stage.d.sync += [a.eq(self.a), b.eq(self.b)]
        products = compute_subproducts(
            input_stage, reflect_bytes(input_stage, a), reflect_bytes(input_stage, b)
        )
        subproducts = [Signal(127, name=name) for name in ("low", "high", "middle")]
        product_stage.d.sync += [
            subproduct.eq(product) for subproduct, product in zip(subproducts, products, strict=True)
        ]
        return reduce_polynomial(product_stage, combine_subproducts(product_stage, *subproducts))

    def _build_digit_serial(self, outer: Module) -> Value:
        """Apply Horner's rule over the digits of `b`, most significant first."""
        m = Module()
        width = self.digit_bits
        # PROMISE: FAIL_STOP - operands and accumulator are resettable registers, so a reset erases H.
        a, b, accumulator, running = Signal(128), Signal(128), Signal(128), Signal()
        outer.submodules.gated = Gated(m, self.start | running | self.done)
        step = Signal(range(128 // width))
        digit = reflect_bytes(m, b[-width:])
        terms = [
            multiply_carryless(m, a_digit, digit).shift_left(index * width)
            for index, a_digit in enumerate(split_value(reflect_bytes(m, a), width))
        ]
        next_accumulator = reduce_polynomial(m, add_wire(m, xor_all([accumulator.shift_left(width), *terms])))

        m.d.comb += self.ready.eq(~running)
        m.d.sync += self.done.eq(step.all())
        with m.If(self.start):
            m.d.sync += [a.eq(self.a), b.eq(self.b), accumulator.eq(0), running.eq(1)]
        with m.Elif(running):
            m.d.sync += [accumulator.eq(next_accumulator), b.eq(shift_left_truncated(b, width))]
            m.d.sync += [step.eq(step + 1), running.eq(~step.all())]
        return accumulator
