from amaranth import Module, Signal
from amaranth.sim import Simulator

from liteseal.cores.aes.rounds import expand_key
from liteseal.cores.aes.sbox import sub_bytes, substitute_byte


def test_sbox_and_key_expansion_match_fips_197():
    assert [substitute_byte(byte) for byte in (0x00, 0x01, 0x53, 0xFF)] == [0x63, 0x7C, 0xED, 0x16]
    round_keys = expand_key(bytes.fromhex("2b7e151628aed2a6abf7158809cf4f3c"))
    assert round_keys[10].hex() == "d014f9a8c9ee2589e13f0cc8b6630ca6"


def test_composite_field_sbox_matches_definition():
    m, all_bytes = Module(), Signal(8 * 256, init=int.from_bytes(bytes(range(256)), "little"))
    substituted = sub_bytes(m, all_bytes)

    async def run_testbench(ctx):
        assert ctx.get(substituted).to_bytes(256, "little") == bytes(map(substitute_byte, range(256)))

    simulator = Simulator(m)
    simulator.add_testbench(run_testbench)
    simulator.run()
