"""Tracks the data beats of accepted transfers, which LiteDRAM moves in order, long after their commands."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, fifo, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from liteseal.cores.memory.interfaces import create_transfer_layout
from liteseal.cores.memory.parameters import QUARTER_BYTES, MemoryParameters


class BeatGeometry:
    """The division of transfers into beats. A beat is as wide as the port, but at most one chunk.

    On a wider port each command uses one lane of the word, and writes rely on byte enables.
    """

    def __init__(self, parameters: MemoryParameters) -> None:
        self.bits = min(parameters.port_bits, parameters.chunk_bits)
        self.per_chunk = parameters.chunk_bits // self.bits
        self.per_quarter = 8 * QUARTER_BYTES // self.bits
        self.per_tag = parameters.tag_chunks * self.per_chunk
        self.lane_bits = exact_log2(parameters.port_bits // self.bits)

    def get_address(self, offset: Value, beat: Value) -> Value:
        """Return the address, in beats, of beat `beat` of the transfer at byte `offset`."""
        return offset[exact_log2(self.bits // 8) :] + beat

    def is_last(self, is_tag: Value, beat: Value | int) -> Value:
        return Mux(is_tag, self.per_tag - 1, self.per_quarter - 1) == beat


class BeatTracker(wiring.Component):
    """Queues up to `depth` transfers and outputs the `current` transfer and `beat`. `step` advances a beat.

    `ends_chunk` and `ends_transfer` are registered, because they are on the critical path to the verdict.
    """

    def __init__(self, parameters: MemoryParameters, depth: int, clients: int) -> None:
        self._beats, self._depth = BeatGeometry(parameters), depth
        self._entry = data.StructLayout(
            {"transfer": create_transfer_layout(parameters), "client": range(clients)}
        )
        super().__init__(
            {
                "accepted": In(stream.Signature(self._entry)),
                "step": In(1),
                "busy": Out(1),
                "current": Out(self._entry),
                "beat": Out(range(self._beats.per_quarter)),
                "ends_chunk": Out(1),
                "ends_transfer": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        beats, tracking = self._beats, Signal()
        m.submodules.queue = queue = fifo.SyncFIFO(width=self._entry.size, depth=self._depth)
        queued = self._entry(queue.r_data)
        m.d.comb += [
            queue.w_en.eq(self.accepted.valid),
            queue.w_data.eq(self.accepted.payload),
            self.accepted.ready.eq(queue.w_rdy),
            self.busy.eq(tracking | queue.r_rdy),
        ]

        def set_next_beat(is_tag: Value, beat: Value | int) -> None:
            m.d.sync += [
                self.beat.eq(beat),
                self.ends_chunk.eq(beat & beats.per_chunk - 1 == beats.per_chunk - 1),
                self.ends_transfer.eq(beats.is_last(is_tag, beat)),
            ]

        with m.If(~tracking | self.step & self.ends_transfer):
            m.d.comb += queue.r_en.eq(1)
            m.d.sync += [tracking.eq(queue.r_rdy), self.current.eq(queued)]
            set_next_beat(queued.transfer.is_tag, 0)
        with m.Elif(self.step):
            set_next_beat(self.current.transfer.is_tag, self.beat + 1)
        return m
