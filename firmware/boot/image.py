"""Builds a flash image (a manifest and a payload), and validates one with the boot ROM's checks.

The payload is copied to the start of main RAM and entered at its first byte. Each encrypted payload has its
own random key, so the boot key encrypts only one block per image.
"""

import dataclasses
import secrets
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from liteseal.firmware.boot.keys import PrivateKey, PublicKey
from liteseal.firmware.boot.manifest import (
    ENCRYPTED,
    FORMAT,
    MAGIC,
    MANIFEST_BYTES,
    MAX_VERSION,
    REVOKES_EARLIER_KEYS,
    SIGNED,
    Manifest,
    compute_sm3,
)
from liteseal.firmware.boot.owner import BOOT_KEY_BYTES, Owner
from liteseal.firmware.boot.slots import FlashLayout
from liteseal.firmware.toolchain.program import require_file
from liteseal.firmware.toolchain.secret_check import reject_embedded_keys
from liteseal.soc.address_map import DEADLINE_BITS
from liteseal.support.errors import InputError

DEFAULT_TRIAL_MS = 60_000
MAX_TRIAL_MS = 2**DEADLINE_BITS - 1


def build_flash_image(
    payload: bytes,
    *,
    version: int = 0,
    key: PrivateKey | PublicKey | None = None,
    boot_key: bytes | None = None,
    trial_ms: int = DEFAULT_TRIAL_MS,
    revoke_earlier_keys: bool = False,
) -> bytes:
    """Return an image of `payload`, signed if `key` is given, and also encrypted if `boot_key` is.

    With a public `key`, the signature is left as zeros for `attach_signature`.
    """
    payload += bytes(-len(payload) % 4)
    if not payload:
        raise InputError("the payload is empty")
    if boot_key and not key:
        raise InputError("--boot-key needs --sign: only a SoC with signed boot has a boot key")
    if not 0 <= version <= MAX_VERSION or not 0 <= trial_ms <= MAX_TRIAL_MS:
        raise InputError(
            f"invalid version {version} or trial timeout {trial_ms} ms: the version must be from 0 to "
            f"{MAX_VERSION}, and the timeout from 0 to {MAX_TRIAL_MS} ms"
        )
    FlashLayout().check_fits(MANIFEST_BYTES + len(payload))
    reject_embedded_keys(payload, key.content if isinstance(key, PrivateKey) else None, boot_key)

    wrapped_key = key_check = bytes(BOOT_KEY_BYTES)
    if boot_key:
        payload_key = secrets.token_bytes(BOOT_KEY_BYTES)
        payload = Cipher(algorithms.SM4(payload_key), modes.CTR(bytes(16))).encryptor().update(payload)
        wrapped_key, key_check = (
            _create_wrapping_cipher(boot_key).encryptor().update(payload_key),
            _compute_key_check(payload_key),
        )
    manifest = Manifest(
        flags=SIGNED * bool(key) | ENCRYPTED * bool(boot_key) | REVOKES_EARLIER_KEYS * revoke_earlier_keys,
        version=version,
        payload_bytes=len(payload),
        trial_ms=trial_ms,
        payload_digest=compute_sm3(payload),
        wrapped_key=wrapped_key,
        key_check=key_check,
    )
    if isinstance(key, PrivateKey):
        manifest = dataclasses.replace(manifest, signer=key.public.point)
        manifest = dataclasses.replace(manifest, signature=key.sign(manifest.signed_part))
    elif key:
        manifest = dataclasses.replace(manifest, signer=key.point)
    return bytes(manifest) + payload


def attach_signature(image: bytes, signature: bytes, name: object = "the image") -> bytes:
    """Return `image` with `signature`, which is r and s. Raises `InputError` unless the result is valid."""
    manifest = parse_manifest(image, name)
    if manifest is None or not image.startswith(bytes(manifest)):
        raise InputError(f"the manifest of {name} is damaged or truncated")
    if not manifest.flags & SIGNED:
        raise InputError(f"{name} has no signer: make it with `liteseal image --signer PUBLIC.pem`")
    if not PublicKey(manifest.signer).is_valid_signature(manifest.signed_part, signature):
        raise InputError(
            f"the signature is not valid for {name}: it must be by the key of --signer, over the file of "
            "--bytes-to-sign, with SM3 and the identity 1234567812345678"
        )
    signed_image = bytes(dataclasses.replace(manifest, signature=signature)) + image[MANIFEST_BYTES:]
    if reason := find_image_error(signed_image, Owner(), name):
        raise InputError(f"{name} would be rejected: {reason}")
    return signed_image


def read_image(path: Path, layout: FlashLayout) -> bytes:
    """Return the unvalidated contents of `path`. Raises `InputError` if they exceed a slot of `layout`."""
    require_file(path)
    layout.check_fits(path.stat().st_size, path)
    return path.read_bytes()


def parse_manifest(image: bytes, name: object = "the image") -> Manifest | None:
    """Return the manifest of `image`, or None if truncated. Raises `InputError` on a bad magic or format."""
    if not image.startswith(MAGIC):
        raise InputError(
            f"{name} is not an image for flash: make one with `liteseal image --flash` or `--sign`"
        )
    manifest = Manifest.from_bytes(image) if len(image) >= MANIFEST_BYTES else None
    if manifest and manifest.format != FORMAT:
        raise InputError(f"{name} has format {manifest.format}: only format {FORMAT} is supported")
    return manifest


def find_image_error(image: bytes, owner: Owner, name: object = "the image") -> str | None:
    """Return why `image` is invalid for `owner`, or None. Skips checks that need a key `owner` lacks."""
    manifest, payload = parse_manifest(image, name), image[MANIFEST_BYTES:]
    if manifest is None or not image.startswith(bytes(manifest)):
        return "the manifest is damaged or truncated"
    if owner.public_key and not manifest.flags & SIGNED:
        return "the image is not signed"
    signer = PublicKey(manifest.signer)
    if owner.public_key and signer not in owner.trusted_keys:
        return "the image is signed with another key"
    if manifest.flags & SIGNED and not any(manifest.signature):
        return "the signature is not valid: none has been attached"
    if manifest.flags & SIGNED and not signer.is_valid_signature(manifest.signed_part, manifest.signature):
        return "the signature is not valid"
    if manifest.flags & ~(SIGNED | ENCRYPTED | REVOKES_EARLIER_KEYS) or manifest.reserved:
        return "the image has an unknown format"
    if not manifest.payload_bytes or manifest.payload_bytes % 4 or manifest.trial_ms > MAX_TRIAL_MS:
        return "the manifest is damaged or truncated"
    if manifest.version < owner.min_version:
        return f"version {manifest.version} is too old: the minimum is {owner.min_version}"
    if len(payload) != manifest.payload_bytes:
        kind = "truncated" if len(payload) < manifest.payload_bytes else "too long"
        return f"the payload is {kind}: it has {len(payload):,} bytes, not {manifest.payload_bytes:,}"
    if compute_sm3(payload) != manifest.payload_digest:
        return "the payload does not match its digest"
    if manifest.flags & ENCRYPTED and owner.boot_key:
        payload_key = _create_wrapping_cipher(owner.boot_key).decryptor().update(manifest.wrapped_key)
        if _compute_key_check(payload_key) != manifest.key_check:
            return "the image is encrypted for another boot key"
    return None


def _create_wrapping_cipher(boot_key: bytes) -> Cipher[modes.ECB]:
    return Cipher(algorithms.SM4(boot_key), modes.ECB())


def _compute_key_check(payload_key: bytes) -> bytes:
    return compute_sm3(payload_key)[:BOOT_KEY_BYTES]
