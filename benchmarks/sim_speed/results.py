"""The `results.json` schema of `liteseal speed`. Each row has one workload's speed on two simulators."""

import statistics
from collections.abc import Sequence
from typing import Literal

from liteseal.soc.result_file import ResultFile
from liteseal.support.reports.records import Record


class LitexSimComparison(Record):
    """Simulated cycles per second of CPU time. `ratio` is LiteSeal's speed-up over `litex_sim`."""

    workload: str
    litex_sim: float
    liteseal: float
    ratio: float


class RenodeComparison(Record):
    """`ratio` is Renode's speed-up over Verilator."""

    workload: str
    verilator_instructions: int
    renode_instructions: int
    verilator_seconds: float
    renode_seconds: float
    ratio: float


class SpeedResults(ResultFile):
    kind: Literal["speed"] = "speed"
    size: str
    runs: list[LitexSimComparison | RenodeComparison]
    mean_ratio: float


def compute_mean_ratio(comparisons: Sequence[LitexSimComparison | RenodeComparison]) -> float:
    return statistics.fmean(comparison.ratio for comparison in comparisons)
