import pytest

from liteseal import cli
from liteseal.support.text import escape_single_line, escape_unprintable


def test_only_control_characters_are_escaped():
    assert escape_unprintable("é\b\x1b[2J\x9b\u202e\n中") == "é\\x08\\x1b[2J\\x9b\\u202e\n中"
    assert escape_single_line("a\nb\r") == "a\\nb\\r"


@pytest.mark.parametrize(
    "arguments",
    [["run", "{}.c"], ["attack", "{}.toml"], ["bench", "--suite", "{}"], ["doctor", "{}"], ["{}"]],
)
def test_error_messages_escape_control_characters(arguments, capsys):
    assert cli.main([argument.format("a\b\x1b[2J\rz") for argument in arguments]) == 2
    message = capsys.readouterr().err
    assert message.startswith("error: ") and message[:-1].isprintable()
