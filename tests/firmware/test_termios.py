"""The UART's terminal modes, on the RTL."""

from pathlib import Path

import pytest
import serial

from liteseal.firmware.toolchain.program import Program
from liteseal.sim.verilator.board import SimulatedBoard
from tests.boot_keys import create_owner
from tests.firmware.boot.images import build_signed_image
from tests.sim.helpers import PROTECTED, compile_source
from tests.sim.verilator.terminal import TIMEOUT_SECONDS
from tests.sim.verilator.test_flash_boot import build_payload

pytestmark = pytest.mark.slow


def test_raw_mode_is_transparent_and_canonical_mode_is_restored():
    image = build_signed_image(build_payload(Path(__file__).with_name("programs") / "terminal.c"))
    with (
        SimulatedBoard(PROTECTED, seed=1, flash=image, owner=create_owner()) as board,
        serial.Serial(str(board.port), timeout=TIMEOUT_SECONDS) as port,
    ):
        board.power_on()
        assert port.read_until(b">").endswith(b"slot A\r\n>")
        port.write(bytes(range(256)))
        assert port.read(257) == bytes(range(256)) + b">"
        port.write(b"ab\rc\4")
        assert port.read_until(b"]") == b"ab\r\nc\r\n[exit 0]"


def test_program_without_termios_calls_does_not_link_them():
    source = '#include <stdio.h>\nint main(void) { return printf("%d", getchar()); }'
    assert b"termios" not in compile_source(source).read_bytes()
    assert Program.read(compile_source(source)).find_symbol("liteseal_read_terminal")
