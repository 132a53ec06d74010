"""Each status of the drop-in survey, from a real target."""

import pytest

from liteseal.boards import drop_in_survey
from liteseal.boards.drop_in_survey import SurveyStatus, find_targets_with_dram, survey_target
from liteseal.soc.system import LiteSealSoC
from liteseal.support.errors import InputError

pytestmark = pytest.mark.slow


def test_finds_targets_with_dram():
    names = find_targets_with_dram()
    assert {"digilent_arty", "radiona_ulx3s", "sipeed_tang_nano_20k"} <= set(names)
    assert "icebreaker" not in names


def test_small_dram_is_protected_and_unsupported_fpga_excluded(capsys):
    assert drop_in_survey.main(["colorlight_5a_75x", "terasic_de0nano"]) == 0
    assert "Of 1 targets, 1 are protected, 0 rejected and 0 crashed." in capsys.readouterr().out


@pytest.mark.parametrize("error, status", [(InputError, "rejected"), (KeyError, "crashed")])
def test_liteseal_failure_fails_survey(error, status, monkeypatch, capsys):
    def raise_error(*args, **kwargs):
        raise error("the cause")

    monkeypatch.setattr(LiteSealSoC, "add_sdram", raise_error)
    assert drop_in_survey.main(["radiona_ulx3s"]) == 1
    assert capsys.readouterr().out.split()[:2] == ["radiona_ulx3s", status]


def test_stock_failure_is_excluded(monkeypatch):
    monkeypatch.setitem(drop_in_survey._EXTRA_ARGUMENTS, "radiona_ulx3s", ["--device", "none"])
    assert survey_target("radiona_ulx3s").status == SurveyStatus.STOCK_FAILED
