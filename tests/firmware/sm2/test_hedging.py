"""A random source that repeats never makes two different inputs share an ephemeral value."""

import pytest

from liteseal.benchmarks.accelerators.sm2_calls import (
    CURRENT_KEY,
    FORMATS,
    RANDOM_K,
    encode_number,
    encode_point,
)
from liteseal.cores.sm2.curve import N
from tests.firmware.sm2 import hedging

pytestmark = pytest.mark.slow

SECRET = 3**150
ENTROPY = bytes(range(32))
SET_KEY = ("set_key", encode_number(SECRET))


def test_same_seed_signs_different_digests_with_different_k(on_soc):
    """Every run on the SoC has the same seed, so its TRNG gives the same bytes."""

    def recover_k(digest):
        signature = on_soc.get_outputs(SET_KEY, ("sign_digest", encode_number(digest)))[1]
        r, s = int.from_bytes(signature[:32]), int.from_bytes(signature[32:])
        return (s + (r + s) * SECRET) % N

    assert recover_k(1) == recover_k(1) != recover_k(2)


def test_signatures_match_reference_on_both_sides_of_short_limit(on_host):
    subjects = [(b"", b""), (b"a", b"b"), (b"", b"ba"), (b"id", bytes(254)), (b"id", bytes(255))]
    calls = [("sign", identity, message, RANDOM_K) for identity, message in subjects]
    _, *signatures = on_host(ENTROPY.hex() * 6).get_outputs(SET_KEY, *calls, ("sign_digest", bytes(32)))
    expected = [hedging.sign_message(SECRET, *subject, ENTROPY) for subject in subjects]
    assert signatures == [*expected, hedging.sign_digest(SECRET, bytes(32), ENTROPY)]


def test_envelope_of_several_pieces_matches_reference(on_host):
    recipient, message = 5**100, bytes(range(256)) * 9
    seal = ("seal", b"alice", encode_point(hedging.multiply_generator(recipient)), b"bob", message)
    envelope = on_host(ENTROPY.hex()).get_outputs(SET_KEY, seal)[1]
    assert envelope == hedging.seal_envelope(SECRET, recipient, message, ENTROPY).encoded


def test_zero_keystream_is_retried_without_new_entropy(on_host):
    entropy = encode_number(21)
    first_k = hedging.derive_encryption_k(SECRET, b"m", entropy, counter=0)
    assert hedging.compute_ciphertext(SECRET, b"m", first_k)[2] == b"m"
    encrypt = ("encrypt", CURRENT_KEY, FORMATS["c1c3c2"], b"m", RANDOM_K)
    ciphertext = on_host(entropy.hex() + "!").get_outputs(SET_KEY, encrypt)[1]
    assert ciphertext == hedging.encrypt_message(SECRET, b"m", entropy)
