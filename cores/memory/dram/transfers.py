"""Splits a line or a timestamp block into 16-byte transfers, so that a fill can overtake a write-back."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.interfaces import create_flow, create_location_layout, create_transfer_layout
from liteseal.cores.memory.parameters import QUARTER_BYTES, QUARTERS, MemoryParameters


class TransferGenerator(wiring.Component):
    """While `location` is valid, requests its quarters, and then its tag, if any, once `with_tag` is high.

    `restart` prepares for the next location. With `cache_tags`, the tags of data lines are marked cacheable.
    """

    def __init__(self, parameters: MemoryParameters, *, cache_tags: bool) -> None:
        self._parameters, self._cache_tags = parameters, cache_tags
        super().__init__(
            {
                "location": In(create_flow(create_location_layout(parameters))),
                "with_tag": In(1),
                "restart": In(1),
                "in_progress": Out(1),
                "request": Out(stream.Signature(create_transfer_layout(parameters))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layout, location, transfer = self._parameters.layout, self.location.payload, self.request.payload
        quarter, at_tag, finished = Signal(range(QUARTERS)), Signal(), Signal()
        tag_offset = Signal.like(location.offset)
        m.d.sync += tag_offset.eq(
            Mux(
                location.is_block,
                layout.get_block_tag_offset(location.offset),
                layout.get_line_tag_offset(location.offset),
            )
        )
        text_offset = location.offset + (quarter + location.first)[: len(quarter)] * QUARTER_BYTES
        m.d.comb += [
            self.request.valid.eq(self.location.valid & ~finished & (~at_tag | self.with_tag)),
            transfer.offset.eq(Mux(at_tag, tag_offset, text_offset)),
            transfer.is_tag.eq(at_tag),
            self.in_progress.eq(at_tag | (quarter != 0)),
            transfer.cacheable.eq(at_tag & ~location.is_block & self._cache_tags),
        ]
        with m.If(self.restart):
            m.d.sync += [quarter.eq(0), at_tag.eq(0), finished.eq(0)]
        with m.Elif(self.request.valid & self.request.ready):
            last = quarter == Mux(location.is_block, self._parameters.block_quarters, QUARTERS) - 1
            m.d.sync += quarter.eq(quarter + 1)
            has_tag = Mux(location.is_block, self._parameters.block_tags, self._parameters.line_tags)
            m.d.sync += [at_tag.eq(last & has_tag), finished.eq(Mux(has_tag, at_tag, last))]
        return m
