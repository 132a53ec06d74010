"""The flash format against an independent encoder, and the parser against corrupt flash."""

import random

import pytest

from tests.firmware.storage.device import NO_CONFIDENTIALITY, REGION_BYTES, Status, open_host_device
from tests.firmware.storage.reference import (
    BANK_BYTES,
    FRAME_BYTES,
    RECORD_OVERHEAD,
    REMOVED,
    BankEncoder,
    get_nonce,
)

pytestmark = pytest.mark.slow
UIDS = (1, 2, 3, 4)
AUTHENTICATION_ERRORS = (Status.INVALID_SIGNATURE, Status.DATA_CORRUPT)


def write_history(device):
    """Leave stale values in both banks, and return the records after each write."""
    writes = [(1, b"stale"), (2, b"two"), (4, bytes(5000)), (4, b"four"), (4, bytes(2700))]
    # The first of these compacts.
    writes += [(4, b"compacted"), (3, b"removed"), (1, b"older"), (3, None), (1, b"latest")]
    states = [{}]
    for uid, data in writes:
        assert (device.remove(uid) if data is None else device.set(uid, data)) == Status.SUCCESS
        states.append(device.get_records(UIDS))
    assert device.send_command("erase-counts") == [1] * 4
    device.save_flash()
    return states


def test_flash_matches_reference_encoder(device):
    writes = [(2**64 - 2, b"first", 0), (7, bytes(range(256)) * 2, NO_CONFIDENTIALITY), (7, b"", REMOVED)]
    for uid, data, flags in writes[:2]:
        device.set(uid, data, flags)
    device.remove(7)
    flash = device.read_flash()
    bank = BankEncoder(snapshot_bytes=FRAME_BYTES + RECORD_OVERHEAD + len(b"first"))
    for uid, data, flags in writes:
        bank.append_entry(uid, data, get_nonce(flash, len(bank.content)), flags)
    assert flash[:BANK_BYTES] == bank.content.ljust(BANK_BYTES, b"\xff")


def test_other_device_neither_reads_nor_overwrites(device):
    write_history(device)
    flash = device.read_flash()
    with open_host_device(key=bytes(32)) as other:
        other.write_flash(0, flash)
        assert other.get(1) == other.get_info(1) == other.get(9) == Status.INVALID_SIGNATURE
        assert other.set(1, b"a") == other.remove(1) == Status.STORAGE_FAILURE
        assert other.read_flash() == flash
        assert other.erase() == other.set(1, b"a") == Status.SUCCESS


@pytest.mark.parametrize("header", [{"version": 2}, {"bank_bytes": 2 * BANK_BYTES}])
def test_unknown_format_is_rejected_and_preserved(device, header):
    device.set(1, b"old")
    device.write_flash(BANK_BYTES, b"\xff" * FRAME_BYTES)
    device.write_flash(BANK_BYTES, BankEncoder(generation=2, **header).content)
    device.reset()
    assert device.get(1) == device.set(1, b"new") == Status.NOT_SUPPORTED
    assert device.get_write_count() == 0


def test_each_flash_byte_is_read_once(device):
    write_history(device)
    device.reset()
    for _ in range(3):
        assert device.get(2) == b"two" and device.set(4, bytes(5000)) == Status.SUCCESS
    assert device.send_command("max-read-count") == [1]


def test_nonce_differs_after_replay_and_power_cut_with_stuck_trng(device):
    device.set(1, b"old")
    device.save_flash()
    nonces = []
    # Only the last differs from the first in nothing but the TRNG's output.
    writes = [(1, b"a", 0, 0), (1, b"b", 0, 0), (2, b"a", 0, 0), (1, b"a", 2, 0), (1, b"a", 0, 1)]
    for uid, data, flags, entropy in writes:
        device.restore_flash(cut_at=1, progress=128, entropy=entropy)
        assert device.set(uid, data, flags) == Status.STORAGE_FAILURE
        nonces.append(get_nonce(device.read_flash(), FRAME_BYTES + RECORD_OVERHEAD + len(b"old")))
    device.restore_flash()
    device.set(2, b"old")
    device.set(1, b"a")
    nonces.append(get_nonce(device.read_flash(), FRAME_BYTES + 2 * (RECORD_OVERHEAD + len(b"old"))))
    assert len(set(nonces)) == len(nonces)


def test_corrupt_byte_affects_only_its_record(device):
    expected = write_history(device)[-1]
    flash, generator = device.read_flash(), random.Random(3)
    log_end = len(flash.rstrip(b"\xff"))
    failure_count = 0
    for offset in [*range(2 * FRAME_BYTES), *range(BANK_BYTES, log_end + 2 * FRAME_BYTES)]:
        for value in {flash[offset] ^ 1 << generator.randrange(8), 0xFF if flash[offset] != 0xFF else 0}:
            device.restore_flash()
            device.write_flash(offset, [value])
            records = device.get_records(UIDS)
            failed = [uid for uid in records if records[uid] == Status.INVALID_SIGNATURE]
            assert len(failed) <= 1 and records == expected | dict.fromkeys(failed, Status.INVALID_SIGNATURE)
            failure_count += len(failed)
    assert failure_count >= sum(len(data) + 16 for data in expected.values())


def test_corrupt_record_stays_invalid_after_compaction_until_replaced(device):
    device.set(1, b"old")
    device.write_flash(2 * FRAME_BYTES, [device.read_flash()[2 * FRAME_BYTES] ^ 1])
    device.reset()
    assert device.set(2, bytes(5000)) == device.set(2, bytes(5000)) == Status.SUCCESS
    device.reset()
    assert device.get(1) == device.get_info(1) == Status.INVALID_SIGNATURE
    assert (device.set(1, b"new"), device.get(1)) == (Status.SUCCESS, b"new")


def test_write_succeeds_over_corrupt_free_space(device):
    device.set(1, b"old")
    device.write_flash(3 * RECORD_OVERHEAD, bytes(8))
    device.reset()
    assert device.set(1, b"n" * 100) == Status.SUCCESS
    device.reset()
    assert device.get(1) == b"n" * 100


def test_replayed_entry_is_rejected(device):
    device.set(1, b"old")
    device.set(1, b"new")
    entry_bytes = RECORD_OVERHEAD + len(b"old")
    device.write_flash(FRAME_BYTES + 2 * entry_bytes, device.read_flash()[FRAME_BYTES:][:entry_bytes])
    device.reset()
    assert device.get(1) == Status.DATA_CORRUPT


def test_fuzzed_flash_gives_error_or_past_state(device):
    """Only erasing the end of the log, which is equivalent to replaying the flash, may give a past state."""
    states = write_history(device)
    flash, generator = device.read_flash(), random.Random(4)
    log_end = len(flash.rstrip(b"\xff"))
    for _ in range(1000):
        device.restore_flash()
        allowed_states = states[-1:]
        for _ in range(generator.randint(1, 3)):
            length = generator.choice((1, 4, 16, 40, 88, 300))
            source = generator.choice((0, BANK_BYTES)) + generator.randrange(900)
            content = generator.choice((generator.randbytes(length), bytes(length), flash[source:][:length]))
            if generator.random() < 0.2:
                content = b"\xff" * length
            if length >= 16 and any(content):
                allowed_states = states[6:]
            device.write_flash(generator.randrange(BANK_BYTES - 50, log_end + 50), content)
        results = {uid: result for uid in UIDS if (result := device.get(uid)) not in AUTHENTICATION_ERRORS}
        assert any(
            all(result == state.get(uid, Status.DOES_NOT_EXIST) for uid, result in results.items())
            for state in allowed_states
        )


def test_fuzzed_authentic_fields_stay_in_bounds(device):
    """A valid MAC takes invalid values past authentication, to the checks behind it."""
    generator, statuses = random.Random(5), set()
    for _ in range(150):
        bank = BankEncoder(
            generation=generator.choice((0, 1, 1, 2**32 - 1)),
            snapshot_bytes=generator.choice((0, 0, 0, 500, 2**32 - 1)),
        )
        for _ in range(generator.randrange(8)):
            data = generator.randbytes(generator.choice((0, 5, 2000)))
            length = generator.choice((*[None] * 12, 0, BANK_BYTES - len(bank.content) & 0xFFFF, 0xFFFF))
            flags = generator.choice((0, 0, REMOVED, generator.getrandbits(16)))
            bank.append_entry(generator.randrange(4), data, generator.randbytes(12), flags, length)
        content = bank.content[:BANK_BYTES].ljust(BANK_BYTES, b"\xff")
        bank_offset = generator.choice((0, BANK_BYTES))
        device.write_flash(0, (b"\xff" * bank_offset + content).ljust(REGION_BYTES, b"\xff"))
        device.reset()
        statuses |= {result for uid in UIDS if isinstance(result := device.get(uid), Status)}
        if device.set(4, b"new") == Status.SUCCESS:
            device.reset()
            assert device.get(4) == b"new"
    assert statuses == {Status.DOES_NOT_EXIST, *AUTHENTICATION_ERRORS}
