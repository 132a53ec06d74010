"""Connects a clock generator's `rst` to the system reset, and checks that path in a finalised design."""

from collections.abc import Iterator
from typing import Any

from litex.gen import LiteXModule
from migen import ResetSignal, Signal
from migen.fhdl.specials import SPECIAL_INPUT, SPECIAL_OUTPUT
from migen.fhdl.tools import flat_iteration
from migen.fhdl.visit import NodeVisitor
from migen.genlib.cdc import PulseSynchronizer

from liteseal.support.errors import InputError


class _SignalCollector(NodeVisitor):
    """Collects the signals that the visited nodes read and drive, with `ResetSignal` resolved."""

    def __init__(self, domains: Any) -> None:
        self.inputs: set[Any] = set()
        self.outputs: set[Any] = set()
        self._resets = {domain.name: domain.rst for domain in domains}
        self._collected = self.inputs

    def visit_output(self, node: Any) -> None:
        self._collected = self.outputs
        self.visit(node)
        self._collected = self.inputs

    def visit_Signal(self, node: Signal) -> None:
        self._collected.add(node)

    def visit_ResetSignal(self, node: ResetSignal) -> None:
        if (reset := self._resets.get(node.cd)) is not None:
            self._collected.add(reset)

    def visit_Assign(self, node: Any) -> None:
        self.visit_output(node.l)
        self.visit(node.r)


def _iter_dependencies(fragment: Any) -> Iterator[_SignalCollector]:
    """Yield the inputs and outputs of each statement and of each special, such as a PLL."""
    for domain, statements in [(None, fragment.comb), *fragment.sync.items()]:
        for statement in flat_iteration(statements):
            collector = _SignalCollector(fragment.clock_domains)
            collector.visit([statement, ResetSignal(domain)] if domain else statement)
            yield collector
    for special in fragment.specials:
        collector = _SignalCollector(fragment.clock_domains)
        for parent, attribute, direction in special.iter_expressions():
            if direction == SPECIAL_INPUT:
                collector.visit(getattr(parent, attribute))
            elif direction == SPECIAL_OUTPUT:
                collector.visit_output(getattr(parent, attribute))
        yield collector


def check_reset_path(soc: LiteXModule) -> None:
    """Raise `InputError` unless the `sys` reset of the finalised `soc` depends on its `crg.rst`."""
    fragment = soc._fragment
    dependencies, reached = list(_iter_dependencies(fragment)), {soc.crg.rst}
    while fragment.clock_domains["sys"].rst not in reached:
        driven = {signal for node in dependencies if node.inputs & reached for signal in node.outputs}
        if driven <= reached:
            raise InputError(
                "`crg.rst` does not reset the `sys` clock domain, so a failed update could not fall back: "
                "connect it to the PLL's reset, or to the domain's"
            )
        reached |= driven


def connect_power_on_reset(crg: Any) -> None:
    """Make `crg.rst` reset the `por` clock domain, whose power-on counter then resets `sys`."""
    crg.reset_pulse = PulseSynchronizer("sys", "por")
    crg.comb += [crg.reset_pulse.i.eq(crg.rst), crg.cd_por.rst.eq(crg.reset_pulse.o)]
