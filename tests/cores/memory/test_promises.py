"""The seven promises, at the ports of the memory path."""

import random

import pytest
from amaranth import Fragment, Module, Signal
from amaranth.lib import wiring
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from liteseal.cores.memory.engine import core as engine
from liteseal.cores.memory.engine.lock import Lock
from liteseal.cores.memory.events import Event
from liteseal.cores.memory.interfaces import Access, Cause
from liteseal.cores.memory.path import MemoryPath
from liteseal.sim.soak import bench as bench_module
from liteseal.sim.soak.bench import LogEntryKind, MemoryBench, ViolationRecord
from liteseal.sim.soak.traffic import DESIGNS
from tests.cores.memory.helpers import (
    LAYOUT,
    MAX_MINOR,
    TINY,
    drain_seals,
    evict_line,
    flip_bit,
    generate_pattern,
    write_back,
)

pytestmark = pytest.mark.slow

LINE = 0x1080
SECRET = generate_pattern("secret")


def store_and_flush(bench, address=LINE, data=SECRET):
    assert bench.store(address, data)
    bench.flush()


def seal_line(key, address, timestamp, data):
    return AESGCM(key).encrypt(address.to_bytes(4, "big") + timestamp.to_bytes(8, "big"), data, None)


def read_text_and_tag(bench, address):
    tag = LAYOUT.get_tag_offset(address)
    size = 64 if address < LAYOUT.data_bytes else LAYOUT.counter_bytes
    return bench.dram[address : address + size] + bench.dram[tag : tag + 16]


def test_secret_dram_holds_only_standard_gcm_ciphertext(bench):
    store_and_flush(bench)
    assert read_text_and_tag(bench, LINE) == seal_line(bench.key, LINE, 1, SECRET)
    for secret in (SECRET, bench.key):
        assert all(bench.dram.find(secret[start : start + 8], 0) == -1 for start in range(0, len(secret), 8))


def test_secret_equal_data_gives_distinct_ciphertext(bench):
    blocks = []
    for _ in range(3 * MAX_MINOR):
        for address in (LINE, LINE + 128):
            store_and_flush(bench, address, bytes(64))
            blocks += [bench.dram[start : start + 16] for start in range(address, address + 64, 16)]
    assert len(set(blocks)) == len(blocks)


@pytest.mark.parametrize("tag_cached", [False, True])
def test_verified_first_checks_every_ciphertext_bit(bench, tag_cached):
    # With the tag on chip the check solves for the last block; without, it compares tags.
    for bit in range(512):
        bench.restart()
        write_back(bench, LINE, SECRET)
        if not tag_cached:
            bench.flush()
            bench.load(LINE + 256)
        flip_bit(bench, LINE, bit)
        misses = bench.read_counter(Event.TAG_MISSES)
        assert bench.load(LINE, 64) is None
        assert (bench.state.errors, bytes(bench.state.data)) == (16, bytes(64))
        assert bench.read_counter(Event.TAG_MISSES) - misses == (not tag_cached)


@pytest.mark.parametrize("width", [16, 32, 256])
def test_verified_first_checks_every_tag_bit(width):
    bench, layout = MemoryBench(DESIGNS[width]), DESIGNS[width].layout
    for bit in range(layout.tag_bits):
        bench.restart()
        store_and_flush(bench)
        flip_bit(bench, layout.get_tag_offset(LINE), bit)
        assert bench.load(LINE) is None


def test_verified_first_checks_every_timestamp_block_bit(bench):
    block = LAYOUT.get_timestamp_path(LINE)[0]
    for bit in range(8 * LAYOUT.block_bytes):
        bench.restart()
        store_and_flush(bench)
        flip_bit(bench, block, bit)
        assert bench.load(LINE) is None
        assert bench.violation == ViolationRecord(block, Access.TIMESTAMP, Cause.MISMATCH)


def test_fresh_unwritten_line_reads_zeros(bench):
    bench.dram[:] = random.Random(1).randbytes(len(bench.dram))
    store_and_flush(bench)
    bench.set_dram_logging()
    for address in (0, LINE + 64, LAYOUT.data_bytes - 64):
        assert bench.load(address, 64) == bytes(64)
        # DRAM is still read, because skipping the read would understate the overhead.
        assert {entry.offset for entry in bench.drain_log()} >= set(range(address, address + 64, 2))
    assert bench.violation is None


@pytest.mark.parametrize("levels", [0, 1, 2])
def test_fresh_detects_replay_at_every_level(bench, levels):
    store_and_flush(bench)
    path = [LINE, *LAYOUT.get_timestamp_path(LINE)][: levels + 1]
    recorded = {offset: read_text_and_tag(bench, offset) for offset in path}
    store_and_flush(bench, data=generate_pattern("newer"))
    for offset, old in recorded.items():
        bench.dram[offset : offset + len(old) - 16] = old[:-16]
        bench.dram[LAYOUT.get_tag_offset(offset) : LAYOUT.get_tag_offset(offset) + 16] = old[-16:]
    assert bench.load(LINE) is None
    assert bench.violation == ViolationRecord(
        path[-1], Access.TIMESTAMP if levels else Access.LOAD, Cause.MISMATCH
    )


def test_fresh_detects_full_dram_replay(bench):
    store_and_flush(bench)
    recorded = bench.dram[:]
    store_and_flush(bench, data=generate_pattern("newer"))
    bench.dram[:] = recorded
    assert bench.load(LINE) is None


def test_fresh_detects_relocation_with_tag(bench):
    store_and_flush(bench)
    store_and_flush(bench, LINE + 64, generate_pattern("other"))
    bench.dram.move(LINE, LINE + 64, 64)
    bench.dram.move(LAYOUT.get_tag_offset(LINE), LAYOUT.get_tag_offset(LINE + 64), 16)
    assert bench.load(LINE) is None


def test_no_nonce_twice_across_overflows(bench):
    for iteration in range(3 * MAX_MINOR):
        store_and_flush(bench, LINE, generate_pattern(iteration))
        store_and_flush(bench, LINE + 0x10000 * (iteration % 2) + 0x800, generate_pattern(iteration))
    log = drain_seals(bench)
    assert len(set(log)) == len(log)
    assert {offset for offset, major, _ in log if major} >= {LINE, *LAYOUT.get_timestamp_path(LINE)}


def test_no_nonce_twice_reset_draws_new_key(bench):
    store_and_flush(bench)
    bench.store(LINE + 64, SECRET)
    old_key = bench.key
    bench.restart()
    assert bench.key != old_key
    assert bench.load(LINE, 64) == bench.load(LINE + 64, 64) == bytes(64)


@pytest.mark.parametrize("access", [Access.LOAD, Access.FETCH, Access.STORE])
def test_precise_access_gets_bus_error_and_is_recorded(bench, access):
    store_and_flush(bench)
    flip_bit(bench, LINE)
    tampered = bench.dram[:]
    bench.drain_sealed_nonces()
    if access == Access.STORE:
        assert not bench.store(LINE + 8, b"\xff" * 4, select=1)
    else:
        assert bench.load(LINE + 8, fetch=access == Access.FETCH) is None
    assert bench.violation == ViolationRecord(LINE, access, Cause.MISMATCH)
    bench.flush()
    bench.run(1000)
    assert (bench.drain_sealed_nonces(), bench.dram[:]) == ([], tampered)


def test_fail_stop_persists_until_reset(bench):
    store_and_flush(bench)
    store_and_flush(bench, LINE + 64)
    assert bench.store(0, SECRET)
    flip_bit(bench, LINE)
    flip_bit(bench, LINE + 64)
    assert bench.load(LINE) is None
    assert bench.load(0) is None
    assert not bench.store(0, SECRET)
    assert bench.load(LINE + 64, fetch=True) is None
    assert bench.violation == ViolationRecord(LINE, Access.LOAD, Cause.MISMATCH)
    assert bench.key == bytes(16)
    assert not bench.get(bench.path.entropy.ready)
    bench.restart()
    assert bench.violation is None
    assert bench.load(LINE) == bytes(4)


class TrippableLock(Lock):
    """The real lock, with an additional `trip` input that triggers it in any cycle."""

    def __init__(self):
        self.trip = Signal()
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        m.submodules.real = real = Lock()
        wiring.connect(m, wiring.flipped(self), real)
        m.d.comb += real.mismatch.eq(self.mismatch | self.trip)
        return m


class TrippablePath(MemoryPath):
    """Drives the lock's `trip` from `bus.bte`, which the bench does not otherwise use."""

    def elaborate(self, platform):
        m = super().elaborate(platform)
        m.d.comb += self.backend.lock.trip.eq(self.bus.bte != 0)
        return m


@pytest.mark.parametrize("stop", ["lock", "reset"])
def test_fail_stop_at_every_write_back_cycle(monkeypatch, stop):
    monkeypatch.setattr(engine, "Lock", TrippableLock)
    monkeypatch.setattr(bench_module, "MemoryPath", TrippablePath)
    bench, beats_written = MemoryBench(TINY), set()
    bench.set_dram_logging()
    for delay in range(140):
        bench.restart()
        bench.dram[:] = bytes(len(bench.dram))
        expected = seal_line(bench.key, LINE, 1, SECRET)
        bench.store(LINE, SECRET)
        evict_line(bench, LINE)
        bench.run(delay)
        if stop == "lock":
            bench.set(bench.path.bus.bte, 1)
            bench.run(1)
            bench.set(bench.path.bus.bte, 0)
        else:
            bench.restart()
        bench.run(300)
        written = 2 * sum(entry.kind == LogEntryKind.WRITE for entry in bench.drain_log())
        assert read_text_and_tag(bench, LINE) == expected[:written].ljust(80, b"\0")
        beats_written.add(written // 2)
    assert beats_written == set(range(41))


def test_access_fails_before_key_is_drawn(bench):
    bench.restart(with_key=False)
    bench.run(3000)
    assert bench.load(LINE) is None
    assert not bench.store(LINE, SECRET)
    assert (bench.violation, bench.get(bench.path.ready)) == (None, 0)
    bench.supply_key()
    assert bench.load(LINE) == bytes(4)


def test_key_is_not_exposed_without_taps():
    path = MemoryPath(TINY)
    Fragment.get(path, None)
    assert set(path.signature.members).isdisjoint({"taps", "contents"})
    assert max(len(port) for _, _, port in path.signature.flatten(path) if isinstance(port, Signal)) <= 32


def test_out_of_range_access_gets_bus_error_without_side_effects(bench):
    bench.set_dram_logging()
    for address in (LAYOUT.data_bytes, LAYOUT.tags_offset, (4 << TINY.bus_address_bits) - 4):
        assert bench.load(address) is None
        assert not bench.store(address, b"\xff" * 4)
    bench.flush()
    assert (list(bench.drain_log()), bench.violation) == ([], None)
    assert bench.load(LAYOUT.data_bytes - 4) == bytes(4)
