"""Parses nextpnr's timing report, and lists the clocks that miss timing.

nextpnr runs with timing failures allowed, so that the slow paths can be inspected. Its exit status therefore
does not indicate timing closure, which is checked here.
"""

import math
from collections.abc import Mapping
from typing import Any

from liteseal.boards.progress import DesignError
from liteseal.boards.report import ClockTiming, CriticalPath

# Approximate relative variation of Fmax between placements.
_PLACEMENT_VARIATION = 0.1


class TimingReport:
    """`fmax_mhz` and `critical_path` refer to the system clock. `violations` describes each failing clock.

    `is_near_miss` is true if another placement of the same design is likely to meet timing.
    """

    def __init__(self, report: Mapping[str, Any], clock_mhz: float) -> None:
        clocks = report["fmax"]
        # Synthesis renames the system clock, so identify it by frequency, which the PLL meets within 1%.
        system_clocks = [
            name for name in clocks if math.isclose(clocks[name]["constraint"], clock_mhz, rel_tol=0.011)
        ]
        if not system_clocks:
            raise DesignError(f"nextpnr timed no clock at {clock_mhz:g} MHz, so timing is unchecked")
        slowest = min(system_clocks, key=lambda name: clocks[name]["achieved"])
        self.fmax_mhz = _round_down(clocks[slowest]["achieved"])
        self.clocks = {
            name: ClockTiming(
                clock_mhz=round(clock["constraint"], 2), fmax_mhz=_round_down(clock["achieved"])
            )
            for name, clock in clocks.items()
        }
        self.violations = [
            f"{'the system clock' if name == slowest else name} reaches {_round_down(clock['achieved'])} MHz "
            f"of {clock['constraint']:.4g}"
            for name, clock in clocks.items()
            if clock["achieved"] < clock["constraint"]
        ]
        worst_ratio = min(clock["achieved"] / clock["constraint"] for clock in clocks.values())
        self.is_near_miss = 1 - _PLACEMENT_VARIATION <= worst_ratio < 1
        self.critical_path = next(
            (
                CriticalPath(start=path["path"][0]["to"]["cell"], end=path["path"][-1]["to"]["cell"])
                for path in report["critical_paths"]
                if path["from"] == path["to"] == f"posedge {slowest}"
            ),
            None,
        )


def _round_down(mhz: float) -> float:
    return math.floor(mhz * 100) / 100
