"""Fills the table of powers of H after each reset, with the hash's own multiplier."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.engine.line_hash import FIELD_BITS, Power, create_hash_signature
from liteseal.cores.memory.parameters import MemoryParameters


def build_power_schedule(*, inverse: bool) -> list[tuple[Power, Power]]:
    """Return the (row, factor) steps that fill the table, including H^-1 and H^-2 if `inverse`.

    Starting from x = H, each step stores x in `row` and then multiplies x by `factor`.
    """
    steps = [(Power(n), Power.H1) for n in range(1, 6)]
    if not inverse:
        return steps
    # Row H5 is free until the last step.
    square, times_h = (Power.H5, Power.H5), (Power.H5, Power.H1)
    # H to the -2 is H to the 2^128 - 3, whose bits are 126 ones, a zero and a one.
    # The first two steps take x from H to H^3, and three more lead from H^-2 back to H.
    ladder = [steps[0], times_h, *[square, times_h] * 124, square, square, times_h]
    return [*ladder, (Power.INVERSE_H2, Power.H1), (Power.INVERSE_H1, Power.H1), times_h, *steps]


class PowerTableInitializer(wiring.Component):
    """Reads H from `subkey` and drives `hash` until `done`. `one` sets the hash's sum to the field's 1."""

    def __init__(self, parameters: MemoryParameters, *, inverse: bool) -> None:
        self._parameters, self._inverse = parameters, inverse
        super().__init__(
            {
                "subkey": In(stream.Signature(parameters.chunk_bits)),
                "hash": Out(create_hash_signature(parameters)),
                "one": Out(1),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        ghash, term, width = self.hash, self.hash.term, self._parameters.chunk_bits
        # The first step is taken with 1 in the sum and H in x.
        rows = [(Power.ONE, Power.ONE), *build_power_schedule(inverse=self._inverse)]
        steps = [{"row": row, "factor": factor} for row, factor in rows]
        layout = data.StructLayout(dict.fromkeys(steps[0], range(len(Power))))
        m.submodules.steps = program = memory.Memory(shape=layout, depth=len(steps), init=steps)
        step, step_index = program.read_port(), Signal(range(len(steps)))
        x = Signal(FIELD_BITS)
        last_chunk = ghash.index == self._parameters.quarter_chunks - 1
        m.d.comb += [
            step.addr.eq(step_index),
            ghash.store.payload.eq(step.data.row),
            term.payload.power.eq(step.data.factor),
            term.payload.data.eq(x),
        ]

        def shift_operand(next_state: str) -> None:
            m.d.sync += x.eq(Cat(x[width:], shift_input))
            m.d.sync += ghash.index.eq(ghash.index + 1)
            with m.If(last_chunk):
                m.next = next_state

        shift_input = Signal(width)
        m.d.comb += shift_input.eq(ghash.sum)
        with m.FSM():
            with m.State("WAIT_SUBKEY"):
                m.d.comb += [self.subkey.ready.eq(1), shift_input.eq(self.subkey.payload)]
                with m.If(self.subkey.valid):
                    m.d.comb += self.one.eq(1)
                    shift_operand(next_state="STORE")

            with m.State("STORE"):
                m.d.comb += [ghash.store.valid.eq(1), ghash.clear.eq(1)]
                with m.If(step_index == len(steps) - 1):
                    # A dedicated register, because it selects the sum on the verdict's critical path.
                    m.d.sync += self.done.eq(1)
                    m.next = "DONE"
                with m.Else():
                    m.next = "MULTIPLY"

            with m.State("MULTIPLY"):
                m.d.comb += term.valid.eq(1)
                with m.If(term.ready):
                    shift_operand(next_state="NEXT_STEP")

            with m.State("NEXT_STEP"):
                m.d.sync += step_index.eq(step_index + 1)
                m.next = "COPY_PRODUCT"

            with m.State("COPY_PRODUCT"), m.If(ghash.sum_valid):
                shift_operand(next_state="STORE")

            with m.State("DONE"):
                pass
        return m
