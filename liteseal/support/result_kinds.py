"""Identifies the kind of a result file, such as `overhead` or `stats`, without parsing it as a record."""

import json
from pathlib import Path
from typing import Any

from liteseal.support.outputs.file import read_header

# Earlier releases wrote no `kind`. Of their files, each kind is the only one with all of these keys.
_LEGACY_KEYS = {
    "overhead": {"swept", "runs"},
    "linux": {"kernel", "summaries"},
    "accelerators": {"cycles", "code_bytes"},
    "vectors": {"vectors", "backend"},
    "speed": {"runs", "mean_ratio"},
    "attack": {"scenarios", "campaign"},
    "faults": {"socs", "rate"},
    "schemes": {"schemes"},
    "profile": {"functions", "data"},
    "stats": {"ending", "counters"},
    "build": {"board", "device"},
    "dump": {"key", "tag_bytes"},
}


def get_result_kind(content: object) -> str | None:
    """Return the kind of the parsed JSON `content`, or None if it is not a result file."""
    match content:
        case {"format": int(), "kind": str(kind), "tools": dict()}:
            return kind
        case {"format": int(), "config": dict(), "tools": dict(), **other_keys} if "kind" not in other_keys:
            return next((kind for kind, keys in _LEGACY_KEYS.items() if keys <= other_keys.keys()), None)
    return None


def load_result_file(path: Path) -> dict[str, Any]:
    """Return the content of the result file `path` with its `kind`, or an empty dict for any other file."""
    try:
        # Check the header first, so that a large file of another format is not read.
        content = json.loads(path.read_bytes()) if b'"format"' in read_header(path) else None
    except OSError, ValueError, RecursionError:
        return {}
    kind = get_result_kind(content)
    return content | {"kind": kind} if content and kind else {}
