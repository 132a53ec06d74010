from typing import Literal

import pytest

from liteseal.support.errors import InputError
from liteseal.support.toml import MAX_BYTES, TomlTable, read_toml


class Trigger(TomlTable):
    mark: int


class Step(TomlTable):
    do: Literal["spoof", "replay"]
    at: Trigger | None = None
    args: tuple[str, ...] = ()


class Script(TomlTable):
    name: str
    step: tuple[Step, ...] = ()


TEXT = """\
name = '''é [
do = "]" '''  # a [ comment

[[step]]
do = "spoof"
args = [
    "a", # ]
    "b\\"[",
]

[[step]]
at = { mark = 1 }
do = "replay"
"""


def read_script(tmp_path, content):
    path = tmp_path / "script.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_toml(path, Script)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings_are_equivalent(tmp_path, encoding, newline):
    document = read_script(tmp_path, TEXT.replace("\n", newline).encode(encoding))
    assert document.value == read_script(tmp_path, TEXT).value
    assert document.value.step[0].args == ("a", 'b"[')
    assert document.get_line_number("step", 1, "do") == 13


def test_no_break_spaces_are_preserved_only_in_strings(tmp_path):
    assert read_script(tmp_path, 'name\xa0=\xa0"a\xa0b"').value.name == "a\xa0b"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("name =", "nmae =", "line 1: unknown key 'nmae': did you mean 'name'?"),
        ('do = "replay"', 'Do = "replay"', "line 13, step 2: unknown key 'Do': did you mean 'do'?"),
        ("mark =", "marc =", "line 12, step 2: unknown key 'marc': did you mean 'mark'?"),
        ('do = "replay"', "", "line 11, step 2: the key 'do' is missing"),
        ('"replay"', '"reply"', "not 'reply': did you mean 'replay'?"),
        ('"a"', "1", "line 6, step 1: args must be text in quotes, not 1"),
        ('"spoof"', "spoof", "line 5: not valid TOML: spoof is no number, so it needs quotes"),
        ('"spoof"', "True", "line 5: not valid TOML: write true in lower case"),
        ('"spoof"', "\u201cspoof\u201d", "line 5: not valid TOML: \u201c is a curly"),
        ('"spoof"', "\u2018spoof\u2019", "line 5: not valid TOML: \u2018 is a curly"),
        ('"spoof"', '"spoof\u201d', "line 5: not valid TOML: \u201d is a curly"),
        ('"a"', "\u201ea\u201c", "line 7: not valid TOML: \u201e is a curly"),
        ('"spoof"', '"spoof', "line 5: not valid TOML: a quote is opened and not closed"),
        ('"spoof"', "'spoof", "line 5: not valid TOML: a quote is opened and not closed"),
        ('"spoof"', r'"C:\Users\bank.c"', r"line 5: not valid TOML: in double quotes a backslash starts"),
        ('"spoof"', r'"a\\b\src"', r"and \s is none"),
        ('"spoof"', r'"data\"', "line 5: not valid TOML: a backslash before the closing quote"),
        ("mark = 1", "mark = \u22121", "line 12: not valid TOML: the character U+2212 (minus sign)"),
        ("at =", "\u200bat =", "line 12: not valid TOML: the character U+200B (zero width space)"),
        ("name =", "```toml\nname =", "line 1: not valid TOML: ``` is a Markdown code fence"),
        ("at =", "do =", "line 13: not valid TOML: Cannot overwrite a value"),
    ],
)
def test_error_reports_line_number(tmp_path, old, new, message):
    with pytest.raises(InputError) as raised:
        read_script(tmp_path, TEXT.replace(old, new))
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"#" * (MAX_BYTES + 1), "larger than the limit"),
        (b"\nname = '\xe9'", "line 2: not UTF-8"),
        *((TEXT.encode(name), "is UTF-16 text") for name in ("utf-16", "utf-16-le", "utf-16-be")),
        (b"name = " + b"[" * 5000, "deeper than the limit of 16"),
        (b"name = " + b"{a = " * 5000, "deeper than the limit of 16"),
        (b"\na" + b".a" * 100_000 + b" = 1", "line 2: .* nesting limit of 16"),
        (b"[[a" + b' . "a"' * 10_000 + b"]]", "nesting limit of 16"),
        (b"name = { a" + b".'a'" * 10_000 + b" = 1 }", "nesting limit of 16"),
        (b"name = " + (b"{a" + b".a" * 15 + b" = ") * 16 + b"1" + b"}" * 16, "name must be text"),
        (b"name = 0x" + b"f" * 100_000, "longer than the limit of 1000"),
        (b'name = "' + b'\\"' * 100_000, "not valid TOML"),
        (b"", "the key 'name' is missing"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_invalid_file_is_rejected(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_script(tmp_path, content)


def test_nesting_limit_ignores_strings_and_comments(tmp_path):
    name = "a.[{" * 100
    assert read_script(tmp_path, f'# {name}\nname = "{name}"').value.name == name


def test_line_numbers_for_dotted_keys_and_subtables(tmp_path):
    text = 'name = "x"\n[[step]]\ndo = "spoof"\nat.mark = 1\n[[step]]\ndo = "spoof"\n[step.at]\nmark = 2\n'
    document = read_script(tmp_path, text)
    assert [document.get_line_number("step", index, "at", "mark") for index in (0, 1)] == [4, 8]
    assert [
        document.get_line_number("step", 1, "args"),
        document.get_line_number("step", 1, "at"),
        document.get_line_number("x"),
    ] == [5, 7, 0]


@pytest.mark.parametrize(
    ("toml_string", "message"),
    [
        (r'"src\bank.c"', r"src\x08ank.c; the backslash of \b made a control character"),
        (r'"src\new.c"', r"src\new.c; the backslash of \n made a control character"),
        (r"'src\bank.c'", r"src\bank.c; directories are separated by /"),
    ],
)
def test_windows_path_error_explains_backslash(tmp_path, toml_string, message):
    document = read_script(tmp_path, f"name = {toml_string}")
    with pytest.raises(InputError) as raised:
        document.resolve_path(document.value.name, "name")
    assert message in str(raised.value) and str(raised.value).isprintable()
