"""Reference model of the memory path, written from its specification. It shares no code with the gateware.

Only the DRAM layout is imported, because exactly one module may compute that.
"""

from collections import OrderedDict, defaultdict
from dataclasses import dataclass, field
from mmap import mmap

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.support.errors import LiteSealError

LINE_BYTES, ARITY = 64, 32


class ModelMismatchError(LiteSealError):
    """The gateware and the model disagree."""


@dataclass
class TimestampBlock:
    """A timestamp block."""

    major: int = 0
    minors: list[int] = field(default_factory=lambda: [0] * ARITY)

    @classmethod
    def from_bytes(cls, block: bytes) -> TimestampBlock:
        """Parse `block`, which has 10-bit minors if it is 48 bytes long, and 14-bit minors if it is 64."""
        size, bits = len(block) // 4, {48: 10, 64: 14}[len(block)]
        rows = [int.from_bytes(block[start : start + size], "little") for start in range(0, len(block), size)]
        major = sum(row >> 8 * bits << 16 * n for n, row in enumerate(rows))
        return cls(major, [(row >> bits * n) % 2**bits for row in rows for n in range(8)])


class ReferenceModel:
    """Models memory contents, an LRU cache that predicts fills and write-backs, and the lines' timestamps."""

    def __init__(self, parameters: MemoryParameters) -> None:
        self._parameters = parameters
        self._lines: defaultdict[int, bytearray] = defaultdict(lambda: bytearray(LINE_BYTES))
        # For each set, a map from line index to dirty flag, least recently used first.
        sets = parameters.cache_bytes // LINE_BYTES // parameters.ways
        self._sets: list[OrderedDict[int, bool]] = [OrderedDict() for _ in range(sets)]
        self._line_ways: dict[int, int] = {}
        self._leaves: defaultdict[int, TimestampBlock] = defaultdict(TimestampBlock)
        self.fills = self.writebacks = 0

    def load(self, address: int, size: int) -> bytes:
        line_index, start = divmod(address, LINE_BYTES)
        self._access_line(line_index, dirty=False)
        return bytes(self._lines[line_index][start : start + size])

    def store(self, address: int, data: bytes, select: int = 0xF) -> None:
        line_index, start = divmod(address, LINE_BYTES)
        self._access_line(line_index, dirty=True)
        for position, byte in enumerate(data):
            if select >> position % 4 & 1:
                self._lines[line_index][start + position] = byte

    def flush(self) -> None:
        for cache_set in self._sets:
            # Which line overflows a block first depends on this order: set by set, way by way.
            for line_index in sorted(cache_set, key=self._line_ways.__getitem__):
                if cache_set[line_index]:
                    self._write_back(line_index)
            cache_set.clear()

    def _access_line(self, line_index: int, *, dirty: bool) -> None:
        cache_set, ways = self._sets[line_index % len(self._sets)], self._parameters.ways
        if line_index not in cache_set:
            self.fills += 1
            self._line_ways[line_index] = len(cache_set)
            if len(cache_set) == ways:
                victim, was_dirty = cache_set.popitem(last=False)
                self._line_ways[line_index] = self._line_ways[victim]
                if was_dirty:
                    self._write_back(victim)
        cache_set[line_index] = cache_set.pop(line_index, False) or dirty

    def _write_back(self, line_index: int) -> None:
        self.writebacks += 1
        leaf, child = self._leaves[line_index // ARITY], line_index % ARITY
        if leaf.minors[child] == 2**self._parameters.minor_bits - 1:
            leaf.major += 1
            leaf.minors = [min(minor, 1) for minor in leaf.minors]
        else:
            leaf.minors[child] += 1

    def check_dram(self, dram: mmap, key: bytes, root: bytes) -> None:
        """Check that every line of the flushed `dram` opens, under `key` and `root`, to the model's data."""
        layout = self._parameters.layout
        if not self._parameters.protection:
            for line_index, line in self._lines.items():
                if dram[line_index * LINE_BYTES : (line_index + 1) * LINE_BYTES] != line:
                    raise ModelMismatchError(f"DRAM differs from the model at {line_index * LINE_BYTES:#x}")
            return

        blocks = {
            start // LINE_BYTES: root[start : start + LINE_BYTES] for start in range(0, len(root), LINE_BYTES)
        }
        for level in reversed(range(layout.root_level)):
            parents = {
                index: TimestampBlock.from_bytes(block) for index, block in blocks.items() if any(block)
            }
            if level == 0 and parents != self._leaves:
                raise ModelMismatchError("the timestamps of the data lines differ from the model")
            blocks = {
                child_index: self._open_line(
                    dram, key, layout.get_offset(level, child_index), counters.major, minor
                )
                for index, counters in parents.items()
                for child_index, minor in enumerate(counters.minors, index * ARITY)
                if minor
            }
        for line_index, plaintext in blocks.items():
            if plaintext != self._lines[line_index]:
                raise ModelMismatchError(
                    f"plaintext of the line at {line_index * LINE_BYTES:#x} differs from the model"
                )

    def _open_line(self, dram: mmap, key: bytes, offset: int, major: int, minor: int) -> bytes:
        layout = self._parameters.layout
        nonce = offset.to_bytes(4, "big") + (major << self._parameters.minor_bits | minor).to_bytes(8, "big")
        size = LINE_BYTES if offset < layout.data_bytes else layout.counter_bytes
        text = dram[offset : offset + size]
        if offset >= layout.data_bytes and not self._parameters.block_tags:
            return text
        if not self._parameters.line_tags:
            return Cipher(algorithms.AES(key), modes.CTR(nonce + b"\0\0\0\1")).decryptor().update(text)
        tag_offset = layout.get_tag_offset(offset)
        tag = dram[tag_offset : tag_offset + layout.tag_bits // 8]
        gcm = Cipher(algorithms.AES(key), modes.GCM(nonce, tag, min_tag_length=8)).decryptor()
        try:
            return gcm.update(text) + gcm.finalize()
        except InvalidTag:
            raise ModelMismatchError(
                f"invalid tag for the line at {offset:#x}, nonce {nonce.hex()}"
            ) from None
