"""`liteseal image` packs a program for a board: for `litex_term` to send, or for the board's flash.

A board has no host file system, so the image includes the program's arguments and input files.
"""

import argparse
from pathlib import Path

from liteseal.cli import CommandParser
from liteseal.commands.image_flash import (
    add_flash_options,
    build_image_with_signature,
    create_bytes_to_sign_file,
    create_packer,
    inspect_image,
)
from liteseal.firmware.boot.manifest import MAGIC, SIGNED_PART_BYTES
from liteseal.firmware.toolchain.bare_metal import is_raw_binary, read_raw_binary
from liteseal.firmware.toolchain.compiler import load_program
from liteseal.firmware.toolchain.image import build_board_image, check_no_inputs
from liteseal.options.cpu import resolve_processor
from liteseal.options.environment import add_environment_option
from liteseal.options.output import add_force_option, build_overwrite_policy
from liteseal.support.errors import InputError
from liteseal.support.outputs.file import OutputFile, read_header
from liteseal.support.sizes import MIB, format_size

# This takes over an hour to send over a board's serial line.
_MAX_INPUT_BYTES = 64 * MIB
# Ends a serial image that has no header, so that a later run recognises the file as its own output.
_SERIAL_TRAILER = b"\0LiteSeal image\0"


def main(argv: list[str]) -> int:
    parser = CommandParser("image")
    parser.usage = "%(prog)s [options] PROGRAM... [-- ARGS]\n       %(prog)s --inspect FILE"
    parser.add_argument(
        "programs", nargs="*", metavar="PROGRAM", help="an ELF, a raw binary, or C or C++ sources"
    )
    parser.add_argument("--file", type=Path, action="append", default=[], help="a file that it may open")
    parser.add_argument("--stdin", type=Path, metavar="FILE", help="its standard input, instead of the UART")
    add_environment_option(parser.add_argument)
    parser.add_argument("--cpu", metavar="NAME", help="the board's VexRiscv variant (default: full)")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="default: NAME.bin, or NAME.image.bin for a raw binary"
    )
    add_force_option(parser)
    add_flash_options(parser)
    arguments = parser.parse_with_program_args(argv)
    if arguments.inspect:
        return inspect_image(arguments)
    if not arguments.programs:
        parser.error("the following arguments are required: PROGRAM")
    if arguments.attach_signature:
        image = build_image_with_signature(arguments)
        OutputFile(arguments.out, "an image", _is_image, build_overwrite_policy(arguments)).write(image)
        print(arguments.out)
        return 0
    pack_image = create_packer(arguments)

    inputs = [*arguments.file, *filter(None, [arguments.stdin])]
    _check_inputs(inputs)
    first_path = Path(arguments.programs[0])
    is_raw = len(arguments.programs) == 1 and is_raw_binary(first_path)
    output_path = arguments.out or Path(f"{first_path.stem}{'.image' * is_raw}.bin")
    output_file = OutputFile(output_path, "an image", _is_image, build_overwrite_policy(arguments))
    output_file.check()
    message_file = None
    if arguments.bytes_to_sign:
        if arguments.bytes_to_sign.resolve() == output_path.resolve():
            raise InputError(f"--bytes-to-sign and the image are both {output_path}")
        policy = build_overwrite_policy(arguments, ["bytes_to_sign"])
        message_file = create_bytes_to_sign_file(arguments.bytes_to_sign, policy)
        message_file.check()
    image = pack_image(_build_payload(arguments, is_raw=is_raw))
    if not _has_image_header(image):
        image += _SERIAL_TRAILER
    output_file.write(image)
    if message_file:
        message_file.write(image[:SIGNED_PART_BYTES])
    print(output_path)
    return 0


def _build_payload(arguments: argparse.Namespace, *, is_raw: bool) -> bytes:
    """Returns the bytes that the boot loader copies to the start of main RAM."""
    processor = resolve_processor(arguments.cpu)
    if is_raw:
        path = Path(arguments.programs[0])
        check_no_inputs(path, arguments.args, arguments.file, arguments.stdin, arguments.env)
        return read_raw_binary(path, processor)
    program = load_program(arguments.programs, warn=True, processor=processor)
    stdin = arguments.stdin.read_bytes() if arguments.stdin else b""
    return build_board_image(program, arguments.args, arguments.file, stdin, dict(arguments.env or ()))


def _has_image_header(content: bytes) -> bool:
    """Returns whether `content` has the magic of a serial or a flash image, and is not text."""
    return (content[4:8] == b"SEAL" or content.startswith(MAGIC)) and b"\0" in content[:32]


def _is_image(path: Path) -> bool:
    if _has_image_header(read_header(path)):
        return True
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - len(_SERIAL_TRAILER), 0))
        return file.read() == _SERIAL_TRAILER


def _check_inputs(paths: list[Path]) -> None:
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path} {'is not a plain file' if path.exists() else 'does not exist'}")
    if sum(path.stat().st_size for path in paths) > _MAX_INPUT_BYTES:
        raise InputError(
            f"the input files are too large: the limit is {format_size(_MAX_INPUT_BYTES)} in all"
        )
