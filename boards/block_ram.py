"""Replaces the contents of a block RAM in a routed ECP5 design, in nextpnr's text format.

A 512-word memory maps to one 36-bit-wide block RAM, but synthesis chooses the order of the bits. The memory
is therefore built with pseudorandom contents, in which each bit's column of 512 values is unique, and each
column is then located and replaced. Trellis's `ecpbram` works the same way, but the build that pip installs
cannot find its database.
"""

import re
from collections.abc import Sequence

_BRAM_INIT_PATTERN = re.compile(r"(\.bram_init \d+\n)([0-9a-f \n]+\n)")
_CHUNK_BITS, _CHUNKS_PER_WORD, _CHUNKS_PER_LINE = 9, 4, 8
_WORD_BITS = 32


def replace_contents(design: str, old_words: Sequence[int], new_words: Sequence[int]) -> str | None:
    """Return `design` with `old_words` replaced by `new_words`, or None if part of `old_words` is missing."""
    replacements = dict(
        zip(_split_bit_columns(old_words, _WORD_BITS), _split_bit_columns(new_words, _WORD_BITS), strict=True)
    )
    missing = set(replacements)

    def replace_block(block: re.Match[str]) -> str:
        chunks = [int(digits, 16) for digits in block[2].split()]
        columns = [
            column
            for chunk in range(_CHUNKS_PER_WORD)
            for column in _split_bit_columns(chunks[chunk::_CHUNKS_PER_WORD], _CHUNK_BITS)
        ]
        if replacements.keys().isdisjoint(columns):
            return block[0]
        missing.difference_update(columns)
        rows = zip(*(replacements.get(column, column) for column in columns), strict=True)
        chunks = [
            _pack_bits(row[start:][:_CHUNK_BITS]) for row in rows for start in range(0, len(row), _CHUNK_BITS)
        ]
        lines = (chunks[start:][:_CHUNKS_PER_LINE] for start in range(0, len(chunks), _CHUNKS_PER_LINE))
        return block[1] + "".join(" ".join(f"{chunk:03x}" for chunk in line) + "\n" for line in lines) + "\n"

    design = _BRAM_INIT_PATTERN.sub(replace_block, design)
    return None if missing else design


def _split_bit_columns(words: Sequence[int], bit_count: int) -> list[tuple[int, ...]]:
    return [tuple(word >> bit & 1 for word in words) for bit in range(bit_count)]


def _pack_bits(bits: Sequence[int]) -> int:
    return sum(bit << index for index, bit in enumerate(bits))
