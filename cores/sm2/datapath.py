"""The register file and arithmetic units of the SM2 core.

It is a statically scheduled pipeline without control flow. Every operation has a fixed latency, which the
scheduler accounts for, so nothing stalls and no timing depends on a secret.

register file ─┬─ adder ─────────────────────┬─ add or subtract the modulus ─ register file
               └─ multipliers ─┬─ reduction ─┤
                               └─ one half ──┘
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.hdl import MemoryData
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.sm2.adders import add_wide
from liteseal.cores.sm2.curve import BITS, N, P
from liteseal.cores.sm2.instructions import (
    DIFFERENCES,
    DIGIT_BITS,
    FLAGS,
    PRODUCTS,
    REGISTERS,
    ROM,
    TABLE_BASE,
    Op,
)
from liteseal.cores.sm2.interface import WORDS
from liteseal.cores.sm2.karatsuba import Multiplier, MultiplierPlan
from liteseal.cores.sm2.parameters import SM2Parameters
from liteseal.cores.sm2.reduction import Reduction
from liteseal.cores.sm2.stages import add_delay_line, add_lookup_stage, add_stage

# The control fields that accompany an operation through the pipeline.
CONTROL = data.StructLayout({"op": 4, "result": range(REGISTERS)})
LOAD = data.StructLayout({"valid": 1, "register": range(REGISTERS), "word": range(WORDS), "data": 32})


@dataclass(frozen=True)
class Timing:
    """The cycle of each pipeline event for an operation issued in cycle 0. Shared with the scheduler."""

    parameters: SM2Parameters

    @property
    def plan(self) -> MultiplierPlan:
        return MultiplierPlan(BITS, self.parameters.multiplier_bits, self.parameters.short_stages)

    @property
    def operand_latency(self) -> int:
        return 1 + self.parameters.short_stages

    def get_uncorrected_cycle(self, op: Op) -> int:
        """Return the cycle in which the result of `op` is available, before the modular correction."""
        product = self.plan.latency if op in PRODUCTS else 0
        reduction = Reduction.get_latency(self.parameters.short_stages) if op == Op.MULTIPLY_P else 0
        return self.operand_latency + product + reduction

    def get_write_cycle(self, op: Op) -> int:
        return self.get_uncorrected_cycle(op) + 2 * self.parameters.short_stages

    def get_usable_cycle(self, op: Op) -> int:
        """Return the first cycle in which an operation that reads the result of `op` may be issued."""
        return self.get_write_cycle(op) + self.parameters.short_stages


class Datapath(wiring.Component):
    """Accepts one operation per cycle, and never stalls: the microcode must obey `Timing`.

    op, a, b, result:  an operation and its three register numbers. `a` and `b` can also address the ROM.
    load:              writes one word of a register, while no operation is in flight.
    operands:          the registers `a` and `b`, `Timing.operand_latency` cycles later.
    digit:             the latest carries and borrows, the newest in bit 0.
    """

    def __init__(self, parameters: SM2Parameters, constants: Mapping[int, int]) -> None:
        self._parameters = parameters
        self._timing = Timing(parameters)
        self.registers = MemoryData(
            shape=BITS, depth=ROM.stop, init=[constants.get(number, 0) for number in range(ROM.stop)]
        )
        source, result = In(range(ROM.stop)), In(range(REGISTERS))
        inputs = {"op": In(CONTROL["op"].shape), "a": source, "b": source, "result": result, "load": In(LOAD)}
        super().__init__(inputs | {"operands": Out(data.ArrayLayout(BITS, 2)), "digit": Out(DIGIT_BITS)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        short_stages = self._parameters.short_stages
        # With short stages, no operand is read in the cycle that writes it: the RAM needs no bypass.
        m.submodules.registers = registers = memory.Memory(
            self.registers,
            attrs={"no_rw_check": 1} if short_stages else {},  # type: ignore[dict-item]
        )
        write = registers.write_port(granularity=32)

        def read_register(number: Value) -> Value:
            port = registers.read_port(transparent_for=() if short_stages else (write,))
            m.d.comb += port.addr.eq(number | Mux(number >= TABLE_BASE, self.digit, 0))
            return port.data

        subtracts = add_delay_line(m, self.op.matches(*DIFFERENCES), self._timing.operand_latency)
        a = add_stage(m, read_register(self.a), "operand_a", present=short_stages)
        b = add_stage(
            m, read_register(self.b) ^ subtracts[1].replicate(BITS), "operand_b", present=short_stages
        )
        m.d.comb += self.operands.eq(Cat(a, b))

        product = self._build_multipliers(m, a, b)
        m.submodules.reduction = reduction = Reduction(short_stages)
        m.d.comb += reduction.product.eq(product)

        control = self._build_control_pipeline(m)
        total = add_wide(m, a, b, subtracts[-1])
        reduced, low, high = (control.op == op for op in PRODUCTS)
        half = Mux(high, product[BITS:], product[:BITS])
        uncorrected = Mux(low | high, half, Mux(reduced, reduction.reduced, total))
        control, value, carry = self._apply_modular_correction(m, control, uncorrected)

        with m.If(control.op.matches(*FLAGS)):
            m.d.sync += self.digit.eq(Cat(carry ^ (control.op == Op.BORROW), self.digit))
        with m.If(self.load.valid):
            m.d.comb += write.addr.eq(self.load.register)
            m.d.comb += [write.data.eq(self.load.data.replicate(WORDS)), write.en.eq(1 << self.load.word)]
        with m.Else():
            m.d.comb += write.addr.eq(control.result)
            m.d.comb += [write.data.eq(value), write.en.eq((control.op != Op.NOTHING).replicate(WORDS))]
        return m

    def _build_multipliers(self, m: Module, a: Value, b: Value) -> Value:
        """Issue `a` * `b` to the multipliers round-robin. Returns the products, in issue order."""
        plan, count = self._timing.plan, self._parameters.multipliers
        issued = self.op.matches(*PRODUCTS)
        multiplier_select = Signal(count, init=1)
        with m.If(issued):
            m.d.sync += multiplier_select.eq(multiplier_select.rotate_left(1))
        product: Any = None
        for index in range(count):
            m.submodules[f"multiplier_{index}"] = multiplier = Multiplier(plan)
            start_taps = add_delay_line(
                m, issued & multiplier_select[index], self._timing.operand_latency + plan.latency
            )
            m.d.comb += [
                multiplier.start.eq(start_taps[self._timing.operand_latency]),
                multiplier.a.eq(a),
                multiplier.b.eq(b),
            ]
            product = (
                multiplier.product if product is None else Mux(start_taps[-1], multiplier.product, product)
            )
        return product

    def _build_control_pipeline(self, m: Module) -> data.View:
        """Return the `CONTROL` fields of the operation whose uncorrected result is valid in this cycle."""
        delays = {op: self._timing.get_uncorrected_cycle(op) for op in Op if op != Op.NOTHING}
        queue = [Signal(CONTROL, name=f"control_{index}") for index in range(max(delays.values()))]
        for index, control in enumerate(queue):
            m.d.sync += control.eq(queue[index + 1] if index + 1 < len(queue) else 0)
            with m.If(self.op.matches(*(op for op, delay in delays.items() if delay == index + 1))):
                m.d.sync += [control.op.eq(self.op), control.result.eq(self.result)]
        return queue[0]

    def _apply_modular_correction(
        self, m: Module, control: data.View, value: Value
    ) -> tuple[data.View, Value, Value]:
        """Subtract the modulus from a sum or product that reaches it, or add it to a negative difference."""
        short_stages = self._parameters.short_stages
        mode = Cat(control.op.matches(Op.ADD_N, Op.SUBTRACT_N), control.op.matches(*DIFFERENCES))
        addend = add_lookup_stage(m, [2**BITS - P, 2**BITS - N, P, N], mode, BITS, present=short_stages)
        value = add_stage(m, value, "uncorrected", present=short_stages)
        corrected = add_stage(m, add_wide(m, value[:BITS], addend), "corrected", present=short_stages)
        value = add_stage(m, value, "unchanged", present=short_stages)
        for _ in range(2 * short_stages):
            previous_control, control = control, Signal(CONTROL, name="control")
            m.d.sync += control.eq(previous_control)

        carry = value[BITS]
        too_large = control.op.matches(Op.ADD_P, Op.ADD_N, Op.MULTIPLY_P) & (carry | corrected[BITS])
        negative = control.op.matches(Op.SUBTRACT_P, Op.SUBTRACT_N) & ~carry
        return control, Mux(too_large | negative, corrected[:BITS], value[:BITS]), carry
