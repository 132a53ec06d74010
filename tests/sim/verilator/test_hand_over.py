"""A violation reaches an intact trap handler in every cycle of the handover from BIOS to program."""

import itertools
import re
from pathlib import Path

import pytest

from liteseal.firmware.toolchain.image import build_board_image
from liteseal.firmware.toolchain.program import Program
from liteseal.sim import verilator
from liteseal.sim.runs import Observer
from liteseal.sim.verilator.board import SimulatedBoard
from liteseal.soc.config import MAIN_RAM_BASE
from tests.sim.helpers import PROTECTED, compile_source
from tests.sim.verilator.terminal import start_litex_term

pytestmark = pytest.mark.boot

_TRAP = r"trap: mcause 0x\w{8} mepc 0x\w{8} mtval 0x\w{8}\n"
REPORTS = {
    "BIOS": rf"\n{_TRAP}integrity violation at 0x\w{{8}}: protected memory is locked until reset\n",
    "start-up": r"\nintegrity violation: during start-up\n\[exit 135\]\n",
    "program": rf"\nintegrity violation: \w+ at 0x\w{{8}}\n{_TRAP}\[exit 135\]\n",
}


def identify_handler(fork):
    output = (fork / "stdout").read_bytes().decode(errors="replace").replace("\r", "")
    names = [name for name, report in REPORTS.items() if re.fullmatch(report, output)]
    assert names and (fork / "traps").read_text() == "1", f"fork {fork.name} printed {output!r}"
    return names[0]


def test_attack_in_any_handover_cycle_is_reported(tmp_path):
    program = Program.read(compile_source("int main(void) { return 3; }"))
    (tmp_path / "kernel.bin").write_bytes(build_board_image(program))
    last_line = program.find_symbol("liteseal_start").address // 64 * 64 - MAIN_RAM_BASE
    library = verilator.build_observer([Path(__file__).with_name("hand_over.cpp")])
    with (
        SimulatedBoard(PROTECTED, seed=1, observer=Observer(library, f"{last_line} {tmp_path}")) as board,
        start_litex_term(board, tmp_path / "kernel.bin") as terminal,
    ):
        terminal.expect(b"Read speed")
        (tmp_path / "armed").touch()
        terminal.expect(b"[exit 3]")
    forks = sorted(tmp_path.glob("[0-9]*"), key=lambda fork: int(fork.name))
    assert [name for name, _ in itertools.groupby(map(identify_handler, forks))] == list(REPORTS)
