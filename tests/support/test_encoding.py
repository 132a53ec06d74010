"""Every kind of text file that is saved as UTF-16 gets an error that names the encoding."""

import pytest

from liteseal import cli
from liteseal.support.encoding import decode_text
from liteseal.support.errors import InputError


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "command_line",
    [
        "image p.c --version 1 --sign input",
        "image --inspect p.bin --trust input",
        "image --inspect p.bin --boot-key input",
        "attack input",
        "bench --suite input",
        "bench . --script input --list",
        "cores --vectors sm3.jsonl",
    ],
)
def test_utf16_input_is_rejected(command_line, encoding, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("input", "sm3.jsonl"):
        (tmp_path / name).write_text("# a line\r\n", encoding=encoding)
    assert cli.main(command_line.split()) == 2
    assert " is UTF-16 text: save the file as UTF-8" in capsys.readouterr().err


def test_bom_and_line_ends_are_normalized():
    assert decode_text(b"\xef\xbb\xbfa\r\nb\rc\r\r\n\xc3\xa9", "file") == "a\nb\nc\n\xe9"


def test_invalid_byte_after_bom_reports_its_line():
    with pytest.raises(InputError, match="file, line 3: not UTF-8"):
        decode_text(b"\xef\xbb\xbf\n\n\xe9", "file")
