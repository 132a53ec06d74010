"""`liteseal verify` checks the evidence from `liteseal_create_attestation`, and prints what it attests."""

import argparse
from pathlib import Path

from liteseal.cli import CommandParser
from liteseal.firmware.boot.identity import (
    AttestationError,
    AttestedImage,
    parse_device_certificate,
    read_pem_file,
    verify_evidence,
)
from liteseal.firmware.boot.image import find_image_error, read_image
from liteseal.firmware.boot.keys import PublicKey
from liteseal.firmware.boot.manifest import Manifest
from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.boot.slots import FlashLayout
from liteseal.support.errors import InputError


def main(argv: list[str]) -> int:
    parser = CommandParser("verify")
    parser.epilog = "The status is 1 if the evidence is malformed or does not match."
    add = parser.add_argument
    add("evidence", type=Path, metavar="EVIDENCE", help="the device's response")
    add("--device", type=Path, required=True, metavar="DEVICE.pem", help="from `liteseal identity`")
    add("--challenge", type=_parse_challenge, required=True, metavar="HEX", help="what the device was sent")
    add("--image", type=Path, metavar="IMAGE", help="require this image's digest, version and signer")
    arguments = parser.parse_args(argv)
    device_key = parse_device_certificate(read_pem_file(arguments.device))
    if device_key is None:
        raise InputError(f"{arguments.device} is not a device certificate, as from `liteseal identity`")
    expected = arguments.image and _read_expected_image(arguments.image)
    attested = verify_evidence(read_pem_file(arguments.evidence), device_key, arguments.challenge)
    attested_fields = _format_fields(attested)
    for name, value in _format_fields(expected or attested).items():
        if attested_fields[name] != value:
            raise AttestationError(
                f"the device runs another image: its {name} is {attested_fields[name]}, "
                f"and that of {arguments.image} is {value}"
            )
    for name, value in attested_fields.items():
        print(f"{name}: {value}")
    return 0


def _parse_challenge(text: str) -> bytes:
    try:
        challenge = bytes.fromhex(text.strip().lower().removeprefix("0x"))
    except ValueError:
        challenge = b""
    if not challenge:
        raise argparse.ArgumentTypeError("expected pairs of hex digits, as from `openssl rand -hex 32`")
    return challenge


def _read_expected_image(path: Path) -> AttestedImage:
    image = read_image(path, FlashLayout())
    if reason := find_image_error(image, Owner(), path):
        raise InputError(f"{path} is not a valid image: {reason}")
    manifest = Manifest.from_bytes(image)
    return AttestedImage(manifest.payload_digest, manifest.version, PublicKey(manifest.signer))


def _format_fields(image: AttestedImage) -> dict[str, str]:
    return {"digest": image.digest.hex(), "version": str(image.version), "signer": image.signer.fingerprint}
