"""Parses and formats byte sizes such as `8K`."""

import re

from liteseal.support.errors import InputError

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
_UNITS = {"G": GIB, "M": MIB, "K": KIB}


def parse_size(text: str | int) -> int:
    """Parse `8192`, `8K`, `8 kB` or `8KiB` to bytes. Every unit is a power of two."""
    match = re.fullmatch(r"(\d{1,12}) *(?:([KMG])I?)?B?", str(text).strip().upper())
    if not match:
        raise InputError(f"{text!r} is not a size: write it like 8192, 8K or 8KiB")
    return int(match[1]) * _UNITS.get(match[2], 1)


def format_size(size: int) -> str:
    """Return the shortest exact form of `size` that `parse_size` accepts."""
    for unit, factor in _UNITS.items():
        if size and size % factor == 0:
            return f"{size // factor}{unit}"
    return str(size)
