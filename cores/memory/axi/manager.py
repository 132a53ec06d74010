"""AXI4 manager adapter: coalesces the engine's commands, one per data lane, into bursts.

The engine requires DRAM to execute commands in order, but AXI4 orders only reads or only writes with the same
ID. So every burst has ID 0, and the direction changes only after all earlier bursts have completed.

The controller is outside the trust boundary and may violate the protocol. So the adapter does not rely on its
responses for control: it counts lanes itself and forwards exactly as many as the engine requested. Data that
the controller reorders, repeats or fabricates is equivalent to modified DRAM, and fails tag verification.
"""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import data, fifo, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from liteseal.cores.memory.axi.channels import Burst, Response, create_axi_signature
from liteseal.cores.memory.interfaces import create_native_port_signature
from liteseal.cores.memory.layout import LINE_BYTES

# A burst is issued only after its last command, so a longer one would delay a miss by more than it saves.
_MAX_BURST_LANES = 8
_MAX_OUTSTANDING_BURSTS = 4
# AxCACHE for normal memory that may be buffered, as vendors' controllers expect.
_BUFFERABLE = 0b0011


class AxiManager(wiring.Component):
    """Converts a native port of `lane_bits` to AXI4 of `data_bits`, which is at least as wide.

    stop:     No burst starts while it is high. Bursts already started complete, as AXI4 requires.
    writing:  An accepted write has not yet been acknowledged by the controller.
    error:    The controller has returned a response other than OKAY. Cleared only by reset.
    """

    def __init__(self, address_bits: int, lane_bits: int, data_bits: int) -> None:
        self._lane_bits, self._lanes = lane_bits, data_bits // lane_bits
        self._max_lanes = min(_MAX_BURST_LANES, 8 * LINE_BYTES // lane_bits)
        # A sequence of consecutive lanes that starts at lane `first` of its beat.
        self._burst_layout = data.StructLayout(
            {"first": range(self._lanes), "extra_lanes": range(self._max_lanes)}
        )
        super().__init__(
            {
                "native": In(create_native_port_signature(address_bits, lane_bits)),
                "axi": Out(create_axi_signature(address_bits + exact_log2(lane_bits // 8), data_bits, 1)),
                "stop": In(1),
                "writing": Out(1),
                "error": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        axi, command = self.axi, self.native.cmd
        # The burst being coalesced: `extra_lanes` commands have followed the one for `start_address`.
        coalescing, write, start_address = Signal(), Signal(), Signal.like(command.addr)
        burst, burst_issued = Signal(self._burst_layout), Signal()
        next_address, group_bits = Signal.like(start_address), exact_log2(self._max_lanes)
        # Ending at an aligned group prevents a burst from crossing a 4 KiB boundary.
        extends = (
            coalescing
            & (command.we == write)
            & (command.addr == next_address)
            & next_address[:group_bits].any()
        )
        m.d.comb += [command.ready.eq(extends | ~coalescing | burst_issued), burst.first.eq(start_address)]
        with m.If(command.valid & command.ready):
            m.d.sync += [
                coalescing.eq(1),
                next_address.eq(command.addr + 1),
                burst.extra_lanes.eq(burst.extra_lanes + 1),
            ]
            with m.If(~extends):
                m.d.sync += [write.eq(command.we), start_address.eq(command.addr), burst.extra_lanes.eq(0)]
        with m.Elif(burst_issued):
            m.d.sync += coalescing.eq(0)

        issue_read, issue_write = Signal(), Signal()
        read_outstanding, can_read = self._add_read_channel(m, burst, issue_read)
        write_outstanding, can_write = self._add_write_channel(m, burst, issue_write)
        complete = coalescing & ~(command.valid & extends) & ~self.stop
        m.d.comb += [
            issue_read.eq(complete & ~write & can_read & ~axi.arvalid & ~write_outstanding),
            issue_write.eq(complete & write & can_write & ~axi.awvalid & ~read_outstanding),
            burst_issued.eq(issue_read | issue_write),
            self.writing.eq(coalescing & write | write_outstanding),
        ]
        self._drive_address_channel(m, "ar", issue_read, start_address, burst)
        self._drive_address_channel(m, "aw", issue_write, start_address, burst)
        for valid, ready, response in (
            (axi.rvalid, axi.rready, axi.rresp),
            (axi.bvalid, axi.bready, axi.bresp),
        ):
            with m.If(valid & ready & (response != Response.OKAY)):
                m.d.sync += self.error.eq(1)
        return m

    def _drive_address_channel(
        self, m: Module, channel: str, issue: Value, start_address: Value, burst: data.View
    ) -> None:
        port = {
            name[2:]: getattr(self.axi, name) for name in self.axi.signature.members if name[:2] == channel
        }
        lane_bits, size = exact_log2(self._lanes), exact_log2(len(self.axi.wstrb))
        m.d.comb += [port["size"].eq(size), port["burst"].eq(Burst.INCR), port["cache"].eq(_BUFFERABLE)]
        with m.If(issue):
            m.d.sync += [
                port["valid"].eq(1),
                port["addr"].eq(start_address[lane_bits:] << size),
                port["len"].eq(burst.first + burst.extra_lanes >> lane_bits),
            ]
        with m.Elif(port["ready"]):
            m.d.sync += port["valid"].eq(0)

    def _add_read_channel(self, m: Module, burst: data.View, issue: Value) -> tuple[Value, Value]:
        """Track `burst` on `issue`. Return whether a read is outstanding and whether another may start."""
        axi, rdata = self.axi, self.native.rdata
        m.submodules.pending_bursts = pending_bursts = fifo.SyncFIFO(
            width=self._burst_layout.size, depth=_MAX_OUTSTANDING_BURSTS
        )
        oldest, received_lanes, lane = (
            self._burst_layout(pending_bursts.r_data),
            Signal.like(burst.extra_lanes),
            Signal.like(burst.first),
        )
        lane_valid, last = axi.rvalid & pending_bursts.r_rdy, received_lanes == oldest.extra_lanes
        m.d.comb += [
            pending_bursts.w_en.eq(issue),
            pending_bursts.w_data.eq(burst),
            pending_bursts.r_en.eq(lane_valid & last),
            lane.eq(oldest.first + received_lanes),
            axi.rready.eq(pending_bursts.r_rdy & (last | lane.all())),
        ]
        m.d.sync += rdata.valid.eq(lane_valid)
        with m.If(lane_valid):
            m.d.sync += [
                rdata.data.eq(axi.rdata.word_select(lane, self._lane_bits)),
                received_lanes.eq(received_lanes + 1),
            ]
            with m.If(last):
                m.d.sync += received_lanes.eq(0)
        return pending_bursts.r_rdy | axi.arvalid, pending_bursts.w_rdy

    def _add_write_channel(self, m: Module, burst: data.View, issue: Value) -> tuple[Value, Value]:
        """Send `burst` on `issue`. Return whether a write is outstanding and whether another may start."""
        axi, wdata = self.axi, self.native.wdata
        sending, remaining, pending_responses = (
            Signal(),
            Signal(self._burst_layout),
            Signal(range(_MAX_OUTSTANDING_BURSTS + 1)),
        )
        lane, last = remaining.first, remaining.extra_lanes == 0
        m.d.comb += [
            wdata.ready.eq(sending & (~axi.wvalid | axi.wready)),
            axi.bready.eq(pending_responses != 0),
        ]
        m.d.sync += pending_responses.eq(pending_responses + issue - (axi.bvalid & axi.bready))
        with m.If(axi.wvalid & axi.wready):
            m.d.sync += [axi.wvalid.eq(0), axi.wstrb.eq(0)]
        with m.If(issue):
            m.d.sync += [sending.eq(1), remaining.eq(burst)]
        with m.Elif(wdata.valid & wdata.ready):
            m.d.sync += [
                axi.wdata.word_select(lane, self._lane_bits).eq(wdata.data),
                axi.wstrb.word_select(lane, self._lane_bits // 8).eq(wdata.we),
                axi.wvalid.eq(last | lane.all()),
                axi.wlast.eq(last),
                sending.eq(~last),
                lane.eq(lane + 1),
                remaining.extra_lanes.eq(remaining.extra_lanes - 1),
            ]
        outstanding = sending | axi.awvalid | axi.wvalid | (pending_responses != 0)
        return outstanding, ~sending & (pending_responses != _MAX_OUTSTANDING_BURSTS)
