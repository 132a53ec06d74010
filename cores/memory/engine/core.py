"""The engine's top level. The sequencer issues jobs, the cipher executes them, and the lock stops both.

    write buffer ───┐                          ┌──> write queue ────> port ──> DRAM
    timestamps ─────┼──> cipher ───────────────┤                       │
    reseal buffer ──┤                          └──> cache, timestamps  │
    fetchers <──────┴──────────────────────────────────────────────────┘     or reseal buffer

Reading, sealing and writing overlap. Only ciphertext and tags enter the DRAM write queue, and only that
queue drives DRAM's write data.
"""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.gating import Cleared
from liteseal.cores.memory.buffers import ChunkBuffer
from liteseal.cores.memory.dram.port import DramPort
from liteseal.cores.memory.dram.write_queue import DramWriteQueue
from liteseal.cores.memory.engine.fetcher import Fetcher
from liteseal.cores.memory.engine.gcm import LineGcm
from liteseal.cores.memory.engine.job import Requester, is_fill
from liteseal.cores.memory.engine.key import KeyUnit
from liteseal.cores.memory.engine.lock import Lock
from liteseal.cores.memory.engine.scrubber import Scrubber
from liteseal.cores.memory.engine.sequencer import Sequencer
from liteseal.cores.memory.engine.tag_prefetcher import TagPrefetcher
from liteseal.cores.memory.engine.timestamps import TimestampStore, create_root_tap_signature
from liteseal.cores.memory.events import Event
from liteseal.cores.memory.interfaces import (
    KEY_BITS,
    NONCE_BITS,
    Access,
    SchemeComponent,
    create_backend_members,
    create_ecc_members,
    create_violation_signature,
)
from liteseal.cores.memory.parameters import QUARTERS, MemoryParameters

# The submodules that the lock does not reset.
_UNCLEARED_SUBMODULES = (
    "keys",
    "lock",
    "timestamps",
    "tags",
    "line_fetcher",
    "tree_fetcher",
    "reseal",
    "write_queue",
    "port",
)


def create_engine_tap_signature(parameters: MemoryParameters) -> wiring.Signature:
    """Return the simulation-only taps: the key, the root, and the nonce of each seal when it is `started`."""
    seal = wiring.Signature({"started": Out(1), "nonce": Out(NONCE_BITS)})
    return wiring.Signature(
        {"key": Out(KEY_BITS), "root": Out(create_root_tap_signature(parameters)), "seal": Out(seal)}
    )


def engine_members(parameters: MemoryParameters, *, taps: bool) -> dict[str, wiring.Member]:
    """Return the ports of every protecting back end. `Engine` describes them."""
    members = {
        "entropy": In(stream.Signature(32)),
        "locked": Out(1),
        "violation": Out(create_violation_signature()),
    }
    tap = {"taps": Out(create_engine_tap_signature(parameters))} if taps else {}
    return create_backend_members(parameters) | members | create_ecc_members(parameters) | tap


class Engine(wiring.Component):
    """The protected back end of the cache: it opens each fill, and seals each write-back.

    fill:       The line's chunks come before its verdict, and must not be used unless that is 1.
    writeback:  The oldest line of the write buffer. A fill must not request a line that is still there.
    dram:       A LiteDRAM native port, which must share this component's reset.
    entropy:    Four words after each reset become the key, and some time later `running` rises.
    flush:      Writes back the timestamps and empties the engine's caches. Hold it until `flushed`.
    locked:     A check has failed, as `violation` records. Cleared only by reset.

    Another scheme may supply its own `cipher`, with `cipher_members`, and its own `timestamps`.
    """

    def __init__(
        self,
        parameters: MemoryParameters,
        *,
        taps: bool = False,
        cipher: SchemeComponent | None = None,
        timestamps: TimestampStore | None = None,
    ) -> None:
        self._parameters, self._taps = parameters, taps
        self.keys = KeyUnit()
        self.lock = Lock()
        self.sequencer = Sequencer(parameters)
        self.gcm = cipher or LineGcm(parameters)
        self.timestamps = timestamps or TimestampStore(parameters, taps=taps)
        self.tags = TagPrefetcher(parameters)
        self.line_fetcher = Fetcher(parameters, cache_tags=parameters.tag_cache_bytes > 0)
        self.tree_fetcher = Fetcher(parameters)
        self.reseal = ChunkBuffer(parameters.chunk_bits, parameters.line_chunks)
        self.write_queue = DramWriteQueue(parameters, probes=2)
        self.port = DramPort(parameters, readers=3)
        super().__init__(engine_members(parameters, taps=taps))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for name in _UNCLEARED_SUBMODULES:
            m.submodules[name] = getattr(self, name)
        # PROMISE: FAIL_STOP - the lock aborts all jobs and clears every register derived from the key
        m.submodules.sequencer = Cleared(self.sequencer, self.lock.erase)
        m.submodules.gcm = Cleared(self.gcm, self.lock.erase)
        self._connect_key_and_lock(m)
        self._connect_sequencer(m)
        self._connect_dram(m)
        self._route_text(m)
        self._count_events(m)
        if self._parameters.correction:
            self._report_corrections(m)
        if self._parameters.scrub:
            m.submodules.scrubber = scrubber = Scrubber(self._parameters)
            wiring.connect(m, wiring.flipped(self.pace), scrubber.pace)
            wiring.connect(m, scrubber.scrub, self.sequencer.scrub)
        # PROMISE: KEY_STAYS_INSIDE - only simulation builds have the key tap
        if self._taps:
            wiring.connect(m, self.timestamps.root, wiring.flipped(self.taps.root))
            m.d.comb += [
                self.taps.key.eq(self.keys.key.payload),
                self.taps.seal.started.eq(self.gcm.sealed_nonce.valid & ~self.lock.erase),
                self.taps.seal.nonce.eq(self.gcm.sealed_nonce.payload),
            ]
        return m

    def _connect_key_and_lock(self, m: Module) -> None:
        keys, lock, gcm, exhausted = self.keys, self.lock, self.gcm, self.sequencer.exhausted
        wiring.connect(m, wiring.flipped(self.entropy), keys.entropy)
        wiring.connect(m, keys.key, gcm.key)
        wiring.connect(m, lock.violation, wiring.flipped(self.violation))
        started = Signal()
        # PROMISE: KEY_STAYS_INSIDE - no access succeeds before the key has been drawn
        with m.If(gcm.ready & self.timestamps.ready & self.tags.clean):
            m.d.sync += started.eq(1)

        location = Signal.like(exhausted.payload)
        background_access = Mux(self.sequencer.scrubbing, Access.PATROL, Access.WRITEBACK)
        line_access = Mux(gcm.task.valid & is_fill(gcm.task.payload), self.fill.access, background_access)
        m.d.comb += [
            location.eq(Mux(gcm.task.valid, gcm.task.payload.location, exhausted.payload)),
            # PROMISE: FAIL_STOP - any failed verdict locks the engine
            lock.mismatch.eq(gcm.verdict.valid & ~gcm.verdict.payload),
            lock.exhausted.eq(exhausted.valid),
            lock.address.eq(location.offset),
            lock.access.eq(Mux(location.is_block, Access.TIMESTAMP, line_access)),
            keys.erase.eq(lock.erase),
            self.reseal.erase.eq(~keys.key.valid),
            self.port.stop.eq(lock.locked),
            self.locked.eq(lock.locked),
            self.running.eq(started & ~lock.locked),
        ]

    def _connect_sequencer(self, m: Module) -> None:
        sequencer, gcm, tags = self.sequencer, self.gcm, self.tags
        wiring.connect(m, wiring.flipped(self.fill.request), sequencer.fill)
        wiring.connect(m, sequencer.lookup, self.timestamps.lookup)
        wiring.connect(m, sequencer.job, gcm.job)
        datapath_idle = ~gcm.task.valid & tags.idle & self.write_queue.empty & self.port.idle
        engine_idle = sequencer.idle & datapath_idle
        m.d.comb += [
            sequencer.writeback.valid.eq(self.writeback.chunks.valid),
            sequencer.writeback.payload.eq(self.writeback.place),
            sequencer.flush.eq(self.flush),
            sequencer.datapath_idle.eq(datapath_idle & self.running),
            sequencer.busy.eq(gcm.task.valid),
            sequencer.retry.eq(gcm.retry),
            sequencer.can_seal.eq(self.write_queue.put.space & ~(gcm.task.valid & gcm.task.payload.sealing)),
            tags.clear.eq(self.flush & engine_idle),
            self.flushed.eq(engine_idle & tags.clean),
            self.idle.eq((engine_idle | sequencer.scrubbing & self.write_queue.empty) & self.running),
        ]

    def _connect_dram(self, m: Module) -> None:
        sequencer, tags, port, write_queue = self.sequencer, self.tags, self.port, self.write_queue
        line, tree = self.line_fetcher, self.tree_fetcher
        for client, read in zip((line.dram, tree.dram, tags.dram), port.reads, strict=True):
            wiring.connect(m, client, read)
        for reader, probe in zip((line, tree), write_queue.probes, strict=True):
            wiring.connect(m, reader.probe, probe)
        wiring.connect(m, sequencer.read, tree.location)
        wiring.connect(m, write_queue.dram, port.write)
        wiring.connect(m, port.snoop, tags.snoop)
        wiring.connect(m, port.dram, wiring.flipped(self.dram))
        wiring.connect(m, tags.on_chip, self.gcm.on_chip)
        wiring.connect(m, tags.tag, self.gcm.cached_tag)
        m.d.comb += [
            # PROMISE: FRESH - an overflow or a repair may reseal the fill's line, so it aborts an early read
            line.location.valid.eq(self.fill.request.valid & ~sequencer.resealing & ~sequencer.repairing),
            line.location.payload.eq(self.fill.request.payload),
            line.with_tag.eq(tags.on_chip.valid & ~tags.on_chip.payload & self._parameters.line_tags),
            tree.with_tag.eq(1),
            *(buffer.rewind.eq(self.gcm.retry) for buffer in (line, tree, tags)),
            tags.line.valid.eq(line.location.valid & ~line.probe.held),
            tags.line.payload.eq(line.location.payload.offset),
            tags.is_fetch.eq(self.fill.access == Access.FETCH),
            tags.tag_read_pending.eq(port.tag_read_pending),
            tags.writes_pending.eq(self.writeback.chunks.valid | ~write_queue.empty),
        ]
        # A fill cannot use its data before it has its timestamp, so the timestamp block is read first.
        with m.If(tree.dram.request.valid & ~sequencer.filling):
            m.d.comb += port.reads[0].request.valid.eq(0)

    def _route_text(self, m: Module) -> None:
        task, sink, source = self.gcm.task.payload, self.gcm.sink, self.gcm.source
        writeback, put = self.writeback.chunks, self.write_queue.put
        timestamps, reseal = self.timestamps, self.reseal
        for receiver in (self.fill.chunks, timestamps.sink, reseal.sink):
            m.d.comb += receiver.payload.eq(source.payload.data)
        m.d.comb += [
            put.place.eq(task.location),
            put.chunks.payload.eq(source.payload),
            source.ready.eq(1),
        ]

        with m.If(task.sealing):
            # PROMISE: SECRET - the write queue accepts only the cipher's output of a seal
            m.d.comb += put.chunks.valid.eq(source.valid)
            with m.If(task.requester == Requester.CACHE):
                m.d.comb += [sink.valid.eq(writeback.valid), sink.payload.eq(writeback.payload.data)]
                m.d.comb += writeback.ready.eq(sink.ready)
            with m.Elif(task.requester == Requester.TIMESTAMPS):
                wiring.connect(m, timestamps.source, sink)
            with m.Else():
                wiring.connect(m, reseal.source, sink)
        with m.Elif(task.requester == Requester.CACHE):
            wiring.connect(m, self.line_fetcher.source, sink)
            m.d.comb += [
                self.fill.chunks.valid.eq(source.valid),
                self.fill.again.eq(self.gcm.retry),
                self.fill.verdict.valid.eq(self.gcm.verdict.valid),
            ]
        with m.Else():
            wiring.connect(m, self.tree_fetcher.source, sink)
            with m.If(task.requester == Requester.TIMESTAMPS):
                m.d.comb += [timestamps.sink.valid.eq(source.valid), source.ready.eq(timestamps.sink.ready)]
            with m.Else():
                m.d.comb += reseal.sink.valid.eq(source.valid)
        m.d.comb += self.fill.verdict.payload.eq(self.gcm.verdict.payload)
        sealed = put.chunks.valid & put.chunks.payload.last
        # Scrubbing leaves unconsumed plaintext in the reseal buffer.
        discard = self.sequencer.scrub.checked | self.sequencer.overflow
        m.d.comb += reseal.clear.eq(sealed | discard | self.gcm.retry)

    def _report_corrections(self, m: Module) -> None:
        verdict, second_pass = self.gcm.verdict, Signal()
        m.d.sync += [
            second_pass.eq(self.gcm.retry | second_pass & ~verdict.valid),
            self.corrected.valid.eq(second_pass & verdict.valid & verdict.payload),
        ]
        # The task payload stays valid for one cycle after its verdict.
        m.d.comb += self.corrected.payload.eq(self.gcm.task.payload.location.offset)
        m.d.comb += self.events[Event.CORRECTIONS].eq(self.corrected.valid)

    def _count_events(self, m: Module) -> None:
        sequencer, line, stall = self.sequencer, self.line_fetcher, self.fill.stall
        request = line.dram.request
        m.d.comb += [
            self.events[Event.TAG_MISSES].eq(request.valid & request.ready & request.payload.is_tag),
            self.events[Event.TIMESTAMP_MISSES].eq(sequencer.lookup.install),
            self.events[Event.OVERFLOWS].eq(sequencer.overflow),
        ]
        with m.If(sequencer.in_tree & ~sequencer.filling):
            m.d.comb += stall.eq(Event.STALL_TIMESTAMP)
        with m.Elif(line.probe.held):
            m.d.comb += stall.eq(Event.STALL_WRITEBACK)
        with m.Elif(line.received < QUARTERS):
            m.d.comb += stall.eq(self.port.stall)
        with m.Elif(line.with_tag & (line.received == QUARTERS)):
            m.d.comb += stall.eq(Event.STALL_TAG)
        with m.Else():
            m.d.comb += stall.eq(Event.STALL_VERIFY)
