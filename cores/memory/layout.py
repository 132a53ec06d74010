"""The DRAM address map of data, timestamp blocks and tags, shared by gateware, firmware and tools.

    | data lines | timestamp blocks, level 1 | level 2 | ... | one tag for each data line |

A data line is stored at its own address, and its tag in a region at the end. A timestamp block is followed
directly by its tag, so that one burst in one DRAM row fetches both.

Level 0 is the data. A block of level n + 1 holds the timestamps of 32 consecutive members of level n.
The last level, the root, stays on chip. The methods that take an `IntOrValue` accept Amaranth values
as well as integers, so the gateware does not duplicate this arithmetic.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from liteseal.support.sizes import KIB

type IntOrValue = Any

LINE_BYTES = 64
ARITY = 32
SIZE_STEP = 64 * KIB

# With minors this wide, a block's counters take 48 bytes, and with its tag it is as long as a line.
MINOR_BITS = 10
WIDE_MINOR_BITS = 14
MAJOR_BITS = 50
# A block is written back far less often than a line, so narrow minors suffice for a root above other blocks.
# This allows level 2 of a 32 MiB DRAM to be the root.
ROOT_MINOR_BITS = 6
ROOT_BLOCK_BYTES = -(-(MAJOR_BITS + ARITY * ROOT_MINOR_BITS) // 8)
ROOT_BYTES = 14 * KIB
# A tree with more blocks of level 1 than this keeps them in DRAM.
_MAX_LEAVES_AS_ROOT = 64


@dataclass(frozen=True)
class Layout:
    """The map of a DRAM with `data_bytes` of protected memory. Offsets are in bytes from its start.

    The tree grows until a level fits in `root_bytes`. `wide_minors` makes room in a block for minors of
    up to 14 bits instead of 10.
    """

    data_bytes: int
    tag_bits: int = 128
    tree: bool = True
    root_bytes: int = ROOT_BYTES
    wide_minors: bool = False

    @cached_property
    def level_lines(self) -> tuple[int, ...]:
        """The number of lines, and then of blocks in each level up to the root."""
        lines = self.data_bytes // LINE_BYTES
        counts = [lines, -(-lines // ARITY)]
        max_root_blocks = min(self.root_bytes // self.counter_bytes, _MAX_LEAVES_AS_ROOT)
        while self.tree and counts[-1] > max(max_root_blocks, 1):
            counts.append(-(-counts[-1] // ARITY))
            max_root_blocks = self.root_bytes // ROOT_BLOCK_BYTES
        return tuple(counts)

    @property
    def root_level(self) -> int:
        return len(self.level_lines) - 1

    @property
    def counter_bytes(self) -> int:
        """The length of a timestamp block without its tag."""
        return 64 if self.wide_minors else 48

    @property
    def tag_stride(self) -> int:
        """The bytes reserved for a tag. The four bytes after a 96-bit tag are padding."""
        return 8 if self.tag_bits == 64 else 16

    @property
    def block_stride(self) -> int:
        return self.counter_bytes + self.tag_stride

    @property
    def block_bytes(self) -> int:
        """The length of a timestamp block with its tag."""
        return self.counter_bytes + self.tag_bits // 8

    def get_level_offset(self, level: int) -> int:
        return self.data_bytes + sum(self.level_lines[1:level]) * self.block_stride if level else 0

    @property
    def tags_offset(self) -> int:
        """The offset of the data lines' tag region."""
        return -(-self.get_level_offset(self.root_level) // LINE_BYTES) * LINE_BYTES

    @property
    def end(self) -> int:
        return int(self.get_line_tag_offset(self.data_bytes))

    def get_offset(self, level: int, index: IntOrValue) -> IntOrValue:
        """Return the offset of line or block `index` of `level`."""
        return self.get_level_offset(level) + _multiply_by_constant(
            index, self.block_stride if level else LINE_BYTES
        )

    def get_line_tag_offset(self, offset: IntOrValue) -> IntOrValue:
        """Return the offset of the tag of the data line that contains `offset`."""
        return self.tags_offset + _multiply_by_constant(
            offset >> LINE_BYTES.bit_length() - 1, self.tag_stride
        )

    def get_block_tag_offset(self, offset: IntOrValue) -> IntOrValue:
        """Return the offset of the tag of the timestamp block that starts at `offset`."""
        return offset + self.counter_bytes

    def find_level_and_index(self, offset: int) -> tuple[int, int]:
        """Return the level and index of the line or block that contains `offset`, in its text or its tag."""
        if offset >= self.tags_offset:
            return 0, (offset - self.tags_offset) // self.tag_stride
        level = max(level for level in range(self.root_level) if self.get_level_offset(level) <= offset)
        return level, (offset - self.get_level_offset(level)) // (self.block_stride if level else LINE_BYTES)

    def get_tag_offset(self, offset: int) -> int:
        """Return the offset of the tag of the data line or timestamp block that contains `offset`."""
        level, index = self.find_level_and_index(offset)
        return int(
            (self.get_block_tag_offset if level else self.get_line_tag_offset)(self.get_offset(level, index))
        )

    def get_timestamp_path(self, offset: int) -> list[int]:
        """Return the offsets of the timestamp blocks in DRAM above the line at `offset`, leaf first."""
        line = offset // LINE_BYTES
        return [self.get_offset(level, line // ARITY**level) for level in range(1, self.root_level)]


def _multiply_by_constant(value: IntOrValue, factor: int) -> IntOrValue:
    """Return `value` * `factor` as a sum of shifts, so that gateware needs no multiplier."""
    first, *others = (value << bit for bit in range(factor.bit_length()) if factor >> bit & 1)
    return sum(others, first)


def compute_usable_bytes(dram_bytes: int, tag_bits: int) -> int:
    """Return the maximum data size that fits in `dram_bytes` with its tags and the largest possible tree.

    The usable size is therefore independent of the timestamp options.
    """
    bytes_per_line = LINE_BYTES + Layout(0, tag_bits).tag_stride
    size = (
        dram_bytes * LINE_BYTES * (ARITY - 1) // (bytes_per_line * ARITY) // SIZE_STEP * SIZE_STEP + SIZE_STEP
    )
    while size and Layout(size, tag_bits, root_bytes=0, wide_minors=True).end > dram_bytes:
        size -= SIZE_STEP
    return size
