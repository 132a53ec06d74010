"""Helpers for the tiny design: 2 sets of 4 ways, 3-bit minors, 4 leaf blocks on chip and 2 above them."""

import hashlib

from liteseal.cores.memory.layout import ARITY, LINE_BYTES
from liteseal.sim.soak.traffic import DESIGNS

TINY = DESIGNS[16]
LAYOUT = TINY.layout
LEAF_BYTES = ARITY * LINE_BYTES
MAX_MINOR = 2**TINY.minor_bits - 1


def generate_pattern(seed):
    return hashlib.sha512(str(seed).encode()).digest()


def list_conflicting_lines(address):
    """Return enough lines of the set and leaf block of `address` to fill the set. No test writes them."""
    leaf, odd = address - address % LEAF_BYTES, address // LINE_BYTES % 2
    return [leaf + (child + odd) * LINE_BYTES for child in (20, 22, 28, 30)]


def evict_line(bench, address):
    """Evict the most recently used line, at `address`. Its write-back is in progress on return."""
    for other in list_conflicting_lines(address):
        bench.load(other)


def write_back(bench, address, data, count=1):
    for _ in range(count):
        assert bench.store(address, data)
        evict_line(bench, address)
    bench.wait_until_idle()


def flip_bit(bench, offset, bit=0):
    bench.dram[offset + bit // 8] ^= 1 << bit % 8


def drain_seals(bench):
    """Return (offset, major, minor) of each seal since the last call."""
    minor_bits = bench.parameters.minor_bits
    return [
        (int.from_bytes(nonce[:4], "big"), *divmod(int.from_bytes(nonce[4:], "big"), 1 << minor_bits))
        for nonce in bench.drain_sealed_nonces()
    ]
