"""Signed-boot options, which select the images that a SoC accepts."""

import argparse
import re
from pathlib import Path

from liteseal.firmware.boot.keys import PublicKey, read_boot_key, read_device_secret
from liteseal.firmware.boot.manifest import MAX_VERSION
from liteseal.firmware.boot.owner import MAX_TRUSTED_KEYS, Owner
from liteseal.firmware.boot.slots import FlashLayout
from liteseal.support.sizes import parse_size

OWNER_FLAGS = ("--trust", "--boot-key", "--device-secret", "--min-version", "--flash-size")


def add_owner_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("signed boot").add_argument
    add(
        "--trust",
        type=Path,
        action="append",
        metavar="PUBLIC.pem",
        help=f"run only images that this SM2 key has signed; up to {MAX_TRUSTED_KEYS} keys, oldest first",
    )
    add("--boot-key", type=Path, metavar="FILE", help="32 hex digits, the key of encrypted images")
    add("--device-secret", type=Path, metavar="FILE", help="64 hex digits, for attestation and storage")
    add("--min-version", type=parse_version, metavar="N", help="the lowest version that runs (default: 0)")
    add("--flash-size", metavar="SIZE", help="2M to 16M (default: the board's, or 16M)")


def has_owner_options(arguments: argparse.Namespace) -> bool:
    return any(flag in arguments.specified_flags for flag in OWNER_FLAGS)


def build_owner(arguments: argparse.Namespace, defaults: Owner | None = None) -> Owner:
    """Builds an `Owner` from `arguments`. An unset minimum version or flash size is taken from `defaults`."""
    defaults = defaults or Owner()
    keys = tuple(map(PublicKey.read, arguments.trust or ()))
    return Owner(
        keys[0] if keys else None,
        None if arguments.boot_key is None else read_boot_key(arguments.boot_key),
        defaults.min_version if arguments.min_version is None else arguments.min_version,
        defaults.layout if arguments.flash_size is None else FlashLayout(parse_size(arguments.flash_size)),
        keys[1:],
        None if arguments.device_secret is None else read_device_secret(arguments.device_secret),
    )


def parse_version(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", text.strip()) or int(text) > MAX_VERSION:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a version, which is a whole number up to {MAX_VERSION}"
        )
    return int(text)
