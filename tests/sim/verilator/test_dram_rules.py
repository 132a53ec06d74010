"""The DRAM model rejects data sheet violations: rule by rule, and with the real controller."""

import subprocess
from pathlib import Path

import pytest
from litedram.init import get_sdram_phy_init_sequence

from liteseal.sim.verilator import model
from liteseal.sim.verilator.dram import SimulatedDRAM, configure_dram_module
from liteseal.support import tools
from liteseal.support.errors import LiteSealError
from liteseal.support.host_compiler import HOST_CXX_STANDARD
from tests.sim.helpers import PROTECTED, run_source

pytestmark = pytest.mark.slow

MODE, REFRESH, PRECHARGE, ACTIVATE, WRITE, READ, CALIBRATE = range(7)
A10 = 1 << 10
# Both have a clock of 10 ns.
SDR = SimulatedDRAM(PROTECTED.replace(clock_hz=100_000_000))
DDR3 = SimulatedDRAM(configure_dram_module(PROTECTED, "MT41K64M16"))


@pytest.fixture(scope="module")
def check_commands(tmp_path_factory):
    """A function that returns the model's error for commands of the form (clock, code[, bank[, address]])."""
    program = tmp_path_factory.mktemp("rules") / "commands"
    sources = [Path(__file__).with_name("dram_commands.cpp"), model.HARNESS / "dram_rules.cpp"]
    tools.run_command(
        [tools.HOST_CXX.require(), HOST_CXX_STANDARD, f"-I{model.HARNESS}", *sources, "-o", program]
    )

    def run_checker(chip, commands, initialised=1):
        command = model.Simulator(program, chip.geometry | chip.timing_rules).build_command(
            {"dram-initialised": initialised}
        )
        lines = "".join("{} {} {} {}\n".format(*fields, 0, 0) for fields in commands)
        return subprocess.run(command, input=lines, capture_output=True, text=True, check=True).stdout

    return run_checker


@pytest.mark.parametrize(
    ("chip", "rule", "before", "earliest", "last"),
    [
        (SDR, "tRCD", [(0, ACTIVATE)], 2, (READ,)),
        (SDR, "tRAS", [(0, ACTIVATE, 1)], 5, (PRECHARGE, 0, A10)),
        (SDR, "tRP", [(0, ACTIVATE), (10, PRECHARGE)], 12, (ACTIVATE,)),
        (SDR, "tRP", [(0, ACTIVATE, 3), (10, PRECHARGE, 3)], 12, (REFRESH,)),
        (SDR, "tRP", [(0, ACTIVATE), (2, READ, 0, A10)], 5 + 2, (ACTIVATE,)),
        (SDR, "tRP", [(0, ACTIVATE), (10, WRITE, 0, A10)], 10 + 2 + 2, (ACTIVATE,)),
        (SDR, "tWR", [(0, ACTIVATE), (10, WRITE)], 12, (PRECHARGE,)),
        (SDR, "tRFC", [(0, REFRESH)], 7, (ACTIVATE,)),
        (DDR3, "tRCD", [(1, ACTIVATE)], 3, (WRITE,)),
        (DDR3, "tWR", [(0, ACTIVATE), (10, WRITE)], 10 + DDR3.settings.cwl + 4 + 2, (PRECHARGE,)),
        (DDR3, "tRFC", [(0, REFRESH)], 128, (ACTIVATE,)),
    ],
)
def test_timing_constraint_boundary(check_commands, chip, rule, before, earliest, last):
    assert check_commands(chip, [*before, (earliest, *last)]) == ""
    assert check_commands(chip, [*before, (earliest - 1, *last)]).endswith(rule)


def test_commands_require_correct_row_state(check_commands):
    assert check_commands(SDR, [(0, ACTIVATE, 1), (10, READ, 2)]).endswith("a read finds no row open")
    for code in (ACTIVATE, REFRESH):
        assert check_commands(SDR, [(0, ACTIVATE), (10, code)]).endswith("finds a row open")


def test_refresh_postponement_limit(check_commands):
    """They are due every 781.25 clocks."""
    assert check_commands(SDR, [(7031, ACTIVATE)]) == ""
    assert "tREFI" in check_commands(SDR, [(7032, ACTIVATE)])
    assert check_commands(SDR, [(781 * count, REFRESH) for count in range(10_000)]) == ""
    assert "tREFI" in check_commands(SDR, [(782 * count, REFRESH) for count in range(10_000)])


def get_init_commands(chip, start):
    """Return LiteDRAM's initialisation sequence for `chip` from clock `start`, followed by an activate."""
    sequence, _ = get_sdram_phy_init_sequence(chip.settings, chip.module.timing_settings)
    steps = [
        (sum(bit for pin, bit in (("RAS", 4), ("CAS", 2), ("WE", 1)) if pin not in pins), bank, address)
        for _, address, bank, pins, _ in sequence
        if "COMMAND" in pins
    ]
    return [(start + 600 * index, *step) for index, step in enumerate([*steps, (ACTIVATE, 0, 0)])]


@pytest.mark.parametrize(
    ("chip", "start", "required_steps"), [(SDR, 10_000, (0, 3, 4, 5)), (DDR3, 70_000, (0, 1, 2, 3, 4))]
)
def test_initialisation_requires_power_up_delay_and_every_step(check_commands, chip, start, required_steps):
    steps = get_init_commands(chip, start)
    assert check_commands(chip, steps, None) == ""
    assert check_commands(chip, get_init_commands(chip, start - 1), None)
    for index in required_steps:
        assert "initialisation" in check_commands(chip, steps[:index] + steps[index + 1 :], None)
    other_latency = [
        (clock, code, bank, address ^ 0x10 * (code == MODE)) for clock, code, bank, address in steps
    ]
    assert "the PHY expects" in check_commands(chip, other_latency, None)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        *(({rule: 12}, f"of the 12 clocks of {rule}") for rule in ("tRCD", "tRP", "tRAS", "tRFC", "tWR")),
        ({"tREFI": 300}, "refreshes overdue"),
        ({"dram-initialised": None}, "before the end of the initialisation"),
    ],
)
def test_controller_timing_violation_fails_run(monkeypatch, overrides, message):
    command = model.Simulator.build_command
    monkeypatch.setattr(
        model.Simulator, "build_command", lambda self, settings: command(self, settings | overrides)
    )
    with pytest.raises(LiteSealError, match=message):
        run_source("char big[40000]; int main(void) { memset(big, 1, sizeof big); liteseal_flush(); }")


def test_controller_sustains_refresh_rate():
    """With LiteDRAM's own rounding of the interval, this falls eight refreshes behind."""
    assert run_source("int main(void) { for (;;); }", max_cycles=4_000_000).cycles == 4_000_000
