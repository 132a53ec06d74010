"""Builds the report of `liteseal run --profile`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from liteseal.sim.runs import Profile
from liteseal.sim.verilator.profiler import flame
from liteseal.sim.verilator.profiler.summary import ProfileFile, sum_by_function
from liteseal.support.reports.pages import render_template
from liteseal.support.reports.report import Report, ReportLayout
from liteseal.support.text import escape_single_line

LAYOUT = ReportLayout(
    tables=["functions", "data"], attachments=["flame.svg", "stacks.folded", "callgrind.out"], stem="profile"
)

_HERE = Path(__file__).parent
_EVENTS = ("cycles", "instructions", "instruction_misses", "data_misses")


def build_report(profile: Profile, summary: ProfileFile, program: str) -> Report:
    graph = {"boxes": flame.layout_boxes(profile), "width": flame.WIDTH, "row": flame.ROW_HEIGHT}
    return Report(
        results=summary,
        rows=[
            *({"type": "function"} | function.to_json() for function in summary.functions),
            *({"type": "data"} | symbol.to_json() for symbol in summary.data),
        ],
        tables={"functions": summary.build_function_table(), "data": summary.build_data_table()},
        template=_HERE / "report.html",
        context={"program": program, **graph},
        attachments={
            "flame.svg": render_template(_HERE / "flame.svg", summary, **graph),
            "stacks.folded": "".join(f"{line}\n" for line in _format_folded_stacks(profile)),
            "callgrind.out": "".join(f"{line}\n" for line in _format_callgrind(profile, program)),
        },
        stem=LAYOUT.stem,
    )


def _format_folded_stacks(profile: Profile) -> Iterator[str]:
    for stack, costs in sorted(profile.stacks.items()):
        yield f"{';'.join(escape_single_line(name).replace(';', ':') for name in stack)} {costs['cycles']}"


def _format_callgrind(profile: Profile, program: str) -> Iterator[str]:
    """Yield the lines of a Callgrind file: each function's self cost, and the cost of each of its calls."""
    events, self_costs = (*_EVENTS, *profile.counters), sum_by_function(profile)
    callees: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for stack, costs in profile.stacks.items():
        inclusive_costs = Counter({event: costs[event] for event in events})
        for caller, callee in set(pairwise(stack)):
            callees[caller][callee].update(inclusive_costs)
        if len(stack) > 1:
            callees[stack[-2]][stack[-1]]["calls"] += costs["calls"]

    def format_costs(costs: Counter[str]) -> str:
        return " ".join(str(costs[event]) for event in events)

    # A name that begins with a parenthesis would be parsed as a reference, unless an ID precedes it.
    names = {name: f"({number}) {escape_single_line(name)}" for number, name in enumerate(self_costs, 1)}
    yield from (
        "# callgrind format",
        "version: 1",
        "creator: liteseal",
        f"cmd: {escape_single_line(program)}",
    )
    yield f"events: {' '.join(events)}"
    yield f"summary: {format_costs(sum(self_costs.values(), Counter[str]()))}"
    yield "fl=???"
    for name, costs in self_costs.items():
        yield from (f"fn={names[name]}", f"0 {format_costs(costs)}")
        for callee, inclusive_costs in callees[name].items():
            # A call that began before counting started still counts as one call.
            yield from (
                f"cfn={names[callee]}",
                f"calls={max(inclusive_costs['calls'], 1)} 0",
                f"0 {format_costs(inclusive_costs)}",
            )
