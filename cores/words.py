"""Operations on whole words, which keep a core cheap to simulate.

Verilator spends one instruction per operation, whether on one bit or on 64, while synthesis turns
constant masks and shifts into plain wires. So bits are moved with masks here, never one by one.
"""

from collections.abc import Iterable
from functools import reduce
from operator import xor

from amaranth import Cat, Const, Module, Signal, Value


def add_wire(m: Module, value: Value, name: str = "wire") -> Signal:
    """Assign `value` to a new signal `name` in `m`, so that using it twice does not duplicate its logic."""
    signal = Signal(len(value), name=name)
    m.d.comb += signal.eq(value)
    return signal


def split_value(value: Value, width: int) -> list[Value]:
    """Split `value` into slices of `width` bits, least significant first."""
    return [value[start : start + width] for start in range(0, len(value), width)]


def xor_all(values: Iterable[Value]) -> Value:
    """XOR all `values` in a balanced tree."""
    terms = list(values)
    while len(terms) > 1:
        terms = [reduce(xor, terms[start : start + 2]) for start in range(0, len(terms), 2)]
    return terms[0]


def repeat_byte(byte: int, width: int) -> Const:
    """Return a constant of `width` bits with `byte` in every byte."""
    return Const(int.from_bytes(bytes([byte]) * (width // 8), "little"), width)


def shift_left_truncated(value: Value, distance: int) -> Value:
    """Shift `value` left by `distance` bits, keeping its width."""
    return value.shift_left(distance)[: len(value)]


def swap_bytes(value: Value) -> Value:
    """Reverse the byte order of `value`."""
    return Cat(*reversed(split_value(value, 8)))


# For each swap distance, the mask of the lower bit of each swapped pair in a byte.
SWAP_MASKS = {1: 0x55, 2: 0x33, 4: 0x0F}


def reflect_bytes(m: Module, value: Value) -> Value:
    """Reverse the bit order within each byte of `value`."""
    for distance, pattern in SWAP_MASKS.items():
        lower = repeat_byte(pattern, len(value))
        value = add_wire(
            m, shift_left_truncated(value & lower, distance) | (value.shift_right(distance) & lower)
        )
    return value


def transpose_bytes(m: Module, words: list[Value]) -> list[Value]:
    """Swap bit i of word j with bit j of word i, in every byte of the eight `words`. Self-inverse."""
    words = list(words)
    for distance, pattern in SWAP_MASKS.items():
        lower = repeat_byte(pattern, len(words[0]))
        upper = repeat_byte(pattern << distance, len(words[0]))
        for index in range(8):
            if not index & distance:
                first, second = words[index], words[index + distance]
                words[index] = add_wire(m, (first & lower) | shift_left_truncated(second & lower, distance))
                words[index + distance] = add_wire(
                    m, (first & upper).shift_right(distance) | (second & upper)
                )
    return words
