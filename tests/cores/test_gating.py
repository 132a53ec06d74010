"""The gated-clock form of a core equals its clock-enable form, cycle for cycle."""

import random

import pytest
from amaranth import Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.gating import Cleared, Gated
from liteseal.cores.trng.generator import WARM_UP_CYCLES
from liteseal.cores.verilog import list_ports
from liteseal.sim.core_model import CoreModel
from liteseal.soc.config import SoCConfig
from liteseal.soc.export import CORES


class NestedCounters(wiring.Component):
    """Counters under each mix of gates and clears. Each adds its neighbour, to expose a late clock edge."""

    controls: In(5)
    counts: Out(8).array(5)

    def elaborate(self, platform):
        outer_enable, inner_enable, outer_clear, inner_clear, timer_start = self.controls
        top, outer, inner, cleared, timer = (Module() for _ in self.counts)
        for index, m in enumerate((top, outer, inner, cleared)):
            m.d.sync += self.counts[index].eq(self.counts[index] + self.counts[index - 1] + 1)

        # This counter keeps itself enabled, and passes its data through a memory.
        remaining = Signal(2)
        timer.submodules.ram = ram = memory.Memory(shape=8, depth=4, init=[])
        write, read = ram.write_port(), ram.read_port(domain="comb")
        running = timer_start | remaining.any()
        timer.d.comb += [write.addr.eq(remaining), write.data.eq(self.counts[2]), write.en.eq(running)]
        timer.d.comb += read.addr.eq(remaining + 1)
        timer.d.sync += [remaining.eq(remaining + 1), self.counts[4].eq(read.data)]

        outer.submodules += [Gated(inner, inner_enable), Cleared(Gated(cleared, inner_enable), inner_clear)]
        top.submodules += [Cleared(Gated(outer, outer_enable), outer_clear), Gated(timer, running)]
        return top


@pytest.mark.slow
def test_nested_gating_matches_clock_enables():
    cores, rng = [NestedCounters(), NestedCounters()], random.Random(1)
    models = [CoreModel(core, gated_clocks=gated) for core, gated in zip(cores, (False, True), strict=True)]
    observed_counts = set()
    for _ in range(3000):
        bits = [rng.random() < probability for probability in (0.6, 0.6, 0.05, 0.1, 0.2)]
        reset = rng.random() < 0.01
        states = []
        for core, model in zip(cores, models, strict=True):
            model.set(core.controls, sum(bit << index for index, bit in enumerate(bits)))
            model.reset() if reset else model.tick()
            states.append([model.get(count) for count in core.counts])
        assert states[0] == states[1]
        if reset or bits[2]:
            assert states[1][1:4] == [0, 0, 0]
        observed_counts |= set(enumerate(states[1]))
    assert len(observed_counts) > 5 * 200, "every counter must have changed"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gcm", "trng"])
def test_self_gating_core_matches_synthesis_form(name):
    """The memory path, the register port and SM2 have equivalent tests of their own, with valid commands."""

    def generate_outputs(gated_clocks):
        core, rng = CORES[name](SoCConfig(lanes=1, digit_bits=8), 1), random.Random(2)
        model = CoreModel(core, gated_clocks=gated_clocks, optimise=False)
        ports = list_ports(core)
        model.tick(WARM_UP_CYCLES)
        for cycle in range(12_000):
            # Strobes are frequent in some intervals and rare in others, in which the clock stops.
            probability = (0.5, 0.1, 0.002)[cycle // 500 % 3]
            for _, member, signal in ports:
                if member.flow == In:
                    model.set(
                        signal,
                        rng.getrandbits(len(signal)) if len(signal) > 1 else rng.random() < probability,
                    )
            yield tuple(model.get(signal) for _, member, signal in ports if member.flow == Out)
            model.tick()

    expected_outputs = list(generate_outputs(gated_clocks=False))
    assert len(set(expected_outputs)) > 20, "the core's outputs must have changed"
    assert list(generate_outputs(gated_clocks=True)) == expected_outputs
