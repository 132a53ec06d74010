"""Infers the extent of functions that assembly source defines without `.type` and `.size`."""

import struct
from collections.abc import Iterable
from typing import NamedTuple

# The opcode and destination register of `jal ra`.
_CALL_MASK, _CALL_BITS = 0xFFF, 0x0EF


class Label(NamedTuple):
    """A symbol in a code section. `is_entry_point` holds if it is global or typed as a function."""

    address: int
    size: int
    is_entry_point: bool


def _find_call_targets(code: bytes, start_address: int) -> set[int]:
    targets = set()
    # With compressed instructions, a call need not be aligned to a word.
    for alignment in (0, 2):
        aligned_code = code[alignment:]
        for index, (word,) in enumerate(struct.iter_unpack("<I", aligned_code[: len(aligned_code) & ~3])):
            if word & _CALL_MASK == _CALL_BITS:
                offset = word & 0xFF000 | word >> 9 & 0x800 | word >> 20 & 0x7FE
                targets.add(start_address + alignment + 4 * index + offset - (word >> 31 << 20))
    return targets


def infer_function_sizes(labels: Iterable[Label], code: bytes, start_address: int) -> dict[Label, int]:
    """Return the size of each function among the `labels` of size 0 in the section `code`.

    A function ends where the next one starts. A local label starts one only if it is called or no
    function precedes it, so that the labels of a loop do not split their function.
    """
    sizes: dict[Label, int] = {}
    section_end, sized_end = start_address + len(code), start_address
    open_label, call_targets = None, None
    for label in sorted(labels, key=lambda label: (label.address, -label.size, not label.is_entry_point)):
        if not sized_end <= label.address < section_end:
            continue
        if open_label and not label.size and not label.is_entry_point:
            call_targets = _find_call_targets(code, start_address) if call_targets is None else call_targets
            if label.address == open_label.address or label.address not in call_targets:
                continue
        if open_label:
            sizes[open_label] = label.address - open_label.address
        open_label, sized_end = None if label.size else label, label.address + label.size
    return sizes | ({open_label: section_end - open_label.address} if open_label else {})
