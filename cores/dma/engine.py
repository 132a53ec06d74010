"""Streams a buffer through a symmetric core, as a master of the main bus.

A CPU that feeds a core must load each word, write it to a register, read the result and store it, so the
core is mostly idle. This engine does the same in bursts. It needs no buffer, since each core has an input and
an output queue, and it is independent of the algorithm: software writes the core's key and command first. It
accesses main RAM only through the protected cache, as the CPU does.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import enum, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.dma.aligners import BURST_WORDS, WORD_ADDRESS_BITS, ReadAligner, WriteAligner
from liteseal.cores.gating import Cleared, Idling
from liteseal.cores.port.queue import DEPTH
from liteseal.cores.words import add_wire


class Core(enum.Enum, shape=2):
    NONE = 0
    SM3 = 1
    SM4 = 2
    ASCON = 3


class DMAOutcome(enum.Enum, shape=2):
    OK = 0
    BUS_ERROR = 1
    LOCKED = 2
    CORE_FAULT = 3


CORES = tuple(core for core in Core if core != Core.NONE)
DESCRIPTIONS = {
    Core.NONE: "Reads nothing; every result is zero.",
    Core.SM3: "The SM3 core.",
    Core.SM4: "The SM4 core.",
    Core.ASCON: "The Ascon core.",
    DMAOutcome.OK: "Every word was transferred.",
    DMAOutcome.BUS_ERROR: "A read or a write got a bus error, and was the last access.",
    DMAOutcome.LOCKED: "Main RAM is locked.",
    DMAOutcome.CORE_FAULT: "The core is absent, has no command, was erased, or has stalled.",
}

# Wishbone's cycle types.
_SINGLE, _INCREMENTING, _END_OF_BURST = 0b000, 0b010, 0b111
BUS = wiring.Signature(
    {"cyc": Out(1), "stb": Out(1), "we": Out(1), "adr": Out(WORD_ADDRESS_BITS), "cti": Out(3)}
    | {"sel": Out(4), "dat_w": Out(32), "dat_r": In(32), "ack": In(1), "err": In(1)}
)
# The subset of the ports of `RegisterPort` that the engine uses.
PORT = wiring.Signature(
    {"write_data": Out(1), "data_in": Out(32), "read_data": Out(1), "data_out": In(32)}
    | {"room": In(range(DEPTH + 1)), "available": In(range(DEPTH + 1)), "busy": In(1), "loaded": In(1)}
)
# The cycles from writing an operand until the registered `room` status reflects it.
_ROOM_LATENCY = 2
# The number of results that `WriteAligner` buffers while it waits for the bus.
_BUFFERED_WORDS = 2


class DMA(wiring.Component):
    """Reads in bursts of eight words, writes in groups of eight, and releases the bus after each.

    Its timing depends on addresses, lengths and commands, and not on data.

    start : in
        Latches the inputs below, unless `busy` is high.
    core, source, words : in
        The target core, and the byte address and number of its operands.
    store, destination : in
        With `store`, the core returns one result per operand, written from the byte address `destination`,
        which may equal `source`. Without it a transfer ends once the last operand is in the core's queue.
    locked : in
        Aborts a transfer, whichever memory it accesses.
    done, outcome : out
        `done` is high for the last cycle of `busy` and clears all buffered data. `outcome` is the status.
    bus : Wishbone master, with word addresses
    ports : one for each of `CORES`
    """

    start: In(1)
    core: In(Core)
    source: In(32)
    words: In(WORD_ADDRESS_BITS)
    store: In(1)
    destination: In(32)
    locked: In(1)
    busy: Out(1)
    done: Out(1)
    outcome: Out(DMAOutcome)
    bus: Out(BUS)
    ports: Out(PORT).array(len(CORES))

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        source, destination = ReadAligner(), WriteAligner()
        m.submodules.source = Cleared(source, self.done)
        m.submodules.destination = Cleared(destination, self.done)
        bus, reading = self.bus, Signal()
        m.d.comb += [
            source.address.eq(self.source),
            source.words.eq(Mux(self.core == Core.NONE, 0, self.words)),
            source.dat_r.eq(Mux(reading, bus.dat_r, 0)),
            source.ack.eq(reading & bus.ack & ~bus.err),
            destination.address.eq(self.destination),
            destination.words.eq(Mux(self.store, self.words, 0)),
            destination.ack.eq(bus.we & bus.ack),
            bus.cyc.eq(reading | bus.we),
            bus.stb.eq(bus.cyc),
            bus.adr.eq(Mux(bus.we, destination.adr, source.adr)),
            bus.cti.eq(Mux(reading, Mux(source.ends_burst, _END_OF_BURST, _INCREMENTING), _SINGLE)),
            bus.sel.eq(Mux(bus.we, destination.sel, 0b1111)),
            bus.dat_w.eq(destination.dat_w),
        ]

        core = Signal(Core)
        has_room, has_results, core_busy, loaded = self._connect_core(m, core, source, destination)
        recent_writes = Signal(_ROOM_LATENCY)
        m.d.sync += recent_writes.eq(Cat(source.operand_valid, recent_writes))
        status_valid = add_wire(m, ~source.operand_valid & (recent_writes == 0), "status_valid")
        # A core that stays idle while the engine waits for it will never respond.
        outcome, timeout = self.outcome, Signal(4, init=15)
        m.d.sync += timeout.eq(Mux(core_busy | bus.cyc | ~self.busy, timeout.init, timeout - 1))
        with m.If(self.busy & ~self.done & (outcome == DMAOutcome.OK) & (~loaded | (timeout == 0))):
            m.d.sync += outcome.eq(DMAOutcome.CORE_FAULT)

        with m.FSM() as fsm:
            with m.State("IDLE"), m.If(self.start):
                m.d.comb += [source.start.eq(1), destination.start.eq(1)]
                m.d.sync += core.eq(self.core)
                m.next = "WAIT_STATUS"

            with m.State("WAIT_STATUS"):
                m.d.sync += outcome.eq(DMAOutcome.OK)
                m.next = "WAIT_CORE"

            with m.State("WAIT_CORE"):
                # PROMISE: FAIL_STOP - no burst starts after the lock.
                with m.If(self.locked):
                    m.d.sync += outcome.eq(DMAOutcome.LOCKED)
                    m.next = "DONE"
                with m.Elif((outcome != DMAOutcome.OK) | ~loaded):
                    m.next = "DONE"
                with m.Elif((destination.sel != 0) & (has_results | source.finished)):
                    m.next = "WRITE"
                with m.Elif(status_valid & has_room & ~source.finished):
                    m.next = "READ"
                with m.Elif(status_valid & source.finished & destination.finished):
                    m.next = "DONE"

            for state, aligner in (("READ", source), ("WRITE", destination)):
                with m.State(state):
                    with m.If(bus.err):
                        m.d.sync += outcome.eq(DMAOutcome.BUS_ERROR)
                    with m.If(bus.err | (bus.ack & aligner.ends_burst)):
                        m.next = "WAIT_CORE"

            with m.State("DONE"):
                m.next = "IDLE"

        m.d.comb += [
            reading.eq(fsm.ongoing("READ")),
            bus.we.eq(fsm.ongoing("WRITE")),
            self.busy.eq(~fsm.ongoing("IDLE")),
            self.done.eq(fsm.ongoing("DONE")),
        ]
        return Idling(m, self.start | self.busy)

    def _connect_core(
        self, m: Module, core: Value, source: ReadAligner, destination: WriteAligner
    ) -> list[Signal]:
        """Connect the aligners to `core`. Returns its status, registered because it may be placed far off."""
        status = [Signal(name=name) for name in ("has_room", "has_results", "core_busy", "loaded")]
        m.d.sync += [flag.eq(1) for flag in status]
        m.d.comb += destination.available.eq(1)
        for port_core, port in zip(CORES, self.ports, strict=True):
            m.d.comb += port.data_in.eq(source.operand)
            with m.If(core == port_core):
                m.d.comb += [
                    port.write_data.eq(source.operand_valid),
                    port.read_data.eq(destination.result_ready),
                ]
                m.d.comb += [
                    destination.available.eq(port.available != 0),
                    destination.result.eq(port.data_out),
                ]
                flags = (
                    port.room >= BURST_WORDS,
                    port.available >= BURST_WORDS - _BUFFERED_WORDS,
                    port.busy & (port.available != DEPTH),
                    port.loaded,
                )
                m.d.sync += [flag.eq(value) for flag, value in zip(status, flags, strict=True)]
        return status
