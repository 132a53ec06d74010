"""Lists the supported boards and their variants.

A board fixes part of the SoC's configuration, such as the DRAM chip and the port width, and a small FPGA has
smaller defaults. `resolve_target` merges these with the user's options. This module does not import LiteX,
which takes seconds, so invalid options are rejected immediately.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from liteseal.soc.config import ACCELERATORS, SoCConfig, reject_weak_scheme
from liteseal.soc.fpga import find_family
from liteseal.soc.fpga.ecp5 import ECP5
from liteseal.soc.fpga.family import Family
from liteseal.soc.fpga.gowin import GOWIN
from liteseal.soc.fpga.xilinx7 import XILINX7
from liteseal.support.errors import InputError
from liteseal.support.sizes import GIB, KIB, MIB


@dataclass(frozen=True)
class Device:
    """An FPGA and its resource counts, in the units of its family."""

    name: str
    lut: int
    ff: int
    bram: int
    dsp: int
    family: Family = ECP5


DEVICES = {
    device.name: device
    for device in (
        Device("25F", 24_288, 24_288, 56, 28),
        Device("45F", 43_848, 43_848, 108, 72),
        Device("85F", 83_640, 83_640, 208, 156),
        Device("A7-35", 20_800, 41_600, 100, 90, XILINX7),
        Device("A7-100", 63_400, 126_800, 270, 240, XILINX7),
        Device("GW2AR-18", 20_736, 15_552, 46, 48, GOWIN),
    )
}

SDRAM_BYTES = {
    "M12L64322A": 8 * MIB,
    "MT48LC16M16": 32 * MIB,
    "AS4C16M16": 32 * MIB,
    "AS4C32M16": 64 * MIB,
    "MT41K64M16": 128 * MIB,
    "MT41K128M16": 256 * MIB,
    "MT41K256M16": 512 * MIB,
    "MT41K512M16": GIB,
}

# Overrides of `SoCConfig`'s defaults. Two SM4 rounds per cycle would be the critical path.
_DEFAULTS: dict[str, Any] = {"accelerators": (), "sm4_rounds": 1}
_SMALL_ENGINE: dict[str, Any] = {
    "lanes": 1,
    "digit_bits": 16,
    "timestamp_bytes": 8 * KIB,
    "tag_cache_bytes": 0,
}
_SMALL_DEVICE_OVERRIDES = {
    "25F": _SMALL_ENGINE,
    "A7-35": _SMALL_ENGINE,
    "GW2AR-18": _SMALL_ENGINE | {"digit_bits": 8, "cache_bytes": 4 * KIB, "ways": 2},
}
DEVICE_DEFAULTS = {name: _DEFAULTS | _SMALL_DEVICE_OVERRIDES.get(name, {}) for name in DEVICES}


@dataclass(frozen=True)
class DfuBootloader:
    """A bootloader at the start of the flash, which writes a download from `start_offset` to `end_offset`."""

    start_offset: int
    end_offset: int
    entry_hint: str


@dataclass(frozen=True)
class Board:
    """A board. The first device, revision and SDRAM module are the defaults.

    `loader` is the board's name in openFPGALoader.
    """

    name: str
    loader: str
    devices: tuple[str, ...]
    revisions: tuple[str, ...]
    sdram_modules: tuple[str, ...]
    port_bits: int
    clock_mhz: float
    # Devices that include the accelerators by default: only those on which that slow route has been verified.
    devices_with_accelerators: tuple[str, ...] = ()
    # The supported SDRAM modules of each revision that lacks address pins for the others.
    modules_by_revision: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    # The flash size of each revision whose flash is too small for image slots.
    small_flash_bytes: Mapping[str, int] = field(default_factory=dict, hash=False)
    # For loading: the programmers of later revisions, whether the flash ships write-protected, and the
    # bootloader of a board without a programmer.
    fallback_cables: tuple[str, ...] = ()
    protected_flash: bool = False
    bootloader: DfuBootloader | None = None
    # LiteX's names for the toolchains that can build it.
    toolchains: tuple[str, ...] = ("trellis",)


_ECP5_DEVICES = ("85F", "45F", "25F")
_DDR3 = ("MT41K64M16", "MT41K128M16", "MT41K256M16", "MT41K512M16")
_ULX3S_SDRAM = ("MT48LC16M16", "AS4C32M16", "AS4C16M16")
BOARDS = {
    board.name: board
    for board in (
        Board(
            *("ulx3s", "ulx3s", _ECP5_DEVICES, ("2.0", "1.7", "3.0", "3.1"), _ULX3S_SDRAM, 16, 50),
            devices_with_accelerators=("85F",),
        ),
        Board(
            *("orangecrab", "orangeCrab", _ECP5_DEVICES, ("0.2", "0.1"), _DDR3, 128, 48),
            modules_by_revision={"0.1": ("MT41K64M16",)},
            small_flash_bytes={"0.1": MIB},
            # foboot 3.1 responds with errADDRESS from 1.5 MiB on.
            bootloader=DfuBootloader(
                512 * KIB, 1536 * KIB, "It must be in DFU mode: hold its button down while you plug it in"
            ),
        ),
        Board(
            *("ecpix5", "ecpix5", ("85F", "45F"), ("02", "03"), ("MT41K256M16",), 128, 75),
            fallback_cables=("ft4232",),
        ),
        Board(
            *("colorlight-i5", "colorlight-i5", ("25F",), ("7.0",), ("M12L64322A",), 32, 50),
            protected_flash=True,
        ),
        # 75 MHz gives DDR3 its minimum clock of 300 MHz.
        Board(
            *("arty", "arty", ("A7-100", "A7-35"), ("E",), ("MT41K128M16",), 128, 75),
            toolchains=("vivado", "openxc7"),
        ),
        # Older openFPGALoader versions support only the Tang Primer, which has the same programmer.
        Board(
            *("tang-nano-20k", "tangprimer20k", ("GW2AR-18",), ("1",), ("M12L64322A",), 32, 27),
            toolchains=("apicula",),
        ),
    )
}
CLOCK_RANGE_MHZ = (20, 100)


@dataclass(frozen=True)
class Target:
    """A board variant and the SoC configuration to build for it."""

    board: Board
    device: Device
    revision: str
    config: SoCConfig
    toolchain: str = "trellis"


def find_board(name: str) -> Board:
    return BOARDS[_match_choice("--board", name.replace("_", "-"), list(BOARDS), "")]


def resolve_target(
    name: str,
    *,
    device: str | None = None,
    revision: str | None = None,
    sdram_module: str | None = None,
    clock_mhz: float | None = None,
    options: Mapping[str, object] | None = None,
    toolchain: str | None = None,
) -> Target:
    """Return the `Target` for the board `name`, or raise `InputError` if an argument is invalid.

    `device`, `revision` and `sdram_module` use the names of litex-boards. `options` is passed to
    `SoCConfig.with_options`.
    """
    board = find_board(name)
    error_context = f" for {board.name}"
    # Accept the ULX3S target's form, LFE5U-85F, for the 85F.
    device_name = device.rpartition("-")[2] if device and find_family(device) is ECP5 else device
    selected_device = DEVICES[_match_choice("--device", device_name, board.devices, error_context)]
    module = _match_choice("--sdram-module", sdram_module, board.sdram_modules, error_context)
    revision = _match_choice("--revision", revision, board.revisions, error_context)
    if module not in (supported_modules := board.modules_by_revision.get(revision, board.sdram_modules)):
        raise InputError(
            f"revision {revision} of {board.name} has too few address pins for the {module}: "
            f"choose --sdram-module {', '.join(supported_modules)}"
        )
    clock_mhz = board.clock_mhz if clock_mhz is None else clock_mhz
    min_mhz, max_mhz = CLOCK_RANGE_MHZ
    if not min_mhz <= clock_mhz <= max_mhz:
        raise InputError(f"invalid --clock-mhz {clock_mhz:g}: must be from {min_mhz} to {max_mhz}")
    base_config = SoCConfig(
        sdram_module=module,
        dram_bytes=SDRAM_BYTES[module],
        port_bits=board.port_bits,
        clock_hz=round(clock_mhz * 1e6),
        **DEVICE_DEFAULTS[selected_device.name],
    )
    config = base_config.with_options(options or {})
    # Linux has no drivers for the accelerators.
    if selected_device.name in board.devices_with_accelerators and not config.processor.runs_linux:
        config = base_config.replace(accelerators=ACCELERATORS).with_options(options or {})
    reject_weak_scheme(config.scheme)
    return Target(
        board,
        selected_device,
        revision,
        config,
        _match_choice("--toolchain", toolchain, board.toolchains, error_context),
    )


def _match_choice(flag: str, requested: str | None, choices: Sequence[str], error_context: str) -> str:
    for choice in choices:
        if requested is None or requested.strip().lower() == choice.lower():
            return choice
    raise InputError(f"invalid {flag} {requested!r}{error_context}: must be one of {', '.join(choices)}")
