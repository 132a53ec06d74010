"""An SM2 reference model with the textbook affine formulas, independent of the core and the firmware.

Also defines the test inputs for both.
"""

import random

from liteseal.cores.sm2.curve import B, G, N, P

INFINITY = (0, 0)


def negate_point(point):
    return point[0], -point[1] % P


def add_points(p, q):
    if INFINITY in (p, q):
        return q if p == INFINITY else p
    if p == negate_point(q):
        return INFINITY
    delta_y, delta_x = (3 * p[0] ** 2 - 3, 2 * p[1]) if p == q else (q[1] - p[1], q[0] - p[0])
    slope = delta_y * pow(delta_x, -1, P)
    x = (slope**2 - p[0] - q[0]) % P
    return x, (slope * (p[0] - x) - p[1]) % P


def multiply_point(k, point=G):
    total = INFINITY
    for bit in f"{k:b}":
        total = add_points(total, total)
        if bit == "1":
            total = add_points(total, point)
    return total


def find_point(x):
    """Return the first curve point whose x coordinate is at least `x`."""
    while True:
        square = (x**3 - 3 * x + B) % P
        y = pow(square, (P + 1) // 4, P)
        if y * y % P == square:
            return x, y
        x += 1


def generate_edge_case_numbers(count):
    """Return `count` numbers whose words cause long carries and extreme reduction columns."""
    rng = random.Random(count)
    words = [0, 0, 1, 2**31, 2**32 - 2, 2**32 - 1, 2**32 - 1]
    return [sum(rng.choice([*words, rng.getrandbits(32)]) << 32 * i for i in range(8)) for _ in range(count)]


_RANDOM = random.Random(2)
POINT = multiply_point(_RANDOM.randrange(N))
SCALARS = {
    "one": 1,
    "two": 2,
    "last": N - 1,
    "short": 0xBEEF,
    "sparse": 2**255 + 2**100,
    "dense": 2**255 - 1,
    **{f"random {index}": _RANDOM.randrange(1, N) for index in range(3)},
}
OFF_CURVE_POINTS = [(G[0], G[1] ^ 1), (G[0], 0), (0, 1), (find_point(0)[0] + P, find_point(0)[1])]
