"""SM4's constants, from the formulas that define them."""

_FIELD_POLYNOMIAL = 0x1F5
_AFFINE_ROW = 0xA7

AFFINE_CONSTANT = 0xD3
ROUNDS = 32
FK = (0xA3B1BAC6, 0x56AA3350, 0x677D9197, 0xB27022DC)
CK = tuple(int.from_bytes(bytes(7 * (4 * i + j) % 256 for j in range(4)), "big") for i in range(ROUNDS))


def apply_linear_map(x: int) -> int:
    """Apply the linear part of the S-box's affine map, which precedes and follows the inversion, to `x`."""
    rows = ((_AFFINE_ROW << bit | _AFFINE_ROW >> (8 - bit)) for bit in range(8))
    return sum(((row & x).bit_count() & 1) << bit for bit, row in enumerate(rows))


def _compute_inverses() -> dict[int, int]:
    """Map each element of GF(2^8) to its inverse, using the powers of the generator x."""
    powers = [1]
    while len(powers) < 255:
        doubled = powers[-1] << 1
        powers.append(doubled ^ _FIELD_POLYNOMIAL if doubled >> 8 else doubled)
    return {0: 0} | {power: powers[-exponent] for exponent, power in enumerate(powers)}


_INVERSES = _compute_inverses()
SBOX = tuple(
    apply_linear_map(_INVERSES[apply_linear_map(x) ^ AFFINE_CONSTANT]) ^ AFFINE_CONSTANT for x in range(256)
)
