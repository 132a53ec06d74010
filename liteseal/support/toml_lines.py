"""Maps the key paths of a valid TOML text to line numbers, which `tomllib` reports only for syntax errors."""

import itertools
import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

type Key = str | int
type KeyPath = tuple[Key, ...]

# Strings and comments come first, so that the punctuation and newlines in them are skipped.
TOKEN_PATTERN = re.compile(
    r'''"""(?:\\.|[^\\])*?(?:"{3,5}|\\?\Z)|'{3}.*?(?:'{3,5}|\Z)|"(?:\\.|[^"\\])*"?|'[^']*'?|#[^\n]*'''
    r"|[][{}.,=\n\xa0]|[\w-]+",
    re.DOTALL,
)


class LineIndex:
    """The line that defines each key path of `text`, such as `("step", 2, "target")`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._spans: dict[KeyPath, tuple[int, int]] = {}
        last_indices: dict[KeyPath, int] = {}
        table: KeyPath = ()
        for span in itertools.pairwise(_iter_statement_offsets(text)):
            statement = text[slice(*span)]
            paths = list(_iter_key_paths(tomllib.loads(statement)))
            if statement.lstrip().startswith("["):
                table = _resolve_table_header(paths[-1], last_indices)
                paths = [table[: length + 1] for length in range(len(table))]
            else:
                paths = [table + path for path in paths]
            for path in paths:
                self._spans.setdefault(path, span)

    def get_line_number(self, keys: Sequence[Key]) -> int:
        """Return the line of `keys`, or 0. Undefined keys, such as pydantic's union tags, are skipped."""
        path: KeyPath = ()
        for key in keys:
            if (*path, key) in self._spans:
                path += (key,)
        if not path:
            return 0
        start, end = self._spans[path]
        # In a statement of several lines, a key that occurs once is more exact than the first line.
        matches = list(re.finditer(rf"\b{re.escape(str(path[-1]))}\b[\"']?\s*=", self._text[start:end]))
        return self._text.count("\n", 0, start + (matches[0].start() if len(matches) == 1 else 0)) + 1


def iter_tokens(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Yield each token of `text`, with the number of brackets and braces that are open after it."""
    depth = 0
    for token in TOKEN_PATTERN.finditer(text):
        depth = max(depth + (token[0] in ("[", "{")) - (token[0] in ("]", "}")), 0)
        yield token, depth


def _iter_statement_offsets(text: str) -> Iterator[int]:
    yield 0
    yield from (token.end() for token, depth in iter_tokens(text + "\n") if token[0] == "\n" and not depth)


def _iter_key_paths(value: Any, prefix: KeyPath = ()) -> Iterator[KeyPath]:
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*prefix, key)
            yield from _iter_key_paths(child, (*prefix, key))


def _resolve_table_header(header: KeyPath, last_indices: dict[KeyPath, int]) -> KeyPath:
    """Return the path of the table that `header` opens. The index of a `[[step]]` appends to that array."""
    table: KeyPath = ()
    for key in header:
        if isinstance(key, int):
            last_indices[table] = last_indices.get(table, -1) + 1
            return (*table, last_indices[table])
        table += (last_indices[table], key) if table in last_indices else (key,)
    return table
