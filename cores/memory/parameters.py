"""The parameters of the memory path, and the widths and sizes that follow from them."""

from dataclasses import dataclass, replace

from liteseal.cores.gcm.multiplier import DIGIT_BITS
from liteseal.cores.memory.layout import (
    ARITY,
    LINE_BYTES,
    MAJOR_BITS,
    MINOR_BITS,
    ROOT_MINOR_BITS,
    WIDE_MINOR_BITS,
    Layout,
)
from liteseal.cores.memory.schemes import SCHEMES, SEALED
from liteseal.support.sizes import KIB

# Four ways halve the tag misses of a direct-mapped cache, and round-robin replacement does as well as LRU.
TAG_WAYS = 4
# One AES block: a quarter of a line.
QUARTER_BYTES = 16
QUARTERS = LINE_BYTES // QUARTER_BYTES


def _list_powers_of_two(low: int, high: int = 1 << 30) -> list[int]:
    return [1 << bit for bit in range(low.bit_length() - 1, high.bit_length())]


@dataclass(frozen=True)
class MemoryParameters:
    """All parameters of the memory path. `soc.config.SoCConfig` documents the values.

    An invalid value raises `ValueError`. `layout` gets wide minors if `minor_bits` needs them, a `scheme`
    without tags disables the tag cache, and `protection=False` disables `correction` and `scrub`.
    """

    layout: Layout
    protection: bool = True
    port_bits: int = 16
    cache_bytes: int = 8 * KIB
    ways: int = 4
    lanes: int = 4
    multipliers: int = 1
    digit_bits: int = 128
    tag_cache_bytes: int = 8 * KIB
    timestamp_bytes: int = 20 * KIB
    minor_bits: int = MINOR_BITS
    major_bits: int = MAJOR_BITS
    early_restart: bool = False
    scheme: str = SEALED
    correction: bool = False
    scrub: bool = False

    def __post_init__(self) -> None:
        def check_parameter(name: str, value: object, is_allowed: bool, rule: str) -> None:
            if not is_allowed:
                raise ValueError(f"{name} must be {rule}, not {value}")

        layout, data_bytes = self.layout, self.layout.data_bytes
        is_whole_lines = LINE_BYTES <= data_bytes <= 1 << 31 and data_bytes % LINE_BYTES == 0
        check_parameter("data_bytes", data_bytes, is_whole_lines, "whole lines, from one line to 2 GiB")
        check_parameter("tag_bits", layout.tag_bits, layout.tag_bits in (64, 96, 128), "64, 96 or 128")
        for name, choices in (
            ("port_bits", _list_powers_of_two(8, 1024)),
            ("ways", [1, 2, 4, 8]),
            ("lanes", [1, 2, 4]),
            ("multipliers", [1, 2, 4]),
            ("digit_bits", list(DIGIT_BITS)),
        ):
            check_parameter(name, getattr(self, name), getattr(self, name) in choices, f"one of {choices}")
        for name, minimum, maximum in (("minor_bits", 2, WIDE_MINOR_BITS), ("major_bits", 1, MAJOR_BITS)):
            check_parameter(
                name,
                getattr(self, name),
                minimum <= getattr(self, name) <= maximum,
                f"from {minimum} to {maximum}",
            )

        set_bytes = self.ways * LINE_BYTES
        is_valid = self.cache_bytes in _list_powers_of_two(set_bytes)
        check_parameter("cache_bytes", self.cache_bytes, is_valid, f"a power of two, {set_bytes} at least")
        set_bytes = TAG_WAYS * layout.tag_stride
        is_valid = self.tag_cache_bytes in (0, *_list_powers_of_two(set_bytes))
        check_parameter(
            "tag_cache_bytes", self.tag_cache_bytes, is_valid, f"0 or a power of two, {set_bytes} at least"
        )

        check_parameter("scheme", self.scheme, self.scheme in SCHEMES, f"one of {list(SCHEMES)}")
        scheme = SCHEMES[self.scheme]
        check_parameter(
            "root_level", layout.root_level, scheme.tree or layout.root_level <= 2, "1 or 2 without a tree"
        )
        if not scheme.line_tags:
            object.__setattr__(self, "tag_cache_bytes", 0)
        if self.minor_bits > MINOR_BITS:
            object.__setattr__(self, "layout", layout := replace(layout, wide_minors=True))
        minimum = self._root_bytes + (layout.root_level - 1) * layout.counter_bytes if layout.tree else 0
        is_valid = self.timestamp_bytes >= minimum or not scheme.tree
        check_parameter(
            "timestamp_bytes", self.timestamp_bytes, is_valid, f"{minimum} or more (root + 1 block per level)"
        )
        if self.early_restart and self.protection:
            raise ValueError("early_restart releases data before verification: it requires protection=False")
        for name in ("correction", "scrub"):
            object.__setattr__(self, name, getattr(self, name) and self.protection)
            is_allowed = self.scheme == SEALED or not getattr(self, name)
            check_parameter("scheme", self.scheme, is_allowed, f"{SEALED} for {name}")
        check_parameter(
            "tag_bits", layout.tag_bits, layout.tag_bits == 128 or not self.correction, "128 for correction"
        )

    @property
    def line_tags(self) -> bool:
        return self.protection and SCHEMES[self.scheme].line_tags

    @property
    def block_tags(self) -> bool:
        """Whether timestamp blocks are sealed."""
        return self.protection and SCHEMES[self.scheme].tree

    @property
    def chunk_bits(self) -> int:
        """The datapath width: at least a bus word, otherwise the port's width, and at most a tag's stride."""
        widest = self.layout.tag_stride if self.protection else QUARTER_BYTES
        return min(max(self.port_bits, 32), 8 * widest)

    @property
    def quarter_chunks(self) -> int:
        return 8 * QUARTER_BYTES // self.chunk_bits

    @property
    def line_chunks(self) -> int:
        return QUARTERS * self.quarter_chunks

    @property
    def tag_chunks(self) -> int:
        return -(-self.layout.tag_bits // self.chunk_bits)

    @property
    def block_quarters(self) -> int:
        return self.layout.counter_bytes // QUARTER_BYTES

    @property
    def hash_bits(self) -> int:
        """The bits that the multipliers consume per cycle. Capacity beyond one chunk would be unused."""
        return min(self.multipliers * self.digit_bits, self.chunk_bits)

    @property
    def line_bits(self) -> int:
        """The width of a data line's index."""
        return (self.layout.level_lines[0] - 1).bit_length()

    @property
    def offset_bits(self) -> int:
        """The width of a byte offset in DRAM."""
        return (self.layout.end - 1).bit_length()

    @property
    def bus_address_bits(self) -> int:
        return (self.layout.data_bytes // 4 - 1).bit_length()

    @property
    def port_address_bits(self) -> int:
        return ((self.layout.end - 1) // (self.port_bits // 8)).bit_length()

    @property
    def _root_has_counters(self) -> bool:
        """Without a tree, the root only marks the blocks that have been written."""
        return SCHEMES[self.scheme].tree or self.layout.root_level == 1

    @property
    def root_minor_bits(self) -> int:
        if not self._root_has_counters:
            return 1
        return self.minor_bits if self.layout.root_level == 1 else min(self.minor_bits, ROOT_MINOR_BITS)

    @property
    def _root_bytes(self) -> int:
        major_bits = self.major_bits if self._root_has_counters else 0
        return -(-self.layout.level_lines[-1] * (major_bits + ARITY * self.root_minor_bits) // 8)

    @property
    def timestamp_slots(self) -> tuple[int, ...]:
        """Blocks held on chip for level 1, level 2 and so on. The last entry is the whole root."""
        *cached_levels, root = self.layout.level_lines[1:]
        root_bytes = self._root_bytes if self._root_has_counters else 0
        spare_blocks = (self.timestamp_bytes - root_bytes) // self.layout.counter_bytes
        slots: list[int] = []
        for levels_above, blocks in zip(reversed(range(len(cached_levels))), cached_levels, strict=True):
            max_slots = min(
                spare_blocks - levels_above, 2 * blocks - 1, slots[-1] // 2 if slots else spare_blocks
            )
            slots.append(1 << max(max_slots, 1).bit_length() - 1)
            spare_blocks -= slots[-1]
        return (*slots, root)

    @property
    def onchip_bytes(self) -> dict[str, int]:
        """The payload size of the on-chip memories, excluding their address tags."""
        timestamps = self._root_bytes + sum(self.timestamp_slots[:-1]) * self.layout.counter_bytes
        return {
            "cache": self.cache_bytes,
            "timestamps": timestamps if self.protection else 0,
            "tags": self.tag_cache_bytes if self.protection else 0,
        }
