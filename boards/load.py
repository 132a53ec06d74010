"""Programs a board with openFPGALoader.

The build report is checked first, so that a bitstream for another board, a bitstream from an unfinished
build, or an image that the boot ROM would reject is never written.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from liteseal.boards.catalog import DEVICES, Board, find_board
from liteseal.boards.flash import OwnerSummary, pack_with_owner, require_flash_boot
from liteseal.boards.flow import BITSTREAM_FILE, REPORT_FILE, ROUTED_FILE, TOP
from liteseal.boards.programmer import configure_fpga, read_flash, uses_dfu, write_flash
from liteseal.firmware.boot.image import find_image_error, read_image
from liteseal.firmware.boot.manifest import ENCRYPTED, Manifest
from liteseal.firmware.boot.minimum import find_rollback_error
from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.boot.slots import ERASED
from liteseal.soc.fpga.family import Family
from liteseal.support import tools
from liteseal.support.errors import InputError
from liteseal.support.notices import print_notice
from liteseal.support.reports.records import Record

_WRITE_FLASH_OPTIONS = frozenset({"-f", "--write-flash"})


class BuildSummary(Record):
    """The fields of a build report that loading needs."""

    board: str
    revision: str | None = None
    timing_met: bool | None = None
    owner: OwnerSummary | None = None


def read_build(directory: Path, board: Board | None = None) -> BuildSummary:
    """Return the report in `directory`. Raise `InputError` unless it is a finished build for `board`."""
    hint = f"run `liteseal build --board {board.name if board else 'NAME'}` first"
    try:
        report = BuildSummary.read(directory / REPORT_FILE)
        report_board = find_board(report.board)
    except FileNotFoundError, NotADirectoryError:
        raise InputError(f"{directory} contains no build: {hint}") from None
    except ValueError:
        raise InputError(f"{directory / REPORT_FILE} is not a build report: {hint}") from None
    if board and board != report_board:
        raise InputError(f"{directory} was built for {report_board.name}, not for {board.name}")
    if not _get_family(report_board).router:
        raise InputError(
            f"{directory} contains an unrouted project: build its bitstream, and load it with openFPGALoader"
        )
    if not report.timing_met or not _get_bitstream_path(directory, report_board).is_file():
        raise InputError(f"{directory} contains no bitstream: its build missed timing or did not finish")
    return report


def load_bitstream(
    directory: Path,
    board: Board | None = None,
    *,
    flash: bool = False,
    options: Sequence[str] = (),
    owner: Owner | None = None,
    image: Path | None = None,
) -> None:
    """Program the board with the bitstream in `directory`, without modifying that directory.

    `options` is passed to openFPGALoader. `owner` replaces the build's whole owner record. `image` is written
    to slot A, and the board keeps its minimum version and storage.
    """
    # openFPGALoader's own option would bypass the checks below, and could overwrite a bootloader.
    flash = flash or not _WRITE_FLASH_OPTIONS.isdisjoint(options)
    options = [option for option in options if option not in _WRITE_FLASH_OPTIONS]
    if image and not flash:
        raise InputError("--image needs --flash: images are stored in the board's flash")
    report = read_build(directory, board)
    board = find_board(report.board)
    revision = report.revision or board.revisions[0]
    bitstream = _get_bitstream_path(directory, board)
    if not owner and not image:
        return _program_board(board, revision, bitstream, options, flash=flash)

    require_flash_boot(board, revision)
    if report.owner is None:
        raise InputError(f"{directory} was built without a flash controller: run `liteseal build` again")
    if owner:
        _check_new_owner(owner, report.owner, directory)
    effective_owner = owner or report.owner.to_owner()
    has_boot_key = owner.boot_key is not None if owner else report.owner.has_boot_key
    image_bytes = _read_bootable_image(image, effective_owner, has_boot_key) if image else None
    tools.OPENFPGALOADER.require()
    with tempfile.TemporaryDirectory(prefix="liteseal-") as scratch_directory:
        if owner:
            bitstream = Path(scratch_directory, BITSTREAM_FILE)
            pack_with_owner(owner, directory / ROUTED_FILE, bitstream)
        if image_bytes:
            contents_path = Path(scratch_directory, "flash.bin")
            _install_image(board, revision, bitstream, options, effective_owner, image_bytes, contents_path)
        else:
            _program_board(board, revision, bitstream, options, flash=flash)


def _program_board(
    board: Board, revision: str, bitstream: Path, options: Sequence[str], *, flash: bool
) -> None:
    if flash or uses_dfu(board, options):
        _check_flash_range(board, revision, options, bitstream)
        write_flash(board, bitstream, options)
    else:
        configure_fpga(board, bitstream, options)


def _install_image(
    board: Board,
    revision: str,
    bitstream: Path,
    options: Sequence[str],
    owner: Owner,
    image: bytes,
    contents_path: Path,
) -> None:
    """Write `bitstream` and `image`, through the scratch file `contents_path`.

    The minimum version and the storage are read and written back, because openFPGALoader erases 64 KiB
    blocks, which they share with the slot states.
    """
    layout, offset = owner.layout, board.bootloader.start_offset if board.bootloader else 0
    padded_bitstream = offset * ERASED + bitstream.read_bytes()
    contents_path.write_bytes(layout.build_contents(image, padded_bitstream)[offset:])
    _check_flash_range(board, revision, options, contents_path)

    dump_path = contents_path.with_name("persistent.bin")
    read_flash(board, layout.minimum_offset, layout.state_offset - layout.minimum_offset, dump_path, options)
    persistent_data = dump_path.read_bytes()
    if reason := find_rollback_error(Manifest.from_bytes(image), owner, persistent_data):
        raise InputError(f"the image would not boot: {reason}")
    contents_path.write_bytes(layout.build_contents(image, padded_bitstream, persistent_data)[offset:])
    try:
        write_flash(board, bitstream, options, contents_path)
    except BaseException:
        if persistent_data.strip(ERASED):
            with tempfile.NamedTemporaryFile(
                prefix="liteseal-storage-", suffix=".bin", delete=False
            ) as backup:
                backup.write(persistent_data)
            print_notice(
                "the minimum version and the storage may have been erased. Before you load again, restore "
                f"them with openFPGALoader's options --write-flash --offset {layout.minimum_offset} "
                f"{backup.name}"
            )
        raise


def _check_flash_range(board: Board, revision: str, options: Sequence[str], file: Path) -> None:
    """Raise `InputError` if `file` would end past the range that can be written after the bootloader."""
    if not board.bootloader:
        return
    end_offset = board.bootloader.start_offset + file.stat().st_size
    # A write past the end of the chip would wrap around, and erase the bootloader.
    if end_offset > (chip_bytes := board.small_flash_bytes.get(revision, end_offset)):
        raise InputError(
            f"the bitstream would end at offset {end_offset:,}, and the flash of revision {revision} of "
            f"{board.name} has {chip_bytes:,} bytes: load it over JTAG, with --cable NAME and without --flash"
        )
    if uses_dfu(board, options) and end_offset > board.bootloader.end_offset:
        raise InputError(
            f"the flash contents would end at offset {end_offset:,}, and the DFU bootloader of {board.name} "
            f"writes only below {board.bootloader.end_offset:,}: connect a JTAG cable, and add --cable NAME"
        )


def _get_family(board: Board) -> Family:
    return DEVICES[board.devices[0]].family


def _get_bitstream_path(directory: Path, board: Board) -> Path:
    return directory / f"{TOP}{_get_family(board).bitstream_suffix}"


def _check_new_owner(new_owner: Owner, built_owner: OwnerSummary, directory: Path) -> None:
    if new_owner.public_key and not built_owner.public_key:
        raise InputError(
            f"{directory} was built without --trust, so its ROM has a console: build it once with --trust, "
            "and `load` can then give it any key"
        )
    if built_owner.public_key and not new_owner.public_key:
        raise InputError(f"{directory} was built for signed boot: a new owner's options must include --trust")
    if built_owner.has_boot_key and not new_owner.boot_key:
        raise InputError(
            f"{directory} was built with a boot key, which the new owner's record would lose: "
            "give --boot-key too, or build without it"
        )
    if built_owner.has_device_secret and not new_owner.device_secret:
        raise InputError(
            f"{directory} was built with a device secret, which the new owner's record would lose: "
            "give --device-secret too, or build without it"
        )
    if new_owner.device_secret and built_owner.has_device_secret is None:
        raise InputError(f"the ROM in {directory} supports no --device-secret: run `liteseal build` again")
    if new_owner.later_keys and built_owner.later_keys is None:
        raise InputError(f"the ROM in {directory} supports only one --trust: run `liteseal build` again")


def _read_bootable_image(path: Path, owner: Owner, has_boot_key: bool) -> bytes:
    image = read_image(path, owner.layout)
    reason = find_image_error(image, owner, path)
    if not reason and Manifest.from_bytes(image).flags & ENCRYPTED and not has_boot_key:
        reason = "the image is encrypted, and the bitstream has no boot key"
    if reason:
        raise InputError(f"{path} would not boot: {reason}")
    return image
