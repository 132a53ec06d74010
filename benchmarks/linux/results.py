"""The `results.json` schema of the Linux study. The keys follow those of the overhead study."""

from typing import Literal

from liteseal.soc.result_file import Configuration, ResultFile
from liteseal.support.reports.records import Record


class LinuxRunMetrics(Record):
    """One workload in one configuration. `off` is the SoC without protection, and `on` the same with it."""

    workload: str
    configuration: str
    cache_kib: int
    cycles_off: int
    cycles_on: int
    overhead_percent: float
    # A slower SoC takes more timer interrupts, and so retires more instructions for the same work.
    instructions_off: int
    instructions_on: int
    instructions_difference_percent: float
    fills: int
    writebacks: int
    # Extra bus stall cycles of the memory path, by cause. `other` is the remainder.
    extra_cycles: dict[str, int]
    # The memory path's counters, for `off` and `on`.
    counters: dict[str, dict[str, int]]
    config: Configuration


class LinuxSummary(Record):
    configuration: str
    mean_overhead_percent: float
    max_overhead_percent: float
    max_instructions_difference_percent: float
    config: Configuration


class LinuxResults(ResultFile):
    kind: Literal["linux"] = "linux"
    kernel: str
    size: str
    seed: int
    runs: list[LinuxRunMetrics]
    summaries: list[LinuxSummary]
