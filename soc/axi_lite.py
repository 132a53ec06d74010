"""Propagates errors over LiteX's AXI-Lite bus, from main RAM to the CPU.

The CPU and the memory path use Wishbone, so each is behind a bridge on this bus. LiteX's bridge to a Wishbone
slave always responds OKAY, its crossbar hangs on an unmapped address, and its timeout would abort a slow
miss. This module replaces those three parts, and reuses LiteX's arbiters and decoders.
"""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import Any

from litex.gen import LiteXModule
from litex.gen.genlib.misc import WaitTimer
from litex.soc.interconnect import axi, wishbone
from migen import FSM, If, Mux, NextState, NextValue, Signal

from liteseal.soc.interconnect import Slave, create_unmapped_decoder

# The bit of AxPROT that marks an instruction fetch.
_PROT_INSTRUCTION_BIT = 2


def _get_address_shift(bus: wishbone.Interface) -> int:
    return 2 if bus.addressing == "word" else 0


class _Request(LiteXModule):
    """One registered request. `fsm` moves from IDLE to AWAIT_SLAVE when a request is latched."""

    def __init__(self) -> None:
        self.address, self.data, self.select, self.write = Signal(32), Signal(32), Signal(4), Signal()
        self.protection = Signal(3)
        self.fsm = FSM()

    def issue_request(self, slave: axi.AXILiteInterface) -> tuple[Any, Any]:
        """Drive the request to `slave`. Return the response's valid signal and its response code."""
        active = self.fsm.ongoing("AWAIT_SLAVE")
        for channel, selected in ((slave.aw, self.write), (slave.w, self.write), (slave.ar, ~self.write)):
            sent = Signal()
            self.comb += channel.valid.eq(active & selected & ~sent)
            self.sync += sent.eq(active & (sent | channel.valid & channel.ready))
        for channel in (slave.aw, slave.ar):
            self.comb += channel.addr.eq(self.address), channel.prot.eq(self.protection)
        self.comb += [
            slave.w.data.eq(self.data),
            slave.w.strb.eq(self.select),
            slave.b.ready.eq(active & self.write),
            slave.r.ready.eq(active & ~self.write),
        ]
        return Mux(self.write, slave.b.valid, slave.r.valid), Mux(self.write, slave.b.resp, slave.r.resp)


class WishboneToAxiLite(_Request):
    """Bridges a Wishbone `master` to `slave`. An error is ACK and ERR together, with zero data.

    A master that is reset abandons its request, which AXI does not allow. The bridge completes the request
    and discards the response.
    """

    def __init__(
        self, master: wishbone.Interface, slave: axi.AXILiteInterface, *, is_instruction_bus: bool
    ) -> None:
        super().__init__()
        request_valid, request_held = master.cyc & master.stb, Signal()
        self.fsm.act(
            "IDLE",
            NextValue(self.address, master.adr << _get_address_shift(master)),
            NextValue(self.data, master.dat_w),
            NextValue(self.select, master.sel),
            NextValue(self.write, master.we),
            If(request_valid, NextState("AWAIT_SLAVE")),
        )
        self.comb += self.protection[_PROT_INSTRUCTION_BIT].eq(is_instruction_bus)
        self.sync += request_held.eq(request_valid & (request_held | self.fsm.ongoing("IDLE")))
        response_valid, response = self.issue_request(slave)
        self.fsm.act(
            "AWAIT_SLAVE",
            If(response_valid, NextState("IDLE")),
            If(
                response_valid & request_valid & request_held,
                master.ack.eq(1),
                # PROMISE: PRECISE - an AXI error response reaches the CPU as ERR, with no data
                If(response != axi.RESP_OKAY, master.err.eq(1)).Else(master.dat_r.eq(slave.r.data)),
            ),
        )


class _AxiLiteSlave(_Request):
    """Accepts one request of `master` at a time, alternating between reads and writes.

    LiteX's decoder routes a master's next request to the previous slave until that slave has responded. A
    slave must therefore not accept a request early, nor write data without its address.
    """

    def __init__(self, master: axi.AXILiteInterface) -> None:
        super().__init__()
        self._response = Signal(2)
        accept_write = master.aw.valid & master.w.valid & ~(master.ar.valid & self.write)

        def accept_request(channel: Any, write: int) -> list[Any]:
            return [
                channel.ready.eq(1),
                NextValue(self.address, channel.addr),
                NextValue(self.protection, channel.prot),
                NextValue(self.write, write),
                NextState("AWAIT_SLAVE"),
            ]

        self.fsm.act(
            "IDLE",
            NextValue(self.data, master.w.data),
            NextValue(self.select, Mux(accept_write, master.w.strb, 0xF)),
            If(accept_write, master.w.ready.eq(1), accept_request(master.aw, 1)).Elif(
                master.ar.valid, accept_request(master.ar, 0)
            ),
        )
        self.fsm.act(
            "AWAIT_MASTER",
            If(self.write, master.b.valid.eq(1)).Else(master.r.valid.eq(1), master.r.data.eq(self.data)),
            If(Mux(self.write, master.b.ready, master.r.ready), NextState("IDLE")),
        )
        self.comb += master.b.resp.eq(self._response), master.r.resp.eq(self._response)

    def send_response(self, response: Any, data: Any = 0) -> list[Any]:
        return [
            NextValue(self._response, response),
            NextValue(self.data, Mux(response == axi.RESP_OKAY, data, 0)),
            NextState("AWAIT_MASTER"),
        ]


class AxiLiteToWishbone(_AxiLiteSlave):
    """Bridges `master` to a Wishbone `slave`, mapping ERR to SLVERR. `fetch` marks an instruction fetch."""

    def __init__(self, master: axi.AXILiteInterface, slave: wishbone.Interface) -> None:
        super().__init__(master)
        self.fetch = self.protection[_PROT_INSTRUCTION_BIT]
        self.comb += [
            slave.adr.eq(self.address >> _get_address_shift(slave)),
            slave.dat_w.eq(self.data),
            slave.sel.eq(self.select),
            slave.we.eq(self.write),
        ]
        self.fsm.act(
            "AWAIT_SLAVE",
            slave.cyc.eq(1),
            slave.stb.eq(1),
            # PROMISE: PRECISE - the engine's ERR becomes SLVERR
            If(slave.err, self.send_response(axi.RESP_SLVERR)).Elif(
                slave.ack, self.send_response(axi.RESP_OKAY, slave.dat_r)
            ),
        )


class _Watchdog(_AxiLiteSlave):
    """Responds with SLVERR if `slave` does not respond within `timeout_cycles`.

    AXI cannot cancel a request, and a late response would be attributed to the next one. After a timeout,
    every request to that slave therefore fails and asserts `bus_error`.
    """

    def __init__(self, master: axi.AXILiteInterface, slave: Any, timeout_cycles: float | None) -> None:
        super().__init__(master)
        self.bus_error, timed_out, guarded_bus = Signal(), Signal(), axi.AXILiteInterface()
        response_valid, response = self.issue_request(guarded_bus)
        self.comb += If(~timed_out, guarded_bus.connect(slave))
        self.fsm.act(
            "AWAIT_SLAVE",
            If(timed_out, self.bus_error.eq(1), self.send_response(axi.RESP_SLVERR)).Elif(
                response_valid, self.send_response(response, guarded_bus.r.data)
            ),
        )
        if timeout_cycles is not None:
            self.timer = WaitTimer(int(timeout_cycles))
            self.comb += self.timer.wait.eq(self.fsm.ongoing("AWAIT_SLAVE") & ~response_valid)
            self.sync += If(self.timer.wait & self.timer.done, timed_out.eq(1))


class _DecodeErrorSlave(_AxiLiteSlave):
    def __init__(self, master: axi.AXILiteInterface) -> None:
        super().__init__(master)
        self.bus_error = Signal()
        self.fsm.act("AWAIT_SLAVE", self.bus_error.eq(1), self.send_response(axi.RESP_DECERR))


class AxiLiteInterconnect(LiteXModule):
    """LiteX's shared interconnect or `crossbar`, with the behaviour and signals of `Interconnect`.

    `main_ram` is a Wishbone slave, and all others are AXI-Lite.
    """

    def __init__(
        self,
        masters: list[axi.AXILiteInterface],
        slaves: Mapping[str, Slave],
        timeout_cycles: float | None,
        *,
        crossbar: bool,
    ) -> None:
        self.bus_error = Signal()
        slave_ports, unmapped_port = {name: axi.AXILiteInterface() for name in slaves}, axi.AXILiteInterface()
        self.main_ram = AxiLiteToWishbone(slave_ports["main_ram"], slaves["main_ram"][1])
        self.fetch = self.main_ram.fetch
        responders: list[_DecodeErrorSlave | _Watchdog] = [_DecodeErrorSlave(unmapped_port)]
        # PROMISE: FAIL_STOP - main RAM has no watchdog, so none of its cycles ends by timeout
        responders += [
            _Watchdog(slave_ports[name], bus, timeout_cycles)
            for name, (_, bus) in slaves.items()
            if name != "main_ram"
        ]
        self.submodules += responders
        self.comb += self.bus_error.eq(reduce(or_, (responder.bus_error for responder in responders)))

        routes = [(decoder, slave_ports[name]) for name, (decoder, _) in slaves.items()]
        fabric_class = axi.AXILiteCrossbar if crossbar else axi.AXILiteInterconnectShared
        self.fabric = fabric_class(
            masters, [*routes, (create_unmapped_decoder(routes), unmapped_port)], timeout_cycles=None
        )
