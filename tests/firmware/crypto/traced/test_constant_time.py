"""No address that a software backend fetches, loads or stores depends on a secret."""

import itertools
import random
from typing import NamedTuple

import pytest

from liteseal.benchmarks.accelerators.sm2_calls import encode_number
from liteseal.cores.sm2.curve import N
from tests.firmware.crypto.traced.tracer import run_guest
from tests.firmware.sm2 import hedging
from tests.firmware.statuses import Status

pytestmark = pytest.mark.slow


class Secrets(NamedTuple):
    sender: int
    recipient: int
    key: bytes
    message: bytes
    entropy: bytes = b""

    def seal_envelope(self):
        return hedging.seal_envelope(self.sender, self.recipient, self.message[:40], self.entropy)


def choose_entropy(secrets):
    """Give the envelope's four DER integers 32 bytes each: branches depend on their public lengths."""
    candidates = (secrets._replace(entropy=encode_number(number)) for number in itertools.count(1))
    return next(c for c in candidates if all(2**247 <= n < 2**255 for n in c.seal_envelope().integers))


@pytest.fixture(scope="module")
def runs():
    rng = random.Random(1)
    cases = [
        # Equal keys make the point addition a doubling, and opposite ones make it infinity.
        Secrets(1, 1, bytes(16), bytes(300)),
        Secrets(N - 2, 2, b"\xff" * 16, b"\xff" * 300),
        Secrets(rng.randrange(N), rng.randrange(N), rng.randbytes(16), rng.randbytes(300)),
    ]
    return {
        secrets: run_guest("constant_time.c", b"".join([*map(encode_number, secrets[:2]), *secrets[2:]]))
        for secrets in map(choose_entropy, cases)
    }


def test_address_trace_is_secret_independent(runs):
    dependent_calls = []
    for calls in zip(*runs.values(), strict=True):
        (name, *_), address_hashes, statuses, _ = zip(*calls, strict=True)
        expected_status = Status.BAD_TAG if name == "wrong_tag" else Status.OK
        assert set(statuses) == {expected_status.to_bytes(signed=True)}, name
        if len(set(address_hashes)) > 1:
            dependent_calls.append(name)
    assert dependent_calls == ["table_lookup"]


def test_ephemeral_values_match_reference_derivation(runs):
    for secrets, calls in runs.items():
        sender, recipient, _, message, entropy = secrets
        expected = {
            "sign_short": hedging.sign_message(sender, b"alice", message[:40], entropy),
            "sign_long": hedging.sign_message(sender, b"alice", message, entropy),
            "sm2_encrypt": hedging.encrypt_message(recipient, message[:40], entropy),
            "initiator": hedging.compute_ephemeral_point(
                sender, b"alice", hedging.Purpose.INITIATOR, entropy
            ),
            "responder": hedging.compute_ephemeral_point(
                recipient, b"bob", hedging.Purpose.RESPONDER, entropy
            ),
            "hybrid_seal": secrets.seal_envelope().encoded,
        }
        outputs = {name: output for name, _, _, output in calls}
        assert {name: outputs[name][: len(value)] for name, value in expected.items()} == expected
