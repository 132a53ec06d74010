"""Single-byte errors are corrected and repaired in DRAM; all other errors lock the engine."""

import random
from dataclasses import replace
from itertools import pairwise

import pytest

from liteseal.cores.memory.events import Event
from liteseal.cores.memory.interfaces import Access, Cause
from liteseal.sim.soak.bench import LogEntryKind, MemoryBench, ViolationRecord
from liteseal.sim.soak.traffic import DESIGNS, SoakTest
from tests.cores.memory.helpers import (
    LAYOUT,
    MAX_MINOR,
    TINY,
    drain_seals,
    flip_bit,
    generate_pattern,
    write_back,
)

pytestmark = pytest.mark.slow

LINE, OTHER = 0x1040, 0x1080
SECRET = generate_pattern("secret")


def list_byte_offsets(start, layout=LAYOUT):
    """Return the byte offsets of the line or block at `start` and of its tag."""
    size, tag = 64 if start < layout.data_bytes else layout.counter_bytes, layout.get_tag_offset(start)
    return [*range(start, start + size), *range(tag, tag + 16)]


def prepare_snapshot(bench):
    """Take a snapshot in which `LINE`, its tag and its timestamp blocks are only in DRAM."""
    for address in (LINE, OTHER):
        assert bench.store(address, SECRET)
    bench.flush()
    bench.save_snapshot()


def load_with_errors(bench, errors, *, tag_on_chip=False):
    """Restore the snapshot, XOR `errors` into DRAM and load `LINE`. Return (data, cycles, corrections)."""
    bench.restore_snapshot()
    for offset, error in errors.items():
        bench.tamper_dram(offset, bytes([bench.dram[offset] ^ error]))
    if tag_on_chip:
        # Loading the previous line prefetches this line's tag.
        bench.load(LINE - 64)
        bench.run(50)
    start_cycle, misses = bench.state.cycles, bench.read_counter(Event.TAG_MISSES)
    data = bench.load(LINE, 64)
    assert not tag_on_chip or bench.read_counter(Event.TAG_MISSES) == misses
    return data, bench.state.cycles - start_cycle, bench.read_counter(Event.CORRECTIONS)


@pytest.mark.parametrize("tag_on_chip", [False, True])
def test_single_byte_errors_corrected_in_constant_time(ecc_bench, tag_on_chip):
    prepare_snapshot(ecc_bench)
    rng, offsets = random.Random(1), list_byte_offsets(LINE)
    errors = [{offset: 1 << bit} for offset in offsets for bit in range(8)]
    assert len(errors) == 640
    errors += [{offset: error} for offset in offsets for error in rng.sample(range(1, 256), 16)]
    (outcome,) = {load_with_errors(ecc_bench, error, tag_on_chip=tag_on_chip) for error in errors}
    data, _, corrections = outcome
    assert (data, corrections) == (SECRET, 1)


@pytest.mark.parametrize("block", LAYOUT.get_timestamp_path(LINE))
def test_timestamp_block_errors_corrected_in_constant_time(ecc_bench, block):
    prepare_snapshot(ecc_bench)
    (outcome,) = {
        load_with_errors(ecc_bench, {offset: 1 << bit})
        for offset in list_byte_offsets(block)
        for bit in range(8)
    }
    assert outcome[::2] == (SECRET, 1)


@pytest.mark.parametrize("width", [64, 128])
def test_correction_on_wide_ports(width):
    bench = MemoryBench(DESIGNS[width])
    prepare_snapshot(bench)
    layout = bench.parameters.layout
    for start in (LINE, layout.get_timestamp_path(LINE)[0]):
        (outcome,) = {load_with_errors(bench, {offset: 0xA5}) for offset in list_byte_offsets(start, layout)}
        assert outcome[::2] == (SECRET, 1)
        assert load_with_errors(bench, {start: 1, start + 1: 1})[0] is None


@pytest.mark.parametrize("start", [LINE, LAYOUT.get_timestamp_path(LINE)[0]], ids=["line", "block"])
def test_two_byte_errors_lock_in_constant_time(ecc_bench, start):
    prepare_snapshot(ecc_bench)
    rng, offsets, outcomes = random.Random(2), list_byte_offsets(start), set()
    pairs = [*pairwise(offsets), *(rng.sample(offsets, 2) for _ in range(400))]
    for pair in pairs:
        outcomes.add(load_with_errors(ecc_bench, {offset: rng.randrange(1, 256) for offset in pair}))
        access = Access.LOAD if start == LINE else Access.TIMESTAMP
        assert ecc_bench.violation == ViolationRecord(start, access, Cause.MISMATCH)
    (outcome,) = outcomes
    assert outcome[::2] == (None, 0)


def test_relocation_and_replay_lock(ecc_bench):
    def read_line_and_tag(start):
        return [ecc_bench.dram[offset] for offset in list_byte_offsets(start)]

    write_back(ecc_bench, LINE, generate_pattern("old"))
    old = read_line_and_tag(LINE)
    prepare_snapshot(ecc_bench)
    for forged in (old, read_line_and_tag(OTHER)):
        errors = {
            offset: ecc_bench.dram[offset] ^ byte
            for offset, byte in zip(list_byte_offsets(LINE), forged, strict=True)
        }
        assert load_with_errors(ecc_bench, errors)[::2] == (None, 0)
        ecc_bench.restore_snapshot()


@pytest.mark.parametrize(
    "offset", [LINE + 9, LAYOUT.get_tag_offset(LINE), LAYOUT.get_timestamp_path(LINE)[0]]
)
def test_repair_reads_once_and_uses_new_timestamp(ecc_bench, offset):
    prepare_snapshot(ecc_bench)
    before = set(drain_seals(ecc_bench))
    flip_bit(ecc_bench, offset)
    ecc_bench.set_dram_logging()
    assert ecc_bench.load(LINE, 64) == SECRET
    reads = [entry.offset for entry in ecc_bench.drain_log() if entry.kind == LogEntryKind.READ]
    assert reads.count(offset & ~1) == 1

    ecc_bench.flush()
    repairs = drain_seals(ecc_bench)
    assert LAYOUT.get_offset(*LAYOUT.find_level_and_index(offset)) in [sealed for sealed, _, _ in repairs]
    assert before.isdisjoint(repairs)
    assert (ecc_bench.load(LINE, 64), ecc_bench.read_counter(Event.CORRECTIONS)) == (SECRET, 1)


def test_repair_replaces_bad_tag_in_tag_cache(ecc_bench):
    prepare_snapshot(ecc_bench)
    flip_bit(ecc_bench, LAYOUT.get_tag_offset(LINE))
    for _ in range(3):
        assert ecc_bench.load(LINE, 64) == SECRET
        for other in range(1, 5):
            ecc_bench.load(LINE + other * TINY.cache_bytes)
    assert ecc_bench.read_counter(Event.CORRECTIONS) == 1


def test_store_merges_into_corrected_line(ecc_bench):
    prepare_snapshot(ecc_bench)
    flip_bit(ecc_bench, LINE + 63)
    assert ecc_bench.store(LINE, b"word")
    assert ecc_bench.load(LINE, 64) == b"word" + SECRET[4:]


def test_overflow_corrects_resealed_lines(ecc_bench):
    prepare_snapshot(ecc_bench)
    flip_bit(ecc_bench, LINE + 20)
    write_back(ecc_bench, OTHER, SECRET, count=MAX_MINOR)
    assert (ecc_bench.read_counter(Event.OVERFLOWS), ecc_bench.read_counter(Event.CORRECTIONS)) == (1, 1)
    assert (ecc_bench.load(LINE, 64), ecc_bench.read_counter(Event.CORRECTIONS)) == (SECRET, 1)


def test_correction_address_is_reported(ecc_bench):
    prepare_snapshot(ecc_bench)
    flip_bit(ecc_bench, LAYOUT.get_tag_offset(LINE))
    ecc_bench.begin_load(LINE, 64)
    ecc_bench.run(1000, ecc_bench.path.corrected.valid)
    assert (
        ecc_bench.get(ecc_bench.path.corrected.valid),
        ecc_bench.get(ecc_bench.path.corrected.payload),
    ) == (
        1,
        LINE,
    )


def test_correction_has_no_overhead_without_errors(bench, ecc_bench):
    def measure_cycles(measured_bench):
        start_cycle, rng = measured_bench.state.cycles, random.Random(3)
        for _ in range(500):
            address = rng.randrange(8) * 32 * 64 * rng.choice([1, 32]) + rng.randrange(8) * 64
            assert (
                measured_bench.load(address) if rng.random() < 0.5 else measured_bench.store(address, b"word")
            )
        return measured_bench.state.cycles - start_cycle

    assert measure_cycles(ecc_bench) == measure_cycles(bench)


def test_soak_corrects_injected_errors(ecc_bench):
    assert SoakTest(ecc_bench, seed=5).run(5000)["corrections"] >= 200


def test_correction_rejects_truncated_tags():
    with pytest.raises(ValueError, match="128 for correction"):
        replace(DESIGNS[32], correction=True)
