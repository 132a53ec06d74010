"""Recovers the nonce of every written line in a DRAM image, given the on-chip key and root."""

from collections.abc import Iterator
from dataclasses import dataclass

from amaranth.lib.data import StructLayout
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from liteseal.cores.memory.engine.block_mover import get_stored_row_layout
from liteseal.cores.memory.engine.timestamps import ROOT_ROW
from liteseal.cores.memory.layout import ARITY, LINE_BYTES
from liteseal.cores.memory.parameters import MemoryParameters

_FIRST_PAD_COUNTER = (2).to_bytes(4, "big")


@dataclass(frozen=True)
class WrittenLine:
    data_offset: int
    tag_offset: int
    nonce: bytes


def iter_written_lines(
    parameters: MemoryParameters, key: bytes, root: bytes, dram: bytes
) -> Iterator[WrittenLine]:
    """Yield the written data lines of `dram`, a flushed image or its mmap, in address order.

    `root` holds the root's blocks in the format of the simulator's tap. No tag is verified.
    """
    layout = parameters.layout

    def walk_block(level: int, index: int, block: bytes) -> Iterator[WrittenLine]:
        major, minors = _unpack_counters(
            block, ROOT_ROW if level == layout.root_level else get_stored_row_layout(layout)
        )
        for child, minor in enumerate(minors, index * ARITY):
            if minor == 0:
                continue
            offset = layout.get_offset(level - 1, child)
            nonce = offset.to_bytes(4, "big") + (major << parameters.minor_bits | minor).to_bytes(8, "big")
            if level == 1:
                yield WrittenLine(offset, layout.get_tag_offset(offset), nonce)
                continue
            stored = dram[offset : offset + layout.counter_bytes]
            pads = Cipher(algorithms.AES(key), modes.CTR(nonce + _FIRST_PAD_COUNTER)).decryptor()
            yield from walk_block(level - 1, child, pads.update(stored) if parameters.block_tags else stored)

    for index in range(layout.level_lines[-1]):
        yield from walk_block(layout.root_level, index, root[index * LINE_BYTES : (index + 1) * LINE_BYTES])


def _unpack_counters(block: bytes, row_layout: StructLayout) -> tuple[int, list[int]]:
    size = row_layout.size // 8
    rows = [
        row_layout.from_bits(int.from_bytes(block[start : start + size], "little"))
        for start in range(0, len(block), size)
    ]
    major = sum(unpacked.major << row_layout["major"].width * index for index, unpacked in enumerate(rows))
    return major, [minor for unpacked in rows for minor in unpacked.minors]
