"""Checks the Ascon reference model against the designers' known-answer vectors."""

import pytest

from tests.cores.ascon import reference

KEY = bytes(range(16))


@pytest.mark.parametrize(
    ("variant", "nonce", "aad", "plaintext", "sealed"),
    [
        ("AEAD128", bytes(range(16, 32)), b"01", b" ", "303a16fbad0d79c8c40107bc825c7c7905"),
        ("V12_128", KEY, b"\0\1", b"\0", "6e4fee510f556cfe0938d0eb329bb10242"),
        ("V12_128A", KEY, b"\0\1", b"\0", "ab349c3de469f54f1db0a091d0a602a4a2"),
    ],
)
def test_ciphers(variant, nonce, aad, plaintext, sealed):
    assert b"".join(reference.encrypt_message(variant, KEY, nonce, aad, plaintext)).hex() == sealed


@pytest.mark.parametrize(
    ("variant", "message", "customization", "expected_prefix"),
    [
        ("HASH256", bytes(range(35)), b"", "d10c48fe22f41cef300a095cae25c356"),
        ("XOF128", bytes(range(35)), b"", "6125b03c2c691c04744cbf6add658b4e"),
        ("CXOF128", b"\0", b"\x10\x11", "df7909dd1f371e54abbabb50ddee1957"),
    ],
)
def test_hash_functions(variant, message, customization, expected_prefix):
    assert reference.compute_digest(variant, message, 16, customization).hex() == expected_prefix
