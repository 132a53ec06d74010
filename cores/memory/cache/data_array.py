"""The cache's data array: one block RAM with one chunk per row."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from liteseal.cores.memory.interfaces import create_chunk_layout, create_flow
from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.cores.memory.parameters import QUARTERS, MemoryParameters

LINE_WORDS = LINE_BYTES // 4
STORE_LAYOUT = data.StructLayout({"data": 32, "select": 4})


class DataArray(wiring.Component):
    """Reads, modifies and replaces the line in `slot`.

    data:         Word `word` of the line, one cycle later. Undefined unless `readable` was high.
    store:        Writes the selected bytes of that word.
    replace:      A pulse starts a fill, which arrives on `fill_chunks` beginning at quarter `first`.
                  Another pulse restarts the fill.
    evict:        With `replace`, sends the old line to `evict_chunks` at one chunk per cycle and in the same
                  order, so each chunk is read before the fill overwrites it.
    initialized:  Every row has been zeroed since reset, so no plaintext survives a reset.
    """

    def __init__(self, parameters: MemoryParameters) -> None:
        self._parameters = parameters
        super().__init__(
            {
                "slot": In(range(parameters.cache_bytes // LINE_BYTES)),
                "word": In(range(LINE_WORDS)),
                "data": Out(32),
                "readable": Out(1),
                "store": In(create_flow(STORE_LAYOUT)),
                "replace": In(1),
                "evict": In(1),
                "first": In(range(QUARTERS) if parameters.early_restart else 0),
                "fill_chunks": In(create_flow(parameters.chunk_bits)),
                "evict_chunks": Out(create_flow(create_chunk_layout(parameters))),
                "evicting": Out(1),
                "initialized": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, chunks = self._parameters, self._parameters.line_chunks
        width, lane_bits = parameters.chunk_bits, exact_log2(LINE_WORDS // chunks)
        m.submodules.rows = rows = memory.Memory(shape=width, depth=chunks << len(self.slot), init=[])
        write = rows.write_port(granularity=8)
        read = rows.read_port(transparent_for=[write] if parameters.early_restart else [])
        lane, chunk = self.word[:lane_bits], self.word[lane_bits:]
        start = self.first * parameters.quarter_chunks

        def get_row_address(slot: Value, chunk: Value) -> Value:
            return Cat(chunk[: exact_log2(chunks)], slot)

        read_lane = Signal.like(lane)
        m.d.sync += read_lane.eq(lane)
        m.d.comb += [
            read.addr.eq(get_row_address(self.slot, chunk)),
            self.data.eq(read.data.word_select(read_lane, 32)),
        ]
        if not parameters.early_restart:
            # Avoiding reads of the row being written saves the block RAM's read-during-write logic.
            m.d.comb += read.en.eq(~write.en.any() | (read.addr != write.addr))

        fill_count, sweep_row = Signal(range(chunks + 1)), Signal.like(write.addr)
        with m.If(~self.initialized):
            m.d.comb += [write.addr.eq(sweep_row), write.en.eq(-1)]
            m.d.sync += [sweep_row.eq(sweep_row + 1), self.initialized.eq(sweep_row.all())]
        with m.Elif(self.store.valid):
            m.d.comb += [
                write.addr.eq(get_row_address(self.slot, chunk)),
                write.data.eq(self.store.payload.data.replicate(1 << lane_bits)),
                write.en.word_select(lane, 4).eq(self.store.payload.select),
            ]
        with m.Else():
            m.d.comb += [
                write.addr.eq(get_row_address(self.slot, start + fill_count)),
                write.data.eq(self.fill_chunks.payload),
            ]
            with m.If(self.fill_chunks.valid):
                m.d.comb += write.en.eq(-1)
                m.d.sync += fill_count.eq(fill_count + 1)
        with m.If(self.replace):
            m.d.sync += fill_count.eq(0)

        reading, old_slot, evict_count = Signal(), Signal.like(self.slot), Signal(range(chunks))
        m.d.comb += [
            self.evicting.eq(reading | self.evict_chunks.valid),
            self.evict_chunks.payload.data.eq(read.data),
        ]
        m.d.comb += self.evict_chunks.payload.last.eq(~reading)
        m.d.sync += self.evict_chunks.valid.eq(reading)
        with m.If(reading):
            m.d.comb += read.addr.eq(get_row_address(old_slot, start + evict_count))
            m.d.sync += [evict_count.eq(evict_count + 1), reading.eq(~evict_count.all())]
        with m.Else():
            m.d.sync += [old_slot.eq(self.slot), reading.eq(self.evict)]

        fill_order = (chunk - start)[: exact_log2(chunks)]
        bypass_valid = self.fill_chunks.valid & (fill_order == fill_count) if parameters.early_restart else 0
        m.d.comb += self.readable.eq(~reading & ((fill_order < fill_count) | bypass_valid))
        return m
