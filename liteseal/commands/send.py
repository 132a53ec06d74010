"""`liteseal send` transmits an update image to a running device over its serial port."""

import argparse
import math
from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from serial import Serial

from liteseal.boards.serial_update import send_image
from liteseal.cli import CommandParser
from liteseal.firmware.boot.image import find_image_error, read_image
from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.boot.slots import FlashLayout
from liteseal.support.errors import InputError
from liteseal.support.notices import print_notice

_DEFAULT_TIMEOUT_SECONDS = 60
_MAX_TIMEOUT_SECONDS = 86_400


def main(argv: list[str]) -> int:
    parser = CommandParser("send")
    parser.add_argument("image", type=Path, metavar="IMAGE", help="from `liteseal image --flash` or `--sign`")
    parser.add_argument("--port", type=Path, required=True, help="the serial port, such as /dev/ttyUSB0")
    parser.add_argument(
        "--baud",
        type=int,
        choices=Serial.BAUDRATES,
        default=115_200,
        metavar="RATE",
        help="default: %(default)s",
    )
    parser.add_argument(
        "--timeout",
        type=_parse_timeout,
        default=_DEFAULT_TIMEOUT_SECONDS,
        metavar="SECONDS",
        help="how long to wait for each response (default: %(default)s)",
    )
    arguments = parser.parse_args(argv)
    image = read_image(arguments.image, FlashLayout())
    if reason := find_image_error(image, Owner(), arguments.image):
        raise InputError(f"{arguments.image} would be rejected: {reason}")
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("sending", total=len(image))
        send_image(
            arguments.port,
            image,
            baud_rate=arguments.baud,
            timeout_seconds=arguments.timeout,
            report_progress=lambda count: progress.update(task, completed=count),
        )
    print_notice(f"the device installed {arguments.image}")
    return 0


def _parse_timeout(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= _MAX_TIMEOUT_SECONDS:
        raise argparse.ArgumentTypeError(f"must be seconds, above 0 and up to {_MAX_TIMEOUT_SECONDS}: {text}")
    return seconds
