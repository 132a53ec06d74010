"""DRAM configurations that LiteDRAM accepts, but that would cause false violations."""

import pytest
from litedram import modules
from litedram.core import ControllerSettings
from litedram.phy import A7DDRPHY, ECP5DDRPHY, GENSDRPHY, HalfRateGENSDRPHY
from migen import Record

from liteseal.soc.adapter.phy import has_byte_masks
from liteseal.soc.config import SoCConfig
from liteseal.soc.dram import configure_for_dram
from liteseal.support.errors import InputError
from liteseal.support.sizes import GIB, MIB

CLOCK_HZ = 100e6


def create_pads(*, a=16, ba=3, dq=16, dm=True):
    single = ("ras_n", "cas_n", "we_n", "clk_p", "clk_n")
    lanes = ("dqs_p", "dqs_n", *["dm"] * dm)
    return Record(
        [("a", a), ("ba", ba), ("dq", dq), *((n, 1) for n in single), *((n, dq // 8) for n in lanes)]
    )


def configure_dram(module="MT41K128M16", size=None, controller=None, config=None, **pins):
    phy = A7DDRPHY(create_pads(**pins), sys_clk_freq=CLOCK_HZ)
    return configure_for_dram(
        config or SoCConfig(), phy, getattr(modules, module)(CLOCK_HZ, "1:4"), size, controller
    )


@pytest.mark.parametrize("config", [SoCConfig(), SoCConfig(protection=False, stock=True)])
def test_missing_row_pins_are_rejected(config):
    with pytest.raises(InputError, match=r"needs 14 address pins, and the PHY has 13.*size=0x8000000"):
        configure_dram(a=13, config=config)


def test_addressable_size_is_accepted():
    assert configure_dram(a=13, size=128 * MIB).dram_bytes == 128 * MIB
    assert configure_dram(a=14).dram_bytes == 256 * MIB


def test_missing_bank_pin_is_rejected():
    with pytest.raises(InputError, match="needs 3 bank pins, and the PHY has 2"):
        configure_dram(ba=2, size=8 * MIB)


def test_size_is_capped_at_main_ram_range():
    assert configure_dram("MT41K512M16", dq=32).dram_bytes == GIB


def test_size_is_rounded_down_to_power_of_two():
    assert configure_dram(size=100 * MIB).dram_bytes == 64 * MIB


@pytest.mark.parametrize(
    "options, message", [({"size": MIB}, "1M of DRAM is too small"), ({"dq": 24}, "port has 192 bits")]
)
def test_unsupported_geometry_is_rejected(options, message):
    with pytest.raises(InputError, match=message):
        configure_dram(**options)


def test_reordering_controller_is_rejected():
    configure_dram(controller=ControllerSettings(cmd_buffer_depth=16))
    with pytest.raises(InputError, match="out of order"):
        configure_dram(controller=ControllerSettings(cmd_buffer_buffered=True))


@pytest.mark.parametrize("phy", [GENSDRPHY, HalfRateGENSDRPHY, A7DDRPHY])
@pytest.mark.parametrize("dm", [False, True])
def test_byte_masks_are_detected_from_phy_logic(phy, dm):
    assert has_byte_masks(phy(create_pads(dm=dm), sys_clk_freq=CLOCK_HZ)) == dm


def test_ecp5_ddr3_phy_has_byte_masks():
    assert has_byte_masks(ECP5DDRPHY(create_pads(), sys_clk_freq=CLOCK_HZ))


def test_byte_masks_are_required_only_for_partial_writes():
    assert configure_dram(dm=False).port_bits == 128
    assert configure_dram(dq=32).port_bits == 256
    with pytest.raises(InputError, match=r"writes 128 of the port's 256 bits.*fewer data pins"):
        configure_dram(dq=32, dm=False)
    with pytest.raises(InputError, match=r"writes 64 of the port's 128 bits.*tag_bits=128"):
        configure_dram(dm=False, config=SoCConfig(tag_bits=64))
    with pytest.raises(InputError, match="single bytes to the plain window"):
        configure_dram(dm=False, config=SoCConfig(plain_window_bytes=MIB))
