"""Arithmetic on polynomials over GF(2), from which GHASH's multipliers are built.

Bit i of a value is the coefficient of x^i, so a sum is an XOR and a product has no carries. Karatsuba's
method forms a product from three of half the width, where the schoolbook method needs four.
"""

from amaranth import Cat, Module, Mux, Value

from liteseal.cores.words import add_wire, split_value, xor_all

# x^128 = x^7 + x^2 + x + 1
_REDUCTION_EXPONENTS = (0, 1, 2, 7)
# At this width and below, Karatsuba's additions take more LUTs than they save.
_SCHOOLBOOK_BITS = 8


def multiply_carryless(m: Module, a: Value, b: Value) -> Value:
    """Return the product of the polynomials `a` and `b`, which have the same width."""
    if len(a) > _SCHOOLBOOK_BITS:
        return combine_subproducts(m, *compute_subproducts(m, a, b))
    return add_wire(m, xor_all(Mux(bit, a, 0).shift_left(index) for index, bit in enumerate(b)))


def compute_subproducts(m: Module, a: Value, b: Value) -> list[Value]:
    """Return Karatsuba's low, high and middle half-width products of `a` and `b`."""
    (a_low, a_high), (b_low, b_high) = split_value(a, len(a) // 2), split_value(b, len(b) // 2)
    factors = [(a_low, b_low), (a_high, b_high), (add_wire(m, a_low ^ a_high), add_wire(m, b_low ^ b_high))]
    return [multiply_carryless(m, *pair) for pair in factors]


def combine_subproducts(m: Module, low: Value, high: Value, middle: Value) -> Value:
    """Return the full product from Karatsuba's `low`, `high` and `middle` subproducts."""
    half = (len(low) + 1) // 2
    # The two inner quarters of the result have this sum in common.
    shared = add_wire(m, low[half:] ^ high[:half])
    second = shared ^ low[:half] ^ middle[:half]
    third = shared ^ high[half:] ^ middle[half:]
    return add_wire(m, Cat(low[:half], second, third, high[half:]))


def reduce_polynomial(m: Module, polynomial: Value) -> Value:
    """Return `polynomial` modulo the field polynomial."""
    while len(polynomial) > 128:
        folded = [polynomial[128:].shift_left(exponent) for exponent in _REDUCTION_EXPONENTS]
        polynomial = add_wire(m, xor_all([polynomial[:128], *folded]))
    return polynomial
