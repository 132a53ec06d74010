"""`liteseal identity` writes the certificate with which `liteseal verify` recognises a device."""

from pathlib import Path

from liteseal.cli import CommandParser
from liteseal.firmware.boot.identity import (
    compute_device_id,
    create_device_certificate,
    derive_device_key,
    parse_device_certificate,
)
from liteseal.firmware.boot.keys import read_device_secret
from liteseal.options.output import add_force_option, build_overwrite_policy
from liteseal.support.notices import print_notice
from liteseal.support.outputs.file import OutputFile, read_header


def main(argv: list[str]) -> int:
    parser = CommandParser("identity")
    add = parser.add_argument
    add("--device-secret", type=Path, required=True, metavar="FILE", help="64 hex digits")
    add("--out", type=Path, required=True, metavar="DEVICE.pem", help="the certificate; it holds no secret")
    add_force_option(parser)
    arguments = parser.parse_args(argv)
    device_key = derive_device_key(read_device_secret(arguments.device_secret))

    def is_replaceable(path: Path) -> bool:
        """The certificate of another device needs --force: its secret may exist only in that device."""
        existing_key = parse_device_certificate(read_header(path).decode(errors="replace"))
        return existing_key is not None and (arguments.force or existing_key == device_key.public)

    output = OutputFile(
        arguments.out, "this device's certificate", is_replaceable, build_overwrite_policy(arguments)
    )
    output.write(create_device_certificate(device_key))
    print_notice(f"wrote the certificate of device {compute_device_id(device_key.public).hex()}")
    return 0
