"""Looks up a fill's tag in the tag cache, and prefetches the tags of the following lines.

A program that misses on one line often misses on the next. That line's tag is prefetched while the CPU
processes the current one. Only the tag is prefetched, and nothing is verified until the line is requested.
"""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.buffers import ChunkBuffer
from liteseal.cores.memory.engine.tag_cache import TagCache
from liteseal.cores.memory.interfaces import create_flow, create_read_signature, create_snoop_layout
from liteseal.cores.memory.parameters import MemoryParameters

# The prefetch distance in lines. Sequential data accesses run longer than sequential instruction fetches.
DATA_PREFETCH_LINES = 2
CODE_PREFETCH_LINES = 1


class TagPrefetcher(wiring.Component):
    """While the offset `line` is valid, `on_chip` indicates whether `tag` will supply that line's tag.

    is_fetch:          The line is requested by an instruction fetch.
    writes_pending:    Writes are waiting for DRAM, so tags are prefetched only after a tag cache hit.
    tag_read_pending:  A tag read is outstanding. It may be the requested tag, so the lookup waits for it.
    rewind:            Replays the same tag on `tag`.
    clear:             Empties the cache, once `idle`; `clean` follows.
    """

    def __init__(self, parameters: MemoryParameters) -> None:
        self._parameters = parameters
        super().__init__(
            {
                "line": In(create_flow(parameters.offset_bits)),
                "on_chip": Out(create_flow(1)),
                "tag": Out(stream.Signature(parameters.chunk_bits)),
                "dram": Out(create_read_signature(parameters)),
                "snoop": In(create_flow(create_snoop_layout(parameters))),
            }
            | {name: In(1) for name in ("is_fetch", "writes_pending", "tag_read_pending", "rewind", "clear")}
            | {name: Out(1) for name in ("clean", "idle")}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, layout, request = self._parameters, self._parameters.layout, self.dram.request
        if not parameters.tag_cache_bytes:
            m.d.comb += [self.on_chip.valid.eq(self.line.valid), self.clean.eq(1), self.idle.eq(1)]
            return m

        m.submodules.cache = cache = TagCache(parameters)
        m.submodules.hit_buffer = hit_buffer = ChunkBuffer(parameters.chunk_bits, parameters.tag_chunks)
        wiring.connect(m, wiring.flipped(self.snoop), cache.snoop)
        wiring.connect(m, cache.tag, hit_buffer.sink)
        wiring.connect(m, hit_buffer.source, wiring.flipped(self.tag))
        candidate, remaining = Signal(parameters.offset_bits + 1), Signal(range(DATA_PREFETCH_LINES + 1))
        # `serving`: the lookup for `line` has started. `prefetching`: the lookup is for a later line.
        serving, prefetching = Signal(), Signal()
        m.d.comb += [
            hit_buffer.rewind.eq(self.rewind),
            cache.lookup_offset.eq(candidate),
            cache.clear.eq(self.clear),
            self.clean.eq(cache.clean),
            request.payload.offset.eq(candidate),
            request.payload.is_tag.eq(1),
            request.payload.cacheable.eq(1),
        ]

        def advance_prefetch(*, enable: Value | int = 1) -> None:
            m.d.sync += [
                candidate.eq(candidate + layout.tag_stride),
                remaining.eq(remaining - 1),
                prefetching.eq(1),
            ]
            with m.If((remaining != 0) & enable):
                m.next = "LOOKUP"
            with m.Else():
                m.next = "IDLE"

        def start_demand_lookup() -> None:
            with m.If(self.line.valid & ~serving):
                m.d.sync += [candidate.eq(layout.get_line_tag_offset(self.line.payload)), prefetching.eq(0)]
                m.d.sync += remaining.eq(Mux(self.is_fetch, CODE_PREFETCH_LINES, DATA_PREFETCH_LINES))
                m.next = "LOOKUP"

        with m.FSM():
            with m.State("IDLE"):
                m.d.comb += self.idle.eq(~serving & cache.available)
                start_demand_lookup()

            with m.State("LOOKUP"):
                with m.If(cache.available & (prefetching | ~self.tag_read_pending)):
                    m.next = "COMPARE"
                start_demand_lookup()

            with m.State("COMPARE"):
                m.d.comb += hit_buffer.clear.eq(~prefetching)
                with m.If(prefetching):
                    m.next = "PREFETCH_DECIDE"
                with m.Else():
                    m.next = "DECIDE"
                start_demand_lookup()

            with m.State("DECIDE"):
                m.d.comb += cache.copy.eq(cache.hit & serving)
                m.d.sync += [self.on_chip.valid.eq(serving), self.on_chip.payload.eq(cache.hit)]
                advance_prefetch(enable=cache.hit | ~self.writes_pending)
                start_demand_lookup()

            with m.State("PREFETCH_DECIDE"):
                with m.If(cache.hit | (candidate >= layout.end)):
                    advance_prefetch()
                with m.Else():
                    m.next = "PREFETCH_READ"
                start_demand_lookup()

            with m.State("PREFETCH_READ"):
                m.d.comb += request.valid.eq(1)
                with m.If(request.ready):
                    advance_prefetch()
                start_demand_lookup()

        m.d.sync += serving.eq(self.line.valid)
        with m.If(~self.line.valid):
            m.d.sync += self.on_chip.valid.eq(0)
        return m
