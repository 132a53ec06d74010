"""A ring oscillator model. `python -m tests.cores.trng.rings` prints the jitter test's pass rates on it.

A ring's phase advances by a fixed step in each cycle, plus a Gaussian one. Its period is 2 to 8 ns, its duty
cycle 45 to 55%, and the clock 50 MHz.
"""

import numpy as np

from liteseal.cores.trng.jitter import ROUND_CYCLES, JitterTest
from liteseal.cores.trng.oscillators import RINGS
from liteseal.sim.core_model import CoreModel

CHIP_COUNT = 100


def generate_ring_noise(chip, jitter, cycles=ROUND_CYCLES, clock_jitter_ns=0):
    """Return the rings' levels in each cycle, seeded by `chip`.

    `jitter` is the standard deviation of the Gaussian step, in periods: one value, or one per ring.
    """
    rng = np.random.default_rng(chip)
    periods, duty = rng.uniform(2, 8, RINGS), rng.uniform(0.45, 0.55, RINGS)
    edges = 20 * np.arange(cycles) + rng.normal(0, clock_jitter_ns, cycles)
    drift = np.cumsum(rng.normal(0, jitter, (cycles, RINGS)), axis=0)
    high = (rng.random(RINGS) + edges[:, None] / periods + drift) % 1 < duty
    return (high @ (1 << np.arange(RINGS))).tolist()


class JitterBench:
    def __init__(self):
        self.core = JitterTest()
        self.model = CoreModel(self.core)

    def run_jitter_test(self, noise):
        """Run one round on `noise`, and return whether it passed."""
        self.model.reset()
        for rings in noise:
            self.model.set(self.core.noise, rings)
            self.model.tick()
        assert not self.model.get(self.core.running)
        return not self.model.get(self.core.alarm)


if __name__ == "__main__":
    bench = JitterBench()
    print(
        f"| Jitter of the rings | Of the clock | Chips that pass, of {CHIP_COUNT} |\n| ---: | ---: | ---: |"
    )
    for jitter, clock in ((0, 0), (1e-4, 0), (2.5e-4, 0), (5e-4, 0), (1e-3, 0), (0, 0.01), (0, 0.05)):
        passed = sum(
            bench.run_jitter_test(generate_ring_noise(chip, jitter, clock_jitter_ns=clock))
            for chip in range(CHIP_COUNT)
        )
        print(f"| {100 * jitter:g}% | {1000 * clock:g} ps | {passed} |")
