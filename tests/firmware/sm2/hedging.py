"""Reference for the derivation of ephemeral values in docs/cryptography/sm2.md, and for what uses them."""

import itertools
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.x963kdf import X963KDF

from liteseal.benchmarks.accelerators.sm2_calls import encode_number, encode_point
from liteseal.cores.sm2.curve import N
from tests.cores.sm2 import reference
from tests.firmware.sm2.hashes import compute_identity_hash, compute_sm3
from tests.firmware.sm2.openssl import encode_der

Purpose = IntEnum(
    "Purpose",
    "SIGNATURE SHORT_SIGNATURE ENCRYPTION INITIATOR RESPONDER "
    "ENVELOPE_WRAPPING ENVELOPE_CIPHER ENVELOPE_SIGNATURE",
)
multiply_generator = cache(reference.multiply_point)
get_identity_hash = cache(compute_identity_hash)


class Envelope(NamedTuple):
    encoded: bytes
    # The coordinates of C1, then r and s.
    integers: tuple[int, ...]


def derive_scalar(purpose, secret, entropy, digest, counter=0):
    fields = (b"LiteSeal hedge", bytes([purpose, counter]), encode_number(secret), entropy, digest)
    return int.from_bytes(compute_sm3(*fields))


def compute_signature(secret, digest, k):
    r = (int.from_bytes(digest) + multiply_generator(k)[0]) % N
    return r, (k - r * secret) * pow(1 + secret, -1, N) % N


def sign_digest(secret, digest, entropy):
    k = derive_scalar(Purpose.SIGNATURE, secret, entropy, digest)
    return encode_point(compute_signature(secret, digest, k))


def sign_message(secret, identity, message, entropy):
    digest = compute_sm3(get_identity_hash(secret, identity), message)
    if len(identity + message) > 256:
        return sign_digest(secret, digest, entropy)
    subject = compute_sm3(
        encode_point(multiply_generator(secret)), len(message).to_bytes(4), message, identity
    )
    k = derive_scalar(Purpose.SHORT_SIGNATURE, secret, entropy, subject)
    return encode_point(compute_signature(secret, digest, k))


def compute_ciphertext(recipient, message, k):
    """Return C1, C3 and C2. `recipient` is the secret key, which spares a second kind of multiplication."""
    x, y = map(encode_number, multiply_generator(k * recipient % N))
    keystream = X963KDF(hashes.SM3(), len(message), None).derive(x + y)
    c2 = bytes(a ^ b for a, b in zip(message, keystream, strict=True))
    return multiply_generator(k), compute_sm3(x, message, y), c2


def derive_encryption_k(recipient, message, entropy, counter):
    digest = compute_sm3(encode_point(multiply_generator(recipient)), message)
    return derive_scalar(Purpose.ENCRYPTION, 0, entropy, digest, counter)


def encrypt_message(recipient, message, entropy):
    for counter in itertools.count():
        k = derive_encryption_k(recipient, message, entropy, counter)
        c1, c3, c2 = compute_ciphertext(recipient, message, k)
        if c2 != message:
            return b"\4" + encode_point(c1) + c3 + c2


def compute_ephemeral_point(secret, identity, purpose, entropy):
    k = derive_scalar(purpose, secret, entropy, get_identity_hash(secret, identity))
    return encode_point(multiply_generator(k))


def seal_envelope(sender, recipient, message, entropy):
    """Seal `message` from the ID `alice` to the ID `bob`."""
    z = get_identity_hash(sender, b"alice") + get_identity_hash(recipient, b"bob")
    digest = compute_sm3(z, message)
    wrapping_k = derive_scalar(Purpose.ENVELOPE_WRAPPING, sender, entropy, digest)
    key_and_iv = encode_number(derive_scalar(Purpose.ENVELOPE_CIPHER, sender, entropy, digest, 1))
    key, iv = key_and_iv[:16], key_and_iv[16:]
    body = Cipher(algorithms.SM4(key), modes.CTR(iv)).encryptor().update(message)
    encoded = b"LSHYBRD\1" + len(message).to_bytes(8) + iv + body
    k = derive_scalar(Purpose.ENVELOPE_SIGNATURE, sender, entropy, compute_sm3(z, encoded, digest), 2)

    c1, c3, c2 = compute_ciphertext(recipient, key + z[:32], wrapping_k)
    encoded += encode_der(0x30, encode_dss_signature(*c1)[2:] + encode_der(4, c3) + encode_der(4, c2))
    signature = compute_signature(sender, compute_sm3(z, encoded), k)
    return Envelope(encoded + encode_dss_signature(*signature), (*c1, *signature))
