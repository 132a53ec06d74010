"""The schema of the `results.json` that `liteseal compare` writes."""

from typing import Literal

from pydantic import Field, JsonValue

from liteseal.support.reports.records import Record, ResultRecord
from liteseal.support.tools import get_versions


class ValuePair(Record):
    """The values of one key in A and in B. None if the key is absent."""

    key: str
    a: JsonValue
    b: JsonValue
    change_percent: float | None


class ComparisonResults(ResultRecord):
    kind: Literal["comparison"] = "comparison"
    tools: dict[str, str] = Field(default_factory=get_versions)
    # The kind and the paths of the two result files.
    compared_kind: str
    a: str
    b: str
    warnings: list[str]
    # The configuration, tools, seed, size and window, whether they differ or not.
    metadata: list[ValuePair]
    values: list[ValuePair]
