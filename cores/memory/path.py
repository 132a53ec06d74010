"""The whole memory path, from the bus to LiteDRAM.

    bus ── adapter ──┬─────────> cache ─── fill ──────────────> engine ── LiteDRAM
                     └── gate <──┘  └────> write buffer ───────┘

To follow one miss, read `wishbone.py`, `cache/controller.py`, `engine/sequencer.py`, `engine/cipher.py`
and `gate.py`, in that order.
"""

import pkgutil
from typing import Any

from amaranth import Array, Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.gating import Idling
from liteseal.cores.memory.buffers import LineQueue
from liteseal.cores.memory.cache.controller import Cache, create_contents_signature
from liteseal.cores.memory.engine.core import create_engine_tap_signature
from liteseal.cores.memory.events import COUNTER_BITS, Event, EventCounters
from liteseal.cores.memory.gate import ResponseGate
from liteseal.cores.memory.interfaces import (
    SchemeComponent,
    create_ecc_members,
    create_native_port_signature,
    create_violation_signature,
)
from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.cores.memory.schemes import SCHEMES
from liteseal.cores.memory.unprotected import UnprotectedBackend
from liteseal.cores.memory.wishbone import WishboneAdapter, create_bus_signature


class MemoryPath(wiring.Component):
    """Cache, write buffer and engine; or, without protection, the same with no engine.

    bus:        32-bit Wishbone with word addresses. A store that hits takes two cycles, a load three, and
                each further word of a burst one. An error is ACK and ERR together, with zeros for data.
                No access succeeds before `ready`, once `locked`, or past the protected size.
    dram:       A LiteDRAM native port, which must share this component's reset.
    entropy:    Four words after each reset become the key. Without protection none is taken.
    flush:      A pulse writes back and empties every cache. `busy` is high until DRAM has it all.
    violation:  The record of what caused the lock.
    counter:    The count of the event selected by `counter_select`.

    Correction and scrubbing add the ports of `create_ecc_members`.
    With `taps` there are additional outputs, for simulators only. One of them is the key.
    """

    def __init__(self, parameters: MemoryParameters, *, taps: bool = False) -> None:
        self._parameters, self._taps = parameters, taps
        self.cache = Cache(parameters)
        self.write_buffer = LineQueue(parameters)
        engine = pkgutil.resolve_name(SCHEMES[parameters.scheme].engine)
        self.backend: SchemeComponent = (
            engine(parameters, taps=taps) if parameters.protection else UnprotectedBackend(parameters)
        )
        members = {
            "bus": In(create_bus_signature(parameters.bus_address_bits)),
            "dram": Out(create_native_port_signature(parameters.port_address_bits, parameters.port_bits)),
            "entropy": In(stream.Signature(32)),
            "ready": Out(1),
            "flush": In(1),
            "busy": Out(1),
            "locked": Out(1),
            "violation": Out(create_violation_signature()),
            "counter_select": In(Event),
            "counter": Out(COUNTER_BITS),
        } | create_ecc_members(parameters)
        if taps:
            members["counts"] = Out(COUNTER_BITS).array(len(Event))
            members["contents"] = Out(create_contents_signature(parameters))
            members["taps"] = Out(create_engine_tap_signature(parameters))
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        cache, write_buffer, backend = self.cache, self.write_buffer, self.backend
        m.submodules.adapter = adapter = WishboneAdapter(self._parameters)
        m.submodules.cache = cache
        m.submodules.write_buffer = write_buffer
        m.submodules.counters = counters = EventCounters()
        backend_active = (
            ~backend.idle | cache.fill.request.valid | write_buffer.head.chunks.valid | cache.drain
        )
        m.submodules.backend = backend if self._parameters.scrub else Idling(backend, backend_active)

        wiring.connect(m, wiring.flipped(self.bus), adapter.bus)
        wiring.connect(m, adapter.access.request, cache.access.request)
        wiring.connect(m, cache.fill, backend.fill)
        wiring.connect(m, cache.evict, write_buffer.put)
        wiring.connect(m, cache.probe, *write_buffer.probes)
        wiring.connect(m, write_buffer.head, backend.writeback)
        wiring.connect(m, backend.dram, wiring.flipped(self.dram))
        m.d.comb += [
            cache.running.eq(backend.running),
            cache.flush.eq(self.flush),
            backend.flush.eq(cache.drain & write_buffer.empty),
            cache.drained.eq(backend.flush & backend.flushed),
            # PROMISE: FAIL_STOP - the lock erases the plaintext in the write buffer
            write_buffer.erase.eq(~backend.running),
            counters.events.eq(cache.events | backend.events),
            self.counter.eq(Array(counters.counts)[self.counter_select]),
            self.ready.eq(cache.ready & (backend.running | self.locked)),
            self.busy.eq(self.flush | cache.flushing | ~self.locked & ~(write_buffer.empty & backend.idle)),
        ]

        if self._parameters.protection:
            self._connect_protection(m, backend, adapter)
        else:
            wiring.connect(m, cache.access.response, adapter.access.response)
        if self._taps:
            wiring.connect(m, cache.contents, wiring.flipped(self.contents))
            m.d.comb += [tap.eq(count) for tap, count in zip(self.counts, counters.counts, strict=True)]
        return m

    def _connect_protection(self, m: Module, engine: SchemeComponent, adapter: WishboneAdapter) -> None:
        m.submodules.gate = self.gate = gate = ResponseGate()
        # PROMISE: VERIFIED_FIRST - every response passes through the gate
        wiring.connect(m, self.cache.access.response, gate.sink)
        wiring.connect(m, gate.source, adapter.access.response)
        wiring.connect(m, engine.fill.verdict, gate.verdict)
        wiring.connect(m, wiring.flipped(self.entropy), engine.entropy)
        wiring.connect(m, engine.violation, wiring.flipped(self.violation))
        m.d.comb += [
            gate.fill_chunk_valid.eq(engine.fill.chunks.valid),
            gate.running.eq(engine.running),
            self.locked.eq(engine.locked),
        ]
        for name in create_ecc_members(self._parameters):
            wiring.connect(m, getattr(engine, name), wiring.flipped(getattr(self, name)))
        # PROMISE: KEY_STAYS_INSIDE - only simulation builds have the key tap
        if self._taps:
            wiring.connect(m, engine.taps, wiring.flipped(self.taps))
