"""The rules of the timestamp tree. In a model, breaking any one of them broke a promise."""

from collections import Counter
from dataclasses import replace

import pytest

from liteseal.cores.memory.engine.timestamps import compute_slot
from liteseal.cores.memory.events import Event
from liteseal.cores.memory.interfaces import Access, Cause
from liteseal.cores.memory.layout import Layout
from liteseal.sim.soak.bench import LogEntryKind, MemoryBench, ViolationRecord
from tests.cores.memory.helpers import (
    LAYOUT,
    LEAF_BYTES,
    MAX_MINOR,
    TINY,
    drain_seals,
    evict_line,
    flip_bit,
    generate_pattern,
    list_conflicting_lines,
    write_back,
)

pytestmark = pytest.mark.slow

# Children of one leaf block. The siblings are in the other set of the cache.
TRIGGER, LOW_SIBLING, HIGH_SIBLING, UNWRITTEN = (child * 64 for child in (4, 1, 11, 7))
LEAF, MIDDLE = LAYOUT.get_timestamp_path(TRIGGER)
# A line whose leaf block maps to the same slot as LEAF.
CONFLICTING_LINE = LEAF_BYTES * next(
    block
    for block in range(1, 32)
    if compute_slot(block, TINY.timestamp_slots[0], LAYOUT.level_lines[1]) == 0
)


def prepare_overflow(bench):
    """Set up `bench` so that the next write-back of TRIGGER overflows its block."""
    bench.restart()
    write_back(bench, LOW_SIBLING, generate_pattern(LOW_SIBLING), count=2)
    write_back(bench, HIGH_SIBLING, generate_pattern(HIGH_SIBLING), count=3)
    write_back(bench, TRIGGER, generate_pattern("old"), count=MAX_MINOR)
    bench.drain_sealed_nonces()


def begin_overflow(bench):
    bench.store(TRIGGER, generate_pattern(TRIGGER))
    evict_line(bench, TRIGGER)


def assert_data_intact(bench):
    bench.flush()
    assert [bench.load(line, 64) for line in (TRIGGER, LOW_SIBLING, HIGH_SIBLING)] == [
        generate_pattern(line) for line in (TRIGGER, LOW_SIBLING, HIGH_SIBLING)
    ]
    assert bench.load(UNWRITTEN, 64) == bytes(64)


def test_overflow_reseals_each_written_child_once(bench):
    prepare_overflow(bench)
    begin_overflow(bench)
    bench.wait_until_idle()
    assert drain_seals(bench) == [(LOW_SIBLING, 1, 1), (HIGH_SIBLING, 1, 1), (TRIGGER, 1, 1)]
    assert_data_intact(bench)


def test_overflow_reseals_dram_copy_of_cached_children(bench):
    prepare_overflow(bench)
    bench.load(LOW_SIBLING)
    bench.store(HIGH_SIBLING, generate_pattern(HIGH_SIBLING))
    begin_overflow(bench)
    bench.wait_until_idle()
    assert {LOW_SIBLING, HIGH_SIBLING} <= {offset for offset, _, _ in drain_seals(bench)}
    assert_data_intact(bench)


def test_overflow_reads_each_sibling_once(bench):
    prepare_overflow(bench)
    bench.set_dram_logging()
    begin_overflow(bench)
    bench.wait_until_idle()
    reads = Counter(entry.offset for entry in bench.drain_log() if entry.kind == LogEntryKind.READ)
    assert [reads[offset] for offset in range(HIGH_SIBLING, HIGH_SIBLING + 64, 2)] == [1] * 32


def test_overflow_never_reseals_tampered_data(bench):
    outcomes = Counter()
    for delay in range(450):
        prepare_overflow(bench)
        begin_overflow(bench)
        bench.run(delay)
        flip_bit(bench, HIGH_SIBLING + 30)
        bench.flush()
        assert bench.load(HIGH_SIBLING, 64) in (None, generate_pattern(HIGH_SIBLING))
        outcomes[bench.violation and (bench.violation.address, bench.violation.access)] += 1
    # Before its read, between its read and its write, and after.
    assert list(outcomes) == [(HIGH_SIBLING, Access.WRITEBACK), None, (HIGH_SIBLING, Access.LOAD)]


def test_overflow_is_atomic_and_allocates_nothing(bench):
    prepare_overflow(bench)
    bench.load(UNWRITTEN)
    begin_overflow(bench)
    bench.run(20)
    bench.set_dram_logging()
    # This fill needs the slot that holds the overflowing block.
    assert bench.load(CONFLICTING_LINE) == bytes(4)
    assert [offset for offset, _, _ in drain_seals(bench)] == [LOW_SIBLING, HIGH_SIBLING, TRIGGER, LEAF]
    fills = bench.read_counter(Event.FILLS)
    bench.load(UNWRITTEN)
    assert bench.read_counter(Event.FILLS) == fills
    assert_data_intact(bench)


@pytest.mark.parametrize("tampered", [False, True])
def test_upper_level_overflow_reseals_sibling_blocks(bench, tampered):
    sibling_leaf = LAYOUT.get_timestamp_path(LEAF_BYTES)[0]
    bench.store(LEAF_BYTES, generate_pattern("far"))
    for child in range(MAX_MINOR + 1):
        bench.store(child * 64, generate_pattern(child))
        if tampered and child == MAX_MINOR:
            flip_bit(bench, sibling_leaf)
        bench.flush()
    if tampered:
        assert bench.violation == ViolationRecord(sibling_leaf, Access.TIMESTAMP, Cause.MISMATCH)
    else:
        assert {(sibling_leaf, 1, 1), (LEAF, 1, 1)} <= set(drain_seals(bench))
        assert bench.load(LEAF_BYTES, 64) == generate_pattern("far")


def test_exhausted_major_locks_before_nonce_reuse():
    bench = MemoryBench(
        replace(TINY, layout=Layout(64 * 1024, tree=False), major_bits=2, digit_bits=16, lanes=1)
    )
    write_back(bench, TRIGGER, generate_pattern(1), count=4 * MAX_MINOR)
    assert bench.violation is None
    write_back(bench, TRIGGER, generate_pattern(2))
    assert bench.violation == ViolationRecord(TRIGGER, Access.WRITEBACK, Cause.EXHAUSTED)
    assert drain_seals(bench) == [
        (TRIGGER, major, minor + 1) for major in range(4) for minor in range(MAX_MINOR)
    ]
    assert bench.load(TRIGGER) is None


def test_block_cache_evicts_before_fetching(bench):
    write_back(bench, TRIGGER, generate_pattern(TRIGGER))
    bench.drain_sealed_nonces()
    bench.set_dram_logging()
    conflicting_block = LAYOUT.get_timestamp_path(CONFLICTING_LINE)[0]
    bench.load(CONFLICTING_LINE)
    bench.wait_until_idle()
    log = list(bench.drain_log())
    (seal,) = (entry for entry in log if entry.kind == LogEntryKind.SEAL)
    assert int.from_bytes(seal.nonce[:4], "big") == LEAF
    assert seal.cycle < next(
        entry.cycle for entry in log if (entry.kind, entry.offset) == (LogEntryKind.READ, conflicting_block)
    )
    assert bench.load(TRIGGER, 64) == generate_pattern(TRIGGER)


def test_block_caches_flush_leaves_first(bench):
    bench.store(TRIGGER, generate_pattern(TRIGGER))
    bench.flush()
    assert drain_seals(bench) == [(TRIGGER, 0, 1), (LEAF, 0, 1), (MIDDLE, 0, 1)]
    misses = bench.read_counter(Event.TIMESTAMP_MISSES)
    bench.load(TRIGGER)
    assert bench.read_counter(Event.TIMESTAMP_MISSES) - misses == 2


def test_only_minor_increment_dirties_block(bench):
    bench.store(TRIGGER, generate_pattern(TRIGGER))
    bench.flush()
    bench.drain_sealed_nonces()
    bench.load(TRIGGER)
    bench.flush()
    assert drain_seals(bench) == []
    bench.store(LOW_SIBLING, generate_pattern(LOW_SIBLING))
    bench.flush()
    assert drain_seals(bench) == [(LOW_SIBLING, 0, 1), (LEAF, 0, 2), (MIDDLE, 0, 2)]


@pytest.mark.parametrize("stall_percent", [0, 40])
def test_fill_racing_overflow_uses_matching_timestamp(bench, stall_percent):
    bench.state.stall_percent = stall_percent
    for delay in [*range(20), *range(20, 400, 7)]:
        prepare_overflow(bench)
        begin_overflow(bench)
        bench.run(delay)
        assert bench.load(HIGH_SIBLING, 64) == generate_pattern(HIGH_SIBLING)


@pytest.mark.parametrize("stall_percent", [0, 40])
def test_fill_waits_for_pending_write_back(bench, stall_percent):
    bench.state.stall_percent = stall_percent
    bench.set_dram_logging()
    for delay in range(120):
        bench.store(TRIGGER, generate_pattern(delay))
        evict_line(bench, TRIGGER)
        bench.run(delay)
        assert bench.load(TRIGGER, 64) == generate_pattern(delay)
        last_beat = [entry.kind for entry in bench.drain_log() if entry.offset == TRIGGER + 62]
        assert last_beat[-2:] == [LogEntryKind.WRITE, LogEntryKind.READ]


def test_buffered_line_gets_timestamp_at_seal(bench):
    prepare_overflow(bench)
    # Both go to the write buffer, the second while the first is overflowing their block.
    for line in (TRIGGER, LOW_SIBLING):
        bench.store(line, generate_pattern(line))
        for other in list_conflicting_lines(line)[:3]:
            bench.load(other)
    bench.load(list_conflicting_lines(TRIGGER)[3])
    bench.load(list_conflicting_lines(LOW_SIBLING)[3])
    bench.wait_until_idle()
    assert drain_seals(bench)[-2:] == [(TRIGGER, 1, 1), (LOW_SIBLING, 1, 2)]
    assert_data_intact(bench)


def test_tag_cache_is_updated_by_overflow_seals(bench):
    prepare_overflow(bench)
    begin_overflow(bench)
    bench.wait_until_idle()
    misses = bench.read_counter(Event.TAG_MISSES)
    assert bench.load(HIGH_SIBLING, 64) == generate_pattern(HIGH_SIBLING)
    assert bench.read_counter(Event.TAG_MISSES) == misses


def test_boot_does_not_access_dram(bench):
    bench.set_dram_logging()
    bench.restart()
    assert list(bench.drain_log()) == []
