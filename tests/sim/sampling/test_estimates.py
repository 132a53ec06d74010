"""The plan and the estimator, on synthetic runs whose totals are known."""

from operator import attrgetter

import numpy as np
import pytest

from liteseal.sim.runs import Ending, Result
from liteseal.sim.sampling.estimates import Sample, compute_margin
from liteseal.sim.sampling.plan import CYCLE_BUDGET, Population
from liteseal.sim.sampling.recording import UNIT_LENGTH, Recording, Replay


def create_population(predictions, cycle_budget, positions=None):
    replay = Replay(b"", 0, 0, positions or range(len(predictions) * UNIT_LENGTH))
    return Population(
        Recording(Result(Ending.EXIT, 0, 0, 0), replay, predictions.astype(np.uint32)), cycle_budget
    )


def get_units(window):
    return slice(window.start // UNIT_LENGTH, -(-(window.start + window.length) // UNIT_LENGTH))


def create_sample(plan, unit_cycles):
    cycles = {window: int(unit_cycles[get_units(window)].sum()) for window in plan.windows}
    return Sample(plan, {window: Result(Ending.WINDOW, 0, count, 0) for window, count in cycles.items()})


@pytest.mark.parametrize("is_predicted", [True, False])
def test_interval_covers_a_periodic_run_with_bursts(is_predicted):
    random, index = np.random.default_rng(1), np.arange(60_000)
    baseline = np.where(index // 50 % 2, 1500, 4000) + random.integers(0, 500, len(index))
    extra = np.where(index % 400 < 20, 600, 10) + random.integers(-30, 30, len(index))
    predicted_extra = extra.clip(0) * random.uniform(0.5, 1.5, len(index)) * is_predicted
    population = create_population(np.stack([baseline, predicted_extra], axis=1), CYCLE_BUDGET)
    expected, errors, margins = extra.sum() / baseline.sum(), [], []
    for seed in range(150):
        plan = population.draw_plan([seed])
        on, off = (
            create_sample(plan, cycles).compute_terms(attrgetter("cycles"))
            for cycles in (baseline + extra, baseline)
        )
        errors.append(on.sum() / off.sum() - 1 - expected)
        margins.append(compute_margin(on, off))
        assert off.sum() == pytest.approx(baseline.sum(), rel=0.03)
    assert abs(np.mean(errors)) < 3 * np.std(errors) / np.sqrt(len(errors))
    assert 0.9 <= np.mean(np.abs(errors) <= margins) < 1
    assert np.mean(margins) < (0.05 if is_predicted else 0.5) * expected


@pytest.mark.parametrize("unit_count", [5_000, 1_000_000])
@pytest.mark.parametrize("unit_cycles", [1100, 60_000])
def test_cost_is_independent_of_the_length(unit_count, unit_cycles):
    plan = create_population(np.tile([unit_cycles, 0], (unit_count, 1)), CYCLE_BUDGET).draw_plan([1])
    instructions = sum(window.length + window.warm_up for window in plan.windows)
    assert 2 * unit_cycles * instructions / UNIT_LENGTH == pytest.approx(CYCLE_BUDGET, rel=0.02)


def test_windows_stay_within_the_measured_range():
    positions = range(7, 7 + 30 * UNIT_LENGTH + 5)
    windows = create_population(np.tile([2000, 10], (31, 1)), CYCLE_BUDGET, positions).draw_plan([1]).windows
    assert min(window.start - window.warm_up for window in windows) == 0
    assert sum(window.length for window in set(windows)) == len(positions)
    assert max(window.start + window.length for window in windows) == positions.stop
