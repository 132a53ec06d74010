"""Builds and corrupts images for the boot ROM tests on the host and on the RTL."""

import dataclasses
import random

from liteseal.firmware.boot.image import build_flash_image
from liteseal.firmware.boot.manifest import MANIFEST_BYTES, Manifest
from tests.boot_keys import get_private_key

FIELDS = [field.name for field in dataclasses.fields(Manifest)]


def generate_payload(seed, size=600):
    """Return `size` random bytes. The last is non-zero, so that `BootResult.memory` covers all of them."""
    return random.Random(seed).randbytes(size - 1) + b"\1"


def build_signed_image(content, **options):
    return build_flash_image(content, key=get_private_key("owner"), **options)


def forge_manifest(image, **changes):
    """Apply `changes` to the manifest of `image` and recompute its checksum, which needs no key."""
    return bytes(dataclasses.replace(Manifest.from_bytes(image), **changes)) + image[MANIFEST_BYTES:]


def corrupt_field(image, name):
    value = getattr(Manifest.from_bytes(image), name)
    return forge_manifest(
        image, **{name: value ^ 4 if isinstance(value, int) else flip_bit(value, len(value) - 1)}
    )


def resign_manifest(image, **changes):
    """Apply `changes` to the manifest of `image` and sign it again with the owner's key."""
    changed = forge_manifest(image, **changes)
    return forge_manifest(
        changed, signature=get_private_key("owner").sign(Manifest.from_bytes(changed).signed_part)
    )


def flip_bit(content, offset, bit=0):
    return content[:offset] + bytes([content[offset] ^ 1 << bit]) + content[offset + 1 :]
