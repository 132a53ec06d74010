"""Estimates a run's counts, and their 95% confidence intervals, from its windows."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from liteseal.sim.runs import Profile, Result
from liteseal.sim.sampling.plan import Plan, SampleWindow

# Each draw's contribution to an estimated total, in the order of the strata.
type Terms = NDArray[np.float64]

_NORMAL_QUANTILE = NormalDist().inv_cdf(0.975)
_COUNTS = ("cycles", "loads", "stores", "instruction_misses", "data_misses")


@dataclass(frozen=True)
class Sample:
    """The counts of the windows of `plan` on one SoC. Samples with the same plan are paired."""

    plan: Plan
    windows: Mapping[SampleWindow, Result]

    def compute_terms(self, get_count: Callable[[Result], float]) -> Terms:
        return np.array([get_count(self.windows[window]) for window in self.plan.windows]) * self.plan.weights

    def estimate_result(self, functional_result: Result) -> Result:
        """Return `functional_result`, which has the output and the instructions, with estimated counts."""
        draws = [
            (weight, self.windows[window])
            for weight, window in zip(self.plan.weights, self.plan.windows, strict=True)
        ]
        counts = _sum_weighted(
            (weight, {name: getattr(result, name) for name in _COUNTS}) for weight, result in draws
        )
        profiles = [(weight, result.profile) for weight, result in draws if result.profile]
        return replace(
            functional_result,
            **counts,  # type: ignore[arg-type]
            counters=_sum_weighted((weight, result.counters) for weight, result in draws),
            profile=_sum_profiles(profiles) if profiles else None,
        )


def compute_margin(terms: Terms, denominator_terms: Terms | None = None) -> float:
    """Return the half-width of the interval of the sum of `terms`, or of its ratio to another sum.

    A stratum has one draw, so its variance is estimated from the difference to its neighbour's.
    """
    if denominator_terms is not None:
        denominator = denominator_terms.sum()
        terms = (terms - terms.sum() / denominator * denominator_terms) / denominator
    squares = np.diff(terms) ** 2
    if not squares.any():
        return 0.0
    variance = len(terms) / (2 * len(squares)) * squares.sum()
    # Satterthwaite's approximation. A few strata may hold most of the variance.
    degrees_of_freedom = max(float(squares.sum() ** 2 / (squares**2).sum()), 2)
    return _approximate_t_quantile(degrees_of_freedom) * math.sqrt(variance)


def _approximate_t_quantile(degrees_of_freedom: float) -> float:
    """Return the 97.5% quantile of Student's distribution, by three terms of its Cornish-Fisher expansion."""
    z, n = _NORMAL_QUANTILE, degrees_of_freedom
    return z + (z**3 + z) / (4 * n) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * n**2)


def _sum_weighted(draws: Iterable[tuple[float, Mapping[str, int]]]) -> dict[str, int]:
    totals: dict[str, float] = defaultdict(float)
    for weight, counts in draws:
        for name, count in counts.items():
            totals[name] += weight * count
    return {name: round(total) for name, total in totals.items()}


def _sum_profiles(draws: list[tuple[float, Profile]]) -> Profile:
    def sum_by_key[Key](
        get_costs: Callable[[Profile], Mapping[Key, Counter[str]]],
    ) -> dict[Key, Counter[str]]:
        draws_by_key = defaultdict(list)
        for weight, profile in draws:
            for key, costs in get_costs(profile).items():
                draws_by_key[key].append((weight, costs))
        return {key: Counter(_sum_weighted(key_draws)) for key, key_draws in draws_by_key.items()}

    stacks, data = sum_by_key(lambda profile: profile.stacks), sum_by_key(lambda profile: profile.data)
    return Profile(stacks, data, draws[0][1].counters)
