import struct
from pathlib import Path

import pytest

from liteseal.firmware.toolchain.image import build_board_image
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.renode import platform
from liteseal.sim.renode import session as renode_session
from liteseal.sim.runs import Run
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from tests.firmware import samples


@pytest.mark.slow
@pytest.mark.usefixtures("needs_renode")
def test_board_image_uses_bundled_files_and_uart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    Path("data/in.txt").write_text("packed")
    program = Program.read(samples.compile_sample("packed"))
    image = build_board_image(
        program, ["data/in.txt", ""], ["./data/in.txt"], b"typed\n", {"MODE": "a=b", "EMPTY": ""}
    )
    # The BIOS would take minutes. The ROM loads the same bytes, and the SoC then reports no host device.
    elf = bytearray(program.path.read_bytes())
    (table_offset,) = struct.unpack_from("<I", elf, 28)
    # Replace the program headers by one PT_LOAD, for the image at the end of the file.
    struct.pack_into(
        "<6I", elf, table_offset, 1, len(elf), MAIN_RAM_BASE, MAIN_RAM_BASE, len(image), len(image)
    )
    struct.pack_into("<H", elf, 44, 1)
    Path("image.elf").write_bytes(elf + image)
    constants = platform.read_register_constants() | {"CSR_FEATURES_PRESENT_HOST": 0}
    monkeypatch.setattr(platform, "read_register_constants", lambda: constants)

    result = renode_session.run(SoCConfig(), Run(Path("image.elf"), max_cycles=500_000))
    *lines, exit_line = result.stdout.decode().splitlines()
    assert lines == [
        "3 arguments, dirty 0, input typed",
        "a=b, []",
        "data/in.txt: packed",
        "data/in.txt: ",
        "moved: packed and less",
        "null -1 1",
        "warning: fsync is not supported on this SoC, and fails",
        "fsync -1",
        "15 bytes, removed 0",
    ]
    assert Path("data/in.txt").read_text() == "packed"
    if exit_line == "[exit ":
        pytest.xfail("without a host device, Renode's output ends before the exit status")
    assert exit_line == "[exit 42]"
