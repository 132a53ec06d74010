"""Aggregates a `Profile` by function and by variable: the record of `profile.json`, and its tables."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, Literal, Self

from liteseal.sim.runs import Profile
from liteseal.soc.config import SoCConfig
from liteseal.soc.result_file import ResultFile
from liteseal.support.reports.records import Record
from liteseal.support.reports.tables import Column, Table

_STALL_PREFIX = "stall_"
_MAX_NAME_LENGTH = 60


class Traffic(Record):
    """The memory traffic caused by a function or a variable."""

    name: str
    instruction_misses: int
    data_misses: int
    fills: int
    writebacks: int
    # Cycles by cause, as the counters `stall_CAUSE`.
    stalls: dict[str, int]


class FunctionProfile(Traffic):
    """All counts except `cycles_with_callees` exclude callees, and so sum to the run's totals."""

    cycles: int
    instructions: int
    calls: int
    cycles_with_callees: int


class ProfileFile(ResultFile):
    """Each list is sorted by descending cost."""

    kind: Literal["profile"] = "profile"
    cycles: int
    instructions: int
    functions: list[FunctionProfile]
    data: list[Traffic]

    @classmethod
    def from_profile(cls, profile: Profile, config: SoCConfig) -> Self:
        self_costs, with_callees = sum_by_function(profile), Counter[str]()
        for stack, costs in profile.stacks.items():
            with_callees.update(dict.fromkeys(stack, costs["cycles"]))
        total = sum(self_costs.values(), Counter[str]())
        causes = [name for name in profile.counters if name.startswith(_STALL_PREFIX)]

        def get_traffic_fields(name: str, costs: Counter[str]) -> dict[str, Any]:
            counts = {key: costs[key] for key in ("instruction_misses", "data_misses", "fills", "writebacks")}
            return counts | {
                "name": name,
                "stalls": {key.removeprefix(_STALL_PREFIX): costs[key] for key in causes},
            }

        functions = [
            FunctionProfile(
                **get_traffic_fields(name, costs),
                cycles=costs["cycles"],
                instructions=costs["instructions"],
                calls=costs["calls"],
                cycles_with_callees=with_callees[name],
            )
            for name, costs in self_costs.items()
        ]
        data = [Traffic(**get_traffic_fields(name, costs)) for name, costs in profile.data.items()]
        return cls(
            config=config,
            cycles=total["cycles"],
            instructions=total["instructions"],
            functions=sorted(functions, key=lambda function: (-function.cycles, function.name)),
            data=sorted(data, key=lambda entry: (-sum(entry.stalls.values()), -entry.fills, entry.name)),
        )

    def build_function_table(self, max_rows: int | None = None) -> Table:
        counts = ("cycles", "with callees", "instructions", "calls")
        rows = [
            [
                shorten_name(function.name),
                100 * function.cycles / max(self.cycles, 1),
                *(function.cycles, function.cycles_with_callees, function.instructions, function.calls),
                *_get_traffic_cells(function),
            ]
            for function in self.functions[:max_rows]
        ]
        columns = [Column("function"), Column("share", "{:.1f}%"), *(Column(name, "{:,}") for name in counts)]
        title = f"{self.cycles:,} cycles by function{_format_truncation_note(len(rows), len(self.functions))}"
        return Table(title, [*columns, *self._get_traffic_columns()], rows, note=self._format_note())

    def build_data_table(self, max_rows: int | None = None) -> Table:
        rows = [[shorten_name(entry.name), *_get_traffic_cells(entry)] for entry in self.data[:max_rows]]
        title = f"Misses and stalls by what was accessed{_format_truncation_note(len(rows), len(self.data))}"
        return Table(title, [Column("symbol"), *self._get_traffic_columns()], rows)

    def _get_stall_causes(self) -> list[str]:
        return [cause for function in self.functions[:1] for cause in function.stalls]

    def _get_traffic_columns(self) -> list[Column]:
        return [Column(name, "{:,}") for name in ("I misses", "D misses", "fills", *self._get_stall_causes())]

    def _format_note(self) -> str:
        causes = self._get_stall_causes()
        return f"From {causes[0]} on, the columns are stall cycles by cause." if causes else ""


def sum_by_function(profile: Profile) -> Mapping[str, Counter[str]]:
    """Return the self cost of each function in `profile`, excluding its callees."""
    self_costs: dict[str, Counter[str]] = defaultdict(Counter)
    for stack, costs in profile.stacks.items():
        self_costs.update({name: Counter() for name in stack if name not in self_costs})
        self_costs[stack[-1]] += costs
    return self_costs


def shorten_name(name: str) -> str:
    """Truncate `name` for a table, because demangled C++ names can be very long."""
    return name if len(name) <= _MAX_NAME_LENGTH else f"{name[: _MAX_NAME_LENGTH - 3]}..."


def _get_traffic_cells(entry: Traffic) -> list[int]:
    return [entry.instruction_misses, entry.data_misses, entry.fills, *entry.stalls.values()]


def _format_truncation_note(row_count: int, total_count: int) -> str:
    return f": the first {row_count} of {total_count}" if row_count < total_count else ""
