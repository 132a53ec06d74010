"""Checks that a design's DRAM meets the assumptions of the memory path.

LiteDRAM accepts some designs with aliased addresses, reordered reads or no byte masks, and a stock SoC may
never expose that. The engine would detect it and lock as if under attack, so such designs are rejected.
"""

from typing import Any

from liteseal.cores.memory.dram.beats import BeatGeometry
from liteseal.soc.adapter.phy import has_byte_masks
from liteseal.soc.config import OPTIONS, SoCConfig
from liteseal.support.errors import InputError
from liteseal.support.sizes import format_size

_DRAM_SIZES = OPTIONS["dram_bytes"].choices
_MAX_PORT_BITS = 1024
# In a column address this pin requests auto-precharge, so the higher column bits are shifted up by one pin.
_PRECHARGE_PIN = 10


def configure_for_dram(
    config: SoCConfig, phy: Any, module: Any, size: int | None, controller: Any
) -> SoCConfig:
    """Return `config` with the DRAM's size and port width. The other arguments are those of `add_sdram`."""
    geometry, settings = module.geom_settings, phy.settings
    address_bits = geometry.bankbits + geometry.rowbits + geometry.colbits
    chip_bytes = (settings.nranks * settings.databits // 8) << address_bits
    sizes = [candidate for candidate in _DRAM_SIZES if candidate <= min(chip_bytes, size or chip_bytes)]
    if not sizes:
        raise InputError(
            f"{format_size(min(chip_bytes, size or chip_bytes))} of DRAM is too small to protect: "
            f"the minimum is {format_size(_DRAM_SIZES[0])}"
        )
    port_bits = settings.dfi_databits * settings.nphases
    if port_bits.bit_count() != 1 or port_bits > _MAX_PORT_BITS:
        raise InputError(
            f"LiteDRAM's port has {port_bits} bits, and the memory path needs a power of two up to "
            f"{_MAX_PORT_BITS}: omit some data pins with LiteDRAM's PHYPadsReducer"
        )
    config = config.replace(dram_bytes=sizes[-1], port_bits=port_bits)
    _check_pins(phy.dfi.phases[0], module, chip_bytes, config.dram_bytes)
    if not config.stock:
        _check_read_order(controller)
        _check_byte_masks(phy, config)
    return config


def _check_pins(pins: Any, module: Any, chip_bytes: int, used_bytes: int) -> None:
    """Raise `InputError` if `pins` lacks a bank or address pin: tags would alias and overwrite data."""
    geometry, name = module.geom_settings, type(module).__name__
    column_pins = max(geometry.colbits, _PRECHARGE_PIN) + 1
    for pin_type, available, required in (
        ("bank", len(pins.bank), geometry.bankbits),
        ("address", len(pins.address), column_pins),
    ):
        if available < required:
            raise InputError(f"the {name} needs {required} {pin_type} pins, and the PHY has {available}")
    # The row is the top of the address, so addresses below the first missing pin do not alias.
    addressable_bytes = chip_bytes >> max(geometry.rowbits - len(pins.address), 0)
    if used_bytes > addressable_bytes:
        raise InputError(
            f"the {name} needs {geometry.rowbits} address pins, and the PHY has {len(pins.address)}, which "
            f"address {format_size(addressable_bytes)}: select the correct module, or pass add_sdram() "
            f"size={addressable_bytes:#x}"
        )


def _check_read_order(controller: Any) -> None:
    # The buffer hides a command for a cycle, in which the crossbar lets the next one go to another bank.
    if controller is not None and controller.cmd_buffer_buffered:
        raise InputError(
            "with cmd_buffer_buffered=True, LiteDRAM can return reads from two banks out of order: "
            "omit it from the ControllerSettings"
        )


def _check_byte_masks(phy: Any, config: SoCConfig) -> None:
    beats = BeatGeometry(config.memory)
    if config.plain_window and not has_byte_masks(phy):
        raise InputError(
            "the CPU writes single bytes to the plain window, and the PHY has no byte-mask pins (dm) to keep "
            "the rest of the word: omit plain_window_bytes"
        )
    if beats.lane_bits and not has_byte_masks(phy):
        full_tag_config = config.replace(tag_bits=128, protected_bytes=0)
        suggestion = "fewer data pins" if BeatGeometry(full_tag_config.memory).lane_bits else "tag_bits=128"
        raise InputError(
            f"the memory path writes {beats.bits} of the port's {config.port_bits} bits at a time, and the "
            f"PHY has no byte-mask pins (dm) to keep the rest: add those, or use {suggestion}"
        )
