"""Mutation tests: each mutant of the RTL is corrupted by an attack that the original design detects.

A model is slow to compile, so one model contains all five mutations. Each patched part of the RTL disables
its countermeasure while `MUTATION_SELECT` has the value of its `Mutation`.
"""

import enum
from unittest.mock import Mock

import pytest
from amaranth import Module, Mux, Signal
from amaranth.lib import wiring

from liteseal.attacks.plan import get_part_ranges
from liteseal.attacks.scenario import PARTS, Outcome
from liteseal.cores.memory.engine import cipher, gcm, sequencer
from liteseal.cores.memory.engine import core as engine
from liteseal.cores.memory.engine.key import KeyUnit
from liteseal.cores.memory.engine.lock import Lock
from liteseal.cores.memory.events import Event
from liteseal.cores.memory.interfaces import Access
from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.cores.memory.path import MemoryPath
from liteseal.sim.soak import bench as soak_bench
from liteseal.soc.config import SoCConfig

pytestmark = pytest.mark.slow

# One level of the tree in DRAM, and a small engine.
CONFIG = SoCConfig().with_options(
    {
        "protected-size": "192K",
        "cache": "2K",
        "lanes": 1,
        "digit-bits": 32,
        "tag-cache": 512,
        "timestamp-storage": "1K",
    }
)
BALANCE, RICH_BALANCE = 0x1000, 0x1040
OLD, NEW = (1000).to_bytes(4, "little"), (100).to_bytes(4, "little")


def get_dram_slices(address, parts):
    lines = range(address // LINE_BYTES, address // LINE_BYTES + 1)
    ranges = [byte_range for part in parts for byte_range in get_part_ranges(part, lines, CONFIG)]
    return [slice(byte_range.offset, byte_range.offset + byte_range.size) for byte_range in ranges]


def record_line(bench, address, parts=("data", "tag")):
    return [bench.dram[dram_slice] for dram_slice in get_dram_slices(address, parts)]


def restore_line(bench, address, saved, parts=("data", "tag")):
    for dram_slice, content in zip(get_dram_slices(address, parts), saved, strict=True):
        bench.dram[dram_slice] = content


def store_and_flush(bench, address, value):
    assert bench.store(address, value)
    bench.flush()


def inject_spoofing(bench):
    store_and_flush(bench, BALANCE, NEW)
    bench.dram[BALANCE] ^= 1


def inject_relocation(bench):
    store_and_flush(bench, BALANCE, NEW)
    store_and_flush(bench, RICH_BALANCE, OLD)
    restore_line(bench, BALANCE, record_line(bench, RICH_BALANCE))


def inject_replay(bench):
    store_and_flush(bench, BALANCE, OLD)
    saved = record_line(bench, BALANCE)
    store_and_flush(bench, BALANCE, NEW)
    restore_line(bench, BALANCE, saved)


def inject_replay_with_forged_timestamp(bench):
    """A block is encrypted with a pad, so flipping its bits turns a known timestamp into an older one."""
    store_and_flush(bench, BALANCE, OLD)
    saved = record_line(bench, BALANCE)
    store_and_flush(bench, BALANCE, NEW)
    restore_line(bench, BALANCE, saved)
    # The balance is its block's first line, whose minor counter is in the lowest bits.
    bench.dram[CONFIG.layout.get_timestamp_path(BALANCE)[0]] ^= 2 ^ 1


def inject_replay_after_reset(bench):
    store_and_flush(bench, BALANCE, OLD)
    saved = record_line(bench, BALANCE, PARTS)
    bench.restart()
    store_and_flush(bench, BALANCE, NEW)
    restore_line(bench, BALANCE, saved, PARTS)


def run_attack(bench, attack):
    bench.restart()
    attack(bench)
    loaded = bench.load(BALANCE)
    return Outcome.DETECTED if loaded is None else Outcome.HARMLESS if loaded == NEW else Outcome.CORRUPTED


def wrap_component(component, rewire):
    """Returns a subclass of `component` with the connections that `rewire` overrides."""

    class Mutant(component):
        def elaborate(self, platform):
            m = Module()
            m.submodules.inner = inner = component()
            wiring.connect(m, wiring.flipped(self), inner)
            rewire(m, self, inner)
            return m

    return Mutant


class Mutation(enum.IntEnum):
    NONE = 0
    NO_TAG_COMPARISON = 1
    NO_ADDRESS_IN_NONCE = 2
    NO_TIMESTAMP_INCREMENT = 3
    NO_TREE_CHECK = 4
    NO_REKEY_AT_RESET = 5


ATTACKS = {
    Mutation.NO_TAG_COMPARISON: inject_spoofing,
    Mutation.NO_ADDRESS_IN_NONCE: inject_relocation,
    Mutation.NO_TIMESTAMP_INCREMENT: inject_replay,
    Mutation.NO_TREE_CHECK: inject_replay_with_forged_timestamp,
    Mutation.NO_REKEY_AT_RESET: inject_replay_after_reset,
}
ALL_MUTATIONS = pytest.mark.parametrize("mutation", ATTACKS, ids=lambda mutation: mutation.name.lower())
MUTATION_SELECT = Signal(Event, name="counter_select")


class SwitchablePath(MemoryPath):
    """Exposes `MUTATION_SELECT` through `counter_select`, an input port that these tests do not use."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.counter_select = MUTATION_SELECT


def select_mutant(mutation, original, mutant):
    return Mux(mutation == MUTATION_SELECT, mutant, original)


def ignore_timestamp_blocks(m, outer, inner):
    in_data = outer.mismatch & (outer.access != Access.TIMESTAMP)
    m.d.comb += inner.mismatch.eq(select_mutant(Mutation.NO_TREE_CHECK, outer.mismatch, in_data))


def use_constant_key(m, outer, inner):
    m.d.comb += inner.entropy.payload.eq(
        select_mutant(Mutation.NO_REKEY_AT_RESET, outer.entropy.payload, 0x5EA1_ED01)
    )


@pytest.fixture(scope="module")
def bench():
    is_mismatch, build_nonce, increment_minor = cipher.is_mismatch, gcm.build_nonce, sequencer.increment_minor

    def compare_tags(*tags):
        return select_mutant(Mutation.NO_TAG_COMPARISON, is_mismatch(*tags), 0)

    def build_mutant_nonce(offset, timestamp):
        return build_nonce(select_mutant(Mutation.NO_ADDRESS_IN_NONCE, offset, 0), timestamp)

    def increment_mutant_minor(minor):
        return select_mutant(Mutation.NO_TIMESTAMP_INCREMENT, increment_minor(minor), 1)

    replacements = [
        (cipher, "is_mismatch", compare_tags),
        (gcm, "build_nonce", build_mutant_nonce),
        (sequencer, "increment_minor", increment_mutant_minor),
        (engine, "Lock", wrap_component(Lock, ignore_timestamp_blocks)),
        (engine, "KeyUnit", wrap_component(KeyUnit, use_constant_key)),
        (soak_bench, "MemoryPath", SwitchablePath),
    ]
    spies = {name: Mock(wraps=replacement) for _, name, replacement in replacements}
    with pytest.MonkeyPatch.context() as patch:
        for module, name, _ in replacements:
            patch.setattr(module, name, spies[name])
        mutant_bench = soak_bench.MemoryBench(CONFIG.memory)
    assert [name for name, spy in spies.items() if not spy.called] == []
    return mutant_bench


@ALL_MUTATIONS
def test_original_design_detects_attack(bench, mutation):
    bench.set(MUTATION_SELECT, Mutation.NONE)
    assert run_attack(bench, ATTACKS[mutation]) == Outcome.DETECTED


@ALL_MUTATIONS
def test_mutant_is_corrupted(bench, mutation):
    bench.set(MUTATION_SELECT, mutation)
    # The mutant still works as a memory, so only the attack distinguishes it from the original.
    assert run_attack(bench, lambda bench: store_and_flush(bench, BALANCE, NEW)) == Outcome.HARMLESS
    assert run_attack(bench, ATTACKS[mutation]) == Outcome.CORRUPTED
