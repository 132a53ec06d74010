"""The cache controller: serves each access from the cache, after a fill if it misses.

Sealing or opening a line costs the same whether one byte of it is used or all 64. So the engine is placed
behind a write-back cache and handles only whole lines: a fill for each miss, and a write-back for each
dirty line that is evicted.
"""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from liteseal.cores.memory.cache.data_array import LINE_WORDS, DataArray
from liteseal.cores.memory.cache.directory import Directory
from liteseal.cores.memory.events import Event
from liteseal.cores.memory.interfaces import (
    Access,
    create_access_signature,
    create_fill_signature,
    create_probe_signature,
    create_put_signature,
)
from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.cores.memory.parameters import MemoryParameters


def create_contents_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return a simulation tap: on `valid`, `slot` holds the line at `offset`; on `emptied`, none is valid."""
    slots = range(parameters.cache_bytes // LINE_BYTES)
    return wiring.Signature({"valid": Out(1), "slot": Out(slots), "offset": Out(32), "emptied": Out(1)})


class Cache(wiring.Component):
    """A set-associative, write-allocate, write-back cache with LRU replacement.

    access:   A store hit completes in its second cycle and a load hit in its third; a burst then runs at one
              word per cycle to the end of the line. Addresses past the protected size get an error.
              The cache does not check fill data: the `ResponseGate` behind `response` does.
    running:  While it is low, every new access gets an error, and a fill or a flush is aborted.
    fill:     Fetches a missing line; the access completes with its verdict. A corrected line is dirty.
    evict:    Sends dirty lines to the write buffer. A fill waits while `probe` finds its line there.
    flush:    A pulse empties the cache, then holds `drain` until `drained`. Accesses wait meanwhile.
    ready:    The initialization sweep after reset is complete. Accesses wait until then.
    """

    def __init__(self, parameters: MemoryParameters) -> None:
        self._parameters = parameters
        super().__init__(
            {
                "access": In(create_access_signature(parameters)),
                "fill": Out(create_fill_signature(parameters)),
                "evict": Out(create_put_signature(parameters)),
                "probe": Out(create_probe_signature(parameters)),
                "running": In(1),
                "ready": Out(1),
                "flush": In(1),
                "flushing": Out(1),
                "drain": Out(1),
                "drained": In(1),
                "events": Out(len(Event)),
                "contents": Out(create_contents_signature(parameters)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, fill, events = self._parameters, self.fill, self.events
        request, response = self.access.request, self.access.response
        set_count = parameters.cache_bytes // LINE_BYTES // parameters.ways
        line_bits = max(parameters.line_bits, exact_log2(set_count))
        address = Signal(data.StructLayout({"word": range(LINE_WORDS), "line": line_bits}))
        request_address = Signal.like(address)
        m.submodules.directory = directory = Directory(line_bits, set_count, parameters.ways)
        m.submodules.data_array = data_array = DataArray(parameters)
        self._connect_defaults(
            m, directory, data_array, address, current_set := address.line[: exact_log2(set_count)]
        )

        # `outstanding` is high until the request, or its burst, has been served. A master that is reset drops
        # its request, and must not receive that response for its next request.
        in_range, outstanding = Signal(), Signal()
        # `word_valid`: the requested word was read from the partial fill in the previous cycle.
        word_valid, corrected, merging = Signal(), Signal(), Signal()
        response_expected, storing = request.valid & outstanding, fill.access == Access.STORE
        m.d.comb += request_address.eq(request.payload.address)
        m.d.sync += [
            outstanding.eq(response_expected),
            word_valid.eq(0),
            merging.eq(0),
            corrected.eq(corrected | fill.again),
        ]
        # A store is merged one cycle after its response, when a failed verdict has already cleared `running`.
        # PROMISE: PRECISE - a store into a bad line is never merged
        m.d.comb += data_array.store.valid.eq(merging & self.running)
        with m.If(self.flush):
            m.d.sync += self.flushing.eq(1)

        def count_stall(reason: Value | Event) -> None:
            m.d.comb += [events[Event.STALL].eq(1), events.bit_select(reason, 1).eq(1)]

        def send_word() -> Value:
            """Respond with the word just read and read the next. Return whether the burst continues."""
            burst_continues = response_expected & request.payload.burst & ~address.word.all()
            m.d.comb += [response.valid.eq(response_expected), data_array.word.eq(address.word + 1)]
            m.d.sync += [address.word.eq(address.word + 1), outstanding.eq(burst_continues)]
            return burst_continues

        def complete_store() -> None:
            m.d.comb += [directory.commit.eq(1), directory.modify.eq(1), response.valid.eq(response_expected)]
            m.d.sync += merging.eq(response_expected)
            m.next = "IDLE"

        def complete_load() -> None:
            m.d.comb += [directory.commit.eq(1), directory.modify.eq(corrected)]
            with m.If(~send_word()):
                m.next = "IDLE"

        def clear_set_and_advance(next_state: str, final_state: str) -> None:
            m.d.comb += directory.clear.eq(1)
            m.d.sync += address.line.eq(address.line + 1)
            with m.If(current_set.all()):
                m.next = final_state
            with m.Else():
                m.next = next_state

        with m.FSM():
            with m.State("INIT_LOOKUP"), m.If(data_array.initialized):
                m.d.comb += directory.lookup.eq(1)
                m.next = "INIT_CLEAR"

            with m.State("INIT_CLEAR"):
                clear_set_and_advance("INIT_LOOKUP", final_state="IDLE")

            with m.State("IDLE"):
                m.d.comb += [directory.line.eq(request_address.line), directory.lookup.eq(1)]
                m.d.sync += [
                    self.ready.eq(1),
                    address.eq(request_address),
                    in_range.eq(request_address.line < parameters.layout.level_lines[0]),
                    outstanding.eq(1),
                    corrected.eq(0),
                    fill.access.eq(request.payload.access),
                    data_array.first.eq(request_address.word[-2:]),
                ]
                with m.If(self.flushing):
                    m.d.sync += address.eq(0)
                    m.next = "FLUSH_LOOKUP"
                with m.Elif(request.valid):
                    for access, event in _ACCESS_EVENTS.items():
                        m.d.comb += events[event].eq(request.payload.access == access)
                    m.next = "DECIDE"

            with m.State("DECIDE"):
                # PROMISE: FAIL_STOP - after the lock, hits get a bus error too
                with m.If(~self.running | ~in_range):
                    m.d.comb += [response.valid.eq(response_expected), response.payload.error.eq(1)]
                    m.next = "IDLE"
                with m.Elif(directory.hit & storing):
                    complete_store()
                with m.Elif(directory.hit):
                    m.next = "RESPOND"
                # PROMISE: FRESH - a fill waits until its line has left the write buffer
                with m.Elif(self.probe.held | (directory.dirty & ~self.evict.space)):
                    count_stall(Event.STALL_WRITEBACK)
                with m.Else():
                    m.d.comb += [directory.replace.eq(1), data_array.evict.eq(directory.dirty)]
                    m.d.comb += events[Event.FILLS].eq(1)
                    m.next = "WAIT_FILL"

            with m.State("WAIT_FILL"):
                m.d.comb += fill.request.valid.eq(1)
                m.d.sync += word_valid.eq(data_array.readable & ~storing)
                # A word that is written to the cache in this cycle takes two more cycles to read.
                with m.If(fill.verdict.valid & data_array.readable):
                    m.next = "RESPOND"
                with m.Elif(fill.verdict.valid | ~self.running):
                    m.next = "DECIDE"

                with m.If(fill.verdict.valid & storing):
                    complete_store()
                with m.Elif(fill.verdict.valid & word_valid):
                    complete_load()
                if parameters.early_restart:
                    with m.Elif(word_valid & response_expected):
                        send_word()
                with m.Elif(request.valid):
                    count_stall(fill.stall)

            with m.State("RESPOND"):
                complete_load()

            with m.State("FLUSH_LOOKUP"):
                m.d.comb += directory.lookup.eq(1)
                m.next = "FLUSH_EVICT"

            with m.State("FLUSH_EVICT"):
                m.d.comb += directory.scan.eq(1)
                with m.If(~self.running):
                    m.next = "FLUSH_DRAIN"
                with m.Elif(~data_array.evicting & ~directory.dirty):
                    clear_set_and_advance("FLUSH_LOOKUP", final_state="FLUSH_DRAIN")
                with m.Elif(~data_array.evicting & self.evict.space):
                    m.d.comb += [directory.replace.eq(1), data_array.evict.eq(1)]

            with m.State("FLUSH_DRAIN"):
                m.d.comb += self.drain.eq(1)
                with m.If(self.drained | ~self.running):
                    m.d.sync += self.flushing.eq(0)
                    m.next = "IDLE"
        return m

    def _connect_defaults(
        self, m: Module, directory: Directory, data_array: DataArray, address: data.View, set_index: Value
    ) -> None:
        """Make the default connections, which individual FSM states override."""
        fill_location, victim_location, request = (
            self.fill.request.payload,
            self.evict.place,
            self.access.request.payload,
        )
        layout = self._parameters.layout
        wiring.connect(m, wiring.flipped(self.fill.chunks), data_array.fill_chunks)
        wiring.connect(m, data_array.evict_chunks, wiring.flipped(self.evict.chunks))
        m.d.comb += [
            directory.line.eq(address.line),
            data_array.slot.eq(Cat(set_index, directory.way)),
            data_array.word.eq(address.word),
            data_array.replace.eq(directory.replace | self.fill.again),
            self.access.response.payload.data.eq(data_array.data),
            fill_location.offset.eq(layout.get_offset(0, address.line)),
            fill_location.first.eq(data_array.first),
            self.probe.offset.eq(fill_location.offset),
            self.events[Event.WRITEBACKS].eq(data_array.evict),
            self.contents.valid.eq(directory.commit & self.running),
            self.contents.slot.eq(data_array.slot),
            self.contents.offset.eq(fill_location.offset),
            self.contents.emptied.eq(self.drain),
        ]
        m.d.sync += [
            data_array.store.payload.data.eq(request.data),
            data_array.store.payload.select.eq(request.select),
        ]
        with m.If(~data_array.evicting):
            m.d.sync += victim_location.offset.eq(layout.get_offset(0, directory.old_line))
            m.d.sync += victim_location.first.eq(data_array.first)


_ACCESS_EVENTS = {Access.FETCH: Event.FETCHES, Access.LOAD: Event.LOADS, Access.STORE: Event.STORES}
