"""The flash support of `liteseal image`: its options, packing, external signing and `--inspect`."""

import argparse
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from liteseal.firmware.boot.image import (
    DEFAULT_TRIAL_MS,
    MAX_TRIAL_MS,
    attach_signature,
    build_flash_image,
    find_image_error,
    parse_manifest,
    read_image,
)
from liteseal.firmware.boot.keys import (
    PASSPHRASE_VARIABLE,
    PrivateKey,
    PublicKey,
    read_boot_key,
    read_signature,
)
from liteseal.firmware.boot.manifest import ENCRYPTED, MAGIC, REVOKES_EARLIER_KEYS, SIGNED, SIGNED_PART_BYTES
from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.boot.slots import FlashLayout
from liteseal.options.boot import parse_version
from liteseal.options.usage import allow_only_options, reject_options
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.outputs.file import OutputFile, read_header
from liteseal.support.outputs.policy import OverwritePolicy

_INSPECT_FLAGS = ("--inspect", "--trust", "--boot-key", "--min-version")
_ATTACH_FLAGS = ("--attach-signature", "--out", "--force")


def add_flash_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "images for flash", f"A key's passphrase is read from ${PASSPHRASE_VARIABLE}, or prompted for."
    )
    add = group.add_argument
    add("--flash", action="store_true", help="an image for flash, with a checksum")
    add("--sign", type=Path, metavar="KEY.pem", help="sign it with this SM2 key; implies --flash")
    add("--boot-key", type=Path, metavar="FILE", help="encrypt it for the SoCs that have this key")
    add("--version", type=parse_version, metavar="N", help="its version; required if it is signed")
    add(
        "--revoke-earlier-keys",
        action="store_true",
        help="once it is confirmed, the SoC rejects the keys that precede its signer in --trust",
    )
    add("--signer", type=Path, metavar="PUBLIC.pem", help="like --sign, for a signature made elsewhere")
    add("--bytes-to-sign", type=Path, metavar="FILE", help="with --signer: write the message to sign")
    add("--attach-signature", type=Path, metavar="FILE", help="put this signature into the image PROGRAM")
    add(
        "--confirm-within",
        type=_parse_seconds_as_ms,
        metavar="SECONDS",
        help=f"an update is reset unless it confirms; 0 is never (default: {DEFAULT_TRIAL_MS // 1000})",
    )
    add("--inspect", type=Path, metavar="FILE", help="show and verify an image instead of building one")
    add(
        "--trust", type=Path, action="append", metavar="PUBLIC.pem", help="with --inspect: an accepted signer"
    )
    add("--min-version", type=parse_version, metavar="N", help="with --inspect: the minimum version")


def create_packer(arguments: argparse.Namespace) -> Callable[[bytes], bytes]:
    """Returns a function that packs a program in the format that `arguments` select. Reads the keys now."""
    reject_options(arguments, ["--trust", "--min-version"], "needs --inspect")
    if arguments.sign:
        reject_options(arguments, ["--signer"], "cannot be used with --sign")
    if bool(arguments.signer) != bool(arguments.bytes_to_sign):
        raise InputError("--signer and --bytes-to-sign must be used together")
    is_signed = arguments.sign or arguments.signer
    if not is_signed:
        reject_options(arguments, ["--boot-key"], "needs --sign: only a SoC with signed boot has a boot key")
        reject_options(arguments, ["--revoke-earlier-keys"], "needs --sign")
    elif arguments.version is None:
        raise InputError(
            "a signed image needs --version N: give each release a higher one, so that a device can reject "
            "the older releases"
        )
    if not is_signed and not arguments.flash:
        reject_options(arguments, ["--version", "--confirm-within"], "needs --flash or --sign")
        return bytes
    return partial(
        build_flash_image,
        boot_key=arguments.boot_key and read_boot_key(arguments.boot_key),
        key=PrivateKey.read(arguments.sign)
        if arguments.sign
        else is_signed and PublicKey.read(arguments.signer),
        revoke_earlier_keys=arguments.revoke_earlier_keys,
        version=arguments.version or 0,
        trial_ms=DEFAULT_TRIAL_MS if arguments.confirm_within is None else arguments.confirm_within,
    )


def create_bytes_to_sign_file(path: Path, policy: OverwritePolicy) -> OutputFile:
    def is_bytes_to_sign(existing_path: Path) -> bool:
        header = read_header(existing_path, SIGNED_PART_BYTES + 1)
        return header.startswith(MAGIC) and len(header) == SIGNED_PART_BYTES

    return OutputFile(path, "a file of bytes to sign", is_bytes_to_sign, policy)


def build_image_with_signature(arguments: argparse.Namespace) -> bytes:
    """Returns the image that `arguments` name, with the signature of `--attach-signature`."""
    allow_only_options(arguments, _ATTACH_FLAGS, "cannot be used with --attach-signature")
    if len(arguments.programs) != 1 or arguments.args or not arguments.out:
        raise InputError("--attach-signature needs one image that was made with --signer, and --out FILE")
    path = Path(arguments.programs[0])
    return attach_signature(read_image(path, FlashLayout()), read_signature(arguments.attach_signature), path)


def inspect_image(arguments: argparse.Namespace) -> int:
    allow_only_options(arguments, _INSPECT_FLAGS, "cannot be used with --inspect, which makes no image")
    if arguments.programs or arguments.args:
        raise InputError("--inspect makes no image: it takes no PROGRAM or ARGS")
    path, trusted_keys = arguments.inspect, tuple(map(PublicKey.read, arguments.trust or ()))
    boot_key = arguments.boot_key and read_boot_key(arguments.boot_key)
    image = read_image(path, FlashLayout())
    manifest = parse_manifest(image, path)
    signer = PublicKey(manifest.signer) if manifest and manifest.flags & SIGNED else None
    if manifest:
        trial = f"{manifest.trial_ms / 1000:g} s" if manifest.trial_ms else "any time before a reset"
        rows = {
            "format": manifest.format,
            "version": manifest.version,
            "payload": f"{manifest.payload_bytes:,} bytes",
            "payload's SM3": manifest.payload_digest.hex(),
            "signed by": signer.fingerprint if signer else "nobody",
            "encrypted": "yes" if manifest.flags & ENCRYPTED else "no",
            "confirm within": trial,
            "revokes": "earlier keys" if manifest.flags & REVOKES_EARLIER_KEYS else "no key",
        }
        print(*(f"{name:16}{value}" for name, value in rows.items()), sep="\n")
    key = trusted_keys[0] if trusted_keys else signer
    owner = Owner(key, boot_key if key else None, arguments.min_version or 0, later_keys=trusted_keys[1:])
    if reason := find_image_error(image, owner, path):
        raise LiteSealError(f"{path} would be rejected: {reason}")
    if trusted_keys:
        print("The image is intact, and is signed by the trusted key.")
    elif signer:
        print("The image is intact, and its signature is valid. --trust checks the signer.")
    else:
        print("The image is intact. It runs only on a SoC that was built without --trust.")
    return 0


def _parse_seconds_as_ms(text: str) -> int:
    try:
        milliseconds = 1000 * float(text)
    except ValueError:
        milliseconds = math.nan
    if not 0 <= milliseconds <= MAX_TRIAL_MS:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a number of seconds from 0 to {MAX_TRIAL_MS // 1000}"
        )
    return max(round(milliseconds), milliseconds > 0)
