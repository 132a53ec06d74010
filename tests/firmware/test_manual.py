import re
from pathlib import Path

import pytest

from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY
from tests.firmware.statuses import Status

PAGES = [Path(__file__).parents[2] / "docs" / "programs" / name for name in ("firmware.md", "tasks.md")]
DOCUMENTED_NAMES = {name for page in PAGES for name in re.findall(r"`(\w+)", page.read_text())}
LIBRARIES = ("tasks", "crypto", "sm2", "sm3", "sm4", "ascon", "jobs", "hybrid", "trng", "tamper")


@pytest.mark.parametrize("header", ["liteseal.h", *(f"liteseal/{name}.h" for name in LIBRARIES)])
def test_every_public_function_is_documented(header):
    text = (FIRMWARE_DIRECTORY / "include" / header).read_text()
    functions = set(re.findall(r"^(?!typedef)\w[\w ]* \*?(\w+)\(", text, re.MULTILINE))
    assert functions
    assert functions - DOCUMENTED_NAMES == set()


def test_every_status_is_documented():
    assert {f"CRYPTO_{status.name}" for status in Status} - DOCUMENTED_NAMES == set()
