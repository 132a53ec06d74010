"""Attributes overhead to functions and data symbols: the protected profile minus the unprotected one.

Both runs retire the same instructions, so a function's extra cycles are due to protection. A data symbol is
charged with the extra stall cycles of the accesses to it.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from liteseal.benchmarks.overhead.results import OverheadProfile, SymbolOverhead
from liteseal.sim.runs import Profile
from liteseal.sim.verilator.profiler.summary import shorten_name, sum_by_function
from liteseal.support.estimates import Estimate, propagate_margins
from liteseal.support.reports.tables import Column, Table

# The causes of bus stalls in the memory path. The `stall_CAUSE` counters sum to the `stall` counter.
STALL_CAUSES = {
    "tag": "Tags",
    "timestamp": "Timestamps",
    "verify": "Verification",
    "writeback": "Write-backs",
    "dram": "DRAM",
}
_COUNT = "{:,}"
_FUNCTIONS_SHOWN, _SYMBOLS_SHOWN = 8, 6
_STALL_COUNTERS = tuple(f"stall_{cause}" for cause in STALL_CAUSES)


def attribute_to_functions(on: Profile, off: Profile) -> list[SymbolOverhead]:
    return _subtract_profiles(sum_by_function(on), sum_by_function(off), ["cycles"])


def attribute_to_symbols(on: Profile, off: Profile) -> list[SymbolOverhead]:
    return _subtract_profiles(on.data, off.data, _STALL_COUNTERS)


def _subtract_profiles(
    on: Mapping[str, Counter[str]], off: Mapping[str, Counter[str]], cycle_counters: Sequence[str]
) -> list[SymbolOverhead]:
    entries = []
    for name in on.keys() | off.keys():
        costs_on, costs_off = on.get(name, Counter()), off.get(name, Counter())
        cycles_on, cycles_off = (sum(costs[key] for key in cycle_counters) for costs in (costs_on, costs_off))
        entry = SymbolOverhead(
            name=name,
            cycles_off=cycles_off,
            cycles_on=cycles_on,
            extra_cycles=cycles_on - cycles_off,
            fills=costs_on["fills"],
            extra_stalls={
                cause: costs_on[f"stall_{cause}"] - costs_off[f"stall_{cause}"] for cause in STALL_CAUSES
            },
        )
        entries += [entry] if cycles_on or cycles_off else []
    return sorted(entries, key=lambda entry: (-entry.extra_cycles, entry.name))


def build_function_table(profiles: Sequence[OverheadProfile], title_suffix: str) -> Table:
    note = "A function's cycles exclude those of its callees. The last five columns are extra stalls."
    entries_by_workload = {profile.workload: profile.functions for profile in profiles}
    return _build_table(
        f"Overhead by function{title_suffix}",
        "Function",
        "cycles",
        entries_by_workload,
        _FUNCTIONS_SHOWN,
        note,
    )


def build_symbol_table(profiles: Sequence[OverheadProfile], title_suffix: str) -> Table:
    note = "Stalls are the cycles for which the memory path delayed the accesses to a symbol."
    entries_by_workload = {profile.workload: profile.data for profile in profiles}
    return _build_table(
        f"Overhead by data symbol{title_suffix}",
        "Symbol",
        "stalls",
        entries_by_workload,
        _SYMBOLS_SHOWN,
        note,
    )


def _sum_extra_cycles(entries: Sequence[SymbolOverhead]) -> float:
    values = [
        entry.extra_cycles
        if entry.extra_cycles_margin is None
        else Estimate(entry.extra_cycles, entry.extra_cycles_margin)
        for entry in entries
    ]
    return propagate_margins(lambda counts: round(sum(counts)), values)


def _build_table(
    title: str,
    name_heading: str,
    unit: str,
    entries_by_workload: Mapping[str, Sequence[SymbolOverhead]],
    max_rows: int,
    note: str,
) -> Table:
    rows: list[list[object]] = []
    if any(entry.extra_cycles_margin for entries in entries_by_workload.values() for entry in entries):
        note += "\nIn a row with ±, the other counts are estimates too."
    for workload, entries in entries_by_workload.items():
        total = sum(entry.extra_cycles for entry in entries)
        groups = [
            (shorten_name(entry.name), [entry]) for entry in entries[:max_rows] if entry.extra_cycles > 0
        ]
        if remaining := entries[len(groups) :]:
            groups.append((f"({len(remaining)} more)", list(remaining)))
        for index, (name, group) in enumerate(groups):
            extra = sum(entry.extra_cycles for entry in group)
            rows.append(
                [
                    *("" if index else workload, name, _sum_extra_cycles(group)),
                    100 * extra / total if total > 0 else None,
                    sum(entry.cycles_off for entry in group),
                    sum(entry.fills for entry in group),
                    *(sum(entry.extra_stalls[cause] for entry in group) for cause in STALL_CAUSES),
                ]
            )
    columns = [
        Column("Workload"),
        Column(name_heading),
        Column(f"Extra\n{unit}", _COUNT),
        Column("Share", "{:z.1f}%"),
    ]
    counts = (f"Unprotected\n{unit}", "Fills", *STALL_CAUSES.values())
    return Table(title, [*columns, *(Column(heading, _COUNT) for heading in counts)], rows, note=note)
