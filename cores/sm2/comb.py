"""The precomputed tables of the fixed-base comb method, with which the SM2 core multiplies the generator G.

Most of a point multiplication is doublings. Those of G are constant, so they can be precomputed.
Write an odd k as the sum of ±2^i for i from 0 to 255, with a plus where 2^255 + (k >> 1) has a one. A *comb*
selects every eighth of these terms, one with each of its 32 teeth. Four adjacent teeth give one of 16 sums,
whose products with G are tabulated. So eight additions accumulate all selected terms. The comb then moves
one bit down, and the sum is doubled. In total that is 63 additions and 7 doublings, for any k.

No addition hits a special case. Its two points are equal or opposite only if the terms so far, under some
signs, add up to a multiple of N. That is not 0, since the largest term exceeds the others' sum, so it is ±N.
N is odd, so the term 2^0 is among them, and this is the last addition. That leaves k = N + 2 e for the 16
entries e of the last table, and a test shows that none of these k selects its own e.
"""

from functools import cache

from liteseal.cores.sm2.curve import BITS, G, P
from liteseal.cores.sm2.instructions import DIGIT_BITS, TABLE_ENTRIES

TEETH = 32
SPACING = BITS // TEETH

AffinePoint = tuple[int, int]


@cache
def build_tables() -> list[list[AffinePoint]]:
    """Return the tables, top teeth first. Bit i of an entry's index is the sign of its i-th lowest tooth."""
    powers = [G]
    while len(powers) < BITS:
        powers.append(_add_points(powers[-1], powers[-1]))
    teeth = powers[::SPACING]
    return [
        [_sum_signed_points(teeth[lowest : lowest + DIGIT_BITS], digit) for digit in range(TABLE_ENTRIES)]
        for lowest in reversed(range(0, TEETH, DIGIT_BITS))
    ]


def _sum_signed_points(points: list[AffinePoint], signs: int) -> AffinePoint:
    total, *rest = ((x, y if signs >> index & 1 else P - y) for index, (x, y) in enumerate(points))
    for point in rest:
        total = _add_points(total, point)
    return total


def _add_points(p: AffinePoint, q: AffinePoint) -> AffinePoint:
    delta_y, delta_x = (3 * p[0] ** 2 - 3, 2 * p[1]) if p == q else (q[1] - p[1], q[0] - p[0])
    slope = delta_y * pow(delta_x, -1, P)
    x = (slope**2 - p[0] - q[0]) % P
    return x, (slope * (p[0] - x) - p[1]) % P
