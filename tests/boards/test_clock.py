"""A design is built for the frequency that its PLL actually generates."""

import pytest
from litex.soc.cores.clock import ECP5PLL
from migen import ClockDomain, Signal

from liteseal.boards.catalog import BOARDS, resolve_target
from liteseal.boards.clock import apply_actual_clock
from liteseal.boards.targets import create_soc
from liteseal.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


@pytest.mark.parametrize("board", BOARDS)
def test_default_clock_is_exact(board):
    assert apply_actual_clock(resolve_target(board)) == resolve_target(board)


def test_firmware_uses_actual_clock():
    # By default, LiteX would run this design at another frequency and report 53 MHz.
    pll = ECP5PLL()
    pll.register_clkin(Signal(), 25e6)
    pll.create_clkout(ClockDomain("sys"), 53e6)
    assert pll.compute_config()["clko0_freq"] != 53e6

    soc = create_soc(apply_actual_clock(resolve_target("ulx3s", device="25F", clock_mhz=53)))
    actual_hz = round(soc.crg.pll.compute_config()["clko0_freq"])
    assert (
        actual_hz
        == soc.constants["CONFIG_CLOCK_FREQUENCY"]
        == soc.seal_config.clock_hz
        == round(25e6 * 55 / 26)
    )


@pytest.mark.parametrize("requested_mhz, nearest_mhz", [(47, "46.5"), (59, "60")])
def test_unreachable_clock_is_rejected_with_suggestion(requested_mhz, nearest_mhz, tmp_path, capsys):
    output_directory = tmp_path / "out"
    assert (
        main(
            [
                "build",
                "--board",
                "orangecrab",
                "--clock-mhz",
                str(requested_mhz),
                "--out",
                str(output_directory),
            ]
        )
        == 2
    )
    (line,) = capsys.readouterr().err.splitlines()
    assert line.endswith(f"generates is {nearest_mhz} MHz") and not output_directory.exists()
    target = resolve_target("orangecrab", clock_mhz=float(nearest_mhz))
    assert apply_actual_clock(target) == target
