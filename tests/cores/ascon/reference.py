"""An Ascon reference model on byte strings, from the specifications. Independent of the core and firmware."""

from functools import reduce
from operator import or_

SBOX = bytes.fromhex("040b1f141a1509021b0508121d03061c1e13070e000d1118100c0119160a0f17")
ONES = 2**64 - 1
# Initial value, byte order, rate and rounds per block.
VARIANTS = {
    "AEAD128": (0x00001000808C0001, "little", 16, 8),
    "V12_128": (0x80400C0600000000, "big", 8, 6),
    "V12_128A": (0x80800C0800000000, "big", 16, 8),
    "HASH256": (0x0000080100CC0002, "little", 8, 12),
    "XOF128": (0x0000080000CC0003, "little", 8, 12),
    "CXOF128": (0x0000080000CC0004, "little", 8, 12),
}
CIPHERS = ("AEAD128", "V12_128", "V12_128A")


def _substitute_lanes(lanes):
    """Apply `SBOX` to all 64 columns of `lanes`, bit-sliced."""
    column_masks = [ONES]
    for lane in lanes:
        column_masks = [columns & bit for columns in column_masks for bit in (~lane, lane)]
    return [reduce(or_, (column_masks[x] for x in range(32) if SBOX[x] >> (4 - i) & 1)) for i in range(5)]


def _rotate_right(lane, distance):
    return (lane >> distance | lane << (64 - distance)) & ONES


class _Sponge:
    def __init__(self, variant, key_and_nonce=bytes(32)):
        iv, self.order, self.rate, self.rounds = VARIANTS[variant]
        self.state = bytearray(iv.to_bytes(8, self.order) + key_and_nonce)
        self.permute_state(12)

    def permute_state(self, rounds):
        lanes = [int.from_bytes(self.state[offset : offset + 8], self.order) for offset in range(0, 40, 8)]
        for round_index in range(12 - rounds, 12):
            lanes[2] ^= 0xF0 - 15 * round_index
            distances = zip(_substitute_lanes(lanes), (19, 61, 1, 10, 7), (28, 39, 6, 17, 41), strict=True)
            lanes = [lane ^ _rotate_right(lane, a) ^ _rotate_right(lane, b) for lane, a, b in distances]
        self.state = bytearray(b"".join(lane.to_bytes(8, self.order) for lane in lanes))

    def xor_bytes(self, data, offset=0):
        for index, byte in enumerate(data, offset):
            self.state[index] ^= byte

    def split_padded_blocks(self, data):
        data += b"\x80" if self.order == "big" else b"\x01"
        return [data[offset : offset + self.rate] for offset in range(0, len(data), self.rate)]

    def absorb_data(self, data):
        for block in self.split_padded_blocks(data):
            self.xor_bytes(block)
            self.permute_state(self.rounds)


def encrypt_message(variant, key, nonce, aad, plaintext):
    """Return the ciphertext and the tag of `plaintext`."""
    sponge = _Sponge(variant, key + nonce)
    sponge.xor_bytes(key, 24)
    if aad:
        sponge.absorb_data(aad)
    sponge.xor_bytes(b"\x01" if sponge.order == "big" else b"\x80", 39)
    ciphertext = b""
    for index, block in enumerate(sponge.split_padded_blocks(plaintext)):
        if index:
            sponge.permute_state(sponge.rounds)
        sponge.xor_bytes(block)
        ciphertext += sponge.state[: sponge.rate]
    sponge.xor_bytes(key, sponge.rate)
    sponge.permute_state(12)
    sponge.xor_bytes(key, 24)
    return ciphertext[: len(plaintext)], bytes(sponge.state[24:])


def compute_digest(variant, message, length=32, customization=b""):
    sponge = _Sponge(variant)
    if variant == "CXOF128":
        sponge.absorb_data((8 * len(customization)).to_bytes(8, "little") + customization)
    sponge.absorb_data(message)
    output = b""
    while len(output) < length:
        output += sponge.state[:8]
        sponge.permute_state(12)
    return output[:length]
