"""Flattens an ELF, and validates a raw binary, for loaders that jump to the first byte of main RAM.

Firmware with its own start-up code may have any entry point. docs/programs/bare-metal.md describes its rules.
"""

import re
import struct
from pathlib import Path

from liteseal.firmware.boot.manifest import MAGIC as FLASH_IMAGE_MAGIC
from liteseal.firmware.toolchain.compiler import SOURCE_SUFFIXES
from liteseal.firmware.toolchain.elf_header import ELF_MAGIC
from liteseal.firmware.toolchain.program import Program
from liteseal.firmware.toolchain.secret_check import reject_signing_key
from liteseal.soc.config import MAIN_RAM_BASE
from liteseal.soc.processor import DEFAULT_PROCESSOR, Processor
from liteseal.support.errors import InputError
from liteseal.support.outputs.file import read_header
from liteseal.support.sizes import KIB, MIB, format_size

MAX_FIRMWARE_BYTES = 64 * MIB
_MAX_ZERO_FILL_BYTES = 64 * KIB
_T0, _T1 = 5, 6
_LUI, _OP_IMM, _STORE, _JALR = 0x37, 0x13, 0x23, 0x67
# The other major opcodes of RV32IM: LOAD, MISC-MEM, AUIPC, OP, BRANCH, JAL and SYSTEM.
_OPCODES = {_LUI, _OP_IMM, _STORE, _JALR, 0x03, 0x0F, 0x17, 0x33, 0x63, 0x6F, 0x73}
_CONTAINER_FORMATS = {
    FLASH_IMAGE_MAGIC: "already a flash image",
    b"\x1f\x8b": "a gzip file",
    b"PK\x03\x04": "a ZIP archive",
    b"UF2\n": "a UF2 file",
    b"!<arch>\n": "a static library",
    bytes.fromhex("27051956"): "a U-Boot image",
    bytes.fromhex("3db8f396"): "an MCUboot image",
}


def flatten_segments(program: Program) -> bytes:
    """Return the initialised data of `program` as it lies in memory from `MAIN_RAM_BASE`."""
    image = bytearray()
    for segment in program.segments:
        if segment.data:
            image += bytes(max(segment.address - MAIN_RAM_BASE - len(image), 0)) + segment.data
    return bytes(image)


def _check_load_addresses(program: Program) -> None:
    """Raise `InputError` unless the data of `program` is disjoint, fits an image, and has the entry."""
    spans = [range(s.address, s.address + len(s.data)) for s in program.segments if s.data]
    previous_end = MAIN_RAM_BASE
    for span in spans:
        if span.start < previous_end:
            raise InputError(f"{program.path} has overlapping segments at {span.start:#x}")
        if span.stop > MAIN_RAM_BASE + MAX_FIRMWARE_BYTES:
            raise InputError(
                f"{program.path} has data up to {span.stop:#x}, but an image covers at most "
                f"{format_size(MAX_FIRMWARE_BYTES)} of main RAM: link it for {MAIN_RAM_BASE:#x}"
            )
        previous_end = span.stop
    if not any(program.entry in span for span in spans):
        raise InputError(f"{program.path} has no code at its entry point {program.entry:#x}")
    if program.entry % program.instruction_alignment:
        raise InputError(f"{program.path} has the misaligned entry point {program.entry:#x}")


def build_bare_metal_image(program: Program) -> bytes:
    """Return the image of `program`, which reaches its entry point when started at the first byte."""
    _check_load_addresses(program)
    image = flatten_segments(program)
    # Linker scripts also declare heaps and stacks as zero-initialised, and those can span all of main RAM.
    if program.end - MAIN_RAM_BASE - len(image) <= _MAX_ZERO_FILL_BYTES:
        image = image.ljust(program.end - MAIN_RAM_BASE, b"\0")
    return image if program.entry == MAIN_RAM_BASE else _add_trampoline(image, program.entry)


def _add_trampoline(image: bytes, entry: int) -> bytes:
    """Replace the first words of `image` by a jump to appended code that restores them and enters `entry`."""
    jump_bytes = len(_pack_words(_encode_jump(entry)))
    image = image.ljust(jump_bytes, b"\0")
    image += bytes(-len(image) % 4)
    trampoline = _encode_load_immediate(_T1, MAIN_RAM_BASE)
    for index, (word,) in enumerate(struct.iter_unpack("<I", image[:jump_bytes])):
        store_word = _T0 << 20 | _T1 << 15 | 0b010 << 12 | 4 * index << 7 | _STORE
        trampoline += [*_encode_load_immediate(_T0, word), store_word]
    trampoline += [DEFAULT_PROCESSOR.icache_flush_instruction, *_encode_jump(entry)]
    jump = _encode_jump(MAIN_RAM_BASE + len(image))
    return _pack_words(jump) + image[jump_bytes:] + _pack_words(trampoline)


def _encode_load_immediate(register: int, value: int) -> list[int]:
    # `addi` sign-extends its immediate, so the upper part is rounded.
    upper = (value + 0x800) & 0xFFFF_F000
    return [upper | register << 7 | _LUI, (value & 0xFFF) << 20 | register << 15 | register << 7 | _OP_IMM]


def _encode_jump(address: int) -> list[int]:
    return [*_encode_load_immediate(_T0, address), _T0 << 15 | _JALR]


def _pack_words(words: list[int]) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


def is_raw_binary(path: Path) -> bool:
    """Return whether `path` is a file that is neither a source, an ELF nor text."""
    if path.suffix in SOURCE_SUFFIXES or not path.is_file():
        return False
    header = read_header(path)
    return not header.startswith(ELF_MAGIC) and bool(re.search(rb"[\x00-\x08]", header))


def read_raw_binary(path: Path, processor: Processor) -> bytes:
    """Return the contents of `path`. Raises `InputError` unless `processor` can start at its first byte."""
    if path.stat().st_size > MAX_FIRMWARE_BYTES:
        raise InputError(f"{path} is too large: the limit is {format_size(MAX_FIRMWARE_BYTES)}")
    content = path.read_bytes()
    reject_signing_key(content, path)
    for magic, description in _CONTAINER_FORMATS.items():
        if content.startswith(magic):
            raise InputError(f"{path} is {description}, not a raw binary: pass the firmware itself")
    if content[0] & 0b11 == 0b11:
        is_instruction = len(content) >= 4 and content[0] & 0x7F in _OPCODES
    else:
        is_instruction = "c" in processor.extensions and len(content) >= 2 and any(content[:2])
    if not is_instruction:
        raise InputError(
            f"{path} is not an ELF, and its first bytes, {content[:4].hex(' ')}, are not an "
            f"{processor.isa.upper()} instruction: a raw binary is started at its first byte (see also --cpu)"
        )
    return content
