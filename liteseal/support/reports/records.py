"""Typed result records, each of which is also the schema of its JSON file.

Field names and types define the JSON's keys and values, so producers, consumers and the file format
cannot diverge.
"""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field

T = TypeVar("T")

# A record as plain values, for templates and for the Python API.
Json = dict[str, Any]
# An optional field whose key is omitted from the file if it is None, instead of being written as null.
Omissible = Annotated[T | None, Field(exclude_if=lambda value: value is None)]


class Record(BaseModel):
    # A command builds the schemas of only those records that it uses.
    model_config = ConfigDict(
        frozen=True, defer_build=True, serialize_by_alias=True, validate_by_name=True, allow_inf_nan=False
    )

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate(json.loads(path.read_bytes()))

    def to_json(self) -> Json:
        return self.model_dump(mode="json")

    def format_json(self) -> str:
        # Unlike pydantic's serializer, `json` can encode a file name that is not valid UTF-8.
        return json.dumps(self.to_json(), indent=2, allow_nan=False) + "\n"


class ResultRecord(Record):
    """The record of a whole file. A subclass narrows `kind` to a literal, which is also its default."""

    format: Literal[1] = 1
    kind: str


def flatten_row(row: Json, prefix: str = "") -> Json:
    """Flatten nested dicts in `row` to dotted keys like `config.ways`. Lists are joined with `+`."""
    flat: Json = {}
    for key, value in row.items():
        if isinstance(value, dict):
            flat |= flatten_row(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = "+".join(map(str, value)) if isinstance(value, list) else value
    return flat
