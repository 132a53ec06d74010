"""Finds the clock frequency that a board's PLL can generate.

A PLL generates only certain fractions of its input frequency. A design is built for the nearest one, so that
its firmware, baud rate and DRAM timing all use the actual frequency.
"""

import dataclasses
from types import ModuleType

from litex_boards import platforms

from liteseal.boards.catalog import Target
from liteseal.boards.targets import MODULES
from liteseal.soc.adapter import clocks
from liteseal.support.errors import InputError

_TOLERANCE = 0.01
_MAX_SEARCH_MARGIN = 0.2


def apply_actual_clock(target: Target) -> Target:
    """Return `target` at the nearest PLL frequency. Raise `InputError` if that is more than 1% away."""
    requested_hz = target.config.clock_hz
    actual_hz = _find_nearest_frequency(MODULES[target.board.name], requested_hz)
    if abs(actual_hz - requested_hz) > _TOLERANCE * requested_hz:
        raise InputError(
            f"invalid --clock-mhz {requested_hz / 1e6:g}: the nearest frequency that the PLL of "
            f"{target.board.name} generates is {actual_hz / 1e6:g} MHz"
        )
    return dataclasses.replace(target, config=target.config.replace(clock_hz=round(actual_hz)))


def _find_nearest_frequency(module: ModuleType, hz: float) -> float:
    """Return the PLL frequency nearest to `hz`, by narrowing the margin until no closer one exists."""
    platform = getattr(platforms, module.__name__.rpartition(".")[2]).Platform
    nearest_hz, margin = hz, _MAX_SEARCH_MARGIN
    if clocks.compute_actual_frequency(module, platform(), hz, clocks.EXACT_MARGIN):
        return hz
    while margin > 0 and (actual_hz := clocks.compute_actual_frequency(module, platform(), hz, margin)):
        nearest_hz, margin = actual_hz, abs(actual_hz - hz) / hz - clocks.EXACT_MARGIN
    return nearest_hz
