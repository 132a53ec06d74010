"""The state in which `load` leaves a board's flash, with a model of openFPGALoader and the board."""

import json
import os
import random
import shlex
import struct
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from liteseal.boards.catalog import BOARDS
from liteseal.boards.flash import OwnerSummary, can_boot_from_flash, get_flash_layout
from liteseal.cli import main
from liteseal.firmware.boot.image import build_flash_image
from liteseal.firmware.boot.owner import Owner
from liteseal.support.sizes import KIB, MIB
from tests.boards import fake_loader
from tests.boot_keys import SMALL_LAYOUT, create_owner, get_private_key
from tests.firmware.boot.images import generate_payload

IDCODE_45F, IDCODE_85F = 0x41112043, 0x41113043
BITSTREAM = fake_loader.build_bitstream(IDCODE_85F)
IMAGE = build_flash_image(generate_payload(1))
IMAGE_OPTIONS = ("--flash", "--image", "image.bin")
JTAG_OPTIONS = ("--cable", "ft232")


@pytest.fixture
def load(tmp_path, monkeypatch, capsys):
    """A function that runs `load` on a zeroed flash, and returns its exit status, the flash and stderr."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    command = shlex.join([sys.executable, "-IS", fake_loader.__file__])
    Path("openFPGALoader").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    Path("openFPGALoader").chmod(0o755)
    Path("image.bin").write_bytes(IMAGE)

    def run_load(
        name,
        *arguments,
        bitstream=BITSTREAM,
        revision=None,
        flash_bytes=4 * MIB,
        flash=None,
        owner=None,
        **board_state,
    ):
        board = BOARDS[name]
        owner = OwnerSummary.from_owner(owner or Owner(layout=get_flash_layout(board, board.revisions[0])))
        report = {"board": name, "revision": revision, "timing_met": True, "owner": owner.model_dump()}
        Path("report.json").write_text(json.dumps(report))
        Path("liteseal.bit").write_bytes(bitstream)
        Path("board.json").write_text(json.dumps({"idcode": IDCODE_85F} | board_state))
        Path("flash").write_bytes(flash or bytes(flash_bytes))
        status = main(["load", "--out", ".", *arguments])
        return status, Path("flash").read_bytes(), capsys.readouterr().err

    return run_load


def is_unchanged(flash):
    return flash == bytes(len(flash))


@pytest.mark.parametrize(
    ("board", "options"),
    [
        ("colorlight-i5", ["--flash"]),
        ("colorlight-i5", IMAGE_OPTIONS),
        ("ulx3s", ["--flash", "--unprotect-flash"]),
    ],
)
def test_flash_stays_writable_for_updates(load, board, options):
    status, flash, _ = load(board, *options, protected=True)
    assert status == 0 and not is_unchanged(flash)
    assert not json.loads(Path("board.json").read_text())["protected"]


def test_failure_to_unprotect_is_reported(load):
    status, _, stderr_text = load("colorlight-i5", "--flash", protected=True, status_register_locked=True)
    assert status == 1 and stderr_text.endswith("colorlight-i5: unprotect_flash: Fail\n")


@pytest.mark.parametrize(
    ("board", "options"),
    [("ulx3s", IMAGE_OPTIONS), ("ulx3s", ["--flash"]), ("orangecrab", ["--flash", *JTAG_OPTIONS])],
)
def test_flash_of_another_fpga_is_not_written(load, board, options):
    status, flash, stderr_text = load(board, *options, idcode=IDCODE_45F)
    assert status == 1 and is_unchanged(flash) and stderr_text.endswith("build again with its --device\n")


@pytest.mark.parametrize(
    ("board", "options", "offset"), [("ulx3s", [], 0), ("orangecrab", JTAG_OPTIONS, 512 * KIB)]
)
def test_image_is_written_to_slot_a(load, board, options, offset):
    status, flash, _ = load(board, *IMAGE_OPTIONS, *options)
    assert status == 0 and flash.startswith(bytes(offset) + BITSTREAM) and flash[3 * MIB :].startswith(IMAGE)


@pytest.mark.parametrize(
    "options", [[], ["--flash"], ["--flash", *JTAG_OPTIONS], ["--write-flash", *JTAG_OPTIONS]]
)
def test_bitstream_follows_bootloader_with_its_header(load, options):
    status, flash, _ = load("orangecrab", *options)
    assert status == 0 and flash.startswith(bytes(512 * KIB) + BITSTREAM)


def test_interrupted_dfu_download_is_reported(load):
    bitstream = fake_loader.build_bitstream(IDCODE_85F, 20 * KIB)
    status, _, stderr_text = load("orangecrab", bitstream=bitstream, dfu_blocks=2)
    assert status == 1 and stderr_text.endswith("download: failed 10 5\n")


@pytest.mark.parametrize(
    ("revision", "flash_bytes", "max_bytes", "options"),
    [("0.2", 4 * MIB, MIB, []), ("0.1", MIB, 512 * KIB, []), ("0.1", MIB, 512 * KIB, JTAG_OPTIONS)],
)
def test_bitstream_past_writable_range_is_rejected(load, revision, flash_bytes, max_bytes, options):
    def load_bitstream(size):
        bitstream = BITSTREAM.ljust(size, b"b")
        return load(
            "orangecrab", "--flash", *options, bitstream=bitstream, revision=revision, flash_bytes=flash_bytes
        )

    assert load_bitstream(max_bytes)[0] == 0
    status, flash, stderr_text = load_bitstream(max_bytes + 1)
    assert status == 2 and is_unchanged(flash) and "--cable NAME" in stderr_text


@pytest.mark.parametrize(
    ("revision", "options", "message"),
    [("0.2", [], "connect a JTAG cable"), ("0.1", JTAG_OPTIONS, "has no room for an image")],
)
def test_unreachable_slot_is_rejected(load, revision, options, message):
    status, flash, stderr_text = load("orangecrab", *IMAGE_OPTIONS, *options, revision=revision)
    assert status == 2 and is_unchanged(flash) and message in stderr_text


def test_small_flash_is_built_without_flash_boot(capsys, tmp_path):
    assert [can_boot_from_flash(BOARDS["orangecrab"], revision) for revision in ("0.1", "0.2")] == [
        False,
        True,
    ]
    options = ["--board", "orangecrab", "--revision", "0.1", "--min-version", "1", "--out", str(tmp_path)]
    assert main(["build", *options]) == 2 and "has no room for an image" in capsys.readouterr().err


PERSISTENT = slice(SMALL_LAYOUT.minimum_offset, SMALL_LAYOUT.state_offset)


def build_used_flash(min_version=0, key_name="owner"):
    """Return a random flash whose second minimum sector has `min_version` and the first valid key."""
    flash = bytearray(random.Random(1).randbytes(SMALL_LAYOUT.chip_bytes))
    prefix = int.from_bytes(get_private_key(key_name).public.point[:4], "little")
    struct.pack_into("<2I2i", flash, PERSISTENT.start + 4096, min_version, prefix, ~min_version, 0)
    struct.pack_into("<I", flash, PERSISTENT.start + 4108, prefix ^ 0xFFFF_FFFF)
    return bytes(flash)


@pytest.mark.parametrize(
    ("min_version", "key_name", "message"),
    [(5, "owner", None), (6, "owner", "flash is 6"), (5, "other", "has revoked")],
)
def test_minimum_and_storage_are_preserved(load, min_version, key_name, message):
    image = build_flash_image(generate_payload(1), version=5, key=get_private_key("owner"))
    Path("image.bin").write_bytes(image)
    owner = replace(create_owner(boot_key=None), later_keys=(get_private_key("other").public,))
    before = build_used_flash(min_version, key_name)
    status, flash, stderr_text = load("colorlight-i5", *IMAGE_OPTIONS, flash=before, owner=owner)
    if message:
        assert status == 2 and message in stderr_text and flash == before
    else:
        assert status == 0 and flash[PERSISTENT] == before[PERSISTENT]
        assert flash[SMALL_LAYOUT.first_slot :].startswith(image)


def test_failed_read_writes_nothing(load):
    status, flash, stderr_text = load("colorlight-i5", *IMAGE_OPTIONS, read_fails=True)
    assert status == 1 and is_unchanged(flash) and "could not read the flash" in stderr_text


def test_failed_write_leaves_backup_of_storage(load, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = build_used_flash()
    status, _, stderr_text = load("colorlight-i5", *IMAGE_OPTIONS, flash=before, write_fails=True)
    (backup,) = tmp_path.glob("liteseal-storage-*")
    assert status == 1 and f"--offset {PERSISTENT.start} {backup}" in stderr_text
    assert backup.read_bytes() == before[PERSISTENT]
