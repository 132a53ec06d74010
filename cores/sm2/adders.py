"""Wide adders, from short carry chains.

An FPGA places a carry chain in one row. With 256-bit chains, every signal that is shifted by half an operand
must run along those rows, and routing fails from congestion. Short chains can be placed to suit the wiring.
"""

from amaranth import Cat, Const, Module, Value

from liteseal.cores.words import add_wire

CHAIN_BITS = 66


def add_wide(m: Module, a: Value, b: Value, carry: Value | int = 0, *, chain_bits: int = CHAIN_BITS) -> Value:
    """Return a + b + carry, one bit wider than `a`. `b` must not be wider than `a`."""
    b, carry = _zero_extend(b, len(a)), Value.cast(carry)
    chain_count = -(-len(a) // chain_bits)
    bounds = [len(a) * chain // chain_count for chain in range(chain_count + 1)]
    sums = []
    for chain in range(chain_count):
        x, y = (number[bounds[chain] : bounds[chain + 1]] for number in (a, b))
        total = add_wire(m, Cat(1, x) + Cat(carry, y), "chain")
        sums.append(total[1:-1])
        # The carry skips an inner chain, so that no path is more than two chains long.
        is_inner = 0 < chain < chain_count - 1
        carry = add_wire(m, (x + y)[-1] | carry & (x ^ y).all(), "carry") if is_inner else total[-1]
    return Cat(*sums, carry)


def subtract_wide(m: Module, a: Value, b: Value) -> Value:
    """Return a - b, with the width of `a`."""
    return add_wide(m, a, ~_zero_extend(b, len(a)), 1)[:-1]


def _zero_extend(value: Value, bits: int) -> Value:
    return Cat(value, Const(0, bits - len(value)))
