"""Selects the windows of a sampled run.

Overhead often falls in bursts, which evenly spaced windows would hit or miss by chance. So the run is cut
into equal windows, each with a probability that grows with its predicted cycles and its predicted extra
cycles. The windows are sorted by predicted overhead and divided into strata of equal probability, and one is
drawn at random from each stratum. A window's weight is the inverse of its probability, so a poor prediction
widens the confidence interval but does not bias the estimated totals.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from liteseal.sim.sampling.recording import UNIT_LENGTH, Recording

# The predicted cost of the windows on the protected and the unprotected SoC together, in simulated cycles.
CYCLE_BUDGET = 12_000_000
# A window costs about this much, unless the unit is longer. Restoring its checkpoint adds an eighth.
_WINDOW_COST = 30_000
_MIN_DRAWS = 10
# An extra cycle is a cycle in which the engine runs, which is this much slower to simulate.
_EXTRA_CYCLE_COST = 3
# The caches are already warm. This many instructions fill the write queues, if the program saturates them.
_WARM_UP_LENGTH = 512
# Extra cycles that the model does not predict are assumed to be this fraction of all cycles.
_UNPREDICTED_OVERHEAD = 0.001


class SampleWindow(NamedTuple):
    """`length` measured instructions from `start`, counted from `main`, after `warm_up` unmeasured ones."""

    start: int
    length: int
    warm_up: int


@dataclass(frozen=True)
class Plan:
    """One draw for each stratum, in the order of the strata. A window may be drawn more than once."""

    windows: tuple[SampleWindow, ...]
    weights: tuple[float, ...]


def predict_exact_cost(recording: Recording) -> int:
    """Return the cost of simulating the whole run on both SoCs, in the unit of `CYCLE_BUDGET`."""
    extra_cycles = int(recording.predictions[:, 1].sum(dtype=np.uint64))
    return 2 * recording.result.cycles + _EXTRA_CYCLE_COST * extra_cycles


class Population:
    """The windows of `recording` and their probabilities, sized so that a plan costs about `cycle_budget`."""

    def __init__(self, recording: Recording, cycle_budget: int) -> None:
        self._positions = recording.replay.positions
        # Drawn units cost more than average ones, so the window length follows from the former.
        self._set_window_length(recording, 1)
        target_cost = min(_WINDOW_COST, cycle_budget / (2 * _MIN_DRAWS))
        self._set_window_length(recording, max(round(target_cost / self._window_cost), 1))
        draw_cost = self._window_cost * (1 + _WARM_UP_LENGTH / self._length)
        self._draw_count = max(round(cycle_budget / draw_cost), _MIN_DRAWS)
        self._order = np.argsort(self._overheads, kind="stable")
        self._cumulative_probabilities = np.cumsum(self._probabilities[self._order])

    def _set_window_length(self, recording: Recording, unit_count: int) -> None:
        self._length = unit_count * UNIT_LENGTH
        starts = np.arange(0, len(recording.predictions), unit_count)
        baseline_cycles, extra_cycles = np.add.reduceat(recording.predictions, starts, dtype=np.float64).T
        costs = 2 * baseline_cycles + _EXTRA_CYCLE_COST * extra_cycles
        extra_cycles += _UNPREDICTED_OVERHEAD * baseline_cycles
        self._overheads = extra_cycles / baseline_cycles
        self._probabilities = (
            baseline_cycles / baseline_cycles.sum() + extra_cycles / extra_cycles.sum()
        ) / 2
        self._window_cost = float((self._probabilities * costs).sum())

    def draw_plan(self, seed: Sequence[int]) -> Plan:
        offsets = np.random.default_rng(seed).random(self._draw_count)
        points = (np.arange(self._draw_count) + offsets) / self._draw_count
        indices = self._order[np.searchsorted(self._cumulative_probabilities[:-1], points, side="right")]
        weights = 1 / (self._draw_count * self._probabilities[indices])
        return Plan(tuple(map(self._get_window, indices.tolist())), tuple(weights.tolist()))

    def _get_window(self, index: int) -> SampleWindow:
        start = self._positions.start + index * self._length
        length = min(self._length, self._positions.stop - start)
        return SampleWindow(start, length, min(_WARM_UP_LENGTH, start))
