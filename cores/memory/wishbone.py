"""Wishbone adapter: converts bus cycles into cache requests.

This is the only component that depends on Wishbone. It is combinational, so it adds no latency.
"""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.interfaces import Access, create_access_signature
from liteseal.cores.memory.parameters import MemoryParameters

# The CTI value that announces an access to the next address.
INCREMENTING_BURST = 0b010


def create_bus_signature(address_bits: int) -> wiring.Signature:
    """Return the signature of word-addressed 32-bit Wishbone, plus `fetch` to mark instruction fetches."""
    requests = {"cyc": 1, "stb": 1, "we": 1, "adr": address_bits, "sel": 4, "dat_w": 32, "cti": 3, "bte": 2}
    members = {name: Out(width) for name, width in requests.items()}
    return wiring.Signature(members | {"fetch": Out(1), "dat_r": In(32), "ack": In(1), "err": In(1)})


class WishboneAdapter(wiring.Component):
    """Signals an error as ACK and ERR together, because the VexRiscv ends a cycle only on ACK.

    `dat_r` is zero except in a successful response. A wrapping burst is served as single accesses.
    """

    def __init__(self, parameters: MemoryParameters) -> None:
        bus = create_bus_signature(parameters.bus_address_bits)
        super().__init__({"bus": In(bus), "access": Out(create_access_signature(parameters))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bus, request, response = self.bus, self.access.request, self.access.response
        m.d.comb += [
            request.valid.eq(bus.cyc & bus.stb),
            request.payload.address.eq(bus.adr),
            request.payload.access.eq(Mux(bus.we, Access.STORE, Mux(bus.fetch, Access.FETCH, Access.LOAD))),
            request.payload.data.eq(bus.dat_w),
            request.payload.select.eq(bus.sel),
            request.payload.burst.eq((bus.cti == INCREMENTING_BURST) & (bus.bte == 0)),
            bus.ack.eq(response.valid),
            # PROMISE: PRECISE - the failing bus cycle ends with ERR and zero data
            bus.err.eq(response.valid & response.payload.error),
            bus.dat_r.eq(Mux(response.valid & ~response.payload.error, response.payload.data, 0)),
        ]
        return m
