"""The checks of flash boot that build a BIOS or a whole design. `make test-boot` runs them."""

import re
import sys
from pathlib import Path

import pytest

from liteseal.firmware.boot.image import build_flash_image
from liteseal.sim.verilator.board import SimulatedBoard
from liteseal.support import tools
from tests.boot_keys import BOOT_KEY, create_owner, get_private_key, write_keys
from tests.firmware.boot.images import build_signed_image
from tests.sim.helpers import PROTECTED
from tests.sim.verilator.terminal import start_litex_term
from tests.sim.verilator.test_flash_boot import HELLO_SOURCE, INFINITE_LOOP, build_payload
from tests.test_docs import iter_code_blocks

pytestmark = pytest.mark.boot


def test_signed_soc_recovers_over_serial_without_console(tmp_path):
    # Sends "!" to the UART.
    payload = bytes.fromhex("b71200f0 13031002 23a06200") + INFINITE_LOOP
    (tmp_path / "kernel.bin").write_bytes(build_signed_image(payload, boot_key=BOOT_KEY))
    with (
        SimulatedBoard(PROTECTED, seed=1, flash=build_flash_image(payload), owner=create_owner()) as board,
        start_litex_term(board, tmp_path / "kernel.bin") as terminal,
    ):
        output = terminal.expect(b"starting version 0 from the serial port\n!")
    assert b"the image is not signed" in output and b"BIOS" not in output


def test_development_bios_boots_from_flash():
    with (
        SimulatedBoard(PROTECTED, seed=1, flash=build_flash_image(build_payload(HELLO_SOURCE))) as board,
        start_litex_term(board) as terminal,
    ):
        terminal.expect(b"abort boot completely")
        terminal.send(b"Q")
        terminal.expect(b"litex")
        terminal.send(b"flashboot\n")
        assert b"hello" in terminal.expect(b"[exit 3]")


def test_documented_design_has_signed_rom_and_owner_record(tmp_path):
    (script,) = (
        block.text for block in iter_code_blocks(Path("docs/hardware/boot.md")) if block.language == "python"
    )
    write_keys(tmp_path).public.rename(tmp_path / "public.pem")
    tools.run_command([sys.executable, "-c", script.replace(".build()", ".build(run=False)")], cwd=tmp_path)
    (gateware,) = tmp_path.glob("build/*/gateware")

    def read_memory_init(name):
        (file,) = gateware.glob(f"*_{name}.init")
        return b"".join(int(word, 16).to_bytes(4, "little") for word in file.read_text().split())

    assert get_private_key("owner").public.point in read_memory_init("owner_record")
    assert b"signed with another key" in read_memory_init("rom") and not re.search(
        b"BIOS|litex", read_memory_init("rom")
    )
