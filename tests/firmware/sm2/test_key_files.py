"""Key files and compressed points in both directions, against the `openssl` command."""

import base64
import itertools
import random
import struct
from functools import cache

import pytest

from liteseal.benchmarks.accelerators.sm2_calls import CURRENT_KEY, LAST_OUTPUT, encode_number, encode_point
from liteseal.cores.sm2.curve import B, G, N, P
from tests.cores.sm2 import reference
from tests.firmware.sm2 import host
from tests.firmware.sm2.openssl import encode_der, run_openssl
from tests.firmware.statuses import Status

pytestmark = pytest.mark.slow

PEM, SEC1, COMPRESSED = 1, 2, 4
SECRET = 3**150  # it has leading zeros
PUBLIC = encode_point(reference.multiply_point(SECRET))
SM2, EC = encode_der(6, bytes.fromhex("2a811ccf5501822d")), encode_der(6, bytes.fromhex("2a8648ce3d0201"))


def encode_sec1(secret, *fields):
    return encode_der(0x30, encode_der(2, b"\1") + encode_der(4, secret) + b"".join(fields))


def encode_pkcs8(key, attributes=b"", algorithm=EC):
    return encode_der(
        0x30, encode_der(2, b"\0") + encode_der(0x30, algorithm + SM2) + encode_der(4, key) + attributes
    )


def encode_public_key_info(encoded, unused=b"\0"):
    return encode_der(0x30, encode_der(0x30, EC + SM2) + encode_der(3, unused + encoded))


def encode_pem(label, content):
    return f"-----BEGIN {label}-----\n{base64.b64encode(content).decode()}\n-----END {label}-----\n".encode()


@cache
def export_with_openssl(secret, form, *options):
    """Return the private key file for `secret` in `form`, or the public key file with -pubout."""
    source = encode_sec1(encode_number(secret), encode_der(0xA0, SM2))
    outform = ("-outform", "PEM" if form & PEM else "DER")
    options = ("-conv_form", "compressed" if form & COMPRESSED else "uncompressed", *options)
    # `openssl ec` omits the public key if its input does.
    complete = encode_sec1(
        encode_number(secret),
        encode_der(0xA0, SM2),
        encode_der(0xA1, encode_der(3, b"\0" + derive_public_point(source))),
    )
    if form & SEC1 or "-pubout" in options:
        return run_openssl("ec", "-inform", "DER", *outform, *options, stdin=complete)
    return run_openssl(
        "pkcs8",
        "-topk8",
        "-nocrypt",
        *outform,
        stdin=run_openssl("ec", "-inform", "DER", *options, stdin=complete),
    )


@cache
def derive_public_point(private):
    return run_openssl("pkey", "-inform", "DER", "-pubout", "-outform", "DER", stdin=private)[-65:]


def export_uncommon_formats(secret):
    """Return the private and the public key files that OpenSSL writes only with non-default options."""
    options = [("-param_enc", "explicit"), ("-conv_form", "hybrid")]
    private = [
        export_with_openssl(secret, form, *option)
        for form in (PEM, SEC1)
        for option in [*options, ("-no_public",)]
    ]
    private += [
        export_with_openssl(secret, COMPRESSED, *options[0]),
        export_with_openssl(secret, PEM | SEC1, "-text"),
    ]
    return private, [export_with_openssl(secret, 0, "-pubout", *option) for option in options]


def export_encrypted_keys():
    key, password = export_with_openssl(1, PEM), ("-passout", "pass:secret")
    return [
        run_openssl("pkcs8", "-topk8", *password, stdin=key),
        run_openssl("pkcs8", "-topk8", "-outform", "DER", *password, stdin=key),
        run_openssl("ec", "-aes128", *password, stdin=key),
    ]


def get_error_statuses(library, call, files):
    responses = library(*((call, file) for file in files))
    assert [response.output for response in responses] == [b""] * len(files)
    return [Status(response.status) for response in responses]


def test_key_files_match_openssl(library):
    secrets, private_forms, public_forms = [SECRET, N - 2], range(8), [0, PEM, COMPRESSED, PEM | COMPRESSED]
    if library.backend == "hardware":
        secrets, private_forms, public_forms = [SECRET], [PEM, SEC1 | COMPRESSED], [0, PEM | COMPRESSED]
    cases = []
    for secret in secrets:
        public = encode_point(reference.multiply_point(secret))
        for form in private_forms:
            cases.append(
                (("read_private_key", export_with_openssl(secret, form)), public + encode_number(secret))
            )
            cases.append((("write_private_key", bytes([form])), export_with_openssl(secret, form)))
        for form in public_forms:
            cases.append((("read_public_key", export_with_openssl(secret, form, "-pubout")), public))
            cases.append(
                (("write_public_key", public, bytes([form])), export_with_openssl(secret, form, "-pubout"))
            )
    calls, expected = zip(*cases, strict=True)
    assert library.get_outputs(*calls) == list(expected)


def test_generated_keys_interoperate_with_openssl(on_host):
    calls = [
        ("generate_key",),
        ("write_private_key", bytes([PEM])),
        ("write_public_key", CURRENT_KEY, bytes([PEM])),
    ]
    _, private, public = on_host().get_outputs(*calls)
    assert b"valid" in run_openssl("pkey", "-check", "-noout", stdin=private)
    assert run_openssl("pkey", "-pubout", stdin=private) == public
    # The second command puts a block of parameters before the key.
    for generated in (
        run_openssl("genpkey", "-algorithm", "SM2"),
        run_openssl("ecparam", "-name", "SM2", "-genkey"),
    ):
        _, rewritten = on_host().get_outputs(
            ("read_private_key", generated), ("write_private_key", bytes([PEM]))
        )
        assert generated.endswith(rewritten)


def test_reads_uncommon_openssl_formats(on_host):
    private, public = export_uncommon_formats(SECRET)
    calls = [
        *(("read_private_key", file) for file in private),
        *(("read_public_key", file) for file in public),
    ]
    assert on_host().get_outputs(*calls) == [PUBLIC + encode_number(SECRET)] * len(private) + [PUBLIC] * len(
        public
    )


def test_reads_third_party_encodings(on_host):
    secret, curve = encode_number(SECRET), encode_der(0xA0, SM2)
    usage = encode_der(
        0x30, encode_der(6, bytes.fromhex("551d0f")) + encode_der(0x31, encode_der(3, b"\0\x80"))
    )
    files = [
        encode_pem("EC PRIVATE KEY", encode_sec1(secret, curve)),
        encode_pem("EC PRIVATE KEY", encode_sec1(secret.lstrip(b"\0"), curve)),
        encode_pem("EC PRIVATE KEY", encode_sec1(b"\0" + secret, curve)),
        encode_pem("PRIVATE KEY", encode_pkcs8(encode_sec1(secret, curve))),
        encode_pem("PRIVATE KEY", encode_pkcs8(encode_sec1(secret), attributes=encode_der(0xA0, b""))),
        encode_pem("PRIVATE KEY", encode_pkcs8(encode_sec1(secret), attributes=encode_der(0xA0, usage))),
        encode_pem("PRIVATE KEY", encode_pkcs8(encode_sec1(secret), algorithm=SM2)),
    ]
    openssl_keys = [run_openssl("pkey", "-pubout", "-outform", "DER", stdin=file)[-64:] for file in files]
    actual = on_host().get_outputs(*(("read_private_key", file) for file in files))
    assert actual == [public + secret for public in openssl_keys] == [PUBLIC + secret] * len(files)


def test_pem_tolerates_whitespace_bom_and_extra_text(on_host):
    private, public = export_with_openssl(SECRET, PEM), export_with_openssl(SECRET, PEM, "-pubout")
    both = (
        "0 is Bob's key, 密钥\n".encode()
        + encode_pem("CERTIFICATE", bytes(900))
        + public
        + private
        + b"The end"
    )
    files = [
        both,
        b"\xef\xbb\xbf\n" + both + b"\0",
        b"\xef\xbb\xbf" + private + b"\xef\xbb\xbf" + public,
        (private + public).strip(),
    ]
    files += [both.replace(b"\n", ending) for ending in (b"\r\n", b"\r", b" \t\n", b"\n\n", b"\n  ")]
    calls = [(f"read_{key_type}_key", file) for file in files for key_type in ("private", "public")]
    assert on_host().get_outputs(*calls) == [PUBLIC + encode_number(SECRET), PUBLIC] * len(files)


def test_encrypted_key_is_reported(on_host):
    assert (
        get_error_statuses(on_host(), "read_private_key", export_encrypted_keys())
        == [Status.ENCRYPTED_KEY] * 3
    )


def test_non_sm2_key_is_rejected(on_host):
    p256 = ("EC", "-pkeyopt", "ec_paramgen_curve:P-256")
    algorithms = [p256, (*p256, "-pkeyopt", "ec_param_enc:explicit"), ("ED25519",)]
    private = [run_openssl("genpkey", "-algorithm", *algorithm) for algorithm in algorithms]
    public = [run_openssl("pkey", "-pubout", stdin=key) for key in private]
    curve, another_point = encode_der(0xA0, SM2), encode_der(0xA1, encode_der(3, b"\0\4" + encode_point(G)))
    private += [run_openssl("ec", stdin=private[0]), encode_pem("PRIVATE KEY", bytes(1200))]
    private += [
        encode_sec1(secret, curve) for secret in (b"", encode_number(N - 1), b"\1" + encode_number(1))
    ]
    private += [encode_sec1(encode_number(2), curve, another_point)]
    explicit = export_with_openssl(SECRET, SEC1, "-param_enc", "explicit")
    private += [
        explicit.replace(encode_number(constant), encode_number(constant ^ 2))
        for constant in (P, P - 3, B, *G, N)
    ]
    public += [
        encode_public_key_info(b"\4" + encode_point(coordinates))
        for coordinates in reference.OFF_CURVE_POINTS
    ]
    assert set(get_error_statuses(on_host(), "read_private_key", private)) == {Status.BAD_KEY}
    assert set(get_error_statuses(on_host(), "read_public_key", public)) == {Status.BAD_KEY}


@pytest.mark.parametrize(("key_type", "options"), [("private", ()), ("public", ("-pubout",))])
def test_malformed_file_is_rejected(on_host, key_type, options):
    binary, text = (export_with_openssl(SECRET, form, *options) for form in (0, PEM))
    files = [content[:length] for content in (binary, text.strip()) for length in range(len(content))]
    files += [binary + b"\0", export_with_openssl(SECRET, PEM, *(() if options else ("-pubout",)))]
    changes = [(b"END P", b"END X"), (b"\nM", b"\n*M"), (b"\nM", b"\n=M"), (b"\n-----END", b"=\n-----END")]
    files += [text.replace(*change) for change in changes]
    files += [
        encode_sec1(encode_number(1)),
        encode_public_key_info(b"\4" + PUBLIC, unused=b"\1"),
        encode_public_key_info(b"\0"),
    ]
    assert set(get_error_statuses(on_host(), f"read_{key_type}_key", files)) == {Status.BAD_ENCODING}


def test_point_decompression(on_host):
    rng = random.Random(5)
    points = [reference.find_point(x) for x in (0, P - 9, *(rng.randrange(P) for _ in range(6)))]
    points += [reference.negate_point(coordinates) for coordinates in points]
    calls = [
        [("compress_public_key", encode_point(coordinates)), ("decode_public_key", LAST_OUTPUT)]
        for coordinates in points
    ]
    expected = [[bytes([2 + y % 2]) + encode_number(x), encode_point((x, y))] for x, y in points]
    assert on_host().get_outputs(*itertools.chain(*calls)) == [*itertools.chain(*expected)]


def test_invalid_point_encoding_is_rejected(library):
    off_curve_x = next(x for x in itertools.count() if reference.find_point(x)[0] != x)
    encodings = [b"\2" + encode_number(off_curve_x), b"\3" + encode_number(reference.find_point(0)[0] + P)]
    encodings += [b"\4" + encode_number(G[0]), bytes([7 - G[1] % 2]) + encode_point(G)]
    assert (
        get_error_statuses(library, "decode_public_key", encodings)
        == [Status.BAD_KEY] * 2 + [Status.BAD_ENCODING] * 2
    )


def test_fuzz_key_parsers_with_sanitizers():
    files = [
        export_with_openssl(1, form, *options)
        for form in (0, PEM, SEC1 | COMPRESSED)
        for options in [(), ("-pubout",)]
    ]
    files += [*itertools.chain(*export_uncommon_formats(1)), *export_encrypted_keys()]
    stdin = b"".join(struct.pack("=H", len(file)) + file for file in files)
    accepted_counts = [
        int(count) for count in host.run_program(host.SOURCE_DIRECTORY / "fuzz_keys.c", stdin).split()
    ]
    assert [500 < count < 30_000 for count in accepted_counts] == [True] * 2
