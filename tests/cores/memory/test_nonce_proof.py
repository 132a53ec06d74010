"""A proof by induction that no nonce is sealed twice under one key.

A nonce is a location and a timestamp. The solver picks an arbitrary location, a line or a block, and proves
that the timestamps under which it is sealed strictly increase. The sequencer and the timestamp store are the
real ones, with 2-bit counters, one level in DRAM, and two slots for its four blocks. Fills, write-backs,
flushes, scrub requests and corrections can occur in any cycle.

The cipher and the block mover are ideal: a block that is opened has what was last sealed there, or zeros if
its minor is 0. Anything else fails its tag, and the other proofs show that this locks the engine.
"""

import pytest
from amaranth import (
    Array,
    Assert,
    Assume,
    Cat,
    ClockDomain,
    Const,
    Elaboratable,
    Fragment,
    Module,
    Mux,
    Signal,
    Value,
)
from amaranth.lib import wiring

from liteseal.cores.memory.engine import sequencer as sequencing
from liteseal.cores.memory.engine.timestamps import CHILD_BITS, TimestampStore, compute_slot
from liteseal.cores.memory.layout import Layout
from liteseal.cores.memory.parameters import MemoryParameters
from tests.cores.memory.proof import is_in_state, run_symbiyosys

pytestmark = [pytest.mark.formal, pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")]

BLOCKS, SLOTS, BITS = 4, 2, 2
NARROW = MemoryParameters(
    Layout(BLOCKS * 32 * 64, root_bytes=64), timestamp_bytes=128, minor_bits=BITS, major_bits=BITS, scrub=True
)


class UnconstrainedComponent(wiring.Component):
    def elaborate(self, platform):
        return Module()


class NonceProofHarness(Elaboratable):
    def __init__(self):
        assert NARROW.timestamp_slots == (SLOTS, 1)
        self.sequencer, self.store = sequencing.Sequencer(NARROW), TimestampStore(NARROW)
        self.store.mover = mover = UnconstrainedComponent(self.store.mover.signature)
        self.free_signals = [
            Value.cast(port)
            for _, member, port in mover.signature.flatten(mover)
            if member.flow == wiring.Out
        ]

    def create_free_signal(self, shape):
        self.free_signals.append(Signal(shape, name=f"free{len(self.free_signals)}"))
        return self.free_signals[-1]

    def elaborate(self, platform):
        self.m = m = Module()
        # A reset brings a new key, and so a new run of this proof.
        m.domains.sync = domain = ClockDomain(reset_less=True)
        self.free_signals.append(domain.clk)
        m.submodules.sequencer, m.submodules.store = Fragment.get(self.sequencer, platform), self.store
        wiring.connect(m, self.sequencer.lookup, self.store.lookup)
        self.directory = Array(self.read_ram(self.store.directory, slot) for slot in range(SLOTS))
        self.add_environment()
        self.assert_sequencer_invariants()
        self.assert_timestamps_increase()
        return m

    def assert_implies(self, condition, *consequents):
        self.m.d.comb += Assert(~Value.cast(condition) | Cat(consequents).all(), src_loc_at=1)

    def read_ram(self, ram, address):
        port = ram.read_port(domain="comb")
        self.m.d.comb += port.addr.eq(address)
        return port.data

    def read_counters(self, ram, block, child):
        """Return the timestamp of `child` in `block` of `ram`: its minor, then the major."""
        row = self.read_ram(ram.minor_ram, Cat(child[3:], block))
        return Cat(row.word_select(child[:3], BITS), self.read_ram(ram.major_ram, block))

    def is_in_state(self, *names):
        return is_in_state(self.sequencer.fsm, *names)

    def get_slot(self, block):
        return compute_slot(block[:2], SLOTS, BLOCKS)[:1]

    def is_cached(self, block):
        entry = self.directory[self.get_slot(block)]
        return entry.valid & (entry["index"] == block[:2])

    def is_dirty(self, block):
        return Value.cast(self.directory[self.get_slot(block)].dirty)

    def add_environment(self):
        m, sequencer, ready = self.m, self.sequencer, self.store.ready
        for requesting in (
            sequencer.fill.valid,
            sequencer.writeback.valid,
            sequencer.flush,
            sequencer.scrub.request.valid,
        ):
            m.d.comb += requesting.eq(self.create_free_signal(1) & ready)
        for port in (sequencer.fill.payload, sequencer.writeback.payload):
            m.d.comb += port.eq(self.create_free_signal(len(Value.cast(port))))
        for port in (
            sequencer.datapath_idle,
            sequencer.can_seal,
            sequencer.busy,
            sequencer.retry,
            sequencer.job.ready,
        ):
            m.d.comb += port.eq(self.create_free_signal(1))
        scrub_request, level, held_request = (
            sequencer.scrub.request.payload,
            self.create_free_signal(1),
            Signal.like(sequencer.scrub.request.payload),
        )
        m.d.comb += scrub_request.eq(
            Mux(
                self.is_in_state("IDLE"),
                Cat(level, Mux(level, self.create_free_signal(2), self.create_free_signal(7))),
                held_request,
            )
        )
        m.d.sync += held_request.eq(scrub_request)
        m.d.comb += Assume(sequencer.lookup.load | ~self.store.mover.new_row.valid)

    def assert_sequencer_invariants(self):
        """Assert the invariants of the sequencer's tree traversal that make the property inductive."""
        sequencer, lookup, in_state = self.sequencer, self.sequencer.lookup, self.is_in_state
        active, has_job = ~in_state("IDLE"), in_state("ISSUE_JOB", "WAIT_CIPHER")
        overflowing = in_state("OPEN_SIBLING", "SEAL_SIBLING", "NEXT_SIBLING")
        scrub_request, task = sequencer.scrub.request.payload, sequencer.job.payload.task
        target_is_block, plain = (
            active & (sequencer.level == 1),
            ~sequencer.resealing & ~sequencer.is_scrub_target,
        )
        on_chip = (sequencer.level == 1) | self.is_cached(sequencer.parent)
        requesting = in_state("FETCH_BLOCK")
        implies, always = self.assert_implies, Const(1)
        implies(always, in_state(*sequencer.fsm.encoding), sequencer.level <= 1)
        implies(target_is_block, sequencer.index < BLOCKS)
        implies(~self.store.ready, ~active)
        for slot, entry in enumerate(self.directory):
            implies(entry.dirty, entry.valid)
            implies(entry.valid, self.store.ready, self.get_slot(entry["index"]) == slot)
        implies(overflowing, sequencer.resealing)
        implies(
            sequencer.resealing,
            overflowing | has_job | in_state("LOOKUP", "COMPARE"),
            on_chip,
            ~sequencer.replacing,
        )
        implies(~sequencer.resealing, sequencer.sibling == 0)
        implies(
            active & sequencer.is_scrub_target,
            scrub_request.level <= sequencer.level,
            ~sequencer.to_seal,
            ~sequencer.replacing,
        )
        implies(active & sequencer.is_scrub_target, ~sequencer.scanning, ~in_state("DECIDE"), ~requesting)
        implies(in_state("SCRUB_DECIDE", "SCRUB_FINISH"), sequencer.is_scrub_target)
        implies(has_job | in_state("OVERFLOW_START", "SCRUB_FINISH"), on_chip)
        implies(
            sequencer.resealing | in_state("OVERFLOW_START"), sequencer.to_seal | sequencer.is_scrub_target
        )
        implies(
            active & sequencer.scanning,
            in_state("LOOKUP", "COMPARE", "DECIDE"),
            ~sequencer.to_seal,
            sequencer.level == 0,
        )
        implies(always, sequencer.scan_level >= 1, sequencer.scan_level <= 2 - (active & sequencer.scanning))
        # The root has room for more blocks than there are.
        root = Cat(self.read_ram(self.store.root_ram.minor_ram, row) for row in range(4))
        implies(always, root[BLOCKS * BITS :] == 0)
        implies(
            target_is_block & sequencer.resealing & (has_job | in_state("SEAL_SIBLING")),
            sequencer.sibling < BLOCKS,
        )
        implies(has_job, task.location.offset == sequencer.location.offset)
        implies(has_job & plain, task.sealing == sequencer.to_seal)
        implies(always, lookup.load == has_job & target_is_block & plain & ~sequencer.to_seal)
        implies(always, lookup.unload == has_job & target_is_block & plain & sequencer.to_seal)
        # A block is sealed from its own slot, and opened only into a slot that is not dirty.
        implies(target_is_block & sequencer.to_seal, self.is_cached(sequencer.index))
        implies(
            target_is_block & ~sequencer.to_seal & ~sequencer.is_scrub_target & ~sequencer.replacing,
            ~self.is_dirty(sequencer.index),
        )
        implies(requesting, target_is_block, ~sequencer.to_seal)
        implies(requesting & sequencer.replacing, self.is_cached(sequencer.successor))
        implies(active & sequencer.replacing, target_is_block, requesting | sequencer.to_seal)
        implies(
            active & sequencer.replacing, self.get_slot(sequencer.successor) == self.get_slot(sequencer.index)
        )

    def assert_timestamps_increase(self):
        m, sequencer, store, lookup = self.m, self.sequencer, self.store, self.sequencer.lookup
        job, in_state = sequencer.job.payload, self.is_in_state
        # The watched location is `line` or its block. It is selected in the first cycle.
        selected, is_block, line = Signal(), Signal(), Signal(CHILD_BITS + 2)
        with m.If(~selected):
            m.d.sync += [
                selected.eq(1),
                is_block.eq(self.create_free_signal(1)),
                line.eq(self.create_free_signal(len(line))),
            ]
        block = line[CHILD_BITS:]
        child, in_root = line[:CHILD_BITS], Cat(block, Const(0, CHILD_BITS - len(block)))
        offset = Mux(is_block, NARROW.layout.get_offset(1, block), NARROW.layout.get_offset(0, line))

        last_timestamp = Signal(2 * BITS)
        sealing = in_state("ISSUE_JOB") & job.task.sealing & (job.task.location.offset == offset)
        with m.If(sealing):
            m.d.comb += Assert(job.timestamp > last_timestamp)
            with m.If(sequencer.job.ready):
                m.d.sync += last_timestamp.eq(job.timestamp)

        # The ideal cipher, for the line's counters in its block.
        in_dram, in_slot = Signal(2 * BITS), self.read_counters(store.cached_ram, self.get_slot(block), child)
        root_counters = self.read_counters(store.root_ram, Const(0, 0), in_root)
        is_target = ~in_state("IDLE") & (sequencer.level == 1) & (sequencer.index == block)
        with m.If(lookup.unload & lookup.drop & is_target):
            m.d.sync += in_dram.eq(in_slot)
        with m.If(lookup.install & is_target):
            opened = Cat(in_slot[:BITS], store.mover.new_major)
            m.d.comb += [
                Assume(opened == Mux(job.task.unwritten, 0, in_dram)),
                Assume(~store.mover.new_row.valid),
            ]

        # The rest are invariants. The line's counters are in its slot, or else in DRAM.
        present = self.is_cached(block) & ~(
            lookup.load & (self.get_slot(sequencer.index) == self.get_slot(block))
        )
        watched_child, counters = (
            Mux(is_block, in_root, child),
            Mux(is_block, root_counters, Mux(present, in_slot, in_dram)),
        )
        in_overflow = (
            sequencer.resealing & (sequencer.level == is_block) & (is_block | (sequencer.parent == block))
        )
        has_job = in_state("ISSUE_JOB", "WAIT_CIPHER")
        done = in_state("NEXT_SIBLING") | has_job & job.task.sealing
        has_new_major = in_overflow & (
            (watched_child < sequencer.sibling) | (watched_child == sequencer.sibling) & done
        )
        current = counters + (has_new_major << BITS)
        seal_pending = is_target & sequencer.to_seal & ~lookup.unload
        implies = self.assert_implies
        implies(store.ready, selected, last_timestamp <= current)
        implies(~store.ready, last_timestamp == 0, in_dram == 0)
        implies(sealing, job.timestamp == current)
        implies(in_overflow, ~counters[BITS:].all())
        implies(present & ~self.is_dirty(block), in_slot == in_dram)
        implies((root_counters[:BITS] == 0) & ~seal_pending, in_dram == 0, ~(is_target & lookup.unload))
        implies(is_target & lookup.load & job.task.unwritten, in_dram == 0)


def run_proof(directory):
    design = NonceProofHarness()
    return run_symbiyosys(directory, Fragment.get(design, None), design.free_signals, mode="prove", depth=5)


def test_nonces_are_unique(tmp_path):
    assert run_proof(tmp_path) == "PASS"


def test_proof_fails_without_minor_increment(tmp_path, monkeypatch):
    monkeypatch.setattr(sequencing, "increment_minor", lambda minor: minor | 1)
    assert run_proof(tmp_path) == "UNKNOWN"


def test_proof_fails_without_major_exhaustion_lock(tmp_path, monkeypatch):
    monkeypatch.setattr(sequencing, "is_exhausted", lambda major: Const(0))
    assert run_proof(tmp_path) == "UNKNOWN"
