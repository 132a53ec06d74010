"""Routes each command of a port to protected memory or to the plain window, or stops the port.

A native port has no error response: anything returned is treated as data. Where a bus master would get an
error, a port therefore stalls until reset.
"""

from typing import Any

from litex.gen import LiteXModule
from litex.soc.interconnect import stream, wishbone
from migen import If, Mux, Signal, log2_int

from liteseal.soc.config import SoCConfig
from liteseal.soc.dram_ports.cached import CachedPort
from liteseal.soc.dram_ports.window import WindowPort


class PortRouter(LiteXModule):
    """Serves the commands of `port` in order, while `enabled`.

    As with LiteDRAM, read data has no back-pressure. It is zero unless valid.

    bus:      The Wishbone master for protected memory. `memory_bus` is the arbitrated bus of all masters.
    stopped:  A command was outside protected memory and the window, or got a bus error.
    """

    def __init__(
        self,
        port: Any,
        config: SoCConfig,
        enabled: Any,
        memory_bus: wishbone.Interface,
        window: WindowPort | None,
    ) -> None:
        size = config.layout.data_bytes
        self.cached = cached = CachedPort(port.address_width, port.data_width, size, memory_bus)
        self.bus, self.stopped = cached.bus, Signal()
        self.queue = stream.Buffer([("we", 1), ("addr", port.address_width), ("sealed", 1), ("plain", 1)])
        request, command = self.queue.sink, self.queue.source

        def is_in_range(offsets: range) -> Any:
            shift = log2_int(port.data_width // 8)
            return (request.addr >= offsets.start >> shift) & (request.addr < offsets.stop >> shift)

        command_valid = command.valid & enabled
        self.comb += [
            port.cmd.connect(request, keep={"valid", "ready", "we", "addr"}),
            request.sealed.eq(is_in_range(range(size))),
            request.plain.eq(is_in_range(config.plain_window) if window else 0),
            self.stopped.eq(cached.bus_error | command.valid & ~command.sealed & ~command.plain),
            # The window can have more latency than the cache, so its commands must complete first.
            cached.cmd.valid.eq(command_valid & command.sealed & (window.idle if window else 1)),
        ]
        if window:
            self.comb += window.cmd.valid.eq(command_valid & command.plain)

        targets: list[CachedPort | WindowPort] = [cached, window] if window else [cached]
        for target in targets:
            self.comb += [
                command.connect(target.cmd, keep={"we", "addr"}),
                If(target.cmd.valid & target.cmd.ready, command.ready.eq(1)),
                port.wdata.connect(target.wdata, keep={"valid", "data", "we"}),
                If(target.wdata.ready, port.wdata.ready.eq(1)),
                # PROMISE: FAIL_STOP - no read data is released after the lock
                If(target.rdata.valid & enabled, port.rdata.valid.eq(1)),
            ]
        data = Mux(cached.rdata.valid, cached.rdata.data, window.rdata.data) if window else cached.rdata.data
        self.comb += If(port.rdata.valid, port.rdata.data.eq(data))
