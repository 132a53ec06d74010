"""Tests carries that propagate through and skip every chain, which random operands never produce."""

from itertools import product

import pytest
from amaranth import Module, Signal
from amaranth.sim import Simulator

from liteseal.cores.sm2.adders import add_wide, subtract_wide


@pytest.mark.parametrize("bits", [1, 66, 67, 256, 386])
def test_carry_propagates_any_distance(bits):
    m, a, b, carry = Module(), Signal(bits), Signal(bits), Signal()
    total, difference = add_wide(m, a, b, carry), subtract_wide(m, a, b)
    bit_positions = sorted({*range(0, bits, 21), *range(63, bits, 64), bits})

    async def run_testbench(ctx):
        for start, stop, carry_in in product(bit_positions, bit_positions, (0, 1)):
            # A run of ones, and a one at its lowest bit.
            x, y = abs((1 << stop) - (1 << start)), (1 << start) % (1 << bits)
            for signal, value in ((a, x), (b, y), (carry, carry_in)):
                ctx.set(signal, value)
            assert ctx.get(total) == x + y + carry_in
            assert ctx.get(difference) == (x - y) % (1 << bits)

    simulator = Simulator(m)
    simulator.add_testbench(run_testbench)
    simulator.run()
