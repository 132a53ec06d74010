"""Signatures and ciphertexts in both directions, against the `openssl` command."""

import itertools
import random

import pytest

from liteseal.benchmarks.accelerators.sm2_calls import (
    CURRENT_KEY,
    DEFAULT_ID,
    FORMATS,
    LAST_OUTPUT,
    RANDOM_K,
    encode_number,
    encode_point,
)
from liteseal.cores.sm2.curve import G, N
from tests.cores.sm2 import reference
from tests.firmware.sm2.openssl import OpenSslKey, iter_der_elements

pytestmark = pytest.mark.slow

DER = FORMATS["der"]


def find_first_scalar(predicate):
    multiples = itertools.accumulate(itertools.repeat(G), reference.add_points)
    return next(k for k, multiple in enumerate(multiples, 1) if predicate(multiple))


def test_signatures_and_ciphertexts_interoperate(library, tmp_path):
    rng = random.Random(library.backend)
    secrets = [1, N - 2, rng.randrange(2**240), rng.randrange(N)]
    identities = [b"", DEFAULT_ID, b"\0" + rng.randbytes(40), rng.randbytes(300)]
    lengths = [1, 32, rng.randrange(33, 127), rng.randrange(256, 600)]
    if library.backend == "software":
        secrets += [rng.randrange(N) for _ in range(12)]
        lengths += [70_000, 127, 128, 255, *(rng.randrange(1, 300) for _ in range(8))]
    cases = [
        (OpenSslKey(tmp_path, secret), identity, b"\0" + rng.randbytes(length - 1))
        for secret, identity, length in zip(secrets, itertools.cycle(identities), lengths)
    ]
    calls = []
    for key, identity, plaintext in cases:
        message = plaintext[1:]
        calls += [
            ("set_key", key.secret),
            ("from_der", key.sign(identity, message)),
            ("verify", key.public, identity, message, LAST_OUTPUT),
            ("sign", identity, message, RANDOM_K),
            ("to_der", LAST_OUTPUT),
            ("decrypt", DER, key.encrypt(plaintext)),
            ("encrypt", key.public, DER, plaintext, RANDOM_K),
        ]
    outputs = iter(library.get_outputs(*calls))
    for key, identity, plaintext in cases:
        pair, _, _, _, signature, decrypted, ciphertext = itertools.islice(outputs, 7)
        assert pair == key.public + key.secret
        assert key.verify(identity, plaintext[1:], signature) == b"Verified OK\n"
        assert decrypted == plaintext
        assert key.decrypt(ciphertext) == plaintext


def encode_raw_ciphertexts(x, y, c3, c2):
    c1s = {
        "": b"\4" + encode_point((x, y)),
        "_bare": encode_point((x, y)),
        "_compressed": bytes([2 + y % 2]) + encode_number(x),
    }
    orders = {"c1c3c2": c3 + c2, "c1c2c3": c2 + c3}
    return {order + suffix: c1 + rest for suffix, c1 in c1s.items() for order, rest in orders.items()}


def test_raw_ciphertexts_match_openssl(library, tmp_path):
    key, plaintext = OpenSslKey(tmp_path, 3**150), b"in every form"
    x, y, c3, c2 = iter_der_elements(*iter_der_elements(key.encrypt(plaintext)))
    openssl_ciphertexts = encode_raw_ciphertexts(int.from_bytes(x), int.from_bytes(y), c3, c2)
    if library.backend == "hardware":
        openssl_ciphertexts = {
            name: openssl_ciphertexts[name] for name in ("c1c3c2_bare", "c1c2c3_compressed")
        }
    calls = [("decrypt", FORMATS[name[:6]], text) for name, text in openssl_ciphertexts.items()]
    calls += [
        ("encrypt", CURRENT_KEY, FORMATS[name], plaintext, encode_number(5))
        for name in ("der", *openssl_ciphertexts)
    ]
    outputs = library.get_outputs(("set_key", key.secret), *calls)[1:]
    decrypted, (der_ciphertext, *actual) = (
        outputs[: len(openssl_ciphertexts)],
        outputs[len(openssl_ciphertexts) :],
    )
    assert decrypted == [plaintext] * len(openssl_ciphertexts)

    assert key.decrypt(der_ciphertext) == plaintext
    expected = encode_raw_ciphertexts(
        *reference.multiply_point(5), *[*iter_der_elements(*iter_der_elements(der_ciphertext))][2:]
    )
    assert actual == [expected[name] for name in openssl_ciphertexts]


@pytest.mark.parametrize("first_byte", [2, 3, 4])
def test_bare_c1_with_ambiguous_first_byte(on_host, first_byte):
    k = find_first_scalar(lambda p: p[0] >> 248 == first_byte)
    encrypting = ("encrypt", CURRENT_KEY, FORMATS["c1c3c2_bare"], bytes(40), encode_number(k))
    calls = [("set_key", encode_number(7)), encrypting, ("decrypt", FORMATS["c1c3c2"], LAST_OUTPUT)]
    _, ciphertext, plaintext = on_host().get_outputs(*calls)
    assert (ciphertext[0], plaintext) == (first_byte, bytes(40))


def test_generated_keys_are_valid_and_distinct(library, tmp_path):
    first, second = library.get_outputs(("generate_key",), ("generate_key",))
    assert first != second
    assert OpenSslKey(tmp_path, int.from_bytes(first[64:])).public == first[:64]


def test_points_with_leading_zeros(on_host, tmp_path):
    short_x = find_first_scalar(lambda p: p[0] < 2**247)
    short_y = find_first_scalar(lambda p: p[1] < 2**247)
    # The shared point of a key of 1 is C1, so that is short as well.
    for secret, k in itertools.product([1, short_x, short_y], [short_x, short_y]):
        key = OpenSslKey(tmp_path, secret)
        calls = [("set_key", key.secret), ("sign", b"", b"", RANDOM_K), ("to_der", LAST_OUTPUT)]
        for form in FORMATS.values():
            calls += [
                ("encrypt", CURRENT_KEY, form, bytes(5), encode_number(k)),
                ("decrypt", form, LAST_OUTPUT),
            ]
        _, _, signature, *texts = on_host().get_outputs(*calls)
        assert key.verify(b"", b"", signature)
        assert [key.decrypt(texts[0]), *texts[1::2]] == [bytes(5)] * (1 + len(FORMATS))


def test_signatures_with_leading_zeros(on_host, tmp_path):
    key = OpenSslKey(tmp_path, 77)
    signing = [("sign", DEFAULT_ID, b"text", encode_number(k)) for k in range(1, 500)]
    signatures = on_host().get_outputs(("set_key", key.secret), *signing)[1:]
    for offset in (0, 32):
        short = next(signature for signature in signatures if signature[offset] == 0)
        der, raw = on_host().get_outputs(("to_der", short), ("from_der", LAST_OUTPUT))
        assert key.verify(DEFAULT_ID, b"text", der)
        assert raw == short
