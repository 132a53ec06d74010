import pytest
from litedram import modules

from liteseal.boards import elaborate
from liteseal.boards.catalog import BOARDS, SDRAM_BYTES, resolve_target
from liteseal.boards.fit import check_fit
from liteseal.cli import main
from liteseal.soc.config import SoCConfig


def test_simulator_default_matches_ulx3s_except_sm4_rounds():
    assert resolve_target("ulx3s").config == SoCConfig(sm4_rounds=1)
    assert resolve_target("ulx3s", device="45F").config.accelerators == ()
    assert resolve_target("ulx3s", options={"cpu": "linux"}).config.accelerators == ()
    assert resolve_target("ulx3s", options={"cpu": "linux", "accelerators": "sm3"}).config.accelerators == (
        "sm3",
    )


def test_variants_accept_litex_boards_names():
    target = resolve_target("ULX3S", device="LFE5U-45F", revision="1.7", sdram_module="as4c32m16")
    assert (target.device.name, target.revision, target.config.dram_bytes) == ("45F", "1.7", 64 << 20)
    assert resolve_target("colorlight_i5").config.lanes == 1
    assert resolve_target("arty", device="a7-35").device.name == "A7-35"


@pytest.mark.parametrize("name", SDRAM_BYTES)
def test_dram_sizes_match_litedram(name):
    chip, width_bytes = getattr(modules, name), 4 if name == "M12L64322A" else 2
    assert SDRAM_BYTES[name] == chip.nbanks * chip.nrows * chip.ncols * width_bytes


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_default_config_fits_every_variant(board):
    for device in board.devices:
        for module in board.sdram_modules:
            target = resolve_target(board.name, device=device, sdram_module=module)
            check_fit(target)
            assert target.config.protection and target.config.protected_bytes == 0


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "--board is required: choose from ulx3s, orangecrab, ecpix5, colorlight-i5"),
        ("--board de10", "must be one of ulx3s, orangecrab, ecpix5, colorlight-i5, arty, tang-nano-20k"),
        ("--board arty --until bitstream", "no router for the 7-series"),
        ("--board ulx3s --toolchain vivado", "must be one of trellis"),
        ("--board ulx3s --device LFE5U-12F", "must be one of 85F, 45F, 25F"),
        ("--board orangecrab --revision 2.0", "must be one of 0.2, 0.1"),
        ("--board orangecrab --revision 0.1 --sdram-module MT41K128M16", "too few address pins"),
        ("--board ulx3s --sdram-module MT41K64M16", "must be one of MT48LC16M16, AS4C32M16"),
        ("--board ulx3s --clock-mhz nan", "must be from 20 to 100"),
        ("--board ulx3s --seed -1", "must be from 0 to"),
        ("--board ulx3s --timestamps onchip", "block RAMs, and there are 208. Choose --timestamps tree"),
        ("--board colorlight-i5 --accelerators all", "Choose --accelerators none|"),
        ("--board colorlight-i5 --accelerators all --lanes 4 --digit-bits 128", "--lanes 1"),
    ],
)
def test_invalid_option_lists_choices_and_builds_nothing(arguments, message, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(
        elaborate, "elaborate_target", lambda *_, **__: pytest.fail("the options were not rejected")
    )
    assert main(["build", *arguments.split(), "--out", str(tmp_path / "out")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not (tmp_path / "out").exists()
