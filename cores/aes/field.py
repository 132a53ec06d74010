"""Arithmetic in the field of AES, GF(2^8), for computing constants."""

from collections.abc import Sequence
from functools import reduce
from operator import xor

MODULUS = 0x11B


def gf_multiply(*factors: int) -> int:
    """Return the product of `factors` in GF(2^8)."""
    product = 1
    for factor in factors:
        addend, product = product, 0
        for bit in range(8):
            product ^= addend * (factor >> bit & 1)
            addend = addend << 1 ^ MODULUS * (addend >> 7)
    return product


def gf_power(base: int, exponent: int) -> int:
    """Return `base` raised to `exponent` in GF(2^8)."""
    return gf_multiply(*[base] * exponent)


def combine_basis(basis: Sequence[int], bits: int) -> int:
    """Return the sum of the elements of `basis` that the mask `bits` selects."""
    return reduce(xor, (element for index, element in enumerate(basis) if bits >> index & 1), 0)


def build_coordinate_map(basis: Sequence[int]) -> dict[int, int]:
    """Map each element in the span of `basis` to its coordinates, as a bit mask."""
    return {combine_basis(basis, bits): bits for bits in range(1 << len(basis))}
