"""Computes the parameters of `memory_path.h` and `dram_image.h` from a SoC's configuration."""

from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from liteseal.cores.memory.engine.tag_prefetcher import CODE_PREFETCH_LINES, DATA_PREFETCH_LINES
from liteseal.cores.memory.engine.timestamps import compute_slot
from liteseal.cores.memory.layout import LINE_BYTES, MINOR_BITS, WIDE_MINOR_BITS
from liteseal.cores.memory.parameters import TAG_WAYS, MemoryParameters
from liteseal.soc.config import SoCConfig

# The minimum line of LiteX's L2 cache, and the bits of its tag and its set index together.
_STOCK_LINE_BYTES = 16
_STOCK_LINE_BITS = 30


def write_parameters(config: SoCConfig, directory: Path, numbers: Mapping[str, int]) -> None:
    """Write the files that `parameters.h` reads: the description of `config`, and further `numbers`."""
    memory = config.memory
    numbers = {**numbers, **_describe_cache(config), **_describe_tags(memory), **_describe_timestamps(memory)}
    lines = (f"{name} {int(value)}\n" for name, value in numbers.items())
    (directory / "parameters.txt").write_text("".join(lines))
    for name, table in _build_tables(memory).items():
        table.tofile(directory / f"{name}.bin")


def _log2(power_of_two: int) -> int:
    return power_of_two.bit_length() - 1


def _describe_cache(config: SoCConfig) -> dict[str, int]:
    line_bytes = max(_STOCK_LINE_BYTES, config.port_bits // 8) if config.stock else LINE_BYTES
    ways = 1 if config.stock else config.ways
    sets = config.cache_bytes // line_bytes // ways
    line_bits = _STOCK_LINE_BITS if config.stock else config.memory.line_bits
    return {
        "stock": config.stock,
        "line_shift": _log2(line_bytes),
        "sets": sets,
        "ways": ways,
        "name_bits": max(line_bits - _log2(sets), 0),
    }


def _describe_tags(memory: MemoryParameters) -> dict[str, int]:
    stride = memory.layout.tag_stride
    sets = memory.tag_cache_bytes // stride // TAG_WAYS if memory.protection else 0
    return {
        "tag_bytes": memory.layout.tag_bits // 8,
        "tag_stride_bits": _log2(stride),
        "tag_sets": sets,
        "tag_ways": TAG_WAYS,
        "tag_name_bits": memory.offset_bits - _log2(stride * sets) if sets else 0,
        "code_prefetch_lines": CODE_PREFETCH_LINES,
        "data_prefetch_lines": DATA_PREFETCH_LINES,
    }


def _describe_timestamps(memory: MemoryParameters) -> dict[str, int]:
    layout = memory.layout
    numbers = {
        "root_level": layout.root_level if memory.protection else 0,
        "root_saturates": layout.root_level > 1 and not memory.block_tags,
        "minor_bits": memory.minor_bits,
        "root_minor_bits": memory.root_minor_bits,
        "stored_minor_bits": WIDE_MINOR_BITS if layout.wide_minors else MINOR_BITS,
        "major_bits": memory.major_bits,
        "block_index_bits": (layout.level_lines[1] - 1).bit_length(),
        "timestamp_slots": sum(memory.timestamp_slots[:-1]) if memory.protection else 0,
    }
    for level, member_count in enumerate(layout.level_lines):
        numbers[f"blocks_{level}"] = member_count
        numbers[f"text_bytes_{level}"] = layout.counter_bytes if level else LINE_BYTES
    return numbers


def _build_tables(memory: MemoryParameters) -> dict[str, NDArray[np.uint32]]:
    """Return the DRAM offsets and the cache slots of the members of each level, by their index."""
    layout, empty = memory.layout, np.empty(0, np.uint32)
    tables = {"tag_offsets_0": empty}
    first_slots = list(accumulate(memory.timestamp_slots, initial=0))
    for level, member_count in enumerate(layout.level_lines[:-1] if memory.protection else ()):
        indices = np.arange(member_count, dtype=np.uint32)
        tables[f"text_offsets_{level}"] = offsets = layout.get_offset(level, indices)
        if level:
            tables[f"tag_offsets_{level}"] = (
                layout.get_block_tag_offset(offsets) if memory.block_tags else empty
            )
            slots = compute_slot(indices, memory.timestamp_slots[level - 1], member_count)
            tables[f"slots_{level}"] = first_slots[level - 1] + slots
        elif memory.line_tags:
            tables["tag_offsets_0"] = layout.get_line_tag_offset(offsets)
    return tables
