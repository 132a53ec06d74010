"""Escapes user-supplied text in file names and CSV cells."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

from liteseal.support.cache import compute_digest

_FORMULA_PREFIXES = ("=", "+", "-", "@")


def sanitize_file_name(name: str) -> str:
    """Return `name` as a safe file name. A changed name gets a digest as suffix, to stay unique."""
    sanitized = re.sub(r"[^\w+-]", "_", name, flags=re.ASCII)[:80]
    return name if sanitized == name else f"{sanitized}-{compute_digest(name)[:6]}"


def format_csv(rows: Sequence[Mapping[str, object]]) -> str:
    """Format `rows` with one column per key. Text that looks like a formula gets a leading apostrophe."""
    column_names = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_escape_formula, column_names))
    writer.writerows([_escape_formula(row.get(name)) for name in column_names] for row in rows)
    return text.getvalue()


def _escape_formula(value: object) -> object:
    if isinstance(value, str) and (value.lstrip().startswith(_FORMULA_PREFIXES) or value[:1] in ("\t", "\r")):
        return f"'{value}"
    return value
