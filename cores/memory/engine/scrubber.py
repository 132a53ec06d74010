"""Scrubber address generator. Requests verification of every written line in turn, including unread ones.

Errors accumulate in memory that is not read, and two in one line cannot be corrected. So the scrubber cycles
through the data lines and then each level of timestamp blocks in DRAM. It only generates the next request,
which the sequencer serves when it is otherwise idle.
"""

from typing import Any

from amaranth import Array, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.interfaces import create_flow, create_scrub_control_signature
from liteseal.cores.memory.layout import ARITY
from liteseal.cores.memory.parameters import MemoryParameters


def create_scrub_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return the signature of a scrub `request` for member `index` of `level`, held until either response.

    checked:    The member has been verified, and repaired if necessary.
    unwritten:  The member was never written. The payload is 1 if none of its siblings was either.
    """
    layout = parameters.layout
    request = data.StructLayout(
        {"level": range(layout.root_level), "index": range(layout.level_lines[0] + ARITY)}
    )
    return wiring.Signature(
        {"request": Out(create_flow(request)), "checked": In(1), "unwritten": In(create_flow(1))}
    )


class Scrubber(wiring.Component):
    """Idles for `pace.interval` cycles after each check and each round. Unwritten lines are not read."""

    def __init__(self, parameters: MemoryParameters) -> None:
        self._layout = parameters.layout
        super().__init__(
            {"pace": In(create_scrub_control_signature()), "scrub": Out(create_scrub_signature(parameters))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        scrub, request, interval = self.scrub, self.scrub.request.payload, self.pace.interval
        idle_cycles = Signal.like(interval)
        m.d.sync += scrub.request.valid.eq(0)

        with m.If(scrub.checked):
            m.d.sync += [request.index.eq(request.index + 1), idle_cycles.eq(0)]
        with m.Elif(scrub.unwritten.valid):
            m.d.sync += request.index.eq((request.index | Mux(scrub.unwritten.payload, ARITY - 1, 0)) + 1)
        with m.Elif(request.index >= Array(self._layout.level_lines[:-1])[request.level]):
            m.d.sync += [request.index.eq(0), request.level.eq(request.level + 1)]
            with m.If(request.level == self._layout.root_level - 1):
                m.d.sync += [
                    request.level.eq(0),
                    idle_cycles.eq(0),
                    self.pace.rounds.eq(self.pace.rounds + 1),
                ]
        with m.Elif(idle_cycles < interval):
            m.d.sync += idle_cycles.eq(idle_cycles + 1)
        with m.Else():
            m.d.sync += scrub.request.valid.eq(interval != 0)
        return m
