"""The scrubber verifies unread lines at the configured interval, and yields to CPU accesses."""

from itertools import pairwise

import pytest

from liteseal.cores.memory.events import Event
from liteseal.cores.memory.interfaces import Access, Cause
from liteseal.sim.soak.bench import LogEntryKind, ViolationRecord
from tests.cores.memory.helpers import LAYOUT, MAX_MINOR, drain_seals, flip_bit, generate_pattern, write_back

pytestmark = pytest.mark.slow

LINES = [0, 0x40, 0x1FC0, 0x123440, LAYOUT.data_bytes - 64]


def write_lines(bench):
    for line in LINES:
        assert bench.store(line, generate_pattern(line))
    bench.flush()
    bench.drain_sealed_nonces()


def run_scrub_round(bench, interval=1):
    """Scrub with `interval` until the round ends or the engine locks."""
    control = bench.path.pace
    bench.set(control.interval, interval)
    rounds = bench.get(control.rounds)
    for _ in range(5000):
        if bench.violation or bench.get(control.rounds) != rounds:
            return bench.set(control.interval, 0)
        bench.run(min(interval + 20, 100))
    raise AssertionError(f"timeout: the scrub round with interval={interval} did not end")


def test_round_reads_each_written_line_once_at_interval(ecc_bench):
    write_lines(ecc_bench)
    ecc_bench.set_dram_logging()
    run_scrub_round(ecc_bench, interval=700)
    log = list(ecc_bench.drain_log())
    assert {entry.kind for entry in log} == {LogEntryKind.READ}
    line_reads = [entry for entry in log if entry.offset < LAYOUT.data_bytes and entry.offset % 64 == 0]
    assert [entry.offset for entry in line_reads] == LINES
    assert min(later.cycle - earlier.cycle for earlier, later in pairwise(line_reads)) > 700


def test_zero_interval_disables_scrubber(ecc_bench):
    write_lines(ecc_bench)
    ecc_bench.set_dram_logging()
    ecc_bench.run(30_000)
    assert not list(ecc_bench.drain_log())


@pytest.mark.parametrize("line", LINES)
def test_scrubber_detects_tampering_in_unread_line(ecc_bench, line):
    write_lines(ecc_bench)
    ecc_bench.dram[line : line + 2] = bytes(byte ^ 1 for byte in ecc_bench.dram[line : line + 2])
    run_scrub_round(ecc_bench)
    assert ecc_bench.violation == ViolationRecord(line, Access.PATROL, Cause.MISMATCH)


@pytest.mark.parametrize("start", [LINES[3], *LAYOUT.get_timestamp_path(LINES[3])])
def test_scrubber_repairs_errors_before_they_accumulate(ecc_bench, start):
    write_lines(ecc_bench)
    # More rounds than a minor has values, so that one repair causes an overflow.
    for byte in range(MAX_MINOR + 1):
        flip_bit(ecc_bench, start + byte)
        run_scrub_round(ecc_bench)
        assert ecc_bench.read_counter(Event.CORRECTIONS) > byte
    assert ecc_bench.read_counter(Event.OVERFLOWS) >= 1
    sealed = drain_seals(ecc_bench)
    assert len(set(sealed)) == len(sealed)
    assert [ecc_bench.load(line, 64) for line in LINES] == [generate_pattern(line) for line in LINES]


@pytest.mark.parametrize("minor", [1, MAX_MINOR])
@pytest.mark.parametrize("storing", [False, True])
def test_access_at_every_cycle_of_repair(ecc_bench, minor, storing):
    write_back(ecc_bench, 0, generate_pattern(0), count=minor)
    ecc_bench.flush()
    flip_bit(ecc_bench, 5)
    ecc_bench.set(ecc_bench.path.pace.interval, 1)
    ecc_bench.save_snapshot()
    for delay in range(900):
        ecc_bench.restore_snapshot()
        ecc_bench.run(delay)
        if storing:
            assert ecc_bench.store(0, b"word")
            ecc_bench.flush()
        assert ecc_bench.load(0, 64) == (
            b"word" + generate_pattern(0)[4:] if storing else generate_pattern(0)
        )
    assert ecc_bench.read_counter(Event.CORRECTIONS) >= 1


def test_scrubbing_unwritten_memory_has_no_overhead(ecc_bench):
    def measure_miss_cycles(interval, delay):
        ecc_bench.restore_snapshot()
        ecc_bench.set(ecc_bench.path.pace.interval, interval)
        ecc_bench.run(delay, ecc_bench.path.busy)
        assert not ecc_bench.get(ecc_bench.path.busy)
        start_cycle = ecc_bench.state.cycles
        ecc_bench.load(0x5000)
        return ecc_bench.state.cycles - start_cycle

    ecc_bench.save_snapshot()
    assert {measure_miss_cycles(1, delay) for delay in range(30)} == {measure_miss_cycles(0, 0)}
