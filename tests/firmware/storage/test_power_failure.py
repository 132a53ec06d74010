"""Cuts the power in every erase and program command, with none, some or all of its bits changed."""

import pytest

from tests.firmware.storage.device import Status
from tests.firmware.storage.reference import FRAME_BYTES, RECORD_OVERHEAD

pytestmark = pytest.mark.slow
UIDS = (1, 2, 3)
# The share of a command's bits that change, in 256ths.
PROGRESS_VALUES = (0, 2, 128, 255, 256)
LARGE_BYTES = 2590
# The writes before the cut, and the one that is cut. None removes the record.
SCENARIOS = {
    "first write": ([], (1, b"new")),
    "append": ([(1, b"old"), (2, b"other")], (1, b"n" * 300)),
    "create": ([(2, b"other")], (1, b"new")),
    "remove": ([(1, b"old"), (2, b"other")], (1, None)),
    "compact": ([(2, b"other"), *3 * [(1, b"o" * LARGE_BYTES)]], (1, b"n" * 300)),
    "compact over stale bank": ([(2, b"other"), *6 * [(1, b"o" * LARGE_BYTES)]], (1, b"n" * 300)),
    "remove by compaction": ([(2, b"other"), *3 * [(1, b"o" * 2560)]], (1, None)),
}


def write_record(device, uid, data):
    return device.remove(uid) if data is None else device.set(uid, data)


def iter_power_cuts(device, operation):
    """For each cut of `operation`, restore the saved flash, run `operation`, reset, and yield."""
    device.restore_flash()
    operation()
    write_count = device.get_write_count()
    for cut_at in range(write_count):
        for progress in PROGRESS_VALUES:
            device.restore_flash(cut_at=cut_at, progress=progress, seed=cut_at)
            operation()
            device.reset()
            yield


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_record_has_old_or_new_value(device, scenario):
    history, (uid, data) = SCENARIOS[scenario]
    for write in history:
        assert write_record(device, *write) == Status.SUCCESS
    old = dict(history)
    new = {key: value for key, value in (old | {uid: data}).items() if value is not None}
    erase_count = sum(device.send_command("erase-counts"))
    device.save_flash()
    outcomes = []
    for _ in iter_power_cuts(device, lambda: write_record(device, uid, data)):
        outcomes.append(device.get_records(UIDS))
        assert outcomes[-1] in (old, new)
        assert device.set(3, b"later") == Status.SUCCESS
        device.reset()
        assert device.get_records(UIDS) == outcomes[-1] | {3: b"later"}
    assert (outcomes[0], outcomes[-1]) == (old, new)
    assert "compact" not in scenario or sum(device.send_command("erase-counts")) > erase_count


@pytest.mark.parametrize("scenario", ["append", "compact"])
def test_second_cut_during_recovery_changes_no_record(device, scenario):
    history, write = SCENARIOS[scenario]
    for earlier_write in history:
        write_record(device, *earlier_write)
    device.save_flash()
    interrupted = [device.read_flash() for _ in iter_power_cuts(device, lambda: write_record(device, *write))]
    second_cut_count = 0
    # The last two commands commit the write.
    for flash in interrupted[-2 * len(PROGRESS_VALUES) :]:
        device.write_flash(0, flash)
        device.save_flash()
        device.reset()
        expected = device.get_records(UIDS)
        for _ in iter_power_cuts(device, lambda: device.get(1)):
            assert device.get_records(UIDS) == expected
            second_cut_count += 1
    assert second_cut_count > 20


def test_value_read_after_cut_is_not_reverted_by_corrupt_byte(device):
    device.set(1, b"old")
    # The descriptors span two pages, so the fourth command programs the commit marker.
    device.reset(cut_at=3, progress=2)
    device.set(1, b"new")
    device.reset()
    assert device.get(1) == b"new"
    offset = FRAME_BYTES + RECORD_OVERHEAD + len(b"old") + FRAME_BYTES
    device.write_flash(offset, [device.read_flash()[offset] ^ 1])
    device.reset()
    assert device.get(1) == Status.INVALID_SIGNATURE


def test_interrupted_erase_exposes_no_stale_value(device):
    for value in b"abcdefg":
        device.set(1, bytes([value]) * LARGE_BYTES)
    device.save_flash()
    for _ in iter_power_cuts(device, device.erase):
        assert device.get(1) in (b"g" * LARGE_BYTES, Status.INVALID_SIGNATURE, Status.DOES_NOT_EXIST)
        assert device.erase() == device.set(1, b"new") == Status.SUCCESS
