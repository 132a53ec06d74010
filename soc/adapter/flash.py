"""Accesses a platform's flash pins, and prevents LiteX from mapping address 0."""

from typing import Any

from litex.build.generic_platform import Pins, Subsignal
from litex.build.io import SDROutput, SDRTristate
from migen import Constant, If, Instance, Signal

from liteseal.support.errors import InputError
from liteseal.support.sizes import KIB

# Large enough that a struct member access through a null pointer also traps.
_NULL_GUARD_BYTES = 64 * KIB
_RESOURCE = "boot_flash"


def connect_pads(module: Any, device: str, pads: Any, outputs: Any, sampled: Any) -> None:
    """Connect a `FlashController`'s `outputs` and `sampled` to `pads`, through registers in `module`."""
    select = Signal(reset_less=True)
    module.sync += select.eq(outputs.select)
    module.comb += pads.cs_n.eq(~select)
    module.specials += [
        SDRTristate(io=pads.dq[0], o=outputs.data, oe=outputs.drive, i=sampled[0]),
        SDRTristate(io=pads.dq[1], o=Constant(0), oe=Constant(0), i=sampled[1]),
    ]
    if hasattr(pads, "clk"):
        module.specials += SDROutput(i=outputs.clock, o=pads.clk)
        return
    # The clock is a dedicated configuration pin, which only a primitive reaches.
    clock = Signal(reset_less=True)
    module.sync += clock.eq(outputs.clock)
    if device.startswith("LFE5U"):
        module.specials += Instance("USRMCLK", i_USRMCLKI=clock, i_USRMCLKTS=0)
    elif device.startswith("xc7"):
        # STARTUPE2 discards the first three pulses after configuration. The chip is deselected during these.
        pulse_counter = Signal(4, reset_less=True)
        module.sync += If(~pulse_counter[-1], pulse_counter.eq(pulse_counter + 1), clock.eq(pulse_counter[0]))
        low_inputs = {f"i_{name}": 0 for name in ("CLK", "GSR", "GTS", "KEYCLEARB", "PACK", "USRCCLKTS")}
        module.specials += Instance("STARTUPE2", i_USRCCLKO=clock, i_USRDONEO=1, i_USRDONETS=1, **low_inputs)
    else:
        raise InputError(f"the platform's `spiflash` has no `clk` pin, which {device} needs to boot from it")


def request_pads(soc: Any) -> Any:
    """Request the flash pads with two data lines. Platforms define them only with one or four."""
    platform = soc.platform
    manager = platform.constraint_manager
    if any(resource[0] in ("spiflash", "spiflash4x") for resource, _ in manager.matched):
        raise InputError("the flash pins are already in use: omit with_spi_flash when flash=True")
    flash_resources = [
        resource for resource in manager.available if resource[0] in ("spiflash", "spiflash4x")
    ]
    if not flash_resources:
        raise InputError(f"the platform {platform.name} lists no `spiflash` to boot from")
    subsignal_constraints = {
        part.name: part.constraints for part in flash_resources[0][2:] if isinstance(part, Subsignal)
    }
    pins = {name: constraints[0].identifiers for name, constraints in subsignal_constraints.items()}
    data = pins.get("dq") or [pin for name in ("mosi", "miso", "wp", "hold") for pin in pins.get(name, ())]
    wires = {"cs_n": pins["cs_n"], "clk": pins.get("clk"), "dq": data[:2], "high": data[2:]}
    io_constraints = [
        *(part for part in flash_resources[0][2:] if not isinstance(part, Subsignal)),
        *subsignal_constraints["cs_n"][1:],
    ]
    subsignals = [Subsignal(name, Pins(*pin_names)) for name, pin_names in wires.items() if pin_names]
    platform.add_extension([(_RESOURCE, 0, *subsignals, *io_constraints)])
    for resource in flash_resources:
        manager.available.remove(resource)
    pads = platform.request(_RESOURCE)
    if wires["high"]:
        # Write protection and hold, both active low.
        soc.comb += pads.high.eq((1 << len(pads.high)) - 1)
    return pads


def reserve_null_region(bus: Any, region_type: type) -> None:
    """Keep address 0 of `bus` unmapped: LiteX puts a region without an origin at the lowest free address."""
    allocate = bus.alloc_region

    def allocate_above_null(*args: Any, **kwargs: Any) -> Any:
        bus.regions["null pointers"] = region_type(origin=0, size=_NULL_GUARD_BYTES)
        try:
            return allocate(*args, **kwargs)
        finally:
            del bus.regions["null pointers"]

    bus.alloc_region = allocate_above_null
