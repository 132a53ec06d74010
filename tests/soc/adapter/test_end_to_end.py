"""End-to-end tests of the drop-in, a board build and a run, on the installed LiteX version.

LiteX's builder takes minutes to compile its libraries. So only `make test-litex` runs them.
"""

import os
import shutil
import sys
from pathlib import Path

import pytest

from liteseal.boards.catalog import BOARDS, resolve_target
from liteseal.boards.targets import create_soc
from liteseal.firmware.toolchain import bios
from liteseal.firmware.toolchain.program import Program
from liteseal.support import tools
from tests.sim.helpers import EXAMPLES

pytestmark = pytest.mark.litex


def has_bios(gateware):
    """Return whether the ROM in `gateware` contains the BIOS with LiteSeal's start-up code."""
    (rom,) = gateware.glob("*_rom.init")
    image = b"".join(int(word, 16).to_bytes(4, "little") for word in rom.read_text().split())
    return b"BIOS" in image and b"protected memory stays closed" in image


def test_drop_in_example_builds_with_litex_builder():
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    environment = tools.get_make_environment() | {"PATH": path}
    with tools.create_build_directory() as scratch:
        directory = shutil.copytree(EXAMPLES / "dropin", scratch / "dropin")
        for command in ([sys.executable, "target.py"], [tools.MAKE.require()]):
            tools.run_command(command, cwd=directory, env=environment)
        assert "liteseal_memory" in (directory / "build/gateware/radiona_ulx3s.v").read_text()
        assert has_bios(directory / "build/gateware")
        assert Program.read(directory / "firmware.elf").find_symbol("liteseal_violation_handler")


@pytest.mark.parametrize("board", BOARDS)
def test_board_builds_to_verilog(board, cli, tmp_path):
    result = cli("build", "--board", board, "--until", "verilog", "--out", "out")
    assert result.returncode == 0, result.stderr.decode()
    assert "liteseal_memory" in (tmp_path / "out/gateware/liteseal.v").read_text()
    assert has_bios(tmp_path / "out/gateware")


def test_bios_headers_support_path_with_space(tmp_path):
    bios.write_headers(create_soc(resolve_target("colorlight-i5")), tmp_path / "my cache")
    assert "my cache" not in (tmp_path / "my cache/variables.mak").read_text()


def test_program_runs(cli):
    result = cli("run", EXAMPLES / "hello.c")
    assert result.returncode == 0 and result.stdout.lower().startswith(b"hello"), result.stderr.decode()
