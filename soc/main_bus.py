"""Builds a SoC's main bus, of the type that the design selects, so that bus errors reach the CPU.

A load from a tampered line traps only if every bridge and interconnect propagates the error. LiteSeal
therefore supplies these components, and rejects bus types for which it has none.
"""

from collections.abc import Callable
from functools import partial
from itertools import permutations
from typing import Any

from litex.soc.integration.soc import SoCRegion
from litex.soc.interconnect import axi, wishbone

from liteseal.soc.adapter import hooks
from liteseal.soc.axi_lite import AxiLiteInterconnect, AxiLiteToWishbone, WishboneToAxiLite
from liteseal.soc.config import MAIN_RAM_BASE
from liteseal.soc.dma import DMA_PAGE
from liteseal.soc.error_guards import AxiLiteErrorGuard, WishboneErrorGuard
from liteseal.soc.interconnect import Crossbar, Interconnect
from liteseal.support.errors import InputError

_WINDOW, _FRAME_BUFFER = "plain_window", "video_framebuffer"


def prepare_bus(soc: Any) -> None:
    """Validate the bus of `soc` and install error-propagating bridges. Call it before adding any master."""
    bus = soc.bus
    # PROMISE: PRECISE - bus types that drop errors are rejected
    if bus.standard not in ("wishbone", "axi-lite") or bus.data_width != 32:
        raise InputError(
            f"protected memory needs a 32-bit Wishbone or AXI-Lite bus, not {bus.data_width}-bit "
            f"{bus.standard}: LiteX's AXI4 bridges and its width converters drop bus errors"
        )
    if bus.standard == "wishbone" and bus.addressing != "word":
        raise InputError("protected memory needs a Wishbone bus with word addresses: omit bus_addressing")

    if not soc.seal_config.stock:
        hooks.replace_bridges(bus, partial(_adapt_interface, soc))


def _adapt_interface(soc: Any, interface: Any, is_master: bool, add_litex_adapter: Callable[[], Any]) -> Any:
    """Return the interface that connects `interface` to the main bus without losing a bus error."""
    bus = soc.bus
    if interface is getattr(getattr(soc, "seal", None), "bus", None):
        return interface
    is_wishbone = isinstance(interface, wishbone.Interface) and interface.data_width == 32
    is_axi_lite = isinstance(interface, axi.AXILiteInterface) and interface.data_width == 32
    error_aware_masters = (soc.cpu.ibus, soc.cpu.dbus, getattr(getattr(soc, DMA_PAGE, None), "bus", None))

    def add_guard(side: Any) -> Any:
        if not is_master or is_axi_lite or any(interface is master for master in error_aware_masters):
            return side
        guard = (WishboneErrorGuard if isinstance(side, wishbone.Interface) else AxiLiteErrorGuard)(side)
        bus.submodules += guard
        return guard.bus

    if bus.standard == "axi-lite" and is_wishbone:
        device, adapted = add_guard(interface), axi.AXILiteInterface()
    elif bus.standard == "wishbone" and is_axi_lite:
        device, adapted = interface, wishbone.Interface()
    else:
        return add_guard(add_litex_adapter())
    master, slave = (device, adapted) if is_master else (adapted, device)
    if isinstance(master, wishbone.Interface):
        bus.submodules += WishboneToAxiLite(master, slave, is_instruction_bus=master is soc.cpu.ibus)
    else:
        bus.submodules += AxiLiteToWishbone(master, slave)
    return adapted


def add_memory(soc: Any) -> None:
    """Map `soc.seal` and any plain window on the bus. A frame buffer defaults to the window."""
    config = soc.seal_config
    region = SoCRegion(origin=MAIN_RAM_BASE, size=config.layout.data_bytes, mode="rwx")
    soc.bus.add_slave("main_ram", soc.seal.bus, region)
    if window := config.plain_window:
        origin = MAIN_RAM_BASE + window.start
        soc.bus.add_region(_WINDOW, SoCRegion(origin=origin, size=len(window), linker=True))
        soc.mem_map = {_FRAME_BUFFER: origin, **soc.mem_map}
        hooks.allow_frame_buffer_region(soc, _WINDOW)
    hooks.replace_interconnect(soc.bus, lambda: _create_interconnect(soc))


def _get_memory_regions(bus: Any) -> list[SoCRegion]:
    return [bus.regions[name] for name in ("main_ram", _WINDOW) if name in bus.regions]


def _create_interconnect(soc: Any) -> Any:
    bus = soc.bus
    masters, is_crossbar = list(bus.masters.values()), bus.interconnect == "crossbar"
    slaves = {name: (bus.regions[name].decoder(bus), slave) for name, slave in bus.slaves.items()}
    memory, fetch = soc.dram_ports.connect_memory(soc.seal)
    first, *other_decoders = (region.decoder(bus) for region in _get_memory_regions(bus))
    slaves["main_ram"] = (
        (lambda address: first(address) | other_decoders[0](address)) if other_decoders else first,
        memory,
    )

    interconnect: Any
    if bus.standard == "axi-lite":
        interconnect = AxiLiteInterconnect(masters, slaves, bus.timeout, crossbar=is_crossbar)
    else:
        interconnect = (Crossbar if is_crossbar else Interconnect)(masters, slaves, soc.cpu.ibus, bus.timeout)
    soc.comb += fetch.eq(interconnect.fetch)
    if hasattr(getattr(soc, "ctrl", None), "bus_error"):
        soc.comb += soc.ctrl.bus_error.eq(interconnect.bus_error)
    return interconnect


def check_memory_map(soc: Any) -> None:
    """Raise `InputError` if a slave overlaps main RAM, or if the frame buffer is outside its port's range."""
    memory = _get_memory_regions(soc.bus)
    # PROMISE: VERIFIED_FIRST - only the memory path responds to main RAM addresses
    for name in soc.bus.slaves:
        if name != "main_ram" and any(_has_overlap(soc.bus.regions[name], region) for region in memory):
            raise InputError(
                f"the bus slave {name} overlaps main RAM and would bypass the engine: "
                "give it a decoded region of its own"
            )
    if "VIDEO_FRAMEBUFFER_BASE" in soc.constants:
        base, width, height, depth = (
            soc.constants[f"VIDEO_FRAMEBUFFER_{name}"] for name in ("BASE", "HRES", "VRES", "DEPTH")
        )
        end = base + width * height * depth // 8
        if not any(region.origin <= base and end <= region.origin + region.size for region in memory):
            ranges = " or ".join(
                f"{region.origin:#x} to {region.origin + region.size:#x}" for region in memory
            )
            raise InputError(
                f"the frame buffer, from {base:#x} to {end:#x}, must lie within {ranges}: move it with "
                f"mem_map['{_FRAME_BUFFER}'], or make room with SoCConfig(plain_window_bytes=...)"
            )


def _has_overlap(first: SoCRegion, second: SoCRegion) -> bool:
    """Return whether an address selects both regions. LiteX's own check skips regions marked `linker`."""
    if not (first.decode and second.decode):
        return True
    return all(
        region.origin < other.origin + other.size_pow2 for region, other in permutations((first, second))
    )
