"""Flash layout: the bitstream, the minimum version, a storage region, the slot states and two image slots.

The state of both slots is stored just before the first slot. So a single write from the start of the chip to
the end of an image installs that image and invalidates the second slot. slots.c documents the state.
"""

import struct
from dataclasses import dataclass

from liteseal.support.errors import InputError
from liteseal.support.sizes import KIB, MIB, format_size

SECTOR_BYTES = 4 * KIB
ERASED = b"\xff"
CHIP_SIZES = (2 * MIB, 4 * MIB, 8 * MIB, 16 * MIB)
# Generation 1 and its complement, tried, and confirmed.
_CONFIRMED_STATE = struct.pack("<2I8sI12sI", 1, 0xFFFF_FFFE, 8 * ERASED, 0, 12 * ERASED, 0)


@dataclass(frozen=True)
class FlashLayout:
    """Only the first 16 MiB of a larger chip are used, which is the range of a 3-byte address."""

    chip_bytes: int = CHIP_SIZES[-1]

    def __post_init__(self) -> None:
        if self.chip_bytes not in CHIP_SIZES:
            choices = ", ".join(map(format_size, CHIP_SIZES))
            raise InputError(f"invalid --flash-size {format_size(self.chip_bytes)}: must be one of {choices}")

    @property
    def first_slot(self) -> int:
        """Offset of slot A. Leaves room for a 25F bitstream, or for an 85F bitstream after a bootloader."""
        return 768 * KIB if self.chip_bytes == CHIP_SIZES[0] else 3 * MIB

    @property
    def slot_bytes(self) -> int:
        return (self.chip_bytes - self.first_slot) // 2

    @property
    def state_offset(self) -> int:
        """Offset of the two state sectors."""
        return self.first_slot - 2 * SECTOR_BYTES

    @property
    def storage_offset(self) -> int:
        """Offset of the storage region, which ends at `state_offset`. Programs may write from here on."""
        return self.state_offset - (32 * KIB if self.chip_bytes == CHIP_SIZES[0] else 128 * KIB)

    @property
    def minimum_offset(self) -> int:
        """Offset of the two sectors of minimum.c. Programs may read from here on."""
        return self.storage_offset - 2 * SECTOR_BYTES

    def install_image(self, image: bytes, chip: bytes) -> bytes:
        """Return the contents `chip` of a whole flash, after `load` has written `image` to slot A."""
        contents = self.build_contents(image)
        contents += ERASED * (-len(contents) % SECTOR_BYTES)
        return chip[: self.state_offset] + contents[self.state_offset :] + chip[len(contents) :]

    def check_fits(self, image_bytes: int, name: object = "the image") -> None:
        if image_bytes > self.slot_bytes:
            raise InputError(
                f"{name} is too large for its slot: it has {image_bytes:,} bytes, and a slot of "
                f"a {format_size(self.chip_bytes)} flash holds {self.slot_bytes:,}"
            )

    def build_contents(self, image: bytes, bitstream: bytes = b"", persistent_data: bytes = b"") -> bytes:
        """Return the flash contents, from offset 0, that hold `bitstream` and boot `image` from slot A.

        `persistent_data` is the minimum version and the storage: from `minimum_offset` to `state_offset`.
        """
        self.check_fits(len(image))
        if len(bitstream) > self.minimum_offset:
            raise InputError(
                f"the bitstream does not fit before the slots of a {format_size(self.chip_bytes)} flash"
            )
        head = bitstream.ljust(self.minimum_offset, ERASED) + persistent_data
        return (head.ljust(self.state_offset, ERASED) + _CONFIRMED_STATE).ljust(
            self.first_slot, ERASED
        ) + image
