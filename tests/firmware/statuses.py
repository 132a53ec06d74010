"""The values of `crypto_status`, read from its header."""

import re
from enum import IntEnum

from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY

_HEADER = (FIRMWARE_DIRECTORY / "include" / "liteseal" / "crypto.h").read_text()
Status = IntEnum(
    "Status", {name: int(value) for name, value in re.findall(r"CRYPTO_(\w+) = (-?\d+)", _HEADER)}
)
