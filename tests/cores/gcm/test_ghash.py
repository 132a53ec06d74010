import random

import pytest
from amaranth.sim import Simulator

from liteseal.cores.gcm.ghash import Ghash
from tests.cores.gcm.reference import gf_multiply


@pytest.mark.slow
@pytest.mark.parametrize("multipliers, digit_bits, beat_cycles", [(1, 128, 4), (2, 128, 2), (4, 8, 17)])
def test_any_beat_size_matches_horners_rule(multipliers, digit_bits, beat_cycles):
    core, rng = Ghash(4, multipliers, digit_bits), random.Random(multipliers)
    subkey = rng.getrandbits(128)

    async def send_payload(ctx, port, payload):
        ctx.set(port.payload, payload)
        ctx.set(port.valid, 1)
        cycles = 1
        while not ctx.get(port.ready):
            await ctx.tick()
            cycles += 1
        await ctx.tick()
        ctx.set(port.valid, 0)
        return cycles

    async def run_testbench(ctx):
        await send_payload(ctx, core.subkey, subkey)
        expected = 0
        for count in (1, 3, 2, 1, 4, 4):
            blocks = [rng.getrandbits(128) for _ in range(count)]
            cycles = await send_payload(ctx, core.beat, {"blocks": blocks, "count": count})
            for block in blocks:
                expected = gf_multiply(expected ^ block, subkey)
        assert cycles == beat_cycles
        await ctx.tick().until(core.settled)
        assert ctx.get(core.digest) == expected

    simulator = Simulator(core)
    simulator.add_clock(1e-6)
    simulator.add_testbench(run_testbench)
    simulator.run()
