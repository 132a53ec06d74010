"""Checkpoints on the RTL. `measure_windows` itself checks the registers, and the engine checks every seal."""

import zlib
from dataclasses import replace
from pathlib import Path

import pytest

from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.sim import verilator
from liteseal.sim.runs import Run
from liteseal.sim.sampling import memory_path
from liteseal.sim.sampling.plan import SampleWindow
from liteseal.sim.sampling.recording import NotSampleableError, record_run
from liteseal.sim.sampling.windows import measure_windows
from liteseal.soc.config import SoCConfig
from liteseal.support.sizes import KIB, MIB
from tests.sim.helpers import compile_source

pytestmark = pytest.mark.slow

PROTECTED, UNPROTECTED = SoCConfig(), SoCConfig(protection=False)
SMALL = SoCConfig(accelerators=())
VARIANTS = {
    "encrypted": SMALL.replace(scheme="encrypted", ways=1, cache_bytes=2 * KIB, minor_bits=3),
    "authenticated": SMALL.replace(scheme="authenticated", tag_bits=96, ways=2, minor_bits=12),
    "deep-tree": SMALL.replace(
        timestamp_bytes=KIB, tag_bits=64, minor_bits=4, sdram_module="MT41K64M16", port_bits=128
    ),
    "onchip": SMALL.replace(timestamps="onchip", tag_cache_bytes=0, dram_bytes=2 * MIB),
    "early-restart": SMALL.replace(protection=False, early_restart=True, cache_bytes=32 * KIB),
}


def create_run(stdin=bytes(range(12))):
    elf = compile_program(["mixed.c"], cwd=Path(__file__).parent)
    return Run(elf, stdin=stdin, seed=1, instruction_clock=True)


def split_into_windows(positions, length):
    return [
        SampleWindow(start, min(length, positions.stop - start), min(start, 300))
        for start in positions[::length]
    ]


@pytest.mark.parametrize(
    "config",
    [
        pytest.param(PROTECTED, id="protected"),
        pytest.param(UNPROTECTED, id="unprotected"),
        pytest.param(UNPROTECTED.replace(stock=True), id="stock"),
        *(pytest.param(config, id=name, marks=pytest.mark.sampling) for name, config in VARIANTS.items()),
    ],
)
def test_adjacent_windows_sum_to_the_exact_run(config):
    run = create_run()
    exact, recording = verilator.run(config, run), record_run(config, run)
    assert (recording.result.stdout, recording.result.exit) == (exact.stdout, 3)
    assert recording.result.instructions == exact.instructions
    windows = split_into_windows(recording.replay.positions, 1009)
    results = measure_windows(config, recording.replay, windows, seed=2).values()
    assert sum(result.instructions for result in results) == exact.instructions
    for name in ("cycles", "fills", "writebacks", "instruction_misses", "data_misses"):
        assert sum(getattr(result, name) for result in results) == pytest.approx(getattr(exact, name), 0.02)
    for name in ("tag_misses", "timestamp_misses", "overflows"):
        total = sum(result.counters.get(name, 0) for result in results)
        assert total == pytest.approx(exact.counters.get(name, 0), rel=0.1, abs=4), name


def test_overflow_falls_in_the_predicted_window():
    recording = record_run(PROTECTED, create_run(bytes(130)))
    extra_cycles = recording.predictions[:, 1].copy()
    extra_cycles[:20] = 0
    start = 1024 * int(extra_cycles.argmax())
    windows = [SampleWindow(start, 1024, 64), SampleWindow(start - 40 * 1024, 1024, 64)]
    results = measure_windows(PROTECTED, recording.replay, windows, seed=1)
    assert [results[window].counters["overflows"] > 0 for window in windows] == [True, False]


def test_wrong_seal_is_reported(monkeypatch):
    recording = record_run(PROTECTED, create_run())
    describe_tags = memory_path._describe_tags
    monkeypatch.setattr(
        memory_path, "_describe_tags", lambda memory: describe_tags(memory) | {"tag_bytes": 15}
    )
    window = SampleWindow(recording.replay.positions.stop - 5000, 2000, 0)
    with pytest.raises(NotSampleableError, match="the engine locked"):
        measure_windows(PROTECTED, recording.replay, [window], seed=1)


def test_diverging_registers_are_reported():
    run = Run(
        compile_source("""int main(void) {
            /* Without fence.i, the CPU executes the old instruction from its cache. */
            __asm__ volatile("li t0, 2000; la t1, 1f; lw t2, 2f; j 1f; 2: li t3, 2; .balign 32\\n"
                             "1: li t3, 1; sw t2, 0(t1); li t4, 0x100000; xor t2, t2, t4; addi t0, t0, -1;"
                             "xor t5, t5, t3; add t6, t6, t3; bnez t0, 1b"
                             ::: "t0", "t1", "t2", "t3", "t4", "t5", "t6");
        }""")
    )
    with pytest.raises(NotSampleableError, match=r"x\d+ is 0x\w+ in the RTL and 0x\w+ in the interpreter"):
        measure_windows(UNPROTECTED, record_run(UNPROTECTED, run).replay, [SampleWindow(500, 999, 0)], seed=1)


def test_replay_with_other_input_is_reported():
    replay = record_run(UNPROTECTED, create_run(b"@@@@@@@@")).replay
    replies = zlib.compress(zlib.decompress(replay.replies).replace(b"@@@@@@@@", b"@A@A@A@A"))
    with pytest.raises(NotSampleableError, match="depends on the SoC"):
        measure_windows(UNPROTECTED, replace(replay, replies=replies), [SampleWindow(0, 10, 0)], seed=1)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("liteseal_cycles()", "reads a cycle or event counter"),
        ("liteseal_counter(0)", "reads a cycle or event counter"),
        ("liteseal_flush()", "flushes the cache"),
        ("CSR(CSR_TIMER0_EN) = 1", "uses a timer"),
    ],
)
def test_timing_dependent_program_is_rejected(statement, cause):
    with pytest.raises(NotSampleableError, match=cause):
        record_run(PROTECTED, Run(compile_source(f"int main(void) {{ {statement}; }}")))
