import random

import pytest
from amaranth.sim import Simulator

from liteseal.cores.gcm.multiplier import DIGIT_BITS, ONE, GfMultiplier
from tests.cores.gcm.reference import gf_multiply


@pytest.mark.parametrize("digit_bits", DIGIT_BITS)
def test_products_in_order_with_fixed_latency(digit_bits):
    core, rng = GfMultiplier(digit_bits), random.Random(digit_bits)
    ones, x_to_127 = (1 << 128) - 1, 1 << 120
    pairs = [(ONE, ones), (0, ones), (ones, ones), (x_to_127, x_to_127)]
    pairs += [(rng.getrandbits(128), rng.getrandbits(128)) for _ in range(6)]
    started, finished = [], []

    async def run_testbench(ctx):
        for cycle in range(len(pairs) * core.latency + 2):
            if ctx.get(core.done):
                finished.append((cycle - core.latency, ctx.get(core.product)))
            start = len(started) < len(pairs) and ctx.get(core.ready)
            a, b = pairs[len(started)] if start else (cycle, cycle)
            if start:
                started.append((cycle, gf_multiply(a, b)))
            ctx.set(core.start, start)
            ctx.set(core.a, a)
            ctx.set(core.b, b)
            await ctx.tick()
        assert ctx.get(core.product) == started[-1][1]

    simulator = Simulator(core)
    simulator.add_clock(1e-6)
    simulator.add_testbench(run_testbench)
    simulator.run()
    assert finished == started and len(started) == len(pairs)
    assert started[0][1] == ones
    assert started[1][0] == (1 if digit_bits == 128 else core.latency)
