"""The standard's examples, and inputs that the protocols must reject."""

import itertools

import pytest

from liteseal.benchmarks.accelerators.sm2_calls import (
    CURRENT_KEY,
    DEFAULT_ID,
    FORMATS,
    RANDOM_K,
    encode_number,
    encode_point,
)
from liteseal.benchmarks.accelerators.sm2_vectors import VECTORS, check_cases
from liteseal.cores.sm2.curve import G, N
from tests import vectors
from tests.cores.sm2 import reference
from tests.cores.sm2.reference import INFINITY, OFF_CURVE_POINTS
from tests.firmware.sm2 import host
from tests.firmware.sm2.hashes import compute_identity_hash, compute_sm3
from tests.firmware.sm2.hedging import compute_signature
from tests.firmware.statuses import Status

pytestmark = pytest.mark.slow

SECRET = 0x3945208F_7B2144B1_3F36E38A_C6D39F95_88939369_2860B51A_42FB81EF_4DF7C5B8
K = 0x59276E27_D506861A_16680F3A_D9C02DCC_EF3CC1FA_3CDBE4CE_6D54B80D_EAC1BC21
SET_KEY = ("set_key", encode_number(SECRET))
# From GB/T 32918.5.
SIGNATURE = {
    "private": f"{SECRET:x}",
    "k": f"{K:x}",
    "message": b"message digest".hex(),
    "r": "f5a03b0648d2c4630eeac513e1bb81a15944da3827d5b74143ac7eaceee720b3",
    "s": "b1b6aa29df212fd8763182bc0d421ca1bb9038fd1f7f42d4840b69c485bbc1aa",
}
ENCRYPTION = {
    "private": f"{SECRET:x}",
    "k": f"{K:x}",
    "plaintext": b"encryption standard".hex(),
    "c1": "04" + encode_point(reference.multiply_point(K)).hex(),
    "c2": "21886ca989ca9c7d58087307ca93092d651efa",
    "c3": "59983c18f809e262923c53aec295d30383b54e39d609d160afcb1908d0bd8766",
}


def check_vectors(library, stem, *cases):
    return check_cases(library.program, library.backend, [VECTORS[stem].case(**case) for case in cases])


def get_statuses(library, *calls):
    """Run `calls` with the example's key and return their statuses. A failed call must produce no output."""
    responses = library(SET_KEY, *calls)[1:]
    assert not any(response.status and response.output for response in responses)
    return [response.status for response in responses]


@pytest.mark.parametrize(
    ("stem", "case", "field"),
    [("sm2-sign", SIGNATURE, "s"), ("sm2-encrypt", ENCRYPTION, "c3")],
    ids=["sign", "encrypt"],
)
def test_standard_example_passes_and_corrupted_one_fails(library, stem, case, field):
    changed = case | {field: "00" + case[field][2:]}
    cases = [case, case | {"k": None}, changed, changed | {"valid": False}]
    assert check_vectors(library, stem, *cases) == [True, True, False, True]


def test_standard_example_with_bare_or_compressed_c1(on_host):
    x, y = reference.multiply_point(K)
    cases = [
        ENCRYPTION | {"c1": c1.hex()} for c1 in (encode_point((x, y)), bytes([2 + y % 2]) + encode_number(x))
    ]
    assert check_vectors(on_host(), "sm2-encrypt", *cases) == [True, True]


@pytest.mark.parametrize("stem", VECTORS)
def test_public_vectors(library, stem):
    cases = vectors.load_cases(stem)
    assert check_vectors(library, stem, *cases) == [True] * len(cases)


def test_signature_is_bound_to_message_identity_and_key(library):
    r, s = (int(SIGNATURE[name], 16) for name in "rs")
    good = {
        "key": CURRENT_KEY,
        "id": DEFAULT_ID,
        "message": b"message digest",
        "signature": encode_point((r, s)),
    }
    changes = [{"key": encode_point(G)}, {"id": b""}, {"message": b"message digest\0"}]
    changes += [{"signature": encode_point(pair)} for pair in [(0, s), (r, 0), (N, s), (r, N), (r, N - r)]]
    # s G + t P is infinity here.
    changes.append({"signature": encode_point((r, -r * SECRET * pow(1 + SECRET, -1, N) % N))})
    calls = [
        ("verify", *(good | change).values())
        for change in [{"key": encode_point(OFF_CURVE_POINTS[0])}, *changes]
    ]
    assert get_statuses(library, *calls) == [Status.BAD_KEY] + [Status.BAD_SIGNATURE] * len(changes)


def test_verification_with_equal_points_and_infinity(on_host):
    r = 12345
    s = r * SECRET * pow(1 - SECRET, -1, N) % N
    digest = encode_number((r - reference.multiply_point(2 * s)[0]) % N)
    at_infinity = encode_point((r, -r * SECRET * pow(1 + SECRET, -1, N) % N))
    calls = [
        ("verify_digest", CURRENT_KEY, digest, encode_point((r, s))),
        ("verify_digest", CURRENT_KEY, encode_number(r), at_infinity),
    ]
    assert get_statuses(on_host(), *calls) == [Status.OK, Status.BAD_SIGNATURE]


@pytest.mark.parametrize("r", [0, N - K, K * pow(SECRET, -1, N) % N], ids=["r = 0", "r + k = n", "s = 0"])
def test_signing_retries_degenerate_k(r):
    digest = (r - reference.multiply_point(K)[0]) % N
    stdin = b"".join(map(encode_number, [SECRET, digest, 0, N, K, 5]))
    signature = host.run_program(host.SOURCE_DIRECTORY / "scripted_k.c", stdin)
    assert signature == encode_point(compute_signature(SECRET, encode_number(digest), 5))


def test_zero_keystream_is_rejected(on_host):
    k = next(
        k
        for k in itertools.count(1)
        if compute_sm3(encode_point(reference.multiply_point(k)), b"\0\0\0\1")[0] == 0
    )
    x, y = map(encode_number, reference.multiply_point(k))
    unmasked = b"\4" + x + y + compute_sm3(x, b"m", y) + b"m"
    _, decrypted = on_host()(("set_key", encode_number(1)), ("decrypt", FORMATS["c1c3c2"], unmasked))
    assert decrypted.status == Status.BAD_TAG


@pytest.mark.parametrize("entropy", ["!", "ff" * 4000, "00" * 4000], ids=["failed", "ones", "zeros"])
def test_operations_fail_without_entropy(on_host, entropy):
    calls = [
        ("sign", b"", b"", RANDOM_K),
        ("encrypt", CURRENT_KEY, FORMATS["der"], b"m", RANDOM_K),
        ("seal", b"", CURRENT_KEY, b"", b"m"),
        ("generate_key",),
    ]
    assert [response.status for response in on_host(entropy)(SET_KEY, *calls)[1:]] == [Status.NO_ENTROPY] * 4


@pytest.mark.parametrize("name", ["der", "c1c3c2", "c1c2c3", "c1c3c2_bare", "c1c2c3_compressed"])
def test_corrupt_or_truncated_ciphertext_releases_no_plaintext(on_host, name):
    form = FORMATS[name]
    ciphertext = on_host().get_outputs(SET_KEY, ("encrypt", CURRENT_KEY, form, bytes(40), RANDOM_K))[1]
    offsets = range(len(ciphertext))
    changed = [ciphertext[:i] + bytes([ciphertext[i] ^ 1]) + ciphertext[i + 1 :] for i in offsets]
    damaged = [*changed, *(ciphertext[:i] for i in offsets), ciphertext + b"\0"]
    actual = set(get_statuses(on_host(), *(("decrypt", form, text) for text in damaged)))
    assert actual == {Status.BAD_ENCODING, Status.BAD_KEY, Status.BAD_TAG}


@pytest.mark.parametrize("form", [0x03, 0x10, 0x13, 0x20, 0x31, 0x41])
def test_unknown_format_is_rejected(on_host, form):
    calls = [("encrypt", CURRENT_KEY, bytes([form]), b"m", RANDOM_K), ("decrypt", bytes([form]), bytes(200))]
    assert get_statuses(on_host(), *calls) == [Status.BAD_ARGUMENT] * 2


def test_length_limits(on_host):
    max_identity = bytes(8191)
    assert on_host().get_outputs(SET_KEY, ("identity_hash", CURRENT_KEY, max_identity))[
        1
    ] == compute_identity_hash(SECRET, max_identity)
    calls = [("sign", bytes(8192), b"", RANDOM_K), ("encrypt", CURRENT_KEY, FORMATS["der"], b"", RANDOM_K)]
    assert get_statuses(on_host(), *calls) == [Status.BAD_LENGTH] * 2


def test_key_exchange_matches_standard_formulas(library):
    a, b, ra, rb = SECRET, 2**200 + 1, K, 3**100
    ephemerals = [reference.multiply_point(ra), reference.multiply_point(rb)]
    xa, xb = (2**127 + x % 2**127 for x, _ in ephemerals)
    x, y = map(encode_number, reference.multiply_point((a + xa * ra) * (b + xb * rb) % N))
    z = compute_identity_hash(a, b"") + compute_identity_hash(b, b"bob")
    inner = compute_sm3(x, z, *map(encode_point, ephemerals))
    case = {
        "id_a": b"",
        "id_b": b"bob",
        "shared_key": (compute_sm3(x, y, z, b"\0\0\0\1") + compute_sm3(x, y, z, b"\0\0\0\2"))[:45],
    }
    for side, secret, k, prefix in [("a", a, ra, b"\3"), ("b", b, rb, b"\2")]:
        case[f"confirm_{side}"] = compute_sm3(prefix, y, inner)
        for name, scalar in [("", secret), ("ephemeral_", k)]:
            case[f"{name}private_{side}"] = encode_number(scalar)
            case[f"{name}public_{side}"] = b"\4" + encode_point(reference.multiply_point(scalar))
    assert check_vectors(
        library, "sm2-key-exchange", {name: value.hex() for name, value in case.items()}
    ) == [True]


def test_key_exchange_rejects_invalid_points_and_confirmation(on_host):
    def build_exchange_call(peer, ephemeral, confirmation=b""):
        return (
            "exchange",
            b"\0",
            b"",
            encode_number(K),
            encode_point(peer),
            b"",
            encode_point(ephemeral),
            confirmation,
            b"",
        )

    cancelling = reference.negate_point(reference.multiply_point(2**127 + G[0] % 2**127))
    pairs = [
        (G, OFF_CURVE_POINTS[0]),
        (OFF_CURVE_POINTS[0], G),
        (G, INFINITY),
        (INFINITY, G),
        (cancelling, G),
    ]
    calls = [*itertools.starmap(build_exchange_call, pairs), build_exchange_call(G, G, bytes(32))]
    assert get_statuses(on_host(), *calls) == [Status.BAD_KEY] * len(pairs) + [Status.BAD_TAG]
