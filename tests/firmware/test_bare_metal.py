"""Images of firmware that has its own start-up code."""

import gzip
from pathlib import Path

import pytest

from liteseal.cli import main
from liteseal.firmware.boot.manifest import MANIFEST_BYTES
from liteseal.firmware.toolchain.compiler import load_program
from liteseal.firmware.toolchain.image import build_board_image
from liteseal.support import tools
from tests.boot_keys import write_keys
from tests.firmware.boot.images import build_signed_image
from tests.sim.helpers import EXAMPLES
from tests.sim.verilator.test_flash_boot import INFINITE_LOOP, boot_image, create_flash_with_update

# Prints the text at the start of `.text`, so a trampoline that does not restore those bytes is detected.
LATE_ENTRY_SOURCE = r"""
text:   .asciz "\xff\xff\xff\x7f\x01\x08\x80\x80 bare metal\n\n[exit 5]\n"
        .balign 4, 0
        .skip 2048
        .globl _start
_start: lla a0, text
        li a1, 0xf0001000
1:      lbu a2, 0(a0)
2:      beqz a2, 2b
        sw a2, 0(a1)
        addi a0, a0, 1
        j 1b
"""
LOOP_SOURCE = ".globl _start\n_start: j _start\n"


@pytest.fixture(autouse=True)
def change_to_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def link_firmware(source, linker_options="-N,-Ttext=0x40000000"):
    Path("firmware.S").write_text(source)
    flags = ["-march=rv32im", "-mabi=ilp32", "-nostdlib", f"-Wl,--no-relax,{linker_options}"]
    tools.run_command([tools.CROSS_GCC.require(), *flags, "firmware.S", "-o", "firmware.elf"])


def assert_rejected(arguments, message, capsys):
    paths = set(Path().iterdir())
    assert main(["image", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ") and message in line
    assert set(Path().iterdir()) == paths


@pytest.mark.slow
@pytest.mark.parametrize(
    "linker_options", ["-N,-Ttext=0x40000000", "-N,-Ttext=0x40000804", "-Ttext-segment=0x40000000"]
)
def test_signed_elf_starts_at_its_entry_point(linker_options, tmp_path):
    link_firmware(LATE_ENTRY_SOURCE, linker_options)
    assert main(["image", "firmware.elf", "--sign", str(write_keys(tmp_path).private), "--version", "1"]) == 0
    result = boot_image(Path("firmware.bin").read_bytes())
    assert (result.exit, result.stdout) == (5, b"\xff\xff\xff\x7f\x01\x08\x80\x80 bare metal\n")


@pytest.mark.slow
def test_example_confirms_itself_as_an_update(tmp_path):
    payload = build_board_image(load_program([EXAMPLES / "bare_metal.c"], ["-nostartfiles"]))
    chip = create_flash_with_update(tmp_path, build_signed_image(payload, version=2))
    assert boot_image(chip, stdin=b"u").stderr.endswith(b"version 2 from slot B, on trial\n")
    result = boot_image(chip)
    assert (result.stdout, result.stderr) == (b"confirmed\n", b"boot: starting version 2 from slot B\n")


def test_raw_binary_is_the_flash_payload():
    Path("firmware.bin").write_bytes(INFINITE_LOOP)
    assert main(["image", "firmware.bin", "--flash"]) == 0
    assert Path("firmware.image.bin").read_bytes()[MANIFEST_BYTES:] == INFINITE_LOOP
    assert Path("firmware.bin").read_bytes() == INFINITE_LOOP


def test_serial_image_replaces_only_an_earlier_image(capsys):
    link_firmware(LOOP_SOURCE)
    assert main(["image", "firmware.elf"]) == main(["image", "firmware.elf"]) == 0
    assert Path("firmware.bin").read_bytes().startswith(INFINITE_LOOP)
    Path("firmware.bin").write_bytes(INFINITE_LOOP)
    assert_rejected(["firmware.elf"], "--force", capsys)


@pytest.mark.parametrize(
    ("bss_address", "bss_bytes", "payload_bytes"),
    [(0x4000_0100, 16, 0x110), (0x4000_0100, 1 << 24, 4), (0x1000_0000, 16, 4)],
)
def test_only_small_bss_in_main_ram_is_stored(bss_address, bss_bytes, payload_bytes):
    Path("firmware.ld").write_text(
        "PHDRS { code PT_LOAD; variables PT_LOAD; }\n"
        "SECTIONS { .text 0x40000000 : { *(.text) } :code\n"
        f".bss {bss_address} : {{ *(.bss) }} :variables }}"
    )
    link_firmware(f"{LOOP_SOURCE}.bss\n.skip {bss_bytes}\n", "-Tfirmware.ld")
    assert build_board_image(load_program(["firmware.elf"])) == INFINITE_LOOP.ljust(payload_bytes, b"\0")


@pytest.mark.parametrize(
    ("linker_options", "message"),
    [
        ("-N,-Ttext=0x80000000", "link it for 0x40000000"),
        ("-N,-Ttext=0x40000000,-e,0x40000002", "misaligned entry point 0x40000002"),
        ("-N,-Ttext=0x20000000", "outside main RAM"),
        ("-N,-Ttext=0x40000000,-e,0x40001000", "no code at its entry point 0x40001000"),
    ],
)
def test_unbootable_elf_is_rejected(linker_options, message, capsys):
    link_firmware(LOOP_SOURCE, linker_options)
    assert_rejected(["firmware.elf"], message, capsys)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b":040000006F0000008D\n", "not an ELF"),
        (bytes(64), "00 00 00 00, are not an RV32IM instruction"),
        (b"\x6f\x00", "are not an RV32IM instruction"),
        (b"\x01\xa0", "--cpu"),
        (gzip.compress(INFINITE_LOOP, mtime=0), "gzip"),
        (b"LiteSeal\x01\0\0\0", "already a flash image"),
    ],
)
def test_unbootable_binary_is_rejected(content, message, capsys):
    Path("input.img").write_bytes(content)
    assert_rejected(["input.img"], message, capsys)


def test_compressed_instruction_is_accepted_for_its_cpu():
    Path("firmware.bin").write_bytes(b"\x01\xa0")
    assert main(["image", "firmware.bin", "--cpu", "imac"]) == 0


@pytest.mark.parametrize("name", ["firmware.elf", "raw.bin"])
@pytest.mark.parametrize("options", ["-- x", "--env A=1", "--file firmware.S", "--stdin firmware.S"])
def test_program_inputs_are_rejected(name, options, capsys):
    link_firmware(LOOP_SOURCE)
    Path("raw.bin").write_bytes(INFINITE_LOOP)
    assert_rejected([name, *options.split()], "cannot be given arguments", capsys)
