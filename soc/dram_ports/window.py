"""The plain window: an unprotected region at the top of DRAM, for bulk data such as a frame buffer.

The window's size is a power of two, so all its addresses have the same upper bits. These are hard-wired, so
no command can reach protected data, tags or timestamps.
"""

from typing import Any

from litedram.common import cmd_description, rdata_description, wdata_description
from litex.gen import LiteXModule
from litex.soc.interconnect import stream, wishbone
from migen import FSM, Cat, If, NextState, NextValue, Replicate, Signal, log2_int

from liteseal.soc.config import SoCConfig
from liteseal.soc.dram_ports.cached import split_value

# More than LiteDRAM's queues and pipeline hold with its usual settings.
_MAX_IN_FLIGHT = 63
# Covers the latency from a write command to its data, so that writes stream at full rate.
_WRITE_QUEUE_DEPTH = 16


class WindowPort(LiteXModule):
    """Restricts the crossbar port `direct` to the offsets in `window`. Accepts commands while `enabled`.

    A write's command and data are accepted in the same cycle.
    `idle` is high when the data of every accepted command has been transferred.
    """

    def __init__(self, direct: Any, window: range, enabled: Any) -> None:
        self.cmd = cmd = stream.Endpoint(cmd_description(direct.address_width))
        self.wdata = wdata = stream.Endpoint(wdata_description(direct.data_width))
        self.rdata = rdata = stream.Endpoint(rdata_description(direct.data_width))
        self.idle = Signal()

        word_bytes, in_flight_count = direct.data_width // 8, Signal(max=_MAX_IN_FLIGHT + 1)
        self.write_queue = queue = stream.SyncFIFO(wdata_description(direct.data_width), _WRITE_QUEUE_DEPTH)
        # PROMISE: SECRET - LiteDRAM takes a write's data even if it is late. Each later word would then be
        # paired with the next command, and protected data would be written to the window.
        has_data = ~cmd.we | wdata.valid & queue.sink.ready
        can_accept = enabled & has_data & (in_flight_count != _MAX_IN_FLIGHT)
        self.comb += [
            direct.cmd.valid.eq(cmd.valid & can_accept),
            direct.cmd.we.eq(cmd.we),
            direct.cmd.addr.eq(cmd.addr[: log2_int(len(window) // word_bytes)] | window.start // word_bytes),
            cmd.ready.eq(direct.cmd.ready & can_accept),
            wdata.ready.eq(cmd.valid & cmd.ready & cmd.we),
            wdata.connect(queue.sink, keep={"data", "we"}),
            queue.sink.valid.eq(wdata.ready),
            queue.source.connect(direct.wdata, keep={"valid", "ready", "data", "we"}),
            direct.rdata.connect(rdata, keep={"valid", "data"}),
            direct.rdata.ready.eq(1),
            self.idle.eq(in_flight_count == 0),
        ]
        self.sync += in_flight_count.eq(
            in_flight_count + (cmd.valid & cmd.ready) - rdata.valid - direct.wdata.ready
        )


class BusWindow(LiteXModule):
    """A Wishbone slave, `bus`, that serves the window through `port` and forwards the rest to `downstream`.

    A window access gets a bus error while `enabled` is low. So does an instruction fetch, marked by `fetch`,
    because an attacker can write the window.
    """

    def __init__(
        self, port: WindowPort, config: SoCConfig, enabled: Any, downstream: wishbone.Interface
    ) -> None:
        self.bus, self.fetch = wishbone.Interface(bursting=True), Signal()
        window, bus = config.plain_window, wishbone.Interface()
        low_bit, high_bit = log2_int(len(window) // 4), log2_int(window.stop // 4)

        def is_in_window(address: Any) -> Any:
            return address[low_bit:high_bit] == window.start // len(window)

        self.decoder = wishbone.Decoder(
            self.bus, [(is_in_window, bus), (lambda address: ~is_in_window(address), downstream)]
        )

        # Latch the request: a master that is reset abandons it while LiteDRAM still needs the data.
        address, data, select, request_held = Signal(low_bit), Signal(32), Signal(4), Signal()
        bits, request_valid = len(port.wdata.data), bus.cyc & bus.stb
        beats, lanes = max(1, 32 // bits), max(1, bits // 32)
        issued_count, transferred_count, lane = (
            Signal(max=beats + 1),
            Signal(max=beats + 1),
            address & lanes - 1,
        )
        if beats > 1:
            self.comb += [
                port.cmd.addr.eq(address << log2_int(beats) | issued_count),
                port.wdata.data.eq(split_value(data, bits)[transferred_count]),
                port.wdata.we.eq(split_value(select, bits // 8)[transferred_count]),
            ]
            received = Cat(data[bits:], port.rdata.data)
        else:
            self.comb += [
                port.cmd.addr.eq(address >> log2_int(lanes)),
                port.wdata.data.eq(Replicate(data, lanes)),
                port.wdata.we.eq(select << (lane << 2)),
            ]
            received = split_value(port.rdata.data, 32)[lane]

        self.fsm = fsm = FSM()
        self.sync += request_held.eq(request_valid & (request_held | fsm.ongoing("IDLE")))
        respond = request_valid & request_held
        fsm.act(
            "IDLE",
            NextValue(issued_count, 0),
            NextValue(transferred_count, 0),
            If(
                request_valid,
                NextValue(address, bus.adr),
                NextValue(data, bus.dat_w),
                NextValue(select, bus.sel),
                NextValue(port.cmd.we, bus.we),
                # PROMISE: VERIFIED_FIRST - no instruction is fetched from unverified memory
                If(self.fetch, NextState("ERROR")).Else(NextState("AWAIT_DRAM")),
            ),
        )
        fsm.act(
            "AWAIT_DRAM",
            port.cmd.valid.eq(issued_count != beats),
            port.wdata.valid.eq(port.cmd.we),
            If(port.cmd.valid & port.cmd.ready, NextValue(issued_count, issued_count + 1)),
            If(port.rdata.valid, NextValue(data, received)),
            If(
                port.rdata.valid | port.wdata.ready,
                NextValue(transferred_count, transferred_count + 1),
                If(transferred_count == beats - 1, NextState("RESPOND")),
            ),
            If(~enabled & port.idle, NextState("ERROR")),
        )
        fsm.act("RESPOND", If(respond, bus.ack.eq(1), bus.dat_r.eq(data)), NextState("IDLE"))
        fsm.act("ERROR", bus.ack.eq(respond), bus.err.eq(respond), NextState("IDLE"))
