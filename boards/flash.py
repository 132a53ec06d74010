"""Describes each board's flash, and writes an owner record into a routed design.

Synthesis and routing see only a pseudorandom placeholder in the owner record. It is replaced in the routed
design, which takes seconds, so no key reaches the Verilog, the netlist or a log.
"""

import shutil
import tempfile
from pathlib import Path
from typing import Self

from liteseal.boards.block_ram import replace_contents
from liteseal.boards.catalog import Board
from liteseal.firmware.boot.keys import PublicKey
from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.boot.slots import FlashLayout
from liteseal.soc.fpga.ecp5 import PACKER
from liteseal.support import tools
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.reports.records import Omissible, Record
from liteseal.support.sizes import MIB, format_size

_FLASH_LAYOUTS = {
    "ulx3s": FlashLayout(),
    "orangecrab": FlashLayout(),
    "ecpix5": FlashLayout(),
    "colorlight-i5": FlashLayout(2 * MIB),
}


def can_boot_from_flash(board: Board, revision: str) -> bool:
    return board.name in _FLASH_LAYOUTS and revision not in board.small_flash_bytes


def require_flash_boot(board: Board, revision: str) -> None:
    """Raise `InputError` if `revision` of `board` cannot boot from flash."""
    if chip_bytes := board.small_flash_bytes.get(revision):
        raise InputError(
            f"revision {revision} of {board.name} cannot boot from flash: its {format_size(chip_bytes)} "
            "flash has no room for an image"
        )
    if not can_boot_from_flash(board, revision):
        raise InputError(
            f"{board.name} cannot boot from flash: the board must be one of {', '.join(_FLASH_LAYOUTS)}"
        )


def get_flash_layout(board: Board, revision: str) -> FlashLayout:
    require_flash_boot(board, revision)
    return _FLASH_LAYOUTS[board.name]


class OwnerSummary(Record):
    """The owner of a bitstream as recorded in the build report: every field except the secrets."""

    # x and y, in hex.
    public_key: str | None
    has_boot_key: bool
    min_version: int
    flash_bytes: int
    # Absent for a design whose ROM supports only one key.
    later_keys: Omissible[list[str]] = None
    # Absent for a design whose ROM derives no keys.
    has_device_secret: Omissible[bool] = None

    @classmethod
    def from_owner(cls, owner: Owner) -> Self:
        return cls(
            public_key=owner.public_key.point.hex() if owner.public_key else None,
            has_boot_key=owner.boot_key is not None,
            min_version=owner.min_version,
            flash_bytes=owner.layout.chip_bytes,
            later_keys=[key.point.hex() for key in owner.later_keys],
            has_device_secret=owner.device_secret is not None,
        )

    def to_owner(self) -> Owner:
        key = PublicKey(bytes.fromhex(self.public_key)) if self.public_key else None
        later_keys = tuple(PublicKey(bytes.fromhex(point)) for point in self.later_keys or ())
        return Owner(key, None, self.min_version, FlashLayout(self.flash_bytes), later_keys)


def pack_with_owner(owner: Owner, routed_path: Path, bitstream_path: Path) -> None:
    """Pack nextpnr's output `routed_path` into `bitstream_path`, with the record of `owner` inserted."""
    # Imported here, since LiteX takes a second to load.
    from liteseal.soc.boot import generate_placeholder_record

    design = replace_contents(
        routed_path.read_text(), generate_placeholder_record(), owner.pack_record_words()
    )
    if design is None:
        raise LiteSealError(f"owner record not found in {routed_path}: rebuild the design")
    # Use relative paths, because YoWASP has its own /tmp. Only the current user can access the directory.
    with tempfile.TemporaryDirectory(prefix="liteseal-") as name:
        directory = Path(name)
        (directory / "owned.config").write_text(design)
        tools.run_command([PACKER.tool.require(), *PACKER.format_arguments("owned")], cwd=directory)
        bitstream_path.unlink(missing_ok=True)
        bitstream_path.touch(0o600 if owner.boot_key or owner.device_secret else 0o666)
        shutil.copyfile(directory / "owned.bit", bitstream_path)
