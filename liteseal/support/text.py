"""Text from users and their programs: splitting lists, suggesting names, and escaping for display.

A file name or a program's output may contain control characters, which a terminal would interpret. They are
replaced by backslash escapes.
"""

import difflib
from collections.abc import Iterable

# Bounds the time of the comparison, which is quadratic.
_MAX_COMPARED_CHARACTERS = 80


def split_comma_list(text: str) -> list[str]:
    """Return the stripped items of `text`. A leading or trailing comma is ignored."""
    return [item.strip() for item in text.strip(", ").split(",")]


def format_suggestion(name: str, candidates: Iterable[str], min_similarity: float = 0) -> str:
    """Return a message suffix that suggests the candidate most similar to `name`, or "" if there is none."""
    candidates_by_key = {candidate.lower(): candidate for candidate in candidates}
    matches = difflib.get_close_matches(
        name[:_MAX_COMPARED_CHARACTERS].lower(), candidates_by_key, n=1, cutoff=min_similarity
    )
    return f": did you mean {candidates_by_key[matches[0]]!r}?" if matches else ""


def escape_unprintable(text: str) -> str:
    """Return `text` with every unprintable character except newline escaped."""
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)


def escape_single_line(name: object) -> str:
    """Like `escape_unprintable`, but also escape newlines. For a `name` or a path."""
    return escape_unprintable(str(name)).replace("\n", "\\n")
