"""Intercepts the construction of a LiteX SoC at points where LiteX has no hook."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from litedram.dfii import DFIInjector
from litex.gen import LiteXModule


def replace_interconnect(bus: Any, create_interconnect: Callable[[], Any]) -> None:
    """When `bus` is finalised, use the module that `create_interconnect` returns as its interconnect."""

    def finalize_bus() -> None:
        bus._interconnect = create_interconnect()

    bus.do_finalize = finalize_bus


def replace_bridges(bus: Any, adapt: Callable[[Any, bool, Callable[[], Any]], Any]) -> None:
    """Call `adapt(interface, is_master, add_litex_adapter)` for each interface added to `bus`.

    It returns the interface to connect instead. `add_litex_adapter()` returns the one that LiteX would use.
    """
    add_adapter = bus.add_adapter

    def add_custom_adapter(name: str, interface: Any, direction: str = "m2s", **options: Any) -> Any:
        return adapt(
            interface, direction == "m2s", lambda: add_adapter(name, interface, direction, **options)
        )

    bus.add_adapter = add_custom_adapter


def get_crossbar_ports(crossbar: Any) -> list[Any]:
    """Return the mutable list of ports of `crossbar`, behind any converters. A removed port is undriven."""
    return crossbar.masters


def allow_frame_buffer_region(soc: Any, region_name: str) -> None:
    """Allow a frame buffer in `region_name`. Newer LiteX requires a LiteDRAM frame buffer in main RAM."""
    if not hasattr(soc, "_get_video_framebuffer_region"):
        return
    get_region, region = soc._get_video_framebuffer_region, soc.bus.regions[region_name]

    def get_frame_buffer_region(**options: Any) -> Any:
        base = options["base"] or soc.mem_map.get(options["name"], 0)
        is_in_region = region.origin <= base < region.origin + region.size
        return get_region(**options | ({"region_name": region_name} if is_in_region else {}))

    soc._get_video_framebuffer_region = get_frame_buffer_region


def release_location(handler: Any, name: str) -> None:
    """Free the CSR page or interrupt number reserved for `name`, if any."""
    handler.locs.pop(name, None)


def add_router_options(platform: Any, options: tuple[str, ...]) -> None:
    """Add nextpnr `options` to `platform`, so that the user need not pass them to each build."""
    # A vendor's toolchain has no nextpnr.
    if hasattr(platform.toolchain, "_pnr_opts"):
        platform.toolchain._pnr_opts += "".join(f" {option}" for option in options)


def create_soc_controller() -> Any:
    """Return a module with the registers of the `ctrl` page."""
    # Importing LiteX's SoC also imports every package with a core.py in the working directory.
    with contextlib.chdir(Path(__file__).parent):
        from litex.soc.integration.soc import SoCController
    return SoCController()


def create_dram_control_registers(port_bits: int) -> Any:
    """Return a module with the registers of the `sdram` page whose addresses are the same on every board."""
    sdram = LiteXModule()
    sdram.dfii = DFIInjector(addressbits=13, bankbits=2, nranks=1, databits=port_bits)
    del sdram.dfii.pi0._wrdata, sdram.dfii.pi0._rddata
    return sdram
