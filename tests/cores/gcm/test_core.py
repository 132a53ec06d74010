"""The streaming GCM core in Verilator, against NIST's vectors and the `cryptography` package."""

import random
from functools import cache

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from liteseal.cores.gcm.core import GcmCore
from liteseal.sim.core_model.gcm import GcmModel
from tests.vectors import load_cases

pytestmark = pytest.mark.slow

# lanes, multipliers, stages, digit bits, tag bits
DEFAULT = (4, 1, 1, 128, 128)
DESIGNS = [DEFAULT, (1, 1, 3, 8, 64), (2, 2, 1, 16, 96)]


@cache
def get_model(design):
    return GcmModel(GcmCore(*design))


def test_nist_vectors():
    gcm = get_model(DEFAULT)
    gcm.pause = lambda: False
    for case in load_cases("aes128-gcm"):
        key, nonce, aad, sealed, tag = (
            bytes.fromhex(case[field]) for field in ("key", "nonce", "aad", "ciphertext", "tag")
        )
        gcm.set_key(key)
        opened = gcm.process_message(nonce, aad, sealed, tag)
        assert opened.authentic == case["valid"], case["name"]
        if case["valid"]:
            assert opened.text.hex() == case["plaintext"], case["name"]
            resealed = gcm.process_message(nonce, aad, opened.text)
            assert (resealed.text, resealed.tag) == (sealed, tag), case["name"]


@pytest.mark.parametrize("design", DESIGNS, ids=str)
@pytest.mark.parametrize("stall_probability", [0, 0.7])
def test_edge_case_lengths_with_back_pressure(design, stall_probability):
    gcm, rng = get_model(design), random.Random(1)
    gcm.pause = lambda: rng.random() < stall_probability
    lengths = [0, 1, 15, 16, 17, 32, 47, 63, 64, 65, 128, 200]
    for index, length in enumerate(lengths):
        if index % 4 == 0:
            gcm.set_key(key := rng.randbytes(16))
        nonce, aad, text = rng.randbytes(12), rng.randbytes(rng.choice(lengths)), rng.randbytes(length)
        expected = AESGCM(key).encrypt(nonce, text, aad)
        sealed = gcm.process_message(nonce, aad, text)
        assert sealed.text + sealed.tag == expected[: length + design[-1] // 8]
        opened = gcm.process_message(nonce, aad, sealed.text, sealed.tag)
        assert (opened.text, opened.authentic) == (text, True)


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_forged_tag_rejected_without_leaking_tag(design):
    gcm = get_model(design)
    gcm.pause = lambda: False
    gcm.set_key(bytes(16))
    sealed = gcm.process_message(bytes(12), b"", b"text")
    for index in range(len(sealed.tag)):
        forged = bytearray(sealed.tag)
        forged[index] ^= 1 << index % 8
        opened = gcm.process_message(bytes(12), b"", sealed.text, bytes(forged))
        assert not opened.authentic and not any(opened.tag)


def test_counter_carries_into_next_byte():
    gcm, text = get_model(DEFAULT), bytes(16 * 260)
    gcm.pause = lambda: False
    gcm.set_key(bytes(range(16)))
    sealed = gcm.process_message(bytes(12), b"", text)
    assert sealed.text + sealed.tag == AESGCM(bytes(range(16))).encrypt(bytes(12), text, b"")


def test_message_not_accepted_without_key():
    gcm = get_model(DEFAULT)
    gcm.model.reset()
    gcm.model.tick(50)
    assert not gcm.model.get(gcm.core.message.ready)
