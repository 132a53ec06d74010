from pathlib import Path

import pytest

from liteseal.cli import main
from liteseal.firmware.toolchain.compiler import load_program
from liteseal.firmware.toolchain.image import build_board_image


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("prog.c").write_text("int main(void) { return 0; }\n")
    Path("in put.txt").write_bytes(b"packed")
    Path("keys").write_bytes(b"typed")


@pytest.mark.slow
def test_arguments_files_and_input_are_packed():
    assert main(["image", "prog.c", "--file", "in put.txt", "--stdin", "keys", "--", "--out", "x"]) == 0
    expected = build_board_image(load_program(["prog.c"]), ["--out", "x"], ["in put.txt"], b"typed")
    assert Path("prog.bin").read_bytes() == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--file", "absent"], "absent does not exist"),
        (["--stdin", "."], "is not a plain file"),
        (["--file", "keys", "--out", "keys"], "is one of the inputs"),
    ],
)
def test_invalid_input_overwrites_nothing(arguments, message, capsys):
    assert main(["image", "prog.c", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert Path("keys").read_bytes() == b"typed" and not Path("prog.bin").exists()
