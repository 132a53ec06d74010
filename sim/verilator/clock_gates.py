"""Gates the clock of LiteX's and LiteDRAM's logic while it is idle. Timing is unaffected.

Verilator evaluates logic on every edge of its clock, and these parts are idle most of the time. This is the
equivalent of `cores.gating.Gated` for a finalised Migen fragment.
"""

from functools import reduce
from operator import or_
from typing import Any

from migen import ClockDomain, ClockSignal, If, ResetSignal, Signal

from liteseal.soc.adapter import fragments

# A CSR write propagates to a register, a FIFO and an event within this many cycles.
_CSR_SETTLING_CYCLES = 6


def gate_idle_logic(soc: Any, fragment: Any) -> None:
    """Add clock gates to `fragment`, the result of `soc.get_fragment()`."""
    _gate_registers(soc, fragment)
    _gate_dram_controller(soc, fragment)


def _gate_registers(soc: Any, fragment: Any) -> None:
    modules = [soc.csr_bridge, soc.csr_bankarray, soc.uart, soc.timer0, soc.flusher]
    busy = [
        *_get_request_signals(soc.bus.slaves["csr"]),
        soc.uart.source.valid,
        soc.uart.sink.valid,
        fragments.get_timer_enable(soc.timer0),
        soc.flusher.request,
    ]
    statements = [
        statement
        for statement in fragments.get_sync_statements(modules)
        if not fragments.is_uptime_counter(soc.timer0, statement)
    ]
    _add_clock_gate(fragment, "registers", modules, statements, busy, _CSR_SETTLING_CYCLES)


def _get_request_signals(bus: Any) -> list[Any]:
    return [bus.cyc] if hasattr(bus, "cyc") else [bus.aw.valid, bus.ar.valid]


def _gate_dram_controller(soc: Any, fragment: Any) -> None:
    controller, crossbar = soc.sdram.controller, soc.sdram.crossbar
    timing = controller.settings.timing
    statements, busy = (
        fragments.get_dram_command_statements(soc.sdram),
        fragments.get_dram_busy_signals(soc.sdram),
    )
    # After the last command, its data is still in flight and the bank's timers are still running.
    write_recovery = controller.settings.phy.cwl + timing.tWR + timing.tWTR + (timing.tCCD or 0)
    settling_cycles = 2 + max(crossbar.read_latency, write_recovery, timing.tRC or 0, timing.tFAW or 0)
    _add_clock_gate(fragment, "controller", [controller], statements, busy, settling_cycles)


def _add_clock_gate(
    fragment: Any, name: str, modules: list[Any], statements: list[Any], busy: list[Any], settling_cycles: int
) -> None:
    """Clock `statements` and the memories of `modules` while `busy`, and for `settling_cycles` after."""
    domain = ClockDomain(name)
    fragment.clock_domains.append(domain)
    moved = {id(statement) for statement in statements}
    fragment.sync["sys"] = [statement for statement in fragment.sync["sys"] if id(statement) not in moved]
    for port in fragments.get_memory_ports(modules):
        port.clock = domain.clk

    active, stopped = Signal(name=f"{name}_active"), Signal(name=f"{name}_stopped")
    remaining = Signal(max=settling_cycles + 1, reset=settling_cycles, name=f"{name}_remaining")
    fragment.sync[name] = [
        *statements,
        If(active, remaining.eq(settling_cycles)).Else(remaining.eq(remaining - 1)),
    ]
    fragment.comb += [
        active.eq(reduce(or_, busy)),
        stopped.eq(~active & ~ResetSignal() & (remaining == 0)),
        # An OR gate needs no latch: its other input changes only while the clock is high.
        domain.clk.eq(ClockSignal() | stopped),
        domain.rst.eq(ResetSignal()),
    ]
