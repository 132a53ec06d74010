"""The AES half of GCM: a mask for the tag, and a pad for each quarter of the text.

These depend only on the key and the nonce, never on the text. So they are computed while DRAM is still
reading the line, and those of the next job while the cipher is finishing the current one.
"""

from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.aes.lanes import AesLanes
from liteseal.cores.memory.gearbox import Splitter
from liteseal.cores.memory.interfaces import KEY_BITS, NONCE_BITS
from liteseal.cores.memory.parameters import QUARTERS, MemoryParameters

# Counter 1 masks the tag, and counters 2 to 5 encrypt the quarters.
COUNTERS = range(1, QUARTERS + 2)
REQUEST_LAYOUT = data.StructLayout({"nonce": NONCE_BITS, "quarters": range(QUARTERS + 1)})


class Keystream(wiring.Component):
    """For each `request`, `pads` outputs the mask and then the pads of `quarters` quarters, chunk by chunk.

    A request for zero quarters with a zero nonce yields the hash subkey H. The lanes encrypt the counters
    in passes of 11 cycles and hold the results, so a pass starts when its lanes have been read.
    `started` marks a request's first pass, and `request.ready` its last.
    """

    def __init__(self, parameters: MemoryParameters) -> None:
        self._lanes, self._chunk_bits = parameters.lanes, parameters.chunk_bits
        super().__init__(
            {
                "key": In(KEY_BITS),
                "request": In(stream.Signature(REQUEST_LAYOUT)),
                "started": Out(1),
                "pads": Out(stream.Signature(parameters.chunk_bits)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        lanes, request = self._lanes, self.request.payload
        m.submodules.aes = aes = AesLanes(lanes)
        m.submodules.splitter = splitter = Splitter(len(aes.results[0]), self._chunk_bits)
        wiring.connect(m, splitter.source, wiring.flipped(self.pads))
        passes = [COUNTERS[first : first + lanes] for first in range(0, len(COUNTERS), lanes)]
        pass_index, needed_lanes, last = Signal(range(len(passes))), Signal(lanes), Signal()
        # Per lane: it holds or is computing an unread result; it was part of the latest pass.
        occupied_lanes, active_lanes = Signal(lanes), Signal(lanes)

        counters = [Signal(range(COUNTERS.stop), name=f"counter{lane}") for lane in range(lanes)]
        for index, values in enumerate(passes):
            with m.If(pass_index == index):
                m.d.comb += [counter.eq(value) for counter, value in zip(counters, values, strict=False)]
                m.d.comb += needed_lanes.eq(Cat(request.quarters >= value - 1 for value in values))
                m.d.comb += last.eq(request.quarters < values[-1])
        with m.If(request.quarters == 0):
            m.d.comb += counters[0].eq(0)
        for block, counter in zip(aes.blocks, counters, strict=True):
            m.d.comb += block.eq(Cat(request.nonce, Const(0, 24), counter))

        start = self.request.valid & ~aes.busy & ~(occupied_lanes & needed_lanes).any()
        m.d.comb += [
            aes.key.eq(self.key),
            aes.start.eq(Mux(start, needed_lanes, 0)),
            self.started.eq(start & (pass_index == 0)),
            self.request.ready.eq(start & last),
        ]
        with m.If(start):
            m.d.sync += [active_lanes.eq(needed_lanes), pass_index.eq(Mux(last, 0, pass_index + 1))]

        head, result = Signal(range(lanes)), splitter.sink
        m.d.comb += [
            result.valid.eq((occupied_lanes & ~Mux(aes.busy, active_lanes, 0)).bit_select(head, 1)),
            result.payload.eq(Array(aes.results)[head]),
        ]
        result_accepted = result.valid & result.ready
        m.d.sync += occupied_lanes.eq(occupied_lanes & ~(result_accepted << head) | aes.start)
        with m.If(result_accepted):
            m.d.sync += head.eq(Mux(occupied_lanes[1:].bit_select(head, 1), head + 1, 0))
        return m
