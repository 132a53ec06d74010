"""Converts transfers into the commands of a LiteDRAM native port.

This is the only component that depends on LiteDRAM's protocol. It supports any port width, and arbitrates
among its clients for each transfer, so that a fill that stalls the CPU overtakes lower-priority traffic.
"""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from liteseal.cores.memory.dram.beats import BeatGeometry, BeatTracker
from liteseal.cores.memory.events import Event
from liteseal.cores.memory.interfaces import (
    create_flow,
    create_native_port_signature,
    create_read_signature,
    create_snoop_layout,
    create_write_signature,
)
from liteseal.cores.memory.parameters import MemoryParameters

QUEUED_TRANSFERS = 8
READS_IN_FLIGHT = QUEUED_TRANSFERS + 1
# LiteDRAM executes commands in order, so each queued write delays a fill. This many sustain its throughput.
QUEUED_WRITE_BEATS = 4


class DramPort(wiring.Component):
    """Arbitrates `readers` read clients and one write client onto the native port `dram`.

    reads:             The read clients, highest priority first. All have priority over `write`, and must
                       themselves ensure that no read overtakes a write to the same location.
    stop:              No write command is issued while it is high. Accepted commands still complete.
    snoop:             The cacheable tags that are read or written, in DRAM order.
    tag_read_pending:  A read of a cacheable tag is outstanding.
    stall:             The reason why a requested read is waiting.
    """

    def __init__(self, parameters: MemoryParameters, *, readers: int) -> None:
        self._parameters, self._beats = parameters, BeatGeometry(parameters)
        super().__init__(
            {
                "dram": Out(create_native_port_signature(parameters.port_address_bits, parameters.port_bits)),
                "reads": In(create_read_signature(parameters)).array(readers),
                "write": In(create_write_signature(parameters)),
                "stop": In(1),
                "snoop": Out(create_flow(create_snoop_layout(parameters))),
                "tag_read_pending": Out(1),
                "idle": Out(1),
                "stall": Out(Event),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self._parameters
        m.submodules.read_tracker = read_tracker = BeatTracker(parameters, QUEUED_TRANSFERS, len(self.reads))
        m.submodules.write_tracker = write_tracker = BeatTracker(parameters, QUEUED_TRANSFERS, 1)
        # Write commands that LiteDRAM has accepted, and whose data it has yet to take.
        pending_write_beats = Signal(range(QUEUED_WRITE_BEATS + 2 * self._beats.per_quarter + 1))
        tag_write_pending = self._snoop_tags(m, read_tracker, write_tracker)
        self._issue_commands(m, read_tracker, write_tracker, pending_write_beats, tag_write_pending)
        self._receive_read_data(m, read_tracker)
        self._send_write_data(m, write_tracker, pending_write_beats)

        m.d.comb += self.idle.eq(~read_tracker.busy & ~write_tracker.busy)
        # Writes that were issued after the reads do not delay them.
        with m.If((pending_write_beats != 0) & ~(read_tracker.busy & self.dram.cmd.we)):
            m.d.comb += self.stall.eq(
                Mux(write_tracker.current.transfer.is_tag, Event.STALL_TAG, Event.STALL_WRITEBACK)
            )
        with m.Else():
            reading_tag = read_tracker.busy & read_tracker.current.transfer.is_tag
            m.d.comb += self.stall.eq(Mux(reading_tag, Event.STALL_TAG, Event.STALL_DRAM))
        return m

    def _issue_commands(
        self,
        m: Module,
        read_tracker: BeatTracker,
        write_tracker: BeatTracker,
        pending_write_beats: Value,
        tag_write_pending: Value,
    ) -> None:
        """Select the next transfer, and issue a command for each of its beats."""
        command, beats, write = self.dram.cmd, self._beats, self.write.request
        transfer = Signal.like(write.payload)
        active, beat, last, can_accept = Signal(), Signal(range(beats.per_quarter)), Signal(), Signal()
        m.d.comb += [
            # PROMISE: SECRET - no write command is issued after the lock
            command.valid.eq(active & ~(command.we & self.stop)),
            command.addr.eq(beats.get_address(transfer.offset, beat)[beats.lane_bits :]),
            can_accept.eq(~active | (command.valid & command.ready & last)),
            write_tracker.accepted.payload.transfer.eq(write.payload),
        ]

        # Cacheable tags move in one direction at a time, so that the tag cache snoops them in DRAM order.
        can_write = (
            write.valid & ~(write.payload.cacheable & self.tag_read_pending) & write_tracker.accepted.ready
        )
        selected_read, read_requested = read_tracker.accepted.payload, Signal()
        for client, read in reversed(list(enumerate(self.reads))):
            with m.If(read.request.valid & ~(read.request.payload.cacheable & tag_write_pending)):
                m.d.comb += [selected_read.transfer.eq(read.request.payload), selected_read.client.eq(client)]
                m.d.comb += read_requested.eq(~(self.write.urgent & command.we & can_write))
        accept_read = read_requested & read_tracker.accepted.ready
        accept_write = ~read_requested & can_write & (pending_write_beats <= QUEUED_WRITE_BEATS)

        with m.If(can_accept):
            m.d.comb += [
                read_tracker.accepted.valid.eq(accept_read),
                write_tracker.accepted.valid.eq(accept_write),
            ]
            m.d.comb += write.ready.eq(accept_write)
            for client, read in enumerate(self.reads):
                m.d.comb += read.request.ready.eq(accept_read & (selected_read.client == client))
            m.d.sync += [
                active.eq(accept_read | accept_write),
                command.we.eq(~read_requested),
                transfer.eq(Mux(read_requested, selected_read.transfer, write.payload)),
                beat.eq(0),
            ]
        with m.Elif(command.valid & command.ready):
            m.d.sync += beat.eq(beat + 1)
        m.d.comb += last.eq(beats.is_last(transfer.is_tag, beat))

    def _get_lane(self, tracker: BeatTracker) -> Value:
        return self._beats.get_address(tracker.current.transfer.offset, tracker.beat)[: self._beats.lane_bits]

    def _receive_read_data(self, m: Module, read_tracker: BeatTracker) -> None:
        """Assemble beats into chunks. A chunk is output in the same cycle as its last beat arrives."""
        rdata, bits = self.dram.rdata, self._beats.bits
        earlier_beats = Signal(self._parameters.chunk_bits - bits)
        chunk = Cat(earlier_beats, rdata.data.word_select(self._get_lane(read_tracker), bits))
        m.d.comb += read_tracker.step.eq(rdata.valid)
        with m.If(rdata.valid):
            m.d.sync += earlier_beats.eq(chunk[bits:])
        for client, read in enumerate(self.reads):
            m.d.comb += [
                read.response.valid.eq(
                    rdata.valid & read_tracker.ends_chunk & (read_tracker.current.client == client)
                ),
                read.response.payload.data.eq(chunk),
                read.response.payload.last.eq(read_tracker.ends_transfer),
            ]

    def _send_write_data(self, m: Module, write_tracker: BeatTracker, pending_write_beats: Signal) -> None:
        """Drive `wdata` for the accepted write commands."""
        command, wdata, beats = self.dram.cmd, self.dram.wdata, self._beats
        beat = self.write.data.payload.word_select(
            write_tracker.beat[: exact_log2(beats.per_chunk)], beats.bits
        )
        m.d.comb += [
            wdata.valid.eq(pending_write_beats != 0),
            wdata.data.eq(beat.replicate(1 << beats.lane_bits)),
            wdata.we.word_select(self._get_lane(write_tracker), beats.bits // 8).eq(
                Const(-1, beats.bits // 8)
            ),
            write_tracker.step.eq(wdata.valid & wdata.ready),
            self.write.data.ready.eq(write_tracker.step & write_tracker.ends_chunk),
        ]
        m.d.sync += pending_write_beats.eq(
            pending_write_beats + (command.valid & command.ready & command.we) - write_tracker.step
        )

    def _snoop_tags(self, m: Module, read_tracker: BeatTracker, write_tracker: BeatTracker) -> Value:
        """Copy cacheable tags to `snoop`, one cycle later. Return whether a tag write is outstanding."""
        if not self._parameters.protection:
            return Const(0)
        snoop, pending = self.snoop.payload, []
        m.d.sync += self.snoop.valid.eq(0)
        for tracker, chunk in (
            (read_tracker, self.reads[0].response.payload.data),
            (write_tracker, self.write.data.payload),
        ):
            tag_chunk_valid = tracker.step & tracker.ends_chunk & tracker.current.transfer.cacheable
            with m.If(tag_chunk_valid):
                m.d.sync += [
                    self.snoop.valid.eq(1),
                    snoop.offset.eq(tracker.current.transfer.offset),
                    snoop.index.eq(tracker.beat[exact_log2(self._beats.per_chunk) :]),
                    snoop.data.eq(chunk),
                ]
            count = Signal(range(READS_IN_FLIGHT + 1))
            tag_accepted = tracker.accepted.valid & tracker.accepted.payload.transfer.cacheable
            m.d.sync += count.eq(count + tag_accepted - (tag_chunk_valid & tracker.ends_transfer))
            pending.append(count != 0)
        m.d.comb += self.tag_read_pending.eq(pending[0])
        return pending[1]
