"""The AES S-box, implemented with composite-field arithmetic instead of a lookup table.

The S-box is an inversion in GF(2^8), followed by an affine map. A lookup table is large in an FPGA. But
GF(2^8) can be represented as pairs of elements of GF(16), and those as pairs from GF(4), which reduces the
inversion to a few small products. That is the composite field GF(((2^2)^2)^2). Any number of bytes are
processed together, bit-sliced.

Each field has a normal basis over the one below: (W, W^2), (Z, Z^4) and (Y, Y^16), all of them
elements of the AES field itself. For x = a Y + b Y^16,

    norm = x^17 = a b (Y + Y^16)^2 + (a + b)^2 Y^17        (in GF(16))
    1/x  = (b Y + a Y^16) / norm

A product in GF(16) is three in GF(4), by Karatsuba, and a bit of one of those fits one LUT4.
Everything between the products is linear, and is computed here from W, Z and Y.

A plane holds the same bit of every byte.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations

from amaranth import Cat, Const, Module, Value

from liteseal.cores.aes.field import build_coordinate_map, combine_basis, gf_multiply, gf_power
from liteseal.cores.words import add_wire, repeat_byte, split_value, transpose_bytes, xor_all

AFFINE_CONSTANT = 0x63

# A map of bytes that is linear over GF(2).
LinearMap = Callable[[int], int]

# Any generators of the three fields are valid. These need the fewest XORs.
W, Z, Y = 0xBC, 0x0C, 0x0A

_GF4_BASIS = (W, gf_power(W, 2))
_GF16_BASIS = [gf_multiply(z, w) for z in (Z, gf_power(Z, 4)) for w in _GF4_BASIS]
_GF16_BITS = build_coordinate_map(_GF16_BASIS)
_GF256_BITS = build_coordinate_map(
    [gf_multiply(y, element) for y in (Y, gf_power(Y, 16)) for element in _GF16_BASIS]
)
# The contribution of each of the six planes from `_multiply_planes` to the product in GF(16).
_PRODUCT_WEIGHTS = [
    gf_multiply(weight, w)
    for weight in (gf_power(Z, 2) ^ gf_power(Z, 5), gf_power(Z, 8) ^ gf_power(Z, 5), gf_power(Z, 5))
    for w in _GF4_BASIS
]


def substitute_byte(byte: int) -> int:
    """Return the S-box value of the constant `byte`, computed from the definition."""
    return _apply_affine_map(gf_power(byte, 254)) ^ AFFINE_CONSTANT


def sub_bytes(m: Module, value: Value) -> Value:
    """Apply the S-box to every byte of `value`."""
    inverted = invert_bytes(m, value, input_map=lambda byte: byte, output_map=_apply_affine_map)
    return add_wire(m, inverted ^ repeat_byte(AFFINE_CONSTANT, len(value)), "substituted")


def invert_bytes(m: Module, value: Value, input_map: LinearMap, output_map: LinearMap) -> Value:
    """Compute `output_map(1 / input_map(x))` for every byte x of `value`.

    Both linear maps are merged with the changes of basis.
    """
    padded = add_wire(m, Cat(value, Const(0, -len(value) % 64)))
    planes = transpose_bytes(m, split_value(padded, len(padded) // 8))
    return Cat(*transpose_bytes(m, _invert_planes(m, planes, input_map, output_map)))[: len(value)]


def _invert_planes(m: Module, x: list[Value], input_map: LinearMap, output_map: LinearMap) -> list[Value]:
    halves = [divmod(_GF256_BITS[input_map(1 << bit)], 16) for bit in range(8)]
    linear_forms = _build_linear_map(
        m,
        x,
        [
            _get_karatsuba_factors(a) | _get_karatsuba_factors(b) << 6 | _compute_square_term(a ^ b) << 12
            for b, a in halves
        ],
        16,
    )
    a, b, square_term = linear_forms[:6], linear_forms[6:12], linear_forms[12:]

    trace = Y ^ gf_power(Y, 16)
    product_term = [_GF16_BITS[gf_multiply(weight, trace, trace)] for weight in _PRODUCT_WEIGHTS]
    norm = _build_linear_map(m, _multiply_planes(m, a, b) + square_term, [*product_term, 1, 2, 4, 8], 4)

    inverses = [_GF16_BITS[gf_power(combine_basis(_GF16_BASIS, bits), 14)] for bits in range(16)]
    inverse = _build_lookup(m, norm, [_get_karatsuba_factors(bits) for bits in inverses], 6)

    images = [output_map(gf_multiply(weight, y)) for y in (Y, gf_power(Y, 16)) for weight in _PRODUCT_WEIGHTS]
    return _build_linear_map(m, _multiply_planes(m, b, inverse) + _multiply_planes(m, a, inverse), images, 8)


def _get_karatsuba_factors(bits: int) -> int:
    """Return the Karatsuba operands of the GF(16) element `bits`: its two halves and their sum."""
    return bits | ((bits ^ bits >> 2) & 3) << 4


def _compute_square_term(bits: int) -> int:
    return _GF16_BITS[gf_multiply(gf_power(combine_basis(_GF16_BASIS, bits), 2), gf_power(Y, 17))]


def _apply_affine_map(byte: int) -> int:
    spread = byte ^ byte << 1 ^ byte << 2 ^ byte << 3 ^ byte << 4
    return (spread ^ spread >> 8) & 0xFF


def _multiply_planes(m: Module, p: list[Value], q: list[Value]) -> list[Value]:
    """Compute the three GF(4) products of `p` and `q`, as two planes each."""
    planes: list[Value] = []
    for low in (0, 2, 4):
        shared = add_wire(m, (p[low] ^ p[low + 1]) & (q[low] ^ q[low + 1]))
        planes += [add_wire(m, (p[bit] & q[bit]) ^ shared) for bit in (low, low + 1)]
    return planes


def _build_lookup(m: Module, planes: list[Value], table: Sequence[int], width: int) -> list[Value]:
    """Evaluate `table`, which must map 0 to 0, in algebraic normal form over `planes`."""
    monomials: dict[int, Value] = {}
    for bit, plane in enumerate(planes):
        monomials |= {bits | 1 << bit: add_wire(m, term & plane) for bits, term in monomials.items()}
        monomials[1 << bit] = plane
    coefficients = list(table)
    for bit in range(len(planes)):
        for bits in range(len(table)):
            if bits >> bit & 1:
                coefficients[bits] ^= coefficients[bits ^ 1 << bit]
    return _build_linear_map(m, list(monomials.values()), [coefficients[bits] for bits in monomials], width)


def _build_linear_map(m: Module, planes: list[Value], images: Sequence[int], width: int) -> list[Value]:
    """Build the linear map in which `planes[i]` flips the output bits `images[i]`, sharing common sums."""
    terms = list(planes)
    rows = [{index for index, image in enumerate(images) if image >> bit & 1} for bit in range(width)]
    while True:
        pairs = Counter(pair for row in rows for pair in combinations(sorted(row), 2))
        if max(pairs.values(), default=0) < 2:
            return [add_wire(m, xor_all(terms[index] for index in sorted(row))) for row in rows]
        first, second = max(pairs, key=pairs.__getitem__)
        rows = [row ^ {first, second, len(terms)} if {first, second} <= row else row for row in rows]
        terms.append(add_wire(m, terms[first] ^ terms[second]))
