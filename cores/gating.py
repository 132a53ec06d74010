"""One enable for a whole core: a clock enable in hardware, a gated clock in Verilator.

Verilator evaluates logic on every edge of its clock, so an idle core costs as much as a busy one unless
its clock stops. For gating to save time, a core's large combinational logic must depend only on its own
registers, never directly on its inputs.
"""

from dataclasses import dataclass
from typing import Any

from amaranth import (
    ClockDomain,
    ClockSignal,
    DomainRenamer,
    Elaboratable,
    EnableInserter,
    Fragment,
    Instance,
    Module,
    ResetInserter,
    ResetSignal,
    Signal,
    Value,
)

GATE_CELL = "$_OR_"


@dataclass(frozen=True)
class GatedClocks:
    """The elaboration platform that makes `Gated` gate the clock instead of inserting an enable."""

    # Nested domains need distinct names.
    depth: int = 0


class Gated(Elaboratable):
    """Advances `core` only in cycles where `enable` is high. Reset takes effect regardless of `enable`.

    To clear logic that contains a `Gated`, use `Cleared`: Amaranth's `ResetInserter` does not reach
    a gated clock's domain. Memories and reset-less registers may advance during a reset.
    """

    def __init__(self, core: Elaboratable, enable: Value) -> None:
        self._core = core
        self._enable = enable

    def elaborate(self, platform: Any) -> Elaboratable:
        if not isinstance(platform, GatedClocks):
            return EnableInserter(self._enable)(self._core)
        # An OR gate needs no latch: the enable changes only while the clock is high.
        # It is a Yosys cell because Amaranth would see a loop in a core that keeps itself enabled.
        clock, idle = Signal(), ~(self._enable | ResetSignal())
        m = _wrap_in_domain(self._core, clock, ResetSignal(), platform)
        m.submodules.gate = Instance(GATE_CELL, i_A=ClockSignal(), i_B=idle, o_Y=clock)
        return m


class Idling(Elaboratable):
    """Wraps a `core` whose outputs do not depend on whether it is clocked while `awake` is low.

    The clock is gated in simulation only. Hardware gets no enable, which avoids a high-fanout net.
    """

    def __init__(self, core: Elaboratable, awake: Value) -> None:
        self._core = core
        self._awake = awake

    def elaborate(self, platform: Any) -> Elaboratable:
        return Gated(self._core, self._awake) if isinstance(platform, GatedClocks) else self._core


class Cleared(Elaboratable):
    """Resets the registers of `core`, including those inside a `Gated`, in cycles where `clear` is high."""

    def __init__(self, core: Elaboratable, clear: Value) -> None:
        self._core = core
        self._clear = clear

    def elaborate(self, platform: Any) -> Elaboratable:
        # PROMISE: FAIL_STOP - erasure reaches the registers in both the hardware and the simulation form.
        if not isinstance(platform, GatedClocks):
            return ResetInserter(self._clear)(self._core)
        return _wrap_in_domain(self._core, ClockSignal(), ResetSignal() | self._clear, platform)


def _wrap_in_domain(core: Elaboratable, clock: Value, reset: Value, platform: GatedClocks) -> Module:
    """Wrap `core` in a local clock domain. `clock` and `reset` may refer to the enclosing domain."""
    m = Module()
    domain: Any = ClockDomain(f"gated{platform.depth}", local=True)
    m.domains += domain
    m.d.comb += [domain.clk.eq(clock), domain.rst.eq(reset)]
    m.submodules.core = DomainRenamer(domain.name)(Fragment.get(core, GatedClocks(platform.depth + 1)))
    return m
