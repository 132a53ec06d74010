"""Stops a bus master that ignores bus errors, so that it never takes the zeros of a failed read for data.

LiteX's DMA cores, bridges and converters advance on every response, whatever its status. A guard between
such a master and the bus withholds the response of a failed access, and frees the bus for the CPU.
"""

from litex.gen import LiteXModule
from litex.soc.interconnect import axi, wishbone
from migen import If, Signal


class WishboneErrorGuard(LiteXModule):
    """Connects `master` to `bus`, and reports an error as ERR without ACK.

    A master that waits for ACK stalls. ERR stays high, with `bus` idle, until the master deasserts STB.
    """

    def __init__(self, master: wishbone.Interface) -> None:
        self.bus = bus = wishbone.Interface.like(master)
        request_valid, failed = master.cyc & master.stb, Signal()
        self.sync += failed.eq(request_valid & (failed | bus.err))
        self.comb += [
            master.connect(bus, omit={"cyc", "stb", "ack", "err"}),
            bus.cyc.eq(master.cyc & ~failed),
            bus.stb.eq(master.stb & ~failed),
            # PROMISE: FAIL_STOP - a failed access is never acknowledged, so a DMA master stops on it
            master.ack.eq(bus.ack & ~bus.err & ~failed),
            master.err.eq(request_valid & (failed | bus.err)),
        ]


class AxiLiteErrorGuard(LiteXModule):
    """Connects `master` to `bus`. From the first error until reset, no request or response passes."""

    def __init__(self, master: axi.AXILiteInterface) -> None:
        self.bus = bus = axi.AXILiteInterface(
            data_width=master.data_width, address_width=master.address_width
        )
        stopped = Signal()
        self.comb += master.connect(bus)
        for name in ("r", "b"):
            response, delivered = getattr(bus, name), getattr(master, name)
            is_error = response.valid & (response.resp != axi.RESP_OKAY)
            self.sync += If(is_error, stopped.eq(1))
            # PROMISE: FAIL_STOP - an error response is consumed here, so a DMA master stops on it
            self.comb += If(is_error | stopped, delivered.valid.eq(0), response.ready.eq(1))
        for name in ("ar", "aw", "w"):
            self.comb += If(stopped, getattr(bus, name).valid.eq(0), getattr(master, name).ready.eq(0))
