"""Keeps LiteDRAM's refresh interval within the chip's limit.

LiteDRAM rounds every timing up to whole cycles. That is safe for minimum delays, but the refresh interval is
a maximum: at 50 MHz, each row would be refreshed every 64.06 ms where the data sheet allows 64.
"""

import math
from typing import Any


def round_refresh_interval_down(module: Any) -> None:
    """Round tREFI of the LiteDRAM `module` down. Call it before a controller is created from `module`."""
    timings = module.timing_settings
    limit = module.get("tREFI", timings.fine_refresh_mode).ns * module.clk_freq / 1e9
    timings.tREFI = min(timings.tREFI, math.floor(limit))
