"""Runs openFPGALoader for a board, and adds a hint if it fails.

Its output is forwarded to the user and also parsed, because its exit status gives no cause, and is 0
after some failures.
"""

import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from liteseal.boards.catalog import Board
from liteseal.support import tools
from liteseal.support.errors import InputError, LiteSealError

_NOT_FOUND_MESSAGES = ("device not found", "No device found", "No DFU compatible device found")
_WRITE_PROTECTED_MESSAGE = "block protection is set"
_USAGE_ERROR_MESSAGE = "Error parsing options"
# Failures after which openFPGALoader exits with 0: of a DFU download, of `--unprotect-flash` without a file,
# and of a write to a protected flash. "Error: fail to get status" is no failure: the bootloader has rebooted.
_FAILURE_PATTERN = re.compile(
    rf"{_WRITE_PROTECTED_MESSAGE}|download: failed|Fails to send packet|Can't download file|(^|: )Fail$"
    r"|download is not supported|empty configuration file|fail to change state|Error: dfuERROR state"
)
_HINTS = {
    _WRITE_PROTECTED_MESSAGE: "Its flash is write-protected: add --unprotect-flash",
    "mismatch between target's idcode": "The board has another FPGA: build again with its --device",
    "unable to open": "Another program may be using the cable, or openFPGALoader's udev rules may be missing",
}


def uses_dfu(board: Board, options: Sequence[str]) -> bool:
    """Return whether `board` is loaded through its bootloader, which `--cable` in `options` bypasses."""
    return board.bootloader is not None and not _has_cable_option(options)


def configure_fpga(board: Board, bitstream: Path, options: Sequence[str] = ()) -> None:
    """Load `bitstream` into the FPGA of `board` over JTAG. `options` is passed to openFPGALoader."""
    _run_loader(board, [], options, bitstream)


def write_flash(
    board: Board, bitstream: Path, options: Sequence[str] = (), contents_path: Path | None = None
) -> None:
    """Write `bitstream` to the flash of `board`, or else the raw file `contents_path`, which begins with it.

    `options` is passed to openFPGALoader.
    """
    arguments = ["--write-flash", *["--unprotect-flash"] * board.protected_flash]
    if not uses_dfu(board, options) and (contents_path or board.bootloader):
        # openFPGALoader checks the FPGA's IDCODE only for a .bit file, and strips that file's header. Raw
        # contents need their offsets intact, and foboot needs the header. So this load does the check.
        configure_fpga(board, bitstream, options)
        if board.bootloader:
            arguments += ["--file-type", "bin", "--offset", str(board.bootloader.start_offset)]
    _run_loader(board, arguments, options, contents_path or bitstream)
    if "--unprotect-flash" in (*arguments, *options) and not uses_dfu(board, options):
        # With a file, this option restores the protection afterwards, which would block every update.
        _run_loader(board, ["--unprotect-flash"], options)


def read_flash(
    board: Board, offset: int, length: int, output_path: Path, options: Sequence[str] = ()
) -> None:
    """Write `length` bytes at `offset` of the flash of `board` to the new file `output_path`, over JTAG."""
    arguments = ["--dump-flash", "--offset", str(offset), "--file-size", str(length)]
    _run_loader(board, arguments, options, output_path)
    # openFPGALoader exits with 0 after a failed read.
    if not output_path.is_file() or output_path.stat().st_size != length:
        raise LiteSealError(
            f"openFPGALoader could not read the flash of the {board.name}: nothing was written"
        )


def _has_cable_option(options: Sequence[str]) -> bool:
    return any(option.startswith(("--cable", "-c")) for option in options)


def _run_loader(
    board: Board, arguments: Sequence[str], options: Sequence[str], file: Path | None = None
) -> None:
    """Run openFPGALoader with `arguments`, the user's `options` and `file`, on each of the board's cables."""
    has_cable_option = _has_cable_option(options)
    # For a board with a DFU bootloader, `--board` selects DFU even if `--cable` is given.
    board_option = [] if board.bootloader and has_cable_option else ["--board", board.loader]
    command = [str(tools.OPENFPGALOADER.require()), *board_option, *arguments]
    cables = [[], *(["--cable", cable] for cable in board.fallback_cables if not has_cable_option)]
    for cable in cables:
        status, output = _run_and_echo(
            [*command, *cable, *options, *([str(file.absolute())] if file else [])]
        )
        if not status and not _find_failure_line(output):
            return
        if not _is_board_missing(output):
            break
    raise _create_error(board, options, status, output)


def _run_and_echo(command: Sequence[str]) -> tuple[int, str]:
    """Run `command`, and return its exit status and output. Echo is unbuffered, for the progress bar."""
    output = ""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with tools.spawn_process(command, bufsize=0, **streams) as process:
        assert process.stdout
        while chunk := process.stdout.read(4096).decode(errors="replace"):
            print(chunk, end="", file=sys.stderr, flush=True)
            output += chunk
        return process.wait(), output


def _find_failure_line(output: str) -> str | None:
    return next(filter(_FAILURE_PATTERN.search, output.splitlines()), None)


def _is_board_missing(output: str) -> bool:
    return any(pattern in output for pattern in _NOT_FOUND_MESSAGES)


def _create_error(board: Board, options: Sequence[str], status: int, output: str) -> LiteSealError:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    if usage_error := next((line for line in lines if _USAGE_ERROR_MESSAGE in line), None):
        return InputError(f"neither `liteseal load` nor openFPGALoader accepts these options: {usage_error}")
    cause = _find_failure_line(output) or (lines[-1] if lines else f"it exited with status {status}")
    message = f"openFPGALoader could not program the {board.name}: {cause.strip().rstrip('.')}"
    if _is_board_missing(output):
        bootloader = board.bootloader if uses_dfu(board, options) else None
        return LiteSealError(f"{message}. {bootloader.entry_hint if bootloader else 'Is it plugged in?'}")
    hints = [text for pattern, text in _HINTS.items() if pattern in output]
    return LiteSealError(". ".join([message, *hints[:1]]))
