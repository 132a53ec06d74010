from amaranth import Module, Signal
from amaranth.sim import Simulator

from liteseal.cores.sm4.constants import SBOX
from liteseal.cores.sm4.sbox import substitute_word


def test_composite_field_sbox_matches_definition():
    m, all_bytes = Module(), Signal(8 * 256, init=int.from_bytes(bytes(range(256)), "little"))
    substituted = substitute_word(m, all_bytes)

    async def run_testbench(ctx):
        assert ctx.get(substituted).to_bytes(256, "little") == bytes(SBOX)

    simulator = Simulator(m)
    simulator.add_testbench(run_testbench)
    simulator.run()
