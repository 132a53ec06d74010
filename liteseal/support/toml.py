"""Reads a hand-written TOML file and validates it against a schema.

Scenarios and suites are written by hand, so every error names the file, the line and the key. That includes
errors detected after parsing, such as a missing program, so a `Document` retains its source text.
"""

import json
import os
import re
import shlex
import tomllib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from liteseal.support.encoding import decode_text
from liteseal.support.errors import InputError
from liteseal.support.sizes import KIB, format_size
from liteseal.support.text import escape_single_line, format_suggestion
from liteseal.support.toml_lines import TOKEN_PATTERN, Key, LineIndex, iter_tokens

MAX_BYTES = 256 * KIB
# tomllib's time is quadratic in the depth of a key, and its stack grows with the depth of a value.
_MAX_NESTING = 16
_MAX_WORD_LENGTH = 1000
_BACKSLASH_HINT = "write / or \\\\ for it, or put the text in 'single quotes'"
_TYPOGRAPHIC_QUOTE = re.compile("[\u2018-\u201f\u2032\u2033\u2039\u203a\xab\xbb\xb4`\uff02\uff07]")
_CLOSED_STRING_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|#.*""")

_EXPECTED_TYPES = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
}


def _reject_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return text


def _split_arguments(value: Any) -> Any:
    if isinstance(value, str):
        return shlex.split(value)
    return [str(word) if type(word) is int else word for word in value] if isinstance(value, list) else value


# Text that can be a path or an argument.
Text = Annotated[str, AfterValidator(_reject_nul)]
# A command line: a list of strings and integers, or one string that is split by shell rules.
Arguments = Annotated[tuple[Text, ...], BeforeValidator(_split_arguments)]
# One path or a list of them.
Paths = Annotated[
    tuple[Text, ...], BeforeValidator(lambda paths: [paths] if isinstance(paths, str) else paths)
]


class TomlTable(BaseModel):
    """Base class of schemas. An unknown key is an error that suggests the most similar field."""

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, data: Any) -> Any:
        field_names = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) else ():
            if key not in field_names:
                context = {"key": key, "suggestion": format_suggestion(key, field_names)}
                raise PydanticCustomError("unknown_key", "unknown key {key}", context)
        return data


@dataclass(frozen=True)
class Document[Schema: TomlTable]:
    """A parsed and validated file. `create_error` locates errors that the caller detects later."""

    path: Path
    text: str
    value: Schema

    @cached_property
    def _source(self) -> _Source:
        return _Source(self.path, self.text)

    def get_line_number(self, *keys: Key) -> int:
        """Return the line of a key path like `"step", 2, "target"`, or of its nearest defined ancestor."""
        return self._source.lines.get_line_number(keys)

    def create_error(self, message: str, *keys: Key) -> InputError:
        return self._source.create_error(keys, message)

    def resolve_path(self, text: str, *keys: Key, is_directory: bool = False) -> Path:
        """Resolve `text`, the value at `keys`, relative to this file. Raise `InputError` if it is absent."""
        path = self.path.parent / os.path.expanduser(text)  # noqa: PTH111 (Path's raises for an unknown user)
        if os.path.exists(path) and path.is_dir() == is_directory:  # noqa: PTH110 (and for a very long name)
            return path
        message = (
            f"{keys[-1]}: there is no {'directory' if is_directory else 'file'} {escape_single_line(path)}"
        )
        if escape := re.search(r"[\b\t\n\f\r]", text):
            escape_sequence = json.dumps(escape[0]).strip('"')
            message += f"; the backslash of {escape_sequence} made a control character: {_BACKSLASH_HINT}"
        elif "\\" in text:
            message += "; directories are separated by /, not by a backslash"
        raise self.create_error(message, *keys)


class _Source:
    """Valid TOML text, indexed to map key paths to line numbers."""

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._data = tomllib.loads(text)
        self.lines = LineIndex(text)

    def create_error(self, keys: Sequence[Key], message: str) -> InputError:
        line = self.lines.get_line_number(keys)
        location = f"{self._path}, line {line}" if line else str(self._path)
        if len(keys) > 1 and isinstance(keys[1], int) and isinstance(self._data[str(keys[0])][0], dict):
            location += f", {keys[0]} {keys[1] + 1}"
        return InputError(f"{location}: {message}")


def read_toml[Schema: TomlTable](
    path: Path, schema: type[Schema], max_bytes: int = MAX_BYTES
) -> Document[Schema]:
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(raw) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {format_size(max_bytes)}")
    # Text that is pasted from a web page has no-break spaces. They are preserved only in strings.
    text = TOKEN_PATTERN.sub(lambda token: " " if token[0] == "\xa0" else token[0], decode_text(raw, path))
    _check_limits(path, text)
    data = _parse_text(path, text)
    try:
        return Document(path, text, schema.model_validate(data))
    except ValidationError as error:
        # A misspelt key is reported as both unknown and missing. Prefer the former, which is the cause.
        details = min(error.errors(), key=lambda details: details["type"] != "unknown_key")
        raise _Source(path, text).create_error(*_describe_validation_error(details)) from None


def _check_limits(path: Path, text: str) -> None:
    key_part_count = 1
    for token, depth in iter_tokens(text):
        word = token[0]
        key_part_count = 1 if word in "[]{},=\n" else key_part_count + (word == ".")
        if key_part_count > _MAX_NESTING:
            cause = f"a key with more dotted parts than the nesting limit of {_MAX_NESTING}"
        elif depth > _MAX_NESTING:
            cause = f"lists and tables are nested deeper than the limit of {_MAX_NESTING}"
        elif len(word) > _MAX_WORD_LENGTH and word[0] not in "\"'#":
            cause = f"a key or number longer than the limit of {_MAX_WORD_LENGTH} characters"
        else:
            continue
        raise InputError(f"{path}, line {text.count('\n', 0, token.start()) + 1}: {cause}")


def _parse_text(path: Path, text: str) -> dict[str, Any]:
    try:
        # Without a later quote, tomllib would report an unclosed 'string at the end of the text.
        return tomllib.loads(f"{text}\n#'")
    except tomllib.TOMLDecodeError as error:
        lines = text.rstrip("\n").split("\n")
        line_number = min(error.lineno, len(lines))
        cause = escape_single_line(_describe_syntax_error(error, lines[line_number - 1]))
        raise InputError(f"{path}, line {line_number}: not valid TOML: {cause}") from None


def _describe_syntax_error(error: tomllib.TOMLDecodeError, line: str) -> str:
    """Name the cause of `error` in `line` if it is a common typing mistake, or else quote `error`."""
    unquoted, remainder = (
        _CLOSED_STRING_OR_COMMENT.sub("", line[: 4 * _MAX_WORD_LENGTH]),
        line[error.colno - 1 :],
    )
    if line.lstrip().startswith("```"):
        return "``` is a Markdown code fence: delete this line"
    if quote := _TYPOGRAPHIC_QUOTE.search(unquoted):
        return f'{quote[0]} is a curly or slanted quote: type a straight " instead'
    if re.search(r"Unescaped|hex value|Unicode scalar", error.msg):
        escape = f"\\{line[: error.colno - 1].rpartition('\\')[2][:1]}"
        return f"in double quotes a backslash starts an escape, and {escape} is none: {_BACKSLASH_HINT}"
    if '\\"' in unquoted:
        return f"a backslash before the closing quote keeps the text from ending: {_BACKSLASH_HINT}"
    if re.search("[\"']", unquoted) and not re.search("\"{3}|'{3}", line):
        return "a quote is opened and not closed"
    if remainder and not remainder[0].isascii() and not remainder[0].isalpha():
        name = unicodedata.name(remainder[0], "unnamed").lower()
        return f"the character U+{ord(remainder[0]):04X} ({name}) is allowed only inside quotes"
    if error.msg == "Invalid value" and (word := re.match(r"[^\s,#\]}]{1,80}", remainder)):
        if word[0].lower() in ("true", "false"):
            return f"write {word[0].lower()} in lower case"
        return f"{word[0]} is no number, so it needs quotes around it"
    position = "the end of the file" if error.pos >= len(error.doc) else f"column {error.colno}"
    return f"{error.msg} (at {position})"


def _describe_validation_error(details: ErrorDetails) -> tuple[Sequence[Key], str]:
    keys, kind, context = details["loc"], details["type"], details.get("ctx", {})
    name = next((key for key in reversed(keys) if isinstance(key, str)), "")
    if kind == "unknown_key":
        message = f"unknown key {context['key']!r:.80}{context['suggestion']}"
        return (*keys, context["key"]), message
    if kind == "missing":
        return keys, f"the key {name!r} is missing"
    if kind == "value_error":
        is_table_error = not keys or isinstance(keys[-1], int)
        return keys, str(context["error"]) if is_table_error else f"{name}: {context['error']}"
    actual = details["input"]
    if expected := _EXPECTED_TYPES.get(kind, context.get("expected")):
        message = f"{name} must be {expected}, not {actual!r:.80}"
        if kind == "literal_error" and isinstance(actual, str):
            message += format_suggestion(actual, re.findall(r"'(.*?)'", expected), min_similarity=0.6)
        return keys, message
    return keys, f"{name}: {details['msg'][0].lower()}{details['msg'][1:]}"
