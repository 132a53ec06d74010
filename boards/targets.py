"""Adds protected memory to each board's unmodified litex-boards design.

A class that derives from `LiteSealSoC` first and the target second runs the target's constructor, whose
`add_sdram` call resolves to `LiteSealSoC.add_sdram`. Users protect their own SoCs in the same way.
"""

from typing import Any
from unittest import mock

from litex_boards.platforms import sipeed_tang_nano_20k as tang_nano_platform
from litex_boards.platforms.gsd_orangecrab import feather_serial
from litex_boards.targets import (
    colorlight_i5,
    gsd_orangecrab,
    lambdaconcept_ecpix5,
    radiona_ulx3s,
    sipeed_tang_nano_20k,
)

from liteseal.boards.catalog import Target
from liteseal.soc.adapter import clocks, platforms, reset_path
from liteseal.soc.address_map import ROM_BYTES, SRAM_BYTES
from liteseal.soc.system import LiteSealSoC
from liteseal.support.errors import InputError

with platforms.patch_legacy_xilinx_names():
    from litex_boards.targets import digilent_arty

MODULES = {
    "ulx3s": radiona_ulx3s,
    "orangecrab": gsd_orangecrab,
    "ecpix5": lambdaconcept_ecpix5,
    "colorlight-i5": colorlight_i5,
    "arty": digilent_arty,
    "tang-nano-20k": sipeed_tang_nano_20k,
}


class ULX3S(LiteSealSoC, radiona_ulx3s.BaseSoC):
    def __init__(self, revision: str = "2.0", **options: Any) -> None:
        """The target drives the ESP32's GPIO0 high, and litex-boards versions differ on its pin.

        The vendor's constraint files assign it to L2 up to revision 3.0, and to F1 from 3.1.
        """
        super().__init__(revision="1.7" if revision == "1.7" else "2.0", **options)
        platforms.move_pin(self.platform, "wifi_gpio0", "F1" if revision == "3.1" else "L2")


class ECPIX5(LiteSealSoC, lambdaconcept_ecpix5.BaseSoC):
    pass


class OrangeCrab(LiteSealSoC, gsd_orangecrab.BaseSoC):
    def add_uart(self, name: str = "uart", **options: Any) -> None:
        """Add a UART on the Feather pins. The target's USB console needs a core that is not on PyPI."""
        self.platform.add_extension(feather_serial)
        super().add_uart(name, **options | {"uart_name": "serial"})


class ColorlightI5(LiteSealSoC, colorlight_i5.BaseSoC):
    def add_spi_flash(self, **options: Any) -> None:
        """Omit the target's flash controller, because LiteSeal's uses the same pins."""


class Arty(LiteSealSoC, digilent_arty.BaseSoC):
    pass


class TangNano20K(LiteSealSoC, sipeed_tang_nano_20k.BaseSoC):
    def __init__(self, toolchain: str, **options: Any) -> None:
        """Override the target's hard-coded Gowin toolchain. Its buttons are on configuration pins."""
        platform = tang_nano_platform.Platform(toolchain=toolchain)
        with mock.patch.object(tang_nano_platform, "Platform", return_value=platform):
            super().__init__(with_buttons=False, **options)
        # The target leaves `crg.rst` unconnected.
        reset_path.connect_power_on_reset(self.crg)


@clocks.override_pll_margin(clocks.EXACT_MARGIN)
def create_soc(target: Target) -> LiteSealSoC:
    config, device, revision = target.config, target.device.name, target.revision
    common_options: dict[str, Any] = {
        "config": config,
        "sys_clk_freq": config.clock_hz,
        "integrated_rom_size": ROM_BYTES,
        "integrated_sram_size": SRAM_BYTES,
        # A build time in the identifier would make every bitstream differ.
        "ident_version": False,
    }
    module = config.sdram_module
    match target.board.name:
        case "ulx3s":
            return ULX3S(
                device=f"LFE5U-{device}", revision=revision, sdram_module_cls=module, **common_options
            )
        case "orangecrab":
            return OrangeCrab(device=device, revision=revision, sdram_device=module, **common_options)
        case "ecpix5":
            return ECPIX5(device=device, **common_options)
        case "arty":
            return Arty(variant=device.lower(), toolchain=target.toolchain, **common_options)
        case "tang-nano-20k":
            return TangNano20K(target.toolchain, **common_options)
        case "colorlight-i5":
            return ColorlightI5(revision=revision, **common_options)
        case name:
            raise InputError(f"board {name!r} has no target in {__name__}")
