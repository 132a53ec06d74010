"""The weaker schemes must work as memories, and miss exactly the attacks that they do not cover."""

from dataclasses import replace

import pytest

from liteseal.boards.catalog import resolve_target
from liteseal.cores.memory.dump import iter_written_lines
from liteseal.cores.memory.layout import LINE_BYTES, Layout
from liteseal.sim.soak.bench import MemoryBench
from liteseal.sim.soak.traffic import SoakTest
from liteseal.soc.config import SoCConfig
from liteseal.soc.export import CORES, export_files
from liteseal.support.errors import InputError
from liteseal.support.sizes import GIB, KIB
from tests.cores.memory.helpers import TINY, flip_bit, generate_pattern

WEAKER_SCHEMES = ("authenticated", "encrypted")


@pytest.fixture(scope="module", params=WEAKER_SCHEMES)
def scheme_bench(request):
    return MemoryBench(replace(TINY, layout=Layout(192 * KIB), scheme=request.param))


def store_and_dump(bench, data):
    assert bench.store(0, data)
    bench.flush()
    return bytes(bench.dram)


@pytest.mark.slow
def test_soak_matches_reference_model(scheme_bench):
    scheme_bench.restart()
    scheme_bench.drain_sealed_nonces()
    counts = SoakTest(scheme_bench, seed=1).run(3000)
    assert counts["overflows"] and counts["timestamp_misses"]


@pytest.mark.slow
def test_full_dram_replay_is_undetected(scheme_bench):
    scheme_bench.restart()
    old = store_and_dump(scheme_bench, generate_pattern(1))
    assert generate_pattern(1) not in old
    store_and_dump(scheme_bench, generate_pattern(2))
    scheme_bench.dram[:] = old
    assert scheme_bench.load(0, LINE_BYTES) == generate_pattern(1)


@pytest.mark.slow
def test_bit_flip_is_detected_only_with_tags(scheme_bench):
    scheme_bench.restart()
    store_and_dump(scheme_bench, bytes(LINE_BYTES))
    flip_bit(scheme_bench, 0)
    assert scheme_bench.load(0) == (None if scheme_bench.parameters.line_tags else b"\1\0\0\0")


@pytest.mark.slow
def test_dump_recovers_nonce(scheme_bench):
    scheme_bench.restart()
    store_and_dump(scheme_bench, generate_pattern(1))
    lines = iter_written_lines(
        scheme_bench.parameters,
        scheme_bench.key,
        scheme_bench.root,
        store_and_dump(scheme_bench, generate_pattern(2)),
    )
    assert [line.nonce for line in lines] == [(2).to_bytes(12, "big")]


@pytest.mark.parametrize("scheme", WEAKER_SCHEMES)
def test_treeless_scheme_has_one_level_in_dram(scheme):
    memory = SoCConfig(scheme=scheme, dram_bytes=GIB).memory
    assert memory.layout.root_level == 2
    assert memory.onchip_bytes["tags"] == (8 * KIB if scheme == "authenticated" else 0)


@pytest.mark.parametrize("scheme", WEAKER_SCHEMES)
def test_boards_and_exports_reject_weaker_schemes(scheme):
    with pytest.raises(InputError, match="simulation only"):
        resolve_target("ulx3s", options={"scheme": scheme})
    for core in CORES:
        with pytest.raises(InputError, match="simulation only"):
            export_files(core, SoCConfig(scheme=scheme))
