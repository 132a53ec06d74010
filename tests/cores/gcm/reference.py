"""GHASH multiplication from SP 800-38D, algorithm 1, on elements in the cores' byte order."""


def gf_multiply(a, b):
    x, v = (int.from_bytes(element.to_bytes(16, "little"), "big") for element in (a, b))
    z = 0
    for bit in reversed(range(128)):
        z ^= v * (x >> bit & 1)
        v = v >> 1 ^ (0xE1 << 120) * (v & 1)
    return int.from_bytes(z.to_bytes(16, "big"), "little")
