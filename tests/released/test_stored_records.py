"""Backward compatibility of protected storage.

`stored/flash/storage-format-1.base64` is a zlib-compressed region of 32 KiB, written with the tests' storage
key. It has a stale bank, replaced and removed records, and a torn entry at the end of its log.
"""

import base64
import zlib
from pathlib import Path

import pytest

from tests.firmware.storage.device import WRITE_ONCE, Status, open_host_device

SAMPLE_PATH = Path(__file__).with_name("stored") / "flash" / "storage-format-1.base64"
RECORDS = {1: b"latest", 2: b"write-once", 3: b"", 2**64 - 1: bytes(range(256)) * 2}


@pytest.mark.slow
def test_stored_records_are_read_and_survive_compaction():
    region = zlib.decompress(base64.b64decode(SAMPLE_PATH.read_bytes()))
    with open_host_device(region_bytes=len(region)) as device:
        device.write_flash(0, region)
        assert device.get_records([*RECORDS, 4, 5]) == RECORDS
        assert device.set(5, b"new") == Status.SUCCESS
        device.reset()
        assert device.get_records([*RECORDS, 4, 5]) == RECORDS | {5: b"new"}
        assert device.get_info(2) == (10, 10, WRITE_ONCE)
