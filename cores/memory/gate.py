"""The single point that decides whether data may leave the cache.

The engine decrypts a line as it arrives and the cache stores it immediately, so for some cycles the cache
holds unverified bytes. The gate is between the cache and the bus, and converts every response into an error
from the first of those bytes until the engine reports that the line is authentic.
"Verified first" depends on this module, and not on the cache controller waiting for the verdict.
"""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.interfaces import RESPONSE, create_flow


class ResponseGate(wiring.Component):
    """Forwards the cache's responses from `sink` to `source` combinationally, or converts them to errors.

    fill_chunk_valid:  A chunk of a fill is written to the cache.
    verdict:           The engine has checked that line. The payload is 1 if it is authentic, and takes effect
                       in the same cycle.
    running:           The engine has its key and has not locked.
    unverified:        The cache holds bytes that have not been verified.
    """

    sink: In(create_flow(RESPONSE))
    source: Out(create_flow(RESPONSE))
    fill_chunk_valid: In(1)
    verdict: In(create_flow(1))
    running: In(1)
    unverified: Out(1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        unverified, in_burst = self.unverified, Signal()
        with m.If(self.verdict.valid):
            m.d.sync += unverified.eq(~self.verdict.payload)
        with m.Elif(self.fill_chunk_valid):
            m.d.sync += unverified.eq(1)

        # A burst whose first word has been delivered may complete after a lock: its line was verified, and
        # the VexRiscv mishandles an error on the last word of a burst.
        verified = Mux(self.verdict.valid, self.verdict.payload, ~unverified)
        # PROMISE: VERIFIED_FIRST - data is released only after its tag has matched
        # PROMISE: FAIL_STOP - no new response is released after the lock
        release = verified & (self.running | in_burst) & ~self.sink.payload.error
        m.d.sync += in_burst.eq(self.sink.valid & release)
        m.d.comb += [
            self.source.valid.eq(self.sink.valid),
            # PROMISE: PRECISE - the access that hit the bad line is the one that gets the error
            self.source.payload.error.eq(~release),
            self.source.payload.data.eq(Mux(self.sink.valid & release, self.sink.payload.data, 0)),
        ]
        return m
