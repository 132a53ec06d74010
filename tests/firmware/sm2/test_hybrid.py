"""Hybrid envelopes: three implementations of one format, checked against `openssl`."""

import random
import subprocess
from pathlib import Path

import pytest

from liteseal.benchmarks.accelerators.sm2_calls import LAST_OUTPUT
from tests.firmware.sm2.hashes import compute_identity_hash
from tests.firmware.sm2.openssl import OpenSslKey, run_openssl
from tests.firmware.statuses import Status

pytestmark = pytest.mark.slow

SCRIPT = Path(__file__).parents[3] / "examples" / "open_envelope.sh"
ALICE, BOB, EVE = 3**150, 5**100, 7**80
SESSION_KEY = bytes(range(16))
IV = bytes(7) + b"\xff" * 9  # the counter carries out of its low 64 bits


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    directory = tmp_path_factory.mktemp("keys")
    return {secret: OpenSslKey(directory, secret) for secret in (ALICE, BOB, EVE)}


def build_unsigned_envelope(keys, message):
    header = b"LSHYBRD\1" + len(message).to_bytes(8) + IV
    body = run_openssl("enc", "-sm4-ctr", "-K", SESSION_KEY.hex(), "-iv", IV.hex(), stdin=message)
    return header + body + keys[BOB].encrypt(SESSION_KEY + compute_identity_hash(ALICE, b"alice"))


def sign_envelope(unsigned, key, identity):
    return unsigned + key.sign(identity, compute_identity_hash(BOB, b"bob") + unsigned)


def open_with_openssl(keys, envelope, directory, sender=ALICE, identity="alice"):
    (directory / "envelope").write_bytes(envelope)
    arguments = [directory / "envelope", keys[BOB].private_file, "bob", keys[sender].public_file, identity]
    return subprocess.run(["bash", SCRIPT, *arguments], capture_output=True)


def test_envelopes_interoperate_with_openssl(library, keys, tmp_path):
    rng = random.Random(8)
    cases = [("software", length) for length in (0, 1, 16, 1023, 1024, 1025, 5000)]
    if library.backend == "hardware":
        cases = [("sht", 0), ("sht", 1030), ("shhi", 0), ("shhi", 17), ("shhi", 2500)]
    messages = [rng.randbytes(length) for _, length in cases]
    seals, opens = [], []
    for (mode, _), message in zip(cases, messages, strict=True):
        seals.append((f"seal:{mode}", b"alice", keys[BOB].public, b"bob", message))
        envelope = sign_envelope(build_unsigned_envelope(keys, message), keys[ALICE], b"alice")
        opens.append((f"open:{mode}", b"bob", keys[ALICE].public, b"alice", envelope))
    outputs = library.get_outputs(
        ("set_key", keys[ALICE].secret), *seals, ("set_key", keys[BOB].secret), *opens
    )
    envelopes = outputs[1 : len(cases) + 1]
    assert [open_with_openssl(keys, envelope, tmp_path).stdout for envelope in envelopes] == messages
    assert outputs[-len(cases) :] == messages
    assert len({envelope[16:32] for envelope in envelopes}) == len(cases)


def test_corrupt_or_truncated_envelope_releases_no_plaintext(on_host, keys):
    envelope = sign_envelope(build_unsigned_envelope(keys, b"secret"), keys[ALICE], b"alice")
    offsets = range(len(envelope))
    changed = [envelope[:i] + bytes([envelope[i] ^ 1]) + envelope[i + 1 :] for i in offsets]
    damaged = [*changed, *(envelope[:i] for i in offsets), envelope + b"\0"]
    calls = [("open", b"bob", keys[ALICE].public, b"alice", text) for text in damaged]
    responses = on_host()(("set_key", keys[BOB].secret), *calls)[1:]
    assert {response.status for response in responses} == {
        Status.BAD_ENCODING,
        Status.BAD_KEY,
        Status.BAD_SIGNATURE,
    }
    assert not any(response.output for response in responses)


def test_envelope_is_bound_to_both_parties(library, keys, tmp_path):
    unsigned = build_unsigned_envelope(keys, b"secret")
    genuine, stolen = (
        sign_envelope(unsigned, keys[ALICE], b"alice"),
        sign_envelope(unsigned, keys[EVE], b"eve"),
    )
    responses = library(
        ("set_key", keys[BOB].secret),
        ("open", b"rob", keys[ALICE].public, b"alice", genuine),
        ("open", b"bob", keys[ALICE].public, b"alicia", genuine),
        ("open", b"bob", keys[EVE].public, b"alice", genuine),
        ("open", b"bob", keys[EVE].public, b"eve", stolen),
        ("open", b"bob", bytes(64), b"alice", genuine),
        ("seal", b"bob", bytes(64), b"alice", b"secret"),
        ("seal", b"", b"", b"", b"still works"),
        ("open", b"", b"", b"", LAST_OUTPUT),
    )
    expected_statuses = [*[Status.BAD_SIGNATURE] * 3, Status.BAD_TAG, Status.BAD_KEY]
    assert [(response.status, response.output) for response in responses[1:6]] == [
        (status, b"") for status in expected_statuses
    ]
    assert responses[6].status == Status.BAD_KEY
    assert responses[-1].output == b"still works"
    assert b"not wrapped by this sender" in open_with_openssl(keys, stolen, tmp_path, EVE, "eve").stderr
    assert b"signature is not valid" in open_with_openssl(keys, stolen, tmp_path).stderr
