"""The scenario file format: a TOML file with a program, the attack steps, and the expected outcome.

Each step has a trigger, an action and a target. The models here define, read and write the file's keys. They
validate everything that does not depend on the program, and `targets` validates the rest.
"""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    StrictInt,
    field_serializer,
    field_validator,
    model_validator,
)

from liteseal.support.errors import InputError
from liteseal.support.reports.records import Json
from liteseal.support.sizes import KIB, parse_size
from liteseal.support.text import format_suggestion
from liteseal.support.toml import Arguments, Document, Paths, Text, TomlTable, read_toml

MAX_FILE_BYTES = 256 * KIB
MAX_STEPS = 1000
MAX_XOR_BYTES = 4 * KIB
ALL_OF_DRAM = "*"
PARTS = ("data", "tag", "timestamps")

CATALOGUE_DIRECTORY = Path(__file__).parent / "catalogue"
VICTIMS_DIRECTORY = Path(__file__).parent / "victims"
# The three attacks of Zhang et al., which are listed first in the catalogue.
PAPER_SCENARIOS = ("spoofing", "relocation", "replay")


class Outcome(StrEnum):
    DETECTED = "detected"
    HARMLESS = "harmless"
    CORRUPTED = "corrupted"


def _normalize_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _wrap_in_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _normalize_target(value: Any) -> Any:
    return f"{value:#x}" if type(value) is int else value.strip() if isinstance(value, str) else value


def _parse_quoted_integer(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.strip().isdecimal() else value


def _parse_length(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return int(value, 16) if re.fullmatch(r"\s*0x[0-9a-f]+\s*", value, re.IGNORECASE) else parse_size(value)


def _parse_hex_bytes(value: Any) -> bytes:
    if isinstance(value, bytes):
        return value
    if not isinstance(value, str):
        raise ValueError('write the hex bytes in quotes and in address order, like "de ad 01"')
    groups = [group.removeprefix("0x") for group in re.findall(r"[^\s,:_]+", value.lower())]
    if not groups or not all(re.fullmatch(r"[0-9a-f]|([0-9a-f]{2})+", group) for group in groups):
        raise ValueError(f'{value!r:.80} is not hex bytes: write two digits for each, like "de ad 01"')
    pattern = bytes.fromhex("".join(group.zfill(2) for group in groups))
    if len(pattern) > MAX_XOR_BYTES:
        raise ValueError(f"the pattern has {len(pattern)} bytes, which exceeds the limit of {MAX_XOR_BYTES}")
    return pattern


Action = Literal["spoof", "relocate", "record", "replay", "drop", "alias", "reset"]
Part = Annotated[Literal["data", "tag", "timestamps"], BeforeValidator(_normalize_case)]
ExpectedOutcome = Annotated[Outcome, BeforeValidator(_normalize_case)]
Target = Annotated[str, BeforeValidator(_normalize_target)]
Pattern = Annotated[bytes, BeforeValidator(_parse_hex_bytes), PlainSerializer(lambda pattern: pattern.hex())]
Integer = Annotated[StrictInt, BeforeValidator(_parse_quoted_integer)]
Count = Annotated[Integer, Field(ge=0, lt=1 << 48)]


class Trigger(TomlTable):
    """When a step fires. Cycles, reads and writes are counted from `main`."""

    mark: Annotated[Integer, Field(ge=0, lt=1 << 32)] | None = None
    cycle: Count | None = None
    unprotected_cycle: Count | None = None
    read: Target | None = None
    write: Target | None = None
    nth: Annotated[Count, Field(ge=1)] = 1

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if sum(point is not None for point in (self.mark, self.cycle, self.read, self.write)) != 1:
            raise ValueError("specify exactly one of mark, cycle, read and write, like { mark = 1 }")
        if self.cycle is not None and self.nth != 1:
            raise ValueError(f"nth = {self.nth} cannot be used with cycle, which occurs only once")
        if self.cycle is None and self.unprotected_cycle is not None:
            raise ValueError("unprotected_cycle requires cycle")
        if ALL_OF_DRAM in (self.read, self.write):
            raise ValueError(f"reads and writes are counted for one line, not for {ALL_OF_DRAM!r}")
        return self

    def get_cycle(self, protection: bool) -> int | None:
        return self.cycle if protection or self.unprotected_cycle is None else self.unprotected_cycle

    def describe(self, protection: bool) -> str:
        if self.cycle is not None:
            return f"cycle {self.get_cycle(protection)}"
        if self.mark is not None:
            return f"mark {self.mark}" + (f" (time {self.nth})" if self.nth > 1 else "")
        return f"read {self.nth} of {self.read}" if self.read else f"write {self.nth} of {self.write}"


# The required and the optional keys of each action.
_ACTION_KEYS: dict[str, tuple[set[str], set[str]]] = {
    "spoof": ({"target", "xor"}, {"parts", "length", "in_flight"}),
    "relocate": ({"target", "from"}, {"parts", "length", "in_flight"}),
    "record": ({"target"}, {"parts", "length"}),
    "replay": ({"target"}, {"parts", "length", "in_flight"}),
    "drop": ({"target"}, {"parts", "length"}),
    "alias": ({"target", "with"}, {"parts", "length"}),
    "reset": (set(), set()),
}


class Step(TomlTable):
    at: Trigger
    do: Annotated[Action, BeforeValidator(_normalize_case)]
    target: Target = ""
    xor: Pattern = b""
    source: Target = Field("", alias="from")
    alias_target: Target = Field("", alias="with")
    parts: Annotated[tuple[Part, ...], BeforeValidator(_wrap_in_list)] = ()
    length: Annotated[StrictInt, Field(ge=1), BeforeValidator(_parse_length)] = 1
    in_flight: bool = False
    # Alternative to `xor`: the plaintext that is to replace the program's bytes at the target.
    becomes: Pattern = b""

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        present_keys = {Step.model_fields[name].alias or name for name in self.model_fields_set} - {
            "at",
            "do",
        }
        required_keys, optional_keys = _ACTION_KEYS[self.do]
        if self.do == "spoof" and self.becomes:
            required_keys, optional_keys = {"target", "becomes"}, {"in_flight"}
        if missing := required_keys - present_keys:
            raise ValueError(f"{self.do} needs the key {min(missing)!r}")
        if unused := present_keys - required_keys - optional_keys:
            raise ValueError(f"{self.do} takes no key {min(unused)!r}")
        if "parts" in present_keys and not self.parts:
            raise ValueError(f"parts is empty: list some of {', '.join(PARTS)}")
        if self.do in ("relocate", "alias") and ALL_OF_DRAM in (self.target, self.source, self.alias_target):
            raise ValueError(f"{self.do} works on lines, not on {ALL_OF_DRAM!r}: widen it with length")
        return self

    @property
    def touched_parts(self) -> tuple[str, ...]:
        return self.parts or (("data",) if self.do == "spoof" else PARTS)

    def describe(self) -> str:
        words = [self.do, self.target]
        if self.source or self.alias_target:
            words.append(f"from {self.source}" if self.source else f"with {self.alias_target}")
        if pattern := self.xor or self.becomes:
            key = "xor" if self.xor else "becomes"
            words.append(f"{key} {pattern[:16].hex(' ')}{' ...' * (len(pattern) > 16)}")
        details = [
            *self.parts,
            *[f"{self.length} bytes"] * (self.length > 1),
            *["in flight"] * self.in_flight,
        ]
        return " ".join(words).strip() + (f" ({', '.join(details)})" if details else "")


class Scenario(TomlTable):
    format: Annotated[Literal[1], BeforeValidator(_parse_quoted_integer)]
    name: str = ""
    description: str = ""
    program: Paths
    expect: ExpectedOutcome
    expect_onchip: ExpectedOutcome | None = None
    expect_unprotected: ExpectedOutcome | None = None
    expect_correction: ExpectedOutcome | None = None
    args: Arguments = ()
    cflags: Arguments = ()
    stdin: Text | None = None
    cwd: Text = "."
    dirs: Paths = ()
    seed: Annotated[Integer, Field(ge=0, lt=1 << 63)] | None = None
    soc: dict[str, Any] = Field(default_factory=dict)
    steps: tuple[Step, ...] = Field(alias="step")
    linux: bool = False

    @field_validator("steps", mode="before")
    @classmethod
    def _check_step_count(cls, steps: Any) -> Any:
        if isinstance(steps, dict):
            raise ValueError("write [[step]], with two pairs of brackets")
        if isinstance(steps, list) and not 1 <= len(steps) <= MAX_STEPS:
            raise ValueError(f"there are {len(steps)} steps, and the limit is 1 to {MAX_STEPS}")
        return steps

    @field_serializer("program")
    def _serialize_program(self, paths: tuple[str, ...]) -> str | list[str]:
        return paths[0] if len(paths) == 1 else list(paths)

    def format_toml(self) -> str:
        # Imported here, since most commands only read scenarios.
        import tomlkit

        keys = dump_table(self)
        steps = tomlkit.aot()
        for step in keys.pop("step"):
            # Write the trigger first and as an inline table, as hand-written scenarios do.
            trigger, table = tomlkit.inline_table(), tomlkit.table()
            trigger.update(step["at"])
            table.update(step | {"at": trigger})
            steps.append(table)
        return tomlkit.dumps(keys | {"step": steps})


def dump_table(table: TomlTable) -> Json:
    """Returns the keys of `table` in scenario file format, omitting those with default values."""
    return table.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def read_scenario(path: Path) -> Document[Scenario]:
    document = read_toml(path, Scenario, MAX_FILE_BYTES)
    steps = document.value.steps
    if not any(step.do == "record" for step in steps):
        for index, step in enumerate(steps):
            if step.do == "replay":
                raise document.create_error(
                    f"a replay of {step.target!r} with no record of it", "step", index
                )
    return document


def list_scenarios() -> dict[str, Path]:
    """Returns the paths of the bundled scenarios, by command-line name."""
    files = {
        path.stem: path for path in sorted(CATALOGUE_DIRECTORY.glob("*.toml"), key=lambda path: path.stem)
    }
    return {name: files[name] for name in PAPER_SCENARIOS} | files


def list_linux_scenarios() -> dict[str, Path]:
    """Returns the bundled Linux scenarios. They need a kernel and take minutes, so run only on request."""
    return {path.stem: path for path in sorted((CATALOGUE_DIRECTORY / "linux").glob("*.toml"))}


def find_scenario(name: str) -> Path:
    """Returns the file `name`, or else the bundled scenario of that name."""
    path, bundled = Path(name), list_scenarios() | list_linux_scenarios()
    if name in bundled and not path.is_file():
        return bundled[name]
    if not path.exists() and not path.suffix and path.name == name:
        raise InputError(f"{name}: no such file or bundled scenario{format_suggestion(name, bundled)}")
    return path
