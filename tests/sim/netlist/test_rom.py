"""The ROM of `liteseal netlist` boots on the RTL simulation, which takes seconds instead of minutes."""

import subprocess

import pytest

from liteseal.sim.netlist import session
from liteseal.sim.verilator import model
from liteseal.sim.verilator.settings import build_common_settings
from tests.sim.helpers import PROTECTED


@pytest.mark.slow
def test_rom_initialises_dram_and_boots_program(tmp_path):
    rom = session.write_rom(PROTECTED, session.compile_victim(), tmp_path / "rom.bin")
    settings = build_common_settings(1, 0.5, None) | {
        "rom": rom,
        "directory": tmp_path,
        "start-up-cycles": 200_000,
    }
    process = subprocess.run(
        model.build_simulator(PROTECTED).build_command(settings), capture_output=True, check=False
    )
    assert (process.stdout, process.stderr) == (b"booted\n", b"")
