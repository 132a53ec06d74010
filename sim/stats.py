"""Defines the file of `liteseal run --stats`, which is a run's `Result` without its output and its keys."""

from typing import Literal, Self

from liteseal.sim.runs import Ending, Result, Trap, Violation
from liteseal.soc.config import SoCConfig
from liteseal.soc.result_file import ResultFile


class RunStats(ResultFile):
    kind: Literal["stats"] = "stats"
    simulator: str
    seed: int | None
    exit: int
    cycles: int
    instructions: int
    fills: int
    writebacks: int
    loads: int
    stores: int
    instruction_misses: int
    data_misses: int
    counters: dict[str, int]
    total_cycles: int
    sim_seconds: float
    ending: Ending
    onchip_bytes: dict[str, int]
    violation: Violation | None
    trap: Trap | None
    skipped: int = 0
    corrections: int = 0

    @classmethod
    def from_result(cls, result: Result, config: SoCConfig, simulator: str, seed: int | None) -> Self:
        measured = {name: getattr(result, name) for name in cls.model_fields if hasattr(result, name)}
        return cls(
            config=config, simulator=simulator, seed=seed, onchip_bytes=config.memory.onchip_bytes, **measured
        )
