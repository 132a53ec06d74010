"""The commands of the simulator's flash chip."""

import pytest

from tests.boot_keys import SMALL_LAYOUT, create_owner
from tests.firmware.boot.host import open_host_board

pytestmark = pytest.mark.slow


@pytest.fixture
def board():
    with open_host_board(create_owner()) as board:
        yield board


@pytest.mark.parametrize("header", ["03 1ffffe", "0b 1ffffe 00", "03 fffffe"])
def test_reads_wrap_around_chip(board, header):
    board.write(SMALL_LAYOUT.chip_bytes - 2, b"wr")
    board.write(0, b"ap")
    assert board.exchange(bytes.fromhex(header) + bytes(4))[-4:] == b"wrap"


@pytest.mark.parametrize(
    ("command", "start", "end"),
    [("20019abc", 0x19000, 0x1A000), ("52019abc", 0x18000, 0x20000), ("d8019abc", 0x10000, 0x20000)]
    + [(opcode, 0, 0x30000) for opcode in ("c7", "60")],
)
def test_erase_covers_its_unit_and_needs_write_enable(board, command, start, end):
    board.write(0, bytes(0x30000))
    for opcodes in ((), (0x06, 0x04), (0xB9, 0x06, 0xAB), (0x06,)):
        assert board.read(start, 1) == b"\0"
        for opcode in opcodes:
            board.exchange(bytes([opcode]))
        board.exchange(bytes.fromhex(command))
    assert board.read(0, 0x30000) == (bytes(start) + b"\xff" * (end - start)).ljust(0x30000, b"\0")


def test_unknown_command_fails_run(board):
    with pytest.raises(AssertionError, match="does not implement command 0xb7"):
        board.exchange(b"\xb7")
