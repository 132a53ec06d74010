"""Decides what is opened or sealed next, and under which timestamp.

To open or seal a line, the engine needs its timestamp, which is in the line's parent block. If that block is
not on chip, it must be opened first, and that needs the block's own parent; and so on up to the root, which
is always on chip. The sequencer traverses this tree with one target at a time. When a target's parent is
missing, the parent replaces it as the target. After each target it restarts from the fill or the
write-back. That needs no stack, and lets a fill overtake a write-back between any two targets.
"""

from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from liteseal.cores.memory.engine.job import Requester, create_job_layout
from liteseal.cores.memory.engine.scrubber import create_scrub_signature
from liteseal.cores.memory.engine.timestamps import CHILD_BITS, create_lookup_signature
from liteseal.cores.memory.interfaces import create_flow, create_location_layout
from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.cores.memory.parameters import MemoryParameters

_LINE_SHIFT = exact_log2(LINE_BYTES)


def increment_minor(minor: Value) -> Value:
    """Return the minor counter for the next seal of a line whose current one is `minor`."""
    return minor + 1


def is_exhausted(major: Value) -> Value:
    return major.all()


class Sequencer(wiring.Component):
    """A target is member `index` of `level`, to be opened or sealed. Each resolved target becomes a `job`.

    fill, writeback:  The pending lines. `filling` indicates that the fill's job has been issued.
    scrub:            The request to serve if nothing is pending and `datapath_idle` is high. `scrubbing`
                      indicates that it is being served.
    can_seal:         The DRAM write queue has space, and no seal is in progress.
    busy:             The cipher has a job. `retry` indicates that it had to correct the text.
    read:             The location to read from DRAM, other than the fill's line.
    resealing:        A minor has overflowed. Each other written child of its block is opened under the old
                      major and sealed under the new one, atomically.
    repairing:        A line or block that scrubbing has corrected is being resealed.
    flush:            Seals the dirty blocks and invalidates all, from the leaves up.
    exhausted:        Sealing this location would overflow a major counter.
    """

    def __init__(self, parameters: MemoryParameters) -> None:
        self._parameters = parameters
        location = create_flow(create_location_layout(parameters))
        status_outputs = ("filling", "scrubbing", "resealing", "repairing", "in_tree", "overflow", "idle")
        super().__init__(
            {name: In(1) for name in ("flush", "datapath_idle", "can_seal", "busy", "retry")}
            | {name: Out(1) for name in status_outputs}
            | {
                "fill": In(location),
                "writeback": In(location),
                "read": Out(location),
                "exhausted": Out(location),
            }
            | {
                "scrub": In(create_scrub_signature(parameters)),
                "lookup": Out(create_lookup_signature(parameters)),
                "job": Out(stream.Signature(create_job_layout(parameters))),
            }
        )
        self.level, self.index = Signal.like(self.lookup.level), Signal(CHILD_BITS + len(self.lookup.index))
        self.child, self.parent = self.index[:CHILD_BITS], self.index[CHILD_BITS:]
        self.location, self.sibling = Signal(create_location_layout(parameters)), Signal(CHILD_BITS)
        # The target's purpose, if it is not a plain open: a write-back, a flush, or a scrub request.
        self.to_seal, self.scanning, self.is_scrub_target = Signal(), Signal(), Signal()
        # `successor` is the block that waits for its slot while the dirty block in that slot is sealed.
        self.replacing, self.successor = Signal(), Signal.like(self.lookup.index)
        # The progress of a flush.
        self.scan_level = Signal.like(self.lookup.level, init=1)
        self.scan_slot, self.next_slot = (
            Signal(range(max(parameters.timestamp_slots[:-1], default=1))),
            Signal(),
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layout, lookup, level = self._parameters.layout, self.lookup, self.level
        block_transfer, member = lookup.load | lookup.unload, Cat(lookup.child, self.parent)
        offsets = [
            layout.get_offset(level_index, member[: (layout.level_lines[level_index] - 1).bit_length()])
            for level_index in range(layout.root_level)
        ]
        m.d.comb += [
            self.location.offset.eq(Array(offsets)[level]),
            self.location.is_block.eq(level != 0),
            lookup.child.eq(Mux(self.resealing, self.sibling, self.child)),
            lookup.level.eq(Mux(block_transfer, level, level + 1)),
            lookup.index.eq(Mux(block_transfer, self.index, self.parent)),
            lookup.set_major.payload.eq(lookup.major + 1),
            self.exhausted.payload.eq(self.location),
            self.in_tree.eq(self.location.is_block | self.resealing | self.is_scrub_target),
        ]
        m.d.sync += self.filling.eq(self.filling & self.fill.valid)
        m.d.sync += lookup.corrected.eq((lookup.corrected | self.retry) & ~self.job.valid)

        self._advance_flush(m)
        with m.FSM() as self.fsm:
            self._add_lookup_states(m)
            self._add_job_states(m)
            self._add_overflow_states(m)
            if self._parameters.scrub:
                self._add_scrub_states(m)
        return m

    def _add_lookup_states(self, m: Module) -> None:
        lookup, level, scrub_request = self.lookup, self.level, self.scrub.request
        with m.State("IDLE"):
            m.d.sync += [level.eq(0), self.scrubbing.eq(0)]
            with m.If(self.fill.valid & ~self.filling):
                self._select_fill_target(m)
            with m.Elif(self.writeback.valid & self.can_seal):
                self._select_target(m, 0, self.writeback.payload.offset[_LINE_SHIFT:], seal=True)
            with m.Elif(self.flush & (self.scan_level != self._parameters.layout.root_level)):
                # Any child of the block whose index equals the slot's index maps to that slot.
                self._select_target(m, self.scan_level - 1, self.scan_slot << CHILD_BITS, scan=True)
            with m.Elif(
                scrub_request.valid & self.datapath_idle & ~self.filling & ~self.writeback.valid & ~self.flush
            ):
                self._select_target(m, scrub_request.payload.level, scrub_request.payload.index, scrub=True)
                m.d.sync += self.scrubbing.eq(1)
                m.d.comb += self.idle.eq(1)
            with m.Else():
                m.d.comb += self.idle.eq((level == 0) & ~self.filling)

        with m.State("LOOKUP"):
            m.next = "COMPARE"
            self._preempt_scrub(m)

        with m.State("COMPARE"):
            with m.If(self.resealing):
                m.next = "OPEN_SIBLING"
            if self._parameters.scrub:
                with m.Elif(self.is_scrub_target):
                    m.next = "SCRUB_DECIDE"
            with m.Else():
                m.next = "DECIDE"
            self._preempt_scrub(m)

        with m.State("DECIDE"):
            with m.If(self.scanning & lookup.dirty):
                self._select_target(m, level + 1, lookup.resident, seal=True)
            with m.Elif(self.scanning):
                m.d.comb += [lookup.drop.eq(1), self.next_slot.eq(1)]
                m.next = "IDLE"
            with m.Elif(~lookup.hit):
                self._select_target(m, level + 1, self.parent)
                m.d.sync += [self.replacing.eq(lookup.dirty), self.successor.eq(lookup.resident)]
                m.d.sync += self.read.valid.eq(0)
                m.next = "FETCH_BLOCK"
            with m.Elif(~self.to_seal):
                m.d.sync += self.filling.eq(self.filling & self.fill.valid | ~self.location.is_block)
                self._issue_job(m, lookup.major, lookup.minor, sealing=False)
            with m.Else():
                self._seal_target(m)

        # The block's ciphertext can be read while its slot is being evicted.
        with m.State("FETCH_BLOCK"):
            self._start_read(m)
            with m.If(self.replacing):
                m.d.sync += [self.index.eq(self.successor), self.successor.eq(self.index), self.to_seal.eq(1)]
                m.next = "LOOKUP"
            with m.Else():
                m.next = "COMPARE"

    def _add_job_states(self, m: Module) -> None:
        lookup, sealing = self.lookup, self.job.payload.task.sealing
        with m.State("ISSUE_JOB"):
            m.d.comb += self.job.valid.eq(1)
            with m.If(self.job.ready & self.in_tree):
                m.next = "WAIT_CIPHER"
            with m.Elif(self.job.ready):
                m.next = "IDLE"

        with (
            m.State("WAIT_CIPHER"),
            m.If(~self.busy & (self.resealing | self.is_scrub_target | lookup.transfer_done)),
        ):
            m.d.comb += [lookup.install.eq(lookup.load), lookup.drop.eq(lookup.unload)]
            m.d.sync += [lookup.load.eq(0), lookup.unload.eq(0), self.read.valid.eq(self.replacing)]
            with m.If(self.resealing & ~sealing):
                m.next = "SEAL_SIBLING"
            with m.Elif(self.resealing):
                m.next = "NEXT_SIBLING"
            if self._parameters.scrub:
                with m.Elif(self.is_scrub_target):
                    m.next = "SCRUB_FINISH"
            with m.Elif(self.replacing):
                self._select_target(m, self.level, self.successor)
            with m.Else():
                m.next = "IDLE"

    def _add_overflow_states(self, m: Module) -> None:
        lookup, sibling = self.lookup, self.sibling
        # A fill that has its timestamp must finish first: it may be for one of the siblings.
        with m.State("OVERFLOW_START"), m.If(~self.busy):
            # PROMISE: NO_NONCE_TWICE - the engine locks instead of wrapping a major counter
            m.d.comb += self.exhausted.valid.eq(is_exhausted(lookup.major))
            with m.If(~self.exhausted.valid):
                m.d.comb += self.overflow.eq(1)
                m.d.sync += [self.resealing.eq(1), self.replacing.eq(0), self.read.valid.eq(0)]
                m.next = "LOOKUP"

        with m.State("OPEN_SIBLING"):
            # The line that overflowed restarts at minor 0, and is sealed once, when its target resumes.
            # A scrub has no newer text than DRAM's, so its line is resealed like the siblings.
            is_target = (sibling == self.child) & ~self.is_scrub_target
            m.d.comb += lookup.set_minor.valid.eq(is_target)
            with m.If(is_target | (lookup.minor == 0)):
                m.next = "NEXT_SIBLING"
            with m.Else():
                self._start_read(m)
                self._issue_job(m, lookup.major, lookup.minor, sealing=False)

        with m.State("SEAL_SIBLING"), m.If(self.can_seal):
            self._issue_job(m, lookup.set_major.payload, Const(1, len(lookup.minor)), sealing=True)

        with m.State("NEXT_SIBLING"):
            m.d.sync += sibling.eq(sibling + 1)
            with m.If(sibling.all()):
                m.d.comb += lookup.set_major.valid.eq(1)
                m.d.sync += self.resealing.eq(0)
            m.next = "LOOKUP"

    def _add_scrub_states(self, m: Module) -> None:
        """Add the states that open DRAM's copy into the reseal buffer, even if a cache holds a newer one."""
        lookup, scrub_request = self.lookup, self.scrub.request.payload
        # Ascend the tree without fetching, so that unwritten memory evicts no block.
        with m.State("SCRUB_DECIDE"):
            at_ancestor = self.level != scrub_request.level
            m.d.sync += self.repairing.eq(0)
            with m.If(self.fill.valid):
                self._select_fill_target(m)
            with m.Elif(~lookup.hit):
                self._select_target(m, self.level + 1, self.parent, scrub=True)
            with m.Elif(lookup.minor == 0):
                m.d.comb += [self.scrub.unwritten.valid.eq(1), self.scrub.unwritten.payload.eq(at_ancestor)]
                m.next = "IDLE"
            with m.Elif(at_ancestor):
                # An ordinary target fetches the missing block. The scrub request stays pending.
                self._select_target(m, scrub_request.level, scrub_request.index)
            with m.Else():
                self._start_read(m)
                self._issue_job(m, lookup.major, lookup.minor, sealing=False)

        with m.State("SCRUB_FINISH"):
            m.d.sync += self.repairing.eq(lookup.corrected)
            with m.If(lookup.corrected):
                self._seal_target(m)
            with m.Else():
                m.d.comb += self.scrub.checked.eq(1)
                m.next = "IDLE"

    def _select_target(
        self,
        m: Module,
        level: Value | int,
        index: Value,
        *,
        seal: bool = False,
        scan: bool = False,
        scrub: bool = False,
    ) -> None:
        m.d.sync += [self.level.eq(level), self.index.eq(index), self.replacing.eq(0)]
        m.d.sync += [self.to_seal.eq(seal), self.scanning.eq(scan), self.is_scrub_target.eq(scrub)]
        m.next = "LOOKUP"

    def _select_fill_target(self, m: Module) -> None:
        self._select_target(m, 0, self.fill.payload.offset[_LINE_SHIFT:])
        m.d.sync += [self.scrubbing.eq(0), self.repairing.eq(0)]

    def _preempt_scrub(self, m: Module) -> None:
        """Abandon the scrubber's lookup if a fill is pending."""
        with m.If(self.is_scrub_target & ~self.resealing & self.fill.valid):
            self._select_fill_target(m)

    def _start_read(self, m: Module) -> None:
        m.d.sync += [self.read.valid.eq(1), self.read.payload.eq(self.location)]

    def _seal_target(self, m: Module) -> None:
        """Seal the target under its next timestamp, handling an overflow first if its minor is full."""
        # PROMISE: NO_NONCE_TWICE - every seal increments the minor, and a full minor increments the major
        # PROMISE: SECRET - equal data written twice gives different ciphertext
        with m.If(self.lookup.minor_full):
            m.next = "OVERFLOW_START"
        with m.Elif(self.can_seal):
            self._issue_job(m, self.lookup.major, increment_minor(self.lookup.minor), sealing=True)

    def _issue_job(self, m: Module, major: Value, minor: Value, *, sealing: bool) -> None:
        lookup, task, is_block = self.lookup, self.job.payload.task, self.location.is_block
        use_reseal_buffer = self.resealing | self.is_scrub_target
        m.d.sync += [
            self.job.payload.timestamp.eq(Cat(minor[: len(lookup.minor)], major)),
            task.location.eq(self.location),
            task.sealing.eq(sealing),
            task.unwritten.eq(0 if sealing else minor == 0),
            task.requester.eq(
                Mux(use_reseal_buffer, Requester.RESEAL, Mux(is_block, Requester.TIMESTAMPS, Requester.CACHE))
            ),
            (lookup.unload if sealing else lookup.load).eq(is_block & ~use_reseal_buffer),
        ]
        if sealing:
            # PROMISE: FRESH - the parent block records the timestamp of the latest seal
            m.d.comb += [lookup.set_minor.valid.eq(1), lookup.set_minor.payload.eq(minor)]
        m.next = "ISSUE_JOB"

    def _advance_flush(self, m: Module) -> None:
        slots = self._parameters.timestamp_slots
        level, slot, advance = self.scan_level, self.scan_slot, self.next_slot
        with m.If(~self.flush):
            m.d.sync += [level.eq(1), slot.eq(0)]
        with m.Elif(advance & (slot == Array([0, *(count - 1 for count in slots)])[level])):
            m.d.sync += [level.eq(level + 1), slot.eq(0)]
        with m.Elif(advance):
            m.d.sync += slot.eq(slot + 1)
