"""Boot as on a board: the LiteX BIOS, its memtest through the engine, and `litex_term`."""

import re
import shutil
import sys

import pytest

from liteseal import api
from liteseal.firmware.toolchain import bios
from liteseal.firmware.toolchain.image import build_board_image
from liteseal.firmware.toolchain.program import Program
from liteseal.sim import verilator
from liteseal.sim.runs import Observer
from liteseal.sim.verilator import model
from liteseal.sim.verilator.board import SimulatedBoard
from liteseal.soc.config import MAIN_RAM_BASE
from liteseal.support import tools
from liteseal.support.errors import LiteSealError
from tests.sim.helpers import EXAMPLES, PROTECTED, compile_source, create_stuck_bit_observer, run_source
from tests.sim.verilator.terminal import start_litex_term

pytestmark = pytest.mark.boot

# Small, because each byte of it crosses the serial line.
ECHO_SOURCE = """#include <unistd.h>
int main(int argc, char **argv) { write(1, argv[1], strlen(argv[1])); return 3; }
"""
# Longer than the program's zeroed variables, so that start-up has to move it onto itself.
GREETING = " ".join(map(str, range(400)))
# Flips a bit in each read of one offset, once a trigger file exists.
BIT_FLIP_OBSERVER_SOURCE = """#include <unistd.h>
#include <string>
#include "observer.h"
struct Flipper : Observer {
    uint32_t target = 0;
    std::string signal;
    void on_read(uint32_t offset, uint8_t *bytes, size_t) override {
        if (offset == target && access(signal.c_str(), F_OK) == 0) bytes[0] ^= 1;
    }
};
extern "C" Observer *liteseal_observer(Machine &, const char *argument) {
    auto *flipper = new Flipper;
    flipper->target = std::stoul(argument);
    flipper->signal = std::string(argument).substr(std::string(argument).find(' ') + 1);
    return flipper;
}
"""


def test_serial_boot_runs_same_elf_and_reset_changes_key(tmp_path):
    hosted = run_source(ECHO_SOURCE, args=(GREETING,))
    assert (hosted.stdout, hosted.exit) == (GREETING.encode(), 3)

    kernel = tmp_path / "kernel.bin"
    kernel.write_bytes(build_board_image(Program.read(compile_source(ECHO_SOURCE)), [GREETING]))
    with SimulatedBoard(PROTECTED, seed=1) as board, start_litex_term(board, kernel) as terminal:
        terminal.expect(b"Memtest OK")
        assert GREETING.encode() + b"\n" in terminal.expect(b"[exit 3]")
        assert b"399\r\n[exit 3]" in terminal.received
        board.reset()
        terminal.expect(b"Memtest OK")
        first, second = board.power_off().keys
    assert any(first) and any(second) and first != second


def test_violation_during_trap_handler_handover_is_reported(tmp_path):
    """The program restarts itself with a handler in SRAM, as after the BIOS, and its copy is corrupted."""
    source = """extern char _start[], __onchip_image[];
    int main(void) {
        static int again;
        if (again++) return 0;
        liteseal_flush();
        liteseal_mark_at(1, __onchip_image + 1024);
        ((void (*)(void))_start)();
    }"""
    shutil.copy(compile_source(source), tmp_path / "twice")
    (tmp_path / "twice.toml").write_text(
        'format = 1\nname = "t"\nprogram = "twice"\nexpect = "detected"\n'
        '[[step]]\nat = { mark = 1 }\ndo = "spoof"\ntarget = "@1"\nxor = "01"\n'
    )
    result = api.attack(tmp_path / "twice.toml")[0].protected.tampered.result
    assert result.stdout == b"\nintegrity violation: during start-up\n[exit 135]\n"


def test_stuck_entropy_source_keeps_memory_closed():
    with SimulatedBoard(PROTECTED, noise_ones=0) as board, start_litex_term(board) as terminal:
        assert b"BIOS" not in terminal.expect(b"protected memory stays closed")


def test_memtest_violation_suggests_faulty_dram():
    with (
        SimulatedBoard(PROTECTED, observer=create_stuck_bit_observer(0)) as board,
        start_litex_term(board) as terminal,
    ):
        output = terminal.expect(b"build with --protection off")
    assert re.search(rb"(?s)integrity violation at 0x4000.*The DRAM itself may be at fault", output)


def test_wrong_dram_initialisation_fails(monkeypatch, capfd):
    command = model.Simulator.build_command
    monkeypatch.setattr(
        model.Simulator, "build_command", lambda self, settings: command(self, settings | {"CL": 3})
    )
    with SimulatedBoard(PROTECTED) as board, start_litex_term(board), pytest.raises(LiteSealError):
        board.run_while_connected()
    assert "sets CL to 2, and the PHY expects 3" in capfd.readouterr().err


def test_bios_reports_trap():
    with SimulatedBoard(PROTECTED, seed=1) as board, start_litex_term(board) as terminal:
        terminal.expect(b"abort boot completely")
        terminal.send(b"Q")
        terminal.expect(b"litex")
        terminal.send(b"mem_read 0x20000000\n")
        assert re.search(rb"trap: mcause 0x00000005 mepc 0x0800\w{4} $", terminal.expect(b" mtval")[:-5])
        terminal.expect(b"0x20000000")


def test_dropin_example_builds_out_of_tree_and_runs_handler(tmp_path):
    directory = shutil.copytree(EXAMPLES / "dropin", tmp_path / "dropin")
    tools.run_command([sys.executable, "target.py", "--no-software"], cwd=directory)
    verilog = (directory / "build/gateware/radiona_ulx3s.v").read_text()
    assert "liteseal_memory" in verilog and "liteseal_oscillators" in verilog
    assert not re.search(r"bus_port|noise_port|taps__", verilog)

    # LiteX's libraries take a minute to build. Those of the simulated SoC are the same, on the pinned map.
    libraries = bios.build_software(model.build_gateware(PROTECTED) / "headers")
    shutil.copytree(libraries, directory / "build/software", dirs_exist_ok=True)
    tools.run_command([tools.MAKE.require()], cwd=directory, env=tools.get_make_environment())

    secret = Program.read(directory / "firmware.elf").find_symbol("secret").address
    (tmp_path / "flipper.cpp").write_text(BIT_FLIP_OBSERVER_SOURCE)
    trigger_path = tmp_path / "tamper"
    observer = Observer(
        verilator.build_observer([tmp_path / "flipper.cpp"]), f"{secret - MAIN_RAM_BASE} {trigger_path}"
    )
    with (
        SimulatedBoard(PROTECTED, observer=observer) as board,
        start_litex_term(board, directory / "firmware.bin") as terminal,
    ):
        terminal.expect(b"holds 1; press a key")
        trigger_path.touch()
        terminal.send(b" ")
        output = terminal.expect(b"shutting down because of %#010x" % secret)
    assert b"holds 2" not in output and b"mcause 0x00000005" in output
