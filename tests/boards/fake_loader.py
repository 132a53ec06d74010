"""A script that models openFPGALoader 0.10 and a board, whose state is in `board.json` and `flash`.

It follows the tool's main.cpp, lattice.cpp, spiFlash.cpp and dfu.cpp, and foboot 3.1's dfu.c.
"""

import argparse
import json
import sys
from pathlib import Path

PREAMBLE = bytes.fromhex("ffffffbdb3")
DFU_START, DFU_END, DFU_BLOCK_BYTES = 0x80000, 0x180000, 4096


def build_bitstream(idcode, body_bytes=100):
    return b"\xff\0Part: LFE5U\0" + PREAMBLE + b"\xe2\0\0\0" + idcode.to_bytes(4) + b"b" * body_bytes


def write_flash(offset, data):
    """Write `data` at `offset`. Addresses wrap around at the end of the chip."""
    flash = bytearray(Path("flash").read_bytes())
    head, tail = data[: len(flash) - offset], data[len(flash) - offset :]
    flash[offset : offset + len(head)] = head
    flash[: len(tail)] = tail
    Path("flash").write_bytes(flash)


def download_over_dfu(board, data):
    accepted_bytes = min(DFU_END - DFU_START, board.get("dfu_blocks", DFU_END) * DFU_BLOCK_BYTES)
    write_flash(DFU_START, data[:accepted_bytes])
    if len(data) > accepted_bytes:
        print("\rLoading: [=    ] 2.00%download: failed 10 5\n\rLoading: [=====] 100.00%\nFail")
    else:
        print("\rLoading: [=====] 100.00%\nDone\nError: fail to get status -1\nLIBUSB_ERROR_IO")


def program_over_jtag(board, arguments):
    data = arguments.file.read_bytes()
    if (arguments.file_type or arguments.file.suffix[1:]) == "bit":
        data = data[data.index(PREAMBLE) :]
        if int.from_bytes(data[9:13]) != board["idcode"]:
            sys.exit("mismatch between target's idcode and bitstream idcode\nError: Failed to program FPGA")
    if not arguments.write_flash:
        return
    if board.get("protected") and not arguments.unprotect_flash:
        sys.exit("Error: block protection is set\n       can't unlock without --unprotect-flash")
    if board.get("write_fails"):
        write_flash(arguments.offset, b"\xff" * len(data))
        sys.exit("Error: Failed to program FPGA")
    # The protection is restored after the write.
    write_flash(arguments.offset, data)


def dump_flash(board, arguments):
    """Like the tool, leave the file short and exit with 0 if the read fails."""
    data = Path("flash").read_bytes()[arguments.offset :][: arguments.file_size]
    arguments.file.write_bytes(b"" if board.get("read_fails") else data)


def main():
    parser = argparse.ArgumentParser()
    for option in ("--board", "--cable", "--file-type"):
        parser.add_argument(option)
    for option in ("--write-flash", "--unprotect-flash", "--dump-flash"):
        parser.add_argument(option, action="store_true")
    parser.add_argument("--offset", type=int, default=0)
    parser.add_argument("--file-size", type=int)
    parser.add_argument("file", type=Path, nargs="?")
    arguments, board = parser.parse_args(), json.loads(Path("board.json").read_text())
    if arguments.board == "orangeCrab":
        download_over_dfu(board, arguments.file.read_bytes())
    elif arguments.dump_flash:
        dump_flash(board, arguments)
    elif arguments.file:
        program_over_jtag(board, arguments)
    elif board.get("status_register_locked"):
        print("unprotect_flash: Fail\nRefresh: DONE")
    elif arguments.unprotect_flash:
        Path("board.json").write_text(json.dumps(board | {"protected": False}))


if __name__ == "__main__":
    main()
