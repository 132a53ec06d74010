"""The behaviour that the PSA Certified Secure Storage API specifies, capacity, and wear."""

import random

import pytest

from liteseal.support.sizes import KIB
from tests.firmware.storage.device import (
    NO_CONFIDENTIALITY,
    NO_REPLAY_PROTECTION,
    REGION_BYTES,
    WRITE_ONCE,
    Status,
    open_host_device,
)
from tests.firmware.storage.reference import BANK_BYTES, RECORD_OVERHEAD

pytestmark = pytest.mark.slow
CAPACITY = BANK_BYTES * 3 // 4


def test_invalid_and_missing_uids_do_not_write_flash(device):
    assert device.set(0, b"a") == device.get(0) == Status.INVALID_ARGUMENT
    assert device.get_info(0) == device.remove(0) == Status.INVALID_ARGUMENT
    assert device.get(1) == device.get_info(1) == device.remove(1) == Status.DOES_NOT_EXIST
    assert device.set(1, b"a", 8) == device.set(1, b"a", 0x8000) == Status.NOT_SUPPORTED
    assert device.set(1, b"a", 1 << 16) == Status.NOT_SUPPORTED
    assert device.get_write_count() == 0


def test_get_clamps_size_and_rejects_offset_past_end(device):
    device.set(1, b"abcdef")
    assert [device.get(1, 2, 3), device.get(1, 4, 9)] == [b"cde", b"ef"]
    assert device.get(1, 6, 9) == device.get(1, 0, 0) == b""
    assert device.get(1, 7, 0) == device.get(1, 2**64 - 1, 2) == Status.INVALID_ARGUMENT


def test_info_has_latest_size_and_flags(device):
    for data, flags in ((b"abc", NO_CONFIDENTIALITY), (b"", NO_REPLAY_PROTECTION), (b"a", 0)):
        assert device.set(1, data, flags) == Status.SUCCESS
        device.reset()
        assert (device.get(1), device.get_info(1)) == (data, (len(data), len(data), flags))


def test_write_once_record_survives_compaction_until_erase(device):
    device.set(1, b"draft")
    assert device.set(1, b"final", WRITE_ONCE) == Status.SUCCESS
    for _ in range(8):
        device.set(2, bytes(3 * KIB))
    device.reset()
    assert device.set(1, b"other", WRITE_ONCE) == device.remove(1) == Status.NOT_PERMITTED
    assert device.get(1) == b"final"
    assert device.erase() == Status.SUCCESS
    assert device.read_flash() == b"\xff" * REGION_BYTES
    assert device.get(1) == Status.DOES_NOT_EXIST


def test_full_store_keeps_records_and_allows_replace_and_remove(device):
    length = CAPACITY // 2 - RECORD_OVERHEAD
    assert device.set(1, b"a" * length) == device.set(2, b"b" * length) == Status.SUCCESS
    assert device.send_command("usage") == [0, CAPACITY, CAPACITY]
    flash = device.read_flash()
    assert device.set(3, b"") == device.set(1, bytes(length + 1)) == Status.INSUFFICIENT_STORAGE
    assert device.set(1, bytes(2**16 + 1)) == Status.INSUFFICIENT_STORAGE
    assert device.read_flash() == flash
    assert device.set(1, b"c" * length) == device.remove(2) == device.set(3, b"") == Status.SUCCESS
    device.reset()
    assert device.get_records((1, 2, 3)) == {1: b"c" * length, 3: b""}


@pytest.mark.parametrize("region_bytes", [32 * KIB, 128 * KIB])
def test_one_record_can_fill_capacity(region_bytes):
    data = random.Random(1).randbytes(region_bytes * 3 // 8 - RECORD_OVERHEAD)
    with open_host_device(region_bytes=region_bytes) as device:
        assert device.set(1, data + b"x") == Status.INSUFFICIENT_STORAGE
        assert device.set(1, data[::-1]) == device.set(1, data) == Status.SUCCESS
        device.reset()
        assert device.get(1, 0, len(data)) == data


def test_random_operations_match_dictionary(device):
    generator, expected = random.Random(2), {}
    uids = [1, 2, 3, 2**32 + 1, 2**63, 2**64 - 1]
    for _ in range(600):
        uid, choice = generator.choice(uids), generator.random()
        if choice < 0.2:
            assert device.remove(uid) == (Status.SUCCESS if uid in expected else Status.DOES_NOT_EXIST)
            expected.pop(uid, None)
        elif choice < 0.3:
            device.reset()
            assert device.get_records(uids) == expected
        else:
            updated = expected | {uid: generator.randbytes(generator.choice((0, 7, 16, 255, 1500, 2001)))}
            fits = sum(len(data) + RECORD_OVERHEAD for data in updated.values()) <= CAPACITY
            assert device.set(uid, updated[uid]) == (Status.SUCCESS if fits else Status.INSUFFICIENT_STORAGE)
            expected = updated if fits else expected


def test_erases_are_spread_evenly_across_resets():
    with open_host_device(region_bytes=32 * KIB) as device:
        device.set(1, bytes(KIB))
        for count in range(1000):
            assert device.set(2, count.to_bytes(4)) == Status.SUCCESS
            if count % 25 == 0:
                device.reset()
        # A bank holds the constant record and 140 values.
        assert device.send_command("erase-counts") == [4] * 8


def test_write_protected_flash_fails_and_keeps_old_value(device):
    device.set(1, b"old")
    device.reset(write_protected=True)
    assert device.set(1, b"new") == device.remove(1) == device.erase() == Status.STORAGE_FAILURE
    assert device.get(1) == b"old"


def test_device_without_key_is_not_supported():
    with open_host_device(key=b"") as device:
        assert device.set(1, b"a") == device.get(1) == device.erase() == Status.NOT_SUPPORTED
        assert device.get_write_count() == 0
