"""The `results.json` schema of `liteseal cores`: either measurements or known-answer test counts."""

from typing import Literal

from pydantic import Field

from liteseal.soc.area import Area
from liteseal.soc.result_file import ResultFile
from liteseal.support.reports.records import Record


class CoresResults(ResultFile):
    seed: int
    simulator: str
    # Integers, except for averages over many blocks.
    cycles: dict[str, int | float]
    # The error message of each study part or vector file that failed.
    errors: dict[str, str]


class AcceleratorStudyResults(CoresResults):
    kind: Literal["accelerators"] = "accelerators"
    code_bytes: dict[str, int]
    area: dict[str, Area]
    # Of the cores that were placed and routed.
    fmax_mhz: dict[str, float] = Field(default_factory=dict)


class VectorCounts(Record):
    passed: int
    failed: int
    skipped: int


class VectorResults(CoresResults):
    """`vectors` and `failures` are keyed by file name. `failures` lists the names of the failed cases."""

    kind: Literal["vectors"] = "vectors"
    backend: Literal["hardware", "software"]
    vectors: dict[str, VectorCounts]
    failures: dict[str, list[str]]
