from itertools import pairwise, product

import pytest

from liteseal.cores.memory.engine.timestamps import compute_slot
from liteseal.cores.memory.layout import ARITY, LINE_BYTES, Layout
from liteseal.soc.config import OPTIONS, SoCConfig
from liteseal.support.sizes import KIB, MIB

SIZES = [MIB << bits for bits in range(3, 11)]


@pytest.mark.parametrize("dram_bytes", SIZES)
@pytest.mark.parametrize(("tag_bits", "share"), [(128, 0.75), (96, 0.75), (64, 0.84)])
def test_usable_fraction_and_onchip_timestamp_size(dram_bytes, tag_bits, share):
    config = SoCConfig(dram_bytes=dram_bytes, tag_bits=tag_bits)
    assert config.layout.data_bytes >= share * dram_bytes
    assert config.layout.end <= dram_bytes
    # Initialization sweeps only these, so its duration does not grow with DRAM either.
    assert config.memory.onchip_bytes["timestamps"] <= 32 * KIB


@pytest.mark.parametrize("dram_bytes", SIZES)
def test_stack_and_code_use_disjoint_timestamp_slots(dram_bytes):
    config, block_bytes = SoCConfig(dram_bytes=dram_bytes), ARITY * LINE_BYTES
    slots, end = config.memory.timestamp_slots[0], config.layout.data_bytes // block_bytes
    code = {compute_slot(block, slots, end) for block in range(128 * KIB // block_bytes)}
    stack = {compute_slot(block, slots, end) for block in range(end - 16 * KIB // block_bytes, end)}
    assert (len(code), len(stack), code & stack) == (64, 8, set())


def test_default_layout_keeps_level_2_on_chip_within_budget():
    config = SoCConfig()
    assert len(config.layout.get_timestamp_path(0)) == 1
    assert config.memory.onchip_bytes["timestamps"] + config.memory.onchip_bytes["tags"] <= 27_456
    assert config.layout.data_bytes == 25_952_256


@pytest.mark.parametrize("dram_bytes", SIZES)
@pytest.mark.parametrize("tag_bits", [64, 128])
def test_timestamp_options_keep_usable_size_and_storage_limit(dram_bytes, tag_bits):
    default = SoCConfig(dram_bytes=dram_bytes, tag_bits=tag_bits)
    for storage, minor_bits in product(OPTIONS["timestamp_bytes"].choices, (2, 10, 14)):
        config = default.replace(timestamp_bytes=storage, minor_bits=minor_bits)
        assert config.layout.data_bytes == default.layout.data_bytes
        assert config.layout.end <= dram_bytes
        assert config.memory.onchip_bytes["timestamps"] <= storage


@pytest.mark.parametrize("wide_minors", [False, True])
@pytest.mark.parametrize("tag_bits", [64, 96, 128])
def test_lines_blocks_and_tags_do_not_overlap(tag_bits, wide_minors):
    layout = Layout(192 * KIB, tag_bits, root_bytes=LINE_BYTES, wide_minors=wide_minors)
    data = range(0, layout.data_bytes, LINE_BYTES)
    blocks = {block for line in data for block in layout.get_timestamp_path(line)}
    texts = [(line, LINE_BYTES) for line in data] + [(block, layout.counter_bytes) for block in blocks]
    tags = [(layout.get_tag_offset(start), tag_bits // 8) for start, _ in texts]
    pieces = sorted([*texts, *tags, (layout.end, 0)])
    assert all(start + size <= following for (start, size), (following, _) in pairwise(pieces))
    assert pieces[-1] == (layout.end, 0)
    for (start, size), (tag, _) in zip(texts, tags, strict=True):
        assert (
            layout.get_offset(*layout.find_level_and_index(start + size - 1))
            == layout.get_offset(*layout.find_level_and_index(tag))
            == start
        )


def test_onchip_timestamps_have_no_level_in_dram():
    config = SoCConfig(timestamps="onchip", protected_bytes=MIB)
    assert config.layout.get_timestamp_path(0) == []
    assert config.memory.onchip_bytes["timestamps"] == 512 * (50 + 32 * 10) // 8
