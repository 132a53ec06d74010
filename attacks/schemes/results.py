"""The schema of the `results.json` that `liteseal schemes` writes."""

from typing import Literal

from liteseal.attacks.scenario import Outcome
from liteseal.soc.area import Area
from liteseal.soc.result_file import ResultFile
from liteseal.support.reports.records import Record

UNPROTECTED = "unprotected"


class SchemeResult(Record):
    """One scheme, or the unprotected SoC. Overheads are relative to that SoC, by workload or loop name."""

    scheme: str
    mean_overhead_percent: float | None
    overhead_percent: dict[str, float]
    loop_overhead_percent: dict[str, float]
    # Area of the cache and the engine.
    area: Area | None
    onchip_bytes: dict[str, int]
    attacks: dict[str, Outcome]


class SchemeResults(ResultFile):
    kind: Literal["schemes"] = "schemes"
    seed: int
    size: str
    schemes: list[SchemeResult]
