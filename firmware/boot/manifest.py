"""The manifest: the first 256 bytes of a flash image, which describe and authenticate the payload.

Users store images, and the ROM of a shipped device never changes, so this layout is fixed: any change needs a
new `FORMAT`. boot.h declares the same structure.
"""

import struct
from dataclasses import astuple, dataclass
from typing import Self

from cryptography.hazmat.primitives import hashes

MAGIC = b"LiteSeal"
FORMAT = 1
SIGNED, ENCRYPTED, REVOKES_EARLIER_KEYS = 1, 2, 0x100
MAX_VERSION = 2**32 - 1

_FIELDS = struct.Struct("<8s6I32s64s16s16s64s")
_SIGNATURE_BYTES, _CHECKSUM_BYTES = 64, 32
MANIFEST_BYTES = _FIELDS.size + _CHECKSUM_BYTES
SIGNED_PART_BYTES = _FIELDS.size - _SIGNATURE_BYTES


def compute_sm3(message: bytes) -> bytes:
    state = hashes.Hash(hashes.SM3())
    state.update(message)
    return state.finalize()


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """The fields in storage order. A checksum over all of them follows."""

    magic: bytes = MAGIC
    format: int = FORMAT
    flags: int = 0
    version: int = 0
    payload_bytes: int
    # Timeout for an update to confirm itself. 0 means until the next reset.
    trial_ms: int = 0
    reserved: int = 0
    # SM3 of the payload as stored, so that verification needs no boot key.
    payload_digest: bytes
    # x and y of the public key. The ROM verifies with its own copy, and uses this only for diagnostics.
    signer: bytes = bytes(64)
    # The payload key encrypted with the boot key, and a prefix of its SM3, which detects a wrong boot key.
    wrapped_key: bytes = bytes(16)
    key_check: bytes = bytes(16)
    # r and s, over all preceding fields.
    signature: bytes = bytes(_SIGNATURE_BYTES)

    @classmethod
    def from_bytes(cls, image: bytes) -> Self:
        """Parse `image` without validation. The checksum is valid if `image` starts with `bytes(result)`."""
        return cls(**dict(zip(cls.__dataclass_fields__, _FIELDS.unpack_from(image), strict=True)))

    def __bytes__(self) -> bytes:
        fields = _FIELDS.pack(*astuple(self))
        return fields + compute_sm3(fields)

    @property
    def signed_part(self) -> bytes:
        return bytes(self)[:SIGNED_PART_BYTES]
