"""Reference SM3 and Z_A, computed with hashlib."""

import hashlib

from liteseal.benchmarks.accelerators.sm2_calls import encode_number
from liteseal.cores.sm2.curve import B, G, P
from tests.cores.sm2 import reference


def compute_sm3(*parts):
    return hashlib.new("sm3", b"".join(parts)).digest()


def compute_identity_hash(secret, identity):
    constants = map(encode_number, (P - 3, B, *G, *reference.multiply_point(secret)))
    return compute_sm3((8 * len(identity)).to_bytes(2), identity, *constants)
