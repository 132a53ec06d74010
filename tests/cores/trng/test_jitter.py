"""The jitter test in Verilator, on modelled rings."""

import random

import pytest

from liteseal.cores.trng.jitter import MIN_JITTERING_RINGS, ROUND_CYCLES
from liteseal.cores.trng.oscillators import RINGS
from tests.cores.trng.rings import JitterBench, generate_ring_noise

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bench():
    return JitterBench()


@pytest.mark.parametrize("chip", range(5))
def test_passes_with_jitter_and_fails_without(bench, chip):
    """Alternates the two cases, so that each round starts with the memory contents of the other case."""
    assert bench.run_jitter_test(generate_ring_noise(chip, jitter=0.001))
    assert not bench.run_jitter_test(generate_ring_noise(chip, jitter=0))


@pytest.mark.parametrize("jittering_count", [MIN_JITTERING_RINGS - 1, MIN_JITTERING_RINGS])
def test_minimum_jittering_ring_count(bench, jittering_count):
    for chip in range(5):
        jitters = random.Random(chip).sample([0.1] * jittering_count + [0] * (RINGS - jittering_count), RINGS)
        assert bench.run_jitter_test(generate_ring_noise(chip, jitters)) == (
            jittering_count == MIN_JITTERING_RINGS
        )


def test_stuck_or_clock_locked_rings_fail(bench):
    assert not bench.run_jitter_test([0] * ROUND_CYCLES)
    assert not bench.run_jitter_test(
        (generate_ring_noise(1, jitter=0, cycles=7) * ROUND_CYCLES)[:ROUND_CYCLES]
    )
