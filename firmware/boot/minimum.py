"""Reads the minimum version and the key revocations that the boot ROM stores in flash. See minimum.c."""

import struct

from liteseal.firmware.boot.manifest import Manifest
from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.boot.slots import SECTOR_BYTES

_ENTRY = struct.Struct("<4I")
_WORD_MASK = 0xFFFF_FFFF


def find_rollback_error(manifest: Manifest, owner: Owner, sectors: bytes) -> str | None:
    """Return why the ROM would reject `manifest`, given the flash from `minimum_offset` on, or None."""
    if not owner.public_key:
        return None
    points = [key.point for key in owner.trusted_keys]
    later_points = points[points.index(manifest.signer) + 1 :]
    for offset in (0, SECTOR_BYTES):
        version, key_prefix, *complements = _ENTRY.unpack_from(sectors, offset)
        if complements != [version ^ _WORD_MASK, key_prefix ^ _WORD_MASK]:
            continue
        if manifest.version < version:
            return f"version {manifest.version} is too old: the minimum in the board's flash is {version}"
        if any(point.startswith(key_prefix.to_bytes(4, "little")) for point in later_points):
            return "the image is signed with a key that the board has revoked"
    return None
