"""Converts an ELF to the image that a board's BIOS reads.

Sealed DRAM cannot be written from off chip, so the CPU has to copy a program in. The BIOS reads one flat
image, which also contains the program's arguments and files.
"""

import os
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path

from liteseal.firmware.toolchain.bare_metal import build_bare_metal_image, flatten_segments
from liteseal.firmware.toolchain.program import Program
from liteseal.firmware.toolchain.secret_check import reject_secret, reject_signing_key
from liteseal.soc.config import MAIN_RAM_BASE
from liteseal.support.errors import InputError

# In runtime/start.S, after one instruction: magic, end of image, end of variables, and size of the bundle.
_HEADER = struct.Struct("<4x4sIII")
_MAGIC = b"SEAL"


def _pack_words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def _pad_to_word(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def has_runtime_header(program: Program) -> bool:
    """Return whether `program` starts with the header of LiteSeal's start-up code."""
    first_segment = program.segments[0]
    return first_segment.address == MAIN_RAM_BASE and first_segment.data[4:8] == _MAGIC


def check_no_inputs(path: Path, *inputs: object) -> None:
    """Raise `InputError` if any of `inputs` is given for the firmware at `path`, which cannot read them."""
    if any(inputs):
        raise InputError(
            f"{path} cannot be given arguments, --file, --stdin or --env: only an ELF with LiteSeal's "
            "start-up code, from `liteseal cc`, can read them"
        )


def build_board_image(
    program: Program,
    args: Sequence[str] = (),
    files: Sequence[str | Path] = (),
    stdin: bytes = b"",
    environment: Mapping[str, str] | None = None,
) -> bytes:
    """Return the image that the LiteX BIOS loads at the start of main RAM. `files` keep their host paths."""
    if not has_runtime_header(program):
        check_no_inputs(program.path, args, files, stdin, environment)
        return build_bare_metal_image(program)
    image = bytearray(flatten_segments(program))
    magic, image_end, memory_end, _ = _HEADER.unpack_from(image.ljust(_HEADER.size, b"\0"))

    contents = {Path(file).as_posix(): Path(file).read_bytes() for file in files}
    for name, content in (*contents.items(), ("--stdin", stdin)):
        reject_secret(content, name)
    for name, value in (environment or {}).items():
        reject_secret(os.fsencode(value), f"--env {name}")
    reject_signing_key(b" ".join(map(os.fsencode, args)), "an argument")
    variables = [f"{name}={value}" for name, value in (environment or {}).items()]
    bundle = _pack_bundle(
        [program.path.name, *args], variables, contents | ({"/dev/stdin": stdin} if stdin else {})
    )
    image[4 : _HEADER.size] = _HEADER.pack(magic, image_end, memory_end, len(bundle))[4:]
    return bytes(image.ljust(image_end - MAIN_RAM_BASE, b"\0")) + bundle


def _pack_bundle(argv: Sequence[str], variables: Sequence[str], files: dict[str, bytes]) -> bytes:
    """Serialise `argv`, the environment `variables` and `files` in the layout of runtime/board.h."""
    text = _pad_to_word(b"".join(os.fsencode(string) + b"\0" for string in (*argv, *variables)))
    parts = [_pack_words(len(argv), len(text)), text]
    for path, content in files.items():
        name = _pad_to_word(os.fsencode(path) + b"\0")
        parts += [_pack_words(len(name), len(content)), name, _pad_to_word(content)]
    return b"".join(parts) + _pack_words(0, 0)
