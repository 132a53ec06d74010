"""Passes the addresses of functions and variables to `collector.cpp`, and symbolises its counts."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path

from liteseal.firmware.toolchain.mangling import demangle_symbols
from liteseal.firmware.toolchain.program import Program, Symbol
from liteseal.sim.runs import Observer, Profile
from liteseal.sim.verilator.model import build_observer
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig

# Both as in collector.cpp. The memory path's counters follow the first, and the symbols the second.
_COLUMNS = ("calls", "cycles", "instructions", "instruction_misses", "data_misses")
_FIXED_REGIONS = ("(code)", "(stack)")
_HEAP, _UNNAMED = "(heap)", "(unnamed)"
# The suffixes that gcc appends to the name of a static variable, or of a function's clone or partition.
_SUFFIX = re.compile(r"(\.(constprop|isra|part|cold|lto_priv|localalias|\d+))+$")

# Maps the start address of each range to its symbol. A range ends at the next key.
_AddressMap = dict[int, str]


class ProfileCollector:
    """The simulator must load `observer`. `directory` is the run's temporary directory."""

    def __init__(self, program: Program, config: SoCConfig, directory: Path) -> None:
        sized_symbols = [symbol for symbol in program.symbols if symbol.size]
        functions = _build_address_map(symbol for symbol in sized_symbols if symbol.is_function)
        data = _build_address_map(symbol for symbol in sized_symbols if not symbol.is_function) | {
            program.end: _HEAP
        }
        function_names = list(dict.fromkeys(functions.values()))
        data_names = list(dict.fromkeys([*_FIXED_REGIONS, *data.values()]))
        self._functions, self._data_symbols = demangle_symbols(function_names), demangle_symbols(data_names)
        ram = MAIN_RAM_BASE, MAIN_RAM_BASE + config.layout.data_bytes
        numbers = [
            *_serialize_address_map(functions, function_names),
            *_serialize_address_map(data, data_names),
            *ram,
        ]
        (directory / "profile.map").write_text(" ".join(map(str, numbers)))
        self._directory = directory
        self.observer = Observer(build_observer([Path(__file__).with_suffix(".cpp")]), str(directory))

    def read_profile(self, counters: tuple[str, ...], directory: Path | None = None) -> Profile:
        """Read the collected profile, from `directory` if it was moved there.

        `counters` names the memory path's counters, in the model's order.
        """
        record = json.loads(((directory or self._directory) / "costs.json").read_bytes())
        columns, stacks = (*_COLUMNS, *counters), list[tuple[str, ...]]([()])
        for parent, function in record["nodes"][1:]:
            stacks.append((*stacks[parent], self._functions[function]))

        def sum_costs_by_key[Key](keys: Sequence[Key], rows: list[list[int]]) -> dict[Key, Counter[str]]:
            costs: dict[Key, Counter[str]] = defaultdict(Counter)
            for key, row in zip(keys, rows, strict=False):
                if any(row):
                    costs[key] += Counter(dict(zip(columns, row, strict=False)))
            return dict(costs)

        data = sum_costs_by_key(self._data_symbols, record["by_owner"])
        return Profile(_strip_common_callers(sum_costs_by_key(stacks, record["by_node"])), data, counters)


def _build_address_map(symbols: Iterable[Symbol]) -> _AddressMap:
    """Map address ranges to `symbols`. Among aliases the shortest name wins: `memcpy`, not `__memcpy`."""
    symbol_map, end = {0: _UNNAMED}, 0
    for symbol in sorted(
        symbols, key=lambda symbol: (symbol.address, -symbol.size, len(symbol.name), symbol.name)
    ):
        if symbol.address >= end:
            end = symbol.address + symbol.size
            symbol_map |= {symbol.address: _SUFFIX.sub("", symbol.name), end: _UNNAMED}
    return symbol_map


def _strip_common_callers(
    stacks: dict[tuple[str, ...], Counter[str]],
) -> dict[tuple[str, ...], Counter[str]]:
    """Remove the frames of the boot ROM and the start-up code, which are common to all `stacks`."""
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*stacks, strict=False))
    start = max(len(list(shared)) - 1, 0)
    return {stack[start:]: costs for stack, costs in stacks.items()}


def _serialize_address_map(symbol_map: _AddressMap, names: Sequence[str]) -> list[int]:
    index = {name: number for number, name in enumerate(names)}
    starts = sorted(start for start in symbol_map if start < 1 << 32)
    return [len(starts), *(number for start in starts for number in (start, index[symbol_map[start]]))]
