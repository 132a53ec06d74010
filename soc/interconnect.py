"""Wishbone interconnects that, unlike LiteX's, report every failed access.

LiteX completes a timed-out access with dummy data, which would bypass the engine for protected memory. Here
every failed access is a bus error, and main RAM has no timeout.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from operator import or_
from typing import Any

from litex.gen import LiteXModule
from litex.gen.genlib.misc import WaitTimer
from litex.soc.interconnect import wishbone
from migen import If, Signal

# An address decoder, and the bus that it selects.
Slave = tuple[Callable[[Any], Any], Any]


def create_unmapped_decoder(slaves: Iterable[Slave]) -> Callable[[Any], Any]:
    """Return a decoder that matches the addresses that select none of `slaves`."""
    decoders = [decoder for decoder, _ in slaves]
    return lambda address: ~reduce(or_, (decoder(address) for decoder in decoders))


class _Decoder(LiteXModule):
    """Connects `master` to `slaves`. `bus_error` is high for each decode error or timeout."""

    def __init__(
        self, master: wishbone.Interface, slaves: Mapping[str, Slave], timeout_cycles: float | None
    ) -> None:
        self.bus_error = Signal()
        error_slave = wishbone.Interface()
        routes = [*slaves.values(), (create_unmapped_decoder(slaves.values()), error_slave)]
        self.decoder = wishbone.Decoder(master, routes, register=True)

        self.comb += error_slave.ack.eq(self.bus_error), error_slave.err.eq(self.bus_error)
        self.sync += self.bus_error.eq(error_slave.cyc & error_slave.stb & ~self.bus_error)
        if timeout_cycles is not None:
            _, main_ram = slaves["main_ram"]
            self.timer = WaitTimer(int(timeout_cycles))
            # PROMISE: FAIL_STOP - no main RAM cycle ends by timeout
            self.comb += self.timer.wait.eq(master.cyc & master.stb & ~master.ack & ~main_ram.cyc)
            self.sync += If(self.timer.wait & self.timer.done, self.bus_error.eq(1))


class Interconnect(_Decoder):
    """Connects `masters` to `slaves` through one shared bus, with LiteX's timing.

    - `fetch` is high if the access to `main_ram` comes from the master `instruction_bus`.
    - An unmapped address gets a bus error immediately.
    - A timeout causes a bus error instead of dummy data, and never applies to `main_ram`.
    """

    def __init__(
        self,
        masters: list[wishbone.Interface],
        slaves: Mapping[str, Slave],
        instruction_bus: wishbone.Interface,
        timeout_cycles: float | None,
    ) -> None:
        self.fetch, shared = Signal(), wishbone.Interface()
        self.arbiter = wishbone.Arbiter(masters, shared)
        self.comb += self.fetch.eq(self.arbiter.rr.grant == masters.index(instruction_bus))
        super().__init__(shared, slaves, timeout_cycles)


class Crossbar(LiteXModule):
    """Like `Interconnect`, but masters can access different slaves concurrently."""

    def __init__(
        self,
        masters: list[wishbone.Interface],
        slaves: Mapping[str, Slave],
        instruction_bus: wishbone.Interface,
        timeout_cycles: float | None,
    ) -> None:
        self.fetch, self.bus_error = Signal(), Signal()
        rows = [
            {name: (decoder, wishbone.Interface()) for name, (decoder, _) in slaves.items()} for _ in masters
        ]
        decoders = [_Decoder(master, row, timeout_cycles) for master, row in zip(masters, rows, strict=True)]
        arbiters = {
            name: wishbone.Arbiter([row[name][1] for row in rows], bus) for name, (_, bus) in slaves.items()
        }
        self.submodules += [*decoders, *arbiters.values()]
        self.comb += [
            self.fetch.eq(arbiters["main_ram"].rr.grant == masters.index(instruction_bus)),
            self.bus_error.eq(reduce(or_, (decoder.bus_error for decoder in decoders))),
        ]
