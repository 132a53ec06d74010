"""The owner record, which tells the boot ROM whose images to accept.

The record is data in one block RAM, separate from the logic and the ROM. So changing the owner, a key or the
minimum version needs neither a new place and route nor a simulator rebuild.
"""

import struct
from dataclasses import dataclass, field

from liteseal.firmware.boot.keys import DEVICE_SECRET_BYTES, PublicKey
from liteseal.firmware.boot.manifest import MAX_VERSION
from liteseal.firmware.boot.slots import FlashLayout
from liteseal.soc.address_map import RECORD_WORDS
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError

MAX_TRUSTED_KEYS = 4
# `struct owner` of boot.h.
_PUBLIC_HALF = struct.Struct(f"<4I{64 * MAX_TRUSTED_KEYS}s4I")
# minimum.c identifies a key by this many leading bytes.
_KEY_PREFIX_BYTES = 4
_HAS_PUBLIC_KEY, _HAS_BOOT_KEY, _HAS_DEVICE_SECRET = 1, 2, 4
_HALF_BYTES = 4 * RECORD_WORDS // 2
BOOT_KEY_BYTES = 16


@dataclass(frozen=True)
class Owner:
    """Without a `public_key` the SoC is in development mode, and runs any image that is intact.

    `later_keys` are trusted too. An image can revoke the keys that precede its signer in `trusted_keys`.
    The ROM derives the keys for attestation and storage from `device_secret`.
    """

    public_key: PublicKey | None = None
    boot_key: bytes | None = field(default=None, repr=False)
    min_version: int = 0
    layout: FlashLayout = field(default_factory=FlashLayout)
    later_keys: tuple[PublicKey, ...] = ()
    device_secret: bytes | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.boot_key is not None and self.public_key is None:
            raise InputError(
                "--boot-key needs --trust: a SoC that runs unsigned programs cannot protect the key"
            )
        if self.boot_key is not None and len(self.boot_key) != BOOT_KEY_BYTES:
            raise InputError(f"invalid boot_key of {len(self.boot_key)} bytes: must be {BOOT_KEY_BYTES}")
        if self.device_secret is not None and self.public_key is None:
            raise InputError(
                "--device-secret needs --trust: a SoC that runs unsigned programs cannot protect the secret"
            )
        if self.device_secret is not None and len(self.device_secret) != DEVICE_SECRET_BYTES:
            raise InputError(
                f"invalid device_secret of {len(self.device_secret)} bytes: must be {DEVICE_SECRET_BYTES}"
            )
        if not 0 <= self.min_version <= MAX_VERSION:
            raise InputError(f"invalid --min-version {self.min_version}: must be from 0 to {MAX_VERSION}")
        if self.later_keys and self.public_key is None:
            raise InputError("later_keys needs a public_key")
        keys = self.trusted_keys
        if len(keys) > MAX_TRUSTED_KEYS:
            raise InputError(f"--trust is given {len(keys)} times: the limit is {MAX_TRUSTED_KEYS} keys")
        if len({key.point[:_KEY_PREFIX_BYTES] for key in keys}) < len(keys):
            raise InputError("--trust names the same key twice")

    @property
    def trusted_keys(self) -> tuple[PublicKey, ...]:
        return (self.public_key, *self.later_keys) if self.public_key else ()

    def configure(self, config: SoCConfig) -> SoCConfig:
        """Return `config` with flash enabled, and with signed boot if there is a `public_key`."""
        return config.replace(flash=True, signed_boot=self.public_key is not None)

    def pack_record(self) -> bytes:
        """Return the record. It contains secrets, so it must never be cached, logged or reported."""
        flags = _HAS_PUBLIC_KEY * bool(self.public_key) | _HAS_BOOT_KEY * bool(self.boot_key)
        flags |= _HAS_DEVICE_SECRET * bool(self.device_secret)
        layout, keys = self.layout, self.trusted_keys
        public_half = _PUBLIC_HALF.pack(
            *(flags, self.min_version, layout.first_slot, layout.slot_bytes),
            b"".join(key.point for key in keys),
            *(len(keys), 0, layout.minimum_offset, layout.storage_offset),
        )
        halves = public_half, (self.boot_key or bytes(BOOT_KEY_BYTES)) + (self.device_secret or b"")
        return b"".join(half.ljust(_HALF_BYTES, b"\0") for half in halves)

    def pack_record_words(self) -> list[int]:
        return list(struct.unpack(f"<{RECORD_WORDS}I", self.pack_record()))
