"""Promises 1 and 4, checked from a recording of the DRAM bus."""

from dataclasses import replace

import pytest

from liteseal.attacks.passive import check_leaks, record_victim
from liteseal.attacks.runs import VictimSetup
from liteseal.attacks.victim import build_bundled_victim
from tests.attacks.helpers import PROTECTED, UNPROTECTED

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def recordings():
    return [
        record_victim(VictimSetup(config, build_bundled_victim("picture"), seed=1))
        for config in (PROTECTED, UNPROTECTED)
    ]


def find_leaks(protected, plain):
    return {check.name for check in check_leaks(protected, plain) if check.protected}


def test_bus_and_dump_leak_nothing(recordings):
    assert find_leaks(*recordings) == set()
    assert all(check.unprotected > 100 for check in check_leaks(*recordings) if "key" not in check.name)
    protected, plain = recordings
    assert (len(set(plain.picture)), len(set(protected.picture))) == (3, 256)


def test_reset_generates_new_key(recordings):
    first, second = recordings[0].keys
    assert len({first, second, bytes(16)}) == 3


def test_each_check_can_fail(recordings):
    protected, plain = recordings
    assert len(find_leaks(replace(plain, keys=(bytes(16),)), plain)) == len(check_leaks(protected, plain))

    # Reusing a pad on different data repeats no ciphertext, so only the pad check detects it.
    last_offset = max(line.offset for line in plain.known_writes if line.data.startswith(b"Another"))
    (old, new, *_), (old_plain, new_plain, *_) = (
        [line for line in recording.known_writes if line.offset == last_offset] for recording in recordings
    )
    forged = bytes(a ^ b ^ c for a, b, c in zip(old.data, old_plain.data, new_plain.data, strict=True))
    known_writes = [replace(line, data=forged) if line is new else line for line in protected.known_writes]
    assert find_leaks(replace(protected, known_writes=known_writes), plain) == {"pad reused"}
