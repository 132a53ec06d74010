"""Replacing the owner record in a routed design, and the flash contents that `load` writes."""

import json
import os
import re
import shutil

import pytest
from litex.build.generic_platform import GenericPlatform
from migen import ClockDomain, Signal

from liteseal.boards.flash import OwnerSummary, pack_with_owner
from liteseal.boards.flow import BITSTREAM_FILE, ROUTED_FILE
from liteseal.cli import main
from liteseal.firmware.boot.image import build_flash_image
from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.boot.slots import FlashLayout
from liteseal.soc.adapter.fragments import to_verilog
from liteseal.soc.boot import RecordMemory
from liteseal.soc.fpga.ecp5 import ECP5
from liteseal.soc.fpga.family import YOSYS
from liteseal.support import tools
from liteseal.support.errors import LiteSealError
from liteseal.support.sizes import KIB, MIB
from tests.boot_keys import BOOT_KEY, SMALL_LAYOUT, create_owner, get_private_key, write_keys
from tests.firmware.boot.images import build_signed_image, flip_bit, generate_payload

SIGNED_BUILD = create_owner(min_version=2)


@pytest.fixture(scope="module")
def routed_design(tmp_path_factory):
    """A design with only the record's block RAM, synthesised and routed with the board tools."""
    directory, record = tmp_path_factory.mktemp("routed"), RecordMemory()
    record.cd_sys = ClockDomain(reset_less=True)
    index, word = Signal(9, name="index"), Signal(32, name="word")
    record.comb += record.index.eq(index), word.eq(record.word)
    platform, ports = GenericPlatform("ECP5", [], name="top"), {record.cd_sys.clk, index, word}
    verilog = to_verilog(record.get_fragment(), platform, "top", ports, block_per_signal=False)
    for name, text in (verilog.data_files | {"top.v": verilog.main_source}).items():
        (directory / name).write_text(text)
    tools.run_command(
        [YOSYS.require(), "-p", f"read_verilog top.v; {ECP5.synthesis} -top top -json top.json"],
        cwd=directory,
    )
    nextpnr_options = ("--25k", "--package", "CABGA381", "--json", "top.json", "--textcfg", "top.config")
    tools.run_command([ECP5.router.tool.require(), *nextpnr_options], cwd=directory)
    return directory / "top.config"


def read_record_columns(bitstream):
    """Unpack `bitstream`, and return the bit columns of its only block RAM, which has 36-bit words."""
    unpack = tools.Tool(("ecpunpack", "yowasp-ecpunpack"), "", "").require()
    tools.run_command([unpack, bitstream.name, "unpacked.config"], cwd=bitstream.parent)
    (content,) = re.findall(
        r"\.bram_init \d+\n([0-9a-f\s]+)", (bitstream.parent / "unpacked.config").read_text()
    )
    chunks = [int(digits, 16) for digits in content.split()]
    return get_bit_columns(
        [sum(chunks[4 * n + part] << 9 * part for part in range(4)) for n in range(512)], 36
    )


def get_bit_columns(words, width):
    """Return the non-zero bit columns of `words`, sorted because synthesis permutes the bits."""
    return sorted(filter(any, ([word >> bit & 1 for word in words] for bit in range(width))))


@pytest.fixture
def load(tmp_path, monkeypatch, capsys):
    """A function that runs `load`, and returns its exit status, the bytes written and stderr."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "openFPGALoader").write_text(
        '#!/bin/sh\nfor last; do [ "$previous" != --file-size ] || size=$last; previous=$last; done\n'
        '[ -z "$size" ] || exec head -c "$size" /dev/zero > "$last"\n'
        '[ ! -f "$last" ] || cp "$last" written\n'
    )
    (tmp_path / "openFPGALoader").chmod(0o755)
    (tmp_path / BITSTREAM_FILE).write_bytes(b"bitstream")

    def run_load(*arguments, image=None, board="colorlight-i5", built_owner=SIGNED_BUILD):
        report = {
            "board": board,
            "timing_met": True,
            "owner": built_owner and OwnerSummary.from_owner(built_owner).model_dump(),
        }
        (tmp_path / "report.json").write_text(json.dumps(report))
        if image is not None:
            (tmp_path / "image.bin").write_bytes(image)
            arguments = (*arguments, "--flash", "--image", "image.bin")
        status = main(["load", "--out", ".", *map(str, arguments)])
        written = tmp_path / "written"
        return status, written.read_bytes() if written.exists() else None, capsys.readouterr().err

    return run_load


@pytest.mark.slow
def test_owner_is_replaced_in_routed_design(routed_design, load, tmp_path):
    keys = write_keys(tmp_path, "other")
    (tmp_path / ROUTED_FILE).parent.mkdir()
    shutil.copy(routed_design, tmp_path / ROUTED_FILE)
    status, written, stderr_text = load("--trust", keys.public, "--boot-key", keys.boot, "--min-version", 77)
    assert (status, stderr_text) == (0, "")
    new_owner = Owner(get_private_key("other").public, BOOT_KEY, 77, SMALL_LAYOUT)
    assert read_record_columns(tmp_path / "written") == get_bit_columns(new_owner.pack_record_words(), 32)
    assert (tmp_path / BITSTREAM_FILE).read_bytes() == b"bitstream"

    pack_with_owner(new_owner, routed_design, tmp_path / BITSTREAM_FILE)
    assert (tmp_path / BITSTREAM_FILE).read_bytes() == written
    assert (tmp_path / BITSTREAM_FILE).stat().st_mode & 0o077 == 0
    with pytest.raises(LiteSealError, match="owner record not found"):
        pack_with_owner(new_owner, tmp_path / "unpacked.config", tmp_path / "again.bit")


@pytest.mark.parametrize(
    ("board", "chip_mib", "start_offset", "slot_offset"),
    [("ulx3s", 16, 0, 3 * MIB), ("orangecrab", 16, 512 * KIB, 3 * MIB), ("colorlight-i5", 2, 0, 768 * KIB)],
)
def test_bitstream_and_image_are_written_together(load, board, chip_mib, start_offset, slot_offset):
    image = build_flash_image(generate_payload(1))
    built_owner = Owner(layout=FlashLayout(chip_mib * MIB))
    status, written, _ = load("--cable", "ft232", image=image, board=board, built_owner=built_owner)
    assert (
        status == 0
        and written.startswith(b"bitstream\xff")
        and written[slot_offset - start_offset :] == image
    )
    assert written[slot_offset - start_offset - 8192 :].startswith(bytes.fromhex("01000000 feffffff"))
    assert written[slot_offset - start_offset - 4096 :].startswith(b"\xff" * 4096)


@pytest.mark.parametrize(
    ("create_image", "built_owner", "message"),
    [
        (lambda: build_flash_image(generate_payload(1), version=2), SIGNED_BUILD, "not signed"),
        (
            lambda: build_flash_image(generate_payload(1), key=get_private_key("other")),
            SIGNED_BUILD,
            "another key",
        ),
        (lambda: build_signed_image(generate_payload(1), version=1), SIGNED_BUILD, "the minimum is 2"),
        (lambda: flip_bit(build_signed_image(generate_payload(1), version=2), 300), SIGNED_BUILD, "digest"),
        (lambda: build_signed_image(bytes(640 * KIB), version=2), SIGNED_BUILD, "too large for its slot"),
        (
            lambda: build_signed_image(generate_payload(1), boot_key=BOOT_KEY),
            create_owner(boot_key=None),
            "has no boot key",
        ),
        (lambda: generate_payload(1), SIGNED_BUILD, "not an image for flash"),
        (lambda: build_signed_image(generate_payload(1)), None, "without a flash controller"),
    ],
)
def test_unbootable_image_is_rejected(load, create_image, built_owner, message):
    status, written, stderr_text = load(image=create_image(), built_owner=built_owner)
    assert (status, written, stderr_text.count("\n")) == (2, None, 1) and message in stderr_text


def test_new_owner_inherits_min_version(load, tmp_path):
    keys, image = write_keys(tmp_path), build_signed_image(generate_payload(1), version=1)
    status, _, stderr_text = load("--trust", keys.public, "--boot-key", keys.boot, image=image)
    assert status == 2 and "the minimum is 2" in stderr_text


def test_new_owner_cannot_drop_boot_key(load, tmp_path):
    status, written, stderr_text = load("--trust", write_keys(tmp_path).public)
    assert (status, written) == (2, None) and "give --boot-key too" in stderr_text


def test_load_cannot_toggle_signed_boot(load, tmp_path):
    assert "built without --trust" in load("--trust", write_keys(tmp_path).public, built_owner=Owner())[2]
    assert "must include --trust" in load("--min-version", 3)[2]
    assert "--image needs --flash" in load("--image", "image.bin")[2]
    assert not (tmp_path / "written").exists()
