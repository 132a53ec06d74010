"""The file of `run --flash-state`, with the simulator replaced by a function that writes to the chip."""

from pathlib import Path

import pytest

from liteseal.cli import main
from liteseal.sim.runs import Ending, Result
from liteseal.sim.verilator import flash_boot
from tests.boot_keys import SMALL_LAYOUT

COMMAND = ["run", "--flash", "image.bin", "--flash-size", "2M", "--flash-state"]


@pytest.fixture(autouse=True)
def fake_simulator(tmp_path, monkeypatch):
    """Each run decrements the first byte of the minimum version and of the storage."""

    def run(_config, request):
        chip = bytearray(request.image.read_bytes())
        chip[SMALL_LAYOUT.minimum_offset] -= 1
        chip[SMALL_LAYOUT.storage_offset] -= 1
        request.image.write_bytes(chip)
        if chip[SMALL_LAYOUT.first_slot :].startswith(b"interrupt"):
            raise KeyboardInterrupt
        return Result(Ending.EXIT, 0, cycles=0, instructions=0)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(flash_boot, "run", run)


def test_minimum_and_storage_persist_across_images_and_interrupts():
    for image, status in ((b"a long first image", 0), (b"interrupt", 130), (b"third", 0)):
        Path("image.bin").write_bytes(image)
        assert main([*COMMAND, "chip"]) == status
    chip = Path("chip").read_bytes()
    assert len(chip) == SMALL_LAYOUT.chip_bytes and chip[SMALL_LAYOUT.first_slot :].startswith(b"third\xff")
    assert chip[SMALL_LAYOUT.minimum_offset] == chip[SMALL_LAYOUT.storage_offset] == 0xFF - 3


@pytest.mark.parametrize(
    "arguments", [["notes.txt"], ["notes.txt", "--force"], ["image.bin"], ["."], ["chip", "--stats", "chip"]]
)
def test_other_files_are_not_replaced(arguments):
    for name in ("image.bin", "notes.txt"):
        Path(name).write_text("text")
    assert main([*COMMAND, *arguments]) == 2
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "image.bin": "text",
        "notes.txt": "text",
    }
