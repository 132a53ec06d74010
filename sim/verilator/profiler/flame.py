"""Lays out a flame graph: each function is a box below its caller, with a width proportional to cycles."""

from collections import Counter
from dataclasses import dataclass

from liteseal.sim.runs import Profile
from liteseal.support.text import escape_unprintable

WIDTH, ROW_HEIGHT = 1200, 18
_MIN_BOX_WIDTH, _CHARACTER_WIDTH, _MARGIN = 0.5, 7.3, 6


@dataclass(frozen=True)
class Box:
    name: str
    depth: int
    x: float
    width: float
    # Inclusive of callees.
    cycles: int
    stalled: int

    @property
    def label(self) -> str:
        max_length = int((self.width - _MARGIN) / _CHARACTER_WIDTH)
        return (
            self.name
            if len(self.name) <= max_length
            else f"{self.name[: max_length - 1]}…"
            if max_length > 2
            else ""
        )

    @property
    def colour(self) -> str:
        """Pale yellow for a function that never stalls on memory, to red for one that always does."""
        stall_fraction = self.stalled / self.cycles
        return f"rgb(250,{round(225 - 135 * stall_fraction)},{round(160 - 90 * stall_fraction)})"


def layout_boxes(profile: Profile) -> list[Box]:
    """Return the boxes for `profile`. Callees are sorted by name, not by time."""
    cycles, stalled = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for stack, costs in profile.stacks.items():
        for depth in range(len(stack) + 1):
            cycles[stack[:depth]] += costs["cycles"]
            stalled[stack[:depth]] += costs["stall"]
    scale = WIDTH / max(cycles.pop((), 0), 1)
    # Where the next callee of each stack begins.
    next_x: dict[tuple[str, ...], float] = {(): 0}
    boxes = []
    for stack in sorted(stack for stack, count in cycles.items() if count * scale >= _MIN_BOX_WIDTH):
        x, width = next_x[stack[:-1]], cycles[stack] * scale
        next_x[stack], next_x[stack[:-1]] = x, x + width
        boxes.append(
            Box(escape_unprintable(stack[-1]), len(stack) - 1, x, width, cycles[stack], stalled[stack])
        )
    return boxes
