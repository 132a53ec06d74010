"""The SM4 S-box, implemented with composite-field arithmetic instead of a lookup table.

Like that of AES, it is an inversion in GF(2^8) between affine maps. The two standards build the field from
different polynomials, but all fields of one size differ only by a linear change of basis. So the
composite-field circuit of AES is reused, with different input and output maps.
"""

from amaranth import Module, Value

from liteseal.cores.aes.field import build_coordinate_map, combine_basis, gf_multiply, gf_power
from liteseal.cores.aes.sbox import invert_bytes
from liteseal.cores.sm4.constants import AFFINE_CONSTANT, apply_linear_map
from liteseal.cores.words import add_wire, repeat_byte

# In the field of AES: a root of SM4's polynomial, and a factor that cancels, since k / (k x) = 1 / x.
# Of the 2,040 such pairs this one needs the fewest LUTs, and only one in series before the first product.
_ROOT, _FACTOR = 0x23, 0xB1

_BASIS = [gf_power(_ROOT, exponent) for exponent in range(8)]
_COORDINATES = build_coordinate_map(_BASIS)
# The first constant, moved in front of the linear map.
_OFFSET = next(byte for byte in range(256) if apply_linear_map(byte) == AFFINE_CONSTANT)


def substitute_word(m: Module, word: Value) -> Value:
    """Apply the S-box to every byte of `word`."""
    inverted = invert_bytes(
        m,
        word ^ repeat_byte(_OFFSET, len(word)),
        input_map=lambda byte: gf_multiply(_FACTOR, combine_basis(_BASIS, apply_linear_map(byte))),
        output_map=lambda byte: apply_linear_map(_COORDINATES[gf_multiply(_FACTOR, byte)]),
    )
    return add_wire(m, inverted ^ repeat_byte(AFFINE_CONSTANT, len(word)), "substituted")
