"""Backward compatibility of the flash images and slot states that an earlier release wrote.

The images in `stored/flash/` are `liteseal image greet.c --env GREETING=hello, -- world`: one with `--flash`,
and one with `--sign`, `--boot-key`, `--version 9` and `--confirm-within 5`. `slots.json` maps each stage of
an update from version 1 to 2, by that release's ROM and updater, to the written regions of a 2M chip.
"""

import base64
import json
from pathlib import Path

import pytest

from liteseal.firmware.boot.image import find_image_error, parse_manifest
from liteseal.firmware.boot.keys import PublicKey
from liteseal.firmware.boot.owner import Owner
from liteseal.sim.verilator import flash_boot
from tests.boot_keys import BOOT_KEY, SMALL_LAYOUT
from tests.firmware.boot.host import open_host_board
from tests.sim.helpers import PROTECTED

FLASH_DIRECTORY = Path(__file__).with_name("stored") / "flash"
CHIP_REGIONS = json.loads((FLASH_DIRECTORY / "slots.json").read_text())


def read_image(name):
    return base64.b64decode((FLASH_DIRECTORY / f"{name}.base64").read_bytes())


def create_owner():
    return Owner(PublicKey.read(FLASH_DIRECTORY / "public.pem"), BOOT_KEY, layout=SMALL_LAYOUT)


def test_stored_manifest_is_parsed():
    manifest = parse_manifest(read_image("signed"))
    assert (manifest.version, manifest.trial_ms) == (9, 5000)
    assert find_image_error(read_image("signed"), create_owner()) is None
    assert find_image_error(read_image("unsigned"), Owner()) is None


@pytest.mark.slow
@pytest.mark.parametrize("name", ["signed", "unsigned"])
def test_stored_image_boots_with_its_environment(name):
    owner = create_owner() if name == "signed" else Owner(layout=SMALL_LAYOUT)
    result = flash_boot.run(PROTECTED, flash_boot.FlashRun(read_image(name), owner, max_cycles=10**6))
    assert (result.exit, result.stdout) == (2, b"hello,world")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stage", "expected_boots"),
    [
        ("loaded", [(1, "A", False), (1, "A", False)]),
        ("installed", [(2, "B", True), (1, "A", False)]),
        ("tried", [(1, "A", False), (1, "A", False)]),
        ("confirmed", [(2, "B", False), (2, "B", False)]),
    ],
)
def test_stored_slot_state_selects_same_image(stage, expected_boots):
    with open_host_board(create_owner()) as board:
        for offset, content in CHIP_REGIONS[stage].items():
            board.write(int(offset, 16), bytes.fromhex(content))
        for version, slot, on_trial in expected_boots:
            result = board.boot()
            assert (result.version, result.slot, result.on_trial) == (version, slot, on_trial)
            assert result.memory == b"payload %d..." % version
