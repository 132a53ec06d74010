"""Tests the comb tables, and the argument that the comb's additions hit no special case."""

from itertools import pairwise

from liteseal.cores.sm2 import comb
from liteseal.cores.sm2.curve import N
from tests.cores.sm2 import reference


def compute_entry_scalar(digit):
    """Return the multiple of G that the last table holds for `digit`."""
    return sum((1 if digit >> tooth & 1 else -1) << comb.SPACING * tooth for tooth in range(4))


LAST_ENTRIES = [compute_entry_scalar(digit) for digit in range(16)]


def generate_comb_scalars():
    """For each digit, yield an odd scalar below N that selects it in every table, in all rounds but two."""
    for digit in range(16):
        signs = int.from_bytes(bytes(0xFF * (digit >> tooth & 1) for tooth in (3, 2, 1, 0)) * 8)
        yield (2 * signs + 1) % 2**255


def test_last_addition_is_never_a_doubling():
    for e in LAST_ENTRIES:
        k = N + 2 * e
        signs = 2**255 + (k >> 1)
        digit = sum((signs >> comb.SPACING * tooth & 1) << tooth for tooth in range(4))
        assert k >= N or compute_entry_scalar(digit) != e


def test_adjacent_tables_differ_by_factor_2_pow_32():
    tables = comb.build_tables()
    assert tables[-1] == [reference.multiply_point(e % N) for e in LAST_ENTRIES]
    for table, lower in pairwise(tables):
        assert table == [reference.multiply_point(2**32, point) for point in lower]
