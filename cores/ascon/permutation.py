"""One round of the Ascon permutation.

A round adds a constant, passes each column of five bits through an S-box, and diffuses each 64-bit lane by
XORing it with two rotations of itself.
"""

from amaranth import Cat, Module, Value

from liteseal.cores.words import add_wire

ROUNDS = 12
ROTATIONS = ((19, 28), (61, 39), (1, 6), (10, 17), (7, 41))


def apply_round(m: Module, lanes: list[Value], round_index: Value) -> list[Value]:
    """Return the five 64-bit `lanes` after round `round_index`, a 4-bit value from 0 to 11."""
    x0, x1, x2, x3, x4 = lanes
    x2 = add_wire(m, x2 ^ Cat(round_index, ~round_index))

    # The S-box is Keccak's chi between two affine maps.
    x = [add_wire(m, x0 ^ x4), x1, add_wire(m, x2 ^ x1), x3, add_wire(m, x4 ^ x3)]
    y = [add_wire(m, x[i] ^ (~x[(i + 1) % 5] & x[(i + 2) % 5])) for i in range(5)]
    substituted = [add_wire(m, lane) for lane in (y[0] ^ y[4], y[1] ^ y[0], ~y[2], y[3] ^ y[2], y[4])]

    return [
        add_wire(m, lane ^ lane.rotate_right(first) ^ lane.rotate_right(second))
        for lane, (first, second) in zip(substituted, ROTATIONS, strict=True)
    ]
