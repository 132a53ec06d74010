"""The steps of an AES round other than the S-box, and the key expansion, as FIPS 197 defines them.

Each function builds combinational logic only, so the caller decides where the registers go.
Byte i of a block is bits 8i to 8i+7.
"""

from amaranth import Cat, Const, Module, Mux, Value

from liteseal.cores.aes.field import MODULUS, gf_power
from liteseal.cores.aes.sbox import sub_bytes, substitute_byte
from liteseal.cores.words import add_wire, repeat_byte, shift_left_truncated, split_value, xor_all

ROUNDS = 10


def double_bytes(m: Module, value: Value) -> Value:
    """Multiply each byte of `value` by 2 in GF(2^8)."""
    carries = add_wire(m, value.shift_right(7) & repeat_byte(1, len(value)))
    reduction = [shift_left_truncated(carries, bit) for bit in range(8) if MODULUS >> bit & 1]
    return shift_left_truncated(value & repeat_byte(0x7F, len(value)), 1) ^ xor_all(reduction)


def shift_rows(m: Module, block: Value) -> list[Value]:
    """Apply ShiftRows to `block` and return its four columns."""
    columns = split_value(block, 32)
    return [
        add_wire(m, xor_all(columns[(index + row) % 4] & Const(0xFF << 8 * row, 32) for row in range(4)))
        for index in range(4)
    ]


def mix_column(m: Module, column: Value) -> Value:
    pairs = add_wire(m, column ^ column.rotate_right(8))
    return double_bytes(m, pairs) ^ pairs.rotate_right(16) ^ column.rotate_right(8)


def finish_round(m: Module, substituted: Value, round_key: Value, last: Value) -> Value:
    """Apply ShiftRows, MixColumns (skipped if `last`) and AddRoundKey to the SubBytes output."""
    columns = []
    for column, key in zip(shift_rows(m, substituted), split_value(round_key, 32), strict=True):
        columns.append(add_wire(m, Mux(last, column, mix_column(m, column)) ^ key))
    return Cat(*columns)


def derive_next_round_key(m: Module, round_key: Value, round_constant: Value) -> Value:
    words = split_value(round_key, 32)
    running_xor = sub_bytes(m, words[3].rotate_right(8)) ^ round_constant
    expanded = []
    for word in words:
        running_xor = add_wire(m, running_xor ^ word)
        expanded.append(running_xor)
    return add_wire(m, Cat(*expanded), "next_round_key")


def expand_key(key: bytes) -> list[bytes]:
    """Return the eleven round keys of a constant `key`, at elaboration time."""
    round_keys = [key]
    for round_index in range(ROUNDS):
        previous = round_keys[-1]
        expanded = bytearray(map(substitute_byte, previous[13:] + previous[12:13]))
        expanded[0] ^= gf_power(2, round_index)
        for byte in previous:
            expanded.append(expanded[-4] ^ byte)
        round_keys.append(bytes(expanded[4:]))
    return round_keys
