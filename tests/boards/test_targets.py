"""Each board's catalogue entry matches its design."""

from dataclasses import replace

import pytest
from migen import Module

from liteseal.boards.catalog import BOARDS, resolve_target
from liteseal.boards.targets import create_soc
from liteseal.soc.adapter.reset_path import check_reset_path
from liteseal.support.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")


@pytest.mark.parametrize("revision, pin", [("1.7", "L2"), ("2.0", "L2"), ("3.1", "F1")])
def test_esp32_gpio0_matches_vendor_pinout(revision, pin):
    platform = create_soc(resolve_target("ulx3s", device="45F", revision=revision)).platform
    constraints = platform.constraint_manager.get_sig_constraints()
    assert [pins for _, pins, _, resource in constraints if resource[0] == "wifi_gpio0"] == [[pin]]


def test_board_without_target_is_rejected():
    target = resolve_target("colorlight-i5")
    with pytest.raises(InputError, match="'new-board' has no target"):
        create_soc(replace(target, board=replace(target.board, name="new-board")))


@pytest.mark.parametrize("board", BOARDS)
def test_soc_reset_reaches_system_domain(board):
    soc = create_soc(resolve_target(board))
    # Only the clock generator, since finalising the SoC takes seconds.
    design = Module()
    design.submodules.crg = soc.crg
    design.finalize()
    check_reset_path(design)
