import random
import re
from dataclasses import replace

import pytest

from liteseal.sim.soak.adversary import measure_max_miss_latency
from liteseal.sim.soak.bench import MemoryBench
from liteseal.sim.soak.campaign import CAMPAIGN_DESIGNS, FaultKind, FaultOutcome, _Checkpoint, run_campaign
from liteseal.sim.soak.reference import ModelMismatchError
from liteseal.sim.soak.traffic import DESIGNS, SoakTest, run_soak

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("width", DESIGNS)
def test_memory_path_matches_model(width):
    counts = run_soak(DESIGNS[width], 4000, seed=1)
    assert min(counts["resets"], counts["flushes"]) >= 5
    assert min(counts["overflows"], counts["timestamp_misses"]) >= 100
    assert (counts["corrections"] >= 100) == DESIGNS[width].correction


def test_unprotected_path_matches_model():
    assert run_soak(replace(DESIGNS[16], protection=False), 4000, seed=1)["writebacks"] >= 900


def test_soak_detects_unmodelled_store():
    bench = MemoryBench(DESIGNS[16])
    traffic = SoakTest(bench, seed=1, resets=False)
    bench.store(0x12340, b"oops")
    with pytest.raises(ModelMismatchError):
        traffic.run(100)


@pytest.mark.parametrize(("width", "overflows"), [(16, False), (32, True), (256, True)])
def test_miss_latency_is_within_bound(width, overflows):
    # Where the minors are 3 bits wide anyway, a few accesses overflow none of them.
    measurement = measure_max_miss_latency(DESIGNS[width], overflows, 1000 if overflows else 8, seed=1)
    assert measurement.max_observed_cycles <= measurement.bound_cycles
    # The traffic was effective: some miss waited for a whole block to be resealed, or for a tree traversal.
    assert measurement.max_observed_cycles > (31 * 100 if overflows else 130)


def test_command_reports_counts(cli):
    process = cli("soak", "--width", "16", "--operations", "1234")
    assert process.returncode == 0
    assert b"1,234" in process.stdout
    assert b"no nonce sealed twice" in process.stdout


def test_campaign_outcomes():
    without_correction, with_correction = (
        run_campaign(correction, range(4), 1000, seed=1) for correction in (False, True)
    )
    assert without_correction.total() == with_correction.total() == 1000
    assert {outcome for _, outcome in without_correction} == {FaultOutcome.DETECTED, FaultOutcome.HARMLESS}
    assert {outcome for _, outcome in with_correction} == {
        FaultOutcome.DETECTED,
        FaultOutcome.HARMLESS,
        FaultOutcome.CORRECTED,
    }
    assert min(without_correction[fault, FaultOutcome.DETECTED] for fault in FaultKind) >= 20
    assert (
        min(
            with_correction[fault, FaultOutcome.CORRECTED]
            for fault in (FaultKind.ONE_BIT, FaultKind.ONE_BYTE)
        )
        >= 50
    )
    assert not any(
        with_correction[fault, FaultOutcome.CORRECTED] for fault in (FaultKind.RELOCATION, FaultKind.REPLAY)
    )


def test_multi_byte_errors_are_never_corrected_when_idle():
    bench = MemoryBench(CAMPAIGN_DESIGNS[True], seed=1)
    checkpoint = _Checkpoint(bench, random.Random(1))
    bench.set(bench.path.pace.interval, 0)
    bench.run(20_000)
    bench.save_snapshot()
    outcomes = [checkpoint.inject_fault() for _ in range(1000)]
    multi_byte_outcomes = {
        outcome for fault, outcome in outcomes if fault in (FaultKind.TWO_BYTES, FaultKind.MANY_BYTES)
    }
    assert multi_byte_outcomes == {FaultOutcome.DETECTED, FaultOutcome.HARMLESS}


def test_command_runs_requested_injection_count(cli):
    process = cli("soak", "--injections", "301")
    assert process.returncode == 0
    (total,) = (row for row in process.stdout.decode().splitlines() if "all" in row.split())
    assert sum(map(int, re.findall(r"\d+", total))) == 301


def test_command_rejects_unused_options(cli):
    process = cli("soak", "--lanes", "2")
    assert (process.returncode, process.stderr.count(b"\n")) == (2, 1)
    assert b"--lanes needs --latency" in process.stderr
