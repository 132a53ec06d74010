"""Raises an alarm when the noise source has failed.

A conditioner's output looks random even if its input is stuck, so the raw samples must be monitored. These
are the two continuous tests of SP 800-90B, section 4.4. The repetition count test detects a source that
repeats a value for too long, and the adaptive proportion test a source that is biased towards one value.
"""

import math
from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

WINDOW = 1024
# The required min-entropy per sample, in bits, and -log2 of the false alarm probability of such a source.
ENTROPY = 0.8
FALSE_ALARM_BITS = 40


def compute_repetition_cutoff(entropy: float, false_alarm_bits: int) -> int:
    return 1 + math.ceil(false_alarm_bits / entropy)


def compute_proportion_cutoff(entropy: float, false_alarm_bits: int) -> int:
    """Return the smallest count that the likelier value reaches with probability <= 2^-false_alarm_bits."""
    probability, tail_probability, count = 2**-entropy, 0.0, WINDOW + 1
    while tail_probability <= 2**-false_alarm_bits:
        count -= 1
        tail_probability += (
            math.comb(WINDOW, count) * probability**count * (1 - probability) ** (WINDOW - count)
        )
    return count + 1


REPETITION_CUTOFF = compute_repetition_cutoff(ENTROPY, FALSE_ALARM_BITS)
PROPORTION_CUTOFF = compute_proportion_cutoff(ENTROPY, FALSE_ALARM_BITS)


class HealthTests(wiring.Component):
    """Tests `sample` in each cycle where `valid` is high. Alarms rise a cycle later and stay until reset.

    bypass:           The sample counts towards the window's length, but is not tested.
    last:             The next sample ends a window.
    repetition_alarm: `REPETITION_CUTOFF` consecutive samples were equal.
    proportion_alarm: A window contained either value `PROPORTION_CUTOFF` times. The standard counts only
                      the window's first value, and allows this stricter form.
    """

    sample: In(1)
    valid: In(1)
    bypass: In(1)
    last: Out(1)
    repetition_alarm: Out(1)
    proportion_alarm: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        previous, run_length = Signal(), Signal(range(REPETITION_CUTOFF))
        position = Signal(range(WINDOW))
        counts = [Signal(range(WINDOW), name=name) for name in ("zeros", "ones")]

        m.d.comb += self.last.eq(position == WINDOW - 1)
        with m.If(self.valid):
            m.d.sync += position.eq(position + 1)
        with m.If(self.valid & ~self.bypass):
            m.d.sync += [previous.eq(self.sample), run_length.eq(1)]
            with m.If(self.sample == previous):
                m.d.sync += run_length.eq(run_length + 1)
                with m.If(run_length == REPETITION_CUTOFF - 1):
                    m.d.sync += self.repetition_alarm.eq(1)
            for value, count in enumerate(counts):
                with m.If(self.sample == value):
                    m.d.sync += count.eq(count + 1)
                    with m.If(count == PROPORTION_CUTOFF - 1):
                        m.d.sync += self.proportion_alarm.eq(1)
                with m.If(self.last):
                    m.d.sync += count.eq(0)
        return m
