"""Multiplies wide integers with few DSP blocks.

Karatsuba's method builds a product from three half-width products instead of four. It is applied until the
operands have at most 66 bits. At each level the three can run in parallel, for speed, or sequentially on one
multiplier, for area.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.sm2.adders import add_wide, subtract_wide
from liteseal.cores.sm2.stages import add_delay_line, add_hold_register, add_stage

LEAF_BITS = 66  # a quarter of 256 bits, and the carries of two levels of half sums
DSP_BITS = 17  # the unsigned operand width that the DSP blocks of every FPGA family support


@dataclass(frozen=True)
class MultiplierPlan:
    """The structure of a `bits`-bit multiplier that handles about `bits_per_cycle` operand bits per cycle."""

    bits: int
    bits_per_cycle: int
    short_stages: bool

    @property
    def is_leaf(self) -> bool:
        return self.bits <= LEAF_BITS

    @property
    def half_bits(self) -> int:
        return self.bits // 2

    @property
    def inner(self) -> MultiplierPlan:
        """The plan of the three subproducts."""
        return MultiplierPlan(self.bits - self.half_bits + 1, self.bits_per_cycle, self.short_stages)

    @property
    def is_sequential(self) -> bool:
        """Whether the three subproducts are computed sequentially on one multiplier."""
        return not self.is_leaf and self.half_bits >= self.bits_per_cycle

    @property
    def interval(self) -> int:
        """Cycles from one start to the next."""
        return 3 * self.inner.interval if self.is_sequential else 1

    @property
    def latency(self) -> int:
        """Cycles from start to product."""
        if self.is_leaf:
            return 3 if self.short_stages else 0
        last_pass = 2 * self.inner.interval if self.is_sequential else 0
        return last_pass + self.inner.latency + self.short_stages + 1


def _sum_rows(m: Module, rows: Sequence[tuple[Value, int]]) -> Value:
    """Sum the (value, bit offset) pairs of `rows` in a tree. The sum has the offset of the first row."""
    if len(rows) == 1:
        return rows[0][0]
    middle = len(rows) // 2
    low, high = _sum_rows(m, rows[:middle]), _sum_rows(m, rows[middle:])
    shift = rows[middle][1] - rows[0][1]
    # One chain, since each break in it would add a wire's delay at every level of the tree.
    return Cat(low[:shift], add_wide(m, high, low[shift:], chain_bits=len(high)))


class Multiplier(wiring.Component):
    """Samples `a` and `b` when `start` is high; their `product` is valid `plan.latency` cycles later.

    With a = a1 t + a0 and b = b1 t + b0:

        a b = a1 b1 t^2 + ((a0 + a1)(b0 + b1) - a0 b0 - a1 b1) t + a0 b0
    """

    def __init__(self, plan: MultiplierPlan) -> None:
        self._plan = plan
        super().__init__(
            {"start": In(1), "a": In(plan.bits), "b": In(plan.bits), "product": Out(2 * plan.bits)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan = self._plan
        if plan.is_leaf:
            product = self._multiply_schoolbook(m) if plan.short_stages else self.a * self.b
        else:
            low, high, middle = (
                self._multiply_sequentially(m) if plan.is_sequential else self._multiply_in_parallel(m)
            )
            product = self._combine_subproducts(
                m, Cat(low[: 2 * plan.half_bits], high)[: len(self.product)], middle
            )
        m.d.comb += self.product.eq(product)
        return m

    def _multiply_schoolbook(self, m: Module) -> Value:
        """Multiply with one DSP block per pair of limbs, with input and output registers."""
        a, b = add_stage(m, self.a, "operand_a"), add_stage(m, self.b, "operand_b")
        starts = range(0, self._plan.bits, DSP_BITS)
        rows = []
        for i in starts:
            partials = [
                add_stage(m, a[i : i + DSP_BITS] * b[j : j + DSP_BITS], f"partial_{i}_{j}") for j in starts
            ]
            partials = [Cat(partial, Const(0, 2 * DSP_BITS - len(partial))) for partial in partials]
            # Alternate partial products of a row do not overlap, so they can be concatenated.
            rows += [(Cat(partials[first::2]), i + first * DSP_BITS) for first in (0, 1)]
        return add_stage(m, _sum_rows(m, rows)[: len(self.product)], "sum")

    def _split_operand(self, m: Module, operand: Value) -> tuple[Value, Value, Value]:
        low, high = operand[: self._plan.half_bits], operand[self._plan.half_bits :]
        return low, high, add_wide(m, high, low)

    def _multiply_in_parallel(self, m: Module) -> tuple[Value, Value, Value]:
        products = []
        for name, a, b in zip(
            ("low", "high", "sums"),
            self._split_operand(m, self.a),
            self._split_operand(m, self.b),
            strict=True,
        ):
            m.submodules[name] = inner = Multiplier(self._plan.inner)
            m.d.comb += [inner.start.eq(self.start), inner.a.eq(a), inner.b.eq(b)]
            products.append(inner.product[: 2 * len(a)])
        low, high, sums = products
        short_stages = self._plan.short_stages
        return (
            add_stage(m, low, "low_product", present=short_stages),
            add_stage(m, high, "high_product", present=short_stages),
            add_stage(m, (sums - low - high)[: self._plan.bits + 2], "middle", present=short_stages),
        )

    def _multiply_sequentially(self, m: Module) -> tuple[Value, Value, Value]:
        plan = self._plan
        step, latency = plan.inner.interval, plan.inner.latency
        m.submodules.inner = inner = Multiplier(plan.inner)
        start_taps = add_delay_line(m, self.start, 2 * step + latency)
        m.d.comb += inner.start.eq(start_taps[0] | start_taps[step] | start_taps[2 * step])
        for name, operand, port in (("a", self.a, inner.a), ("b", self.b, inner.b)):
            low_half, high_half, half_sum = self._split_operand(m, operand)
            high_half = add_hold_register(m, high_half, f"{name}_high", enable=self.start)
            half_sum = add_hold_register(m, half_sum, f"{name}_sum", enable=self.start)
            m.d.comb += port.eq(Mux(self.start, low_half, Mux(start_taps[step], high_half, half_sum)))

        subproduct = inner.product[: 2 * (plan.bits - plan.half_bits)]
        low = add_hold_register(m, subproduct, "low_product", enable=start_taps[latency])
        high = add_hold_register(m, subproduct, "high_product", enable=start_taps[step + latency])
        outer = add_hold_register(
            m, add_wide(m, low, subproduct), "outer_products", enable=start_taps[step + latency]
        )
        middle = subtract_wide(m, inner.product, outer)[: plan.bits + 2]
        return low, high, add_stage(m, middle, "middle", present=plan.short_stages)

    def _combine_subproducts(self, m: Module, outer: Value, middle: Value) -> Value:
        """Add the `middle` term to the concatenated `outer` terms."""
        low_bits, high_bits = outer[: self._plan.half_bits], outer[self._plan.half_bits :]
        return add_stage(m, Cat(low_bits, add_wide(m, high_bits, middle)[:-1]), "combined")
