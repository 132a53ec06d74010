"""Identifies the machine that an ELF, or an archive of them, was built for.

A file left over from a build for the host is a common mistake, and its header names the machine.
"""

import io
from pathlib import Path
from typing import IO

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

ELF_MAGIC = b"\x7fELF"
_ARCHIVE_MAGIC = b"!<arch>\n"
_MEMBER_HEADER_BYTES = 60
_MAX_ELF_HEADER_BYTES = 64
_MACHINE_NAMES = {"EM_386": "x86", "EM_X86_64": "x86-64", "EM_ARM": "Arm", "EM_AARCH64": "AArch64"}


def detect_foreign_machine(file: IO[bytes]) -> str | None:
    """Return the machine's name, if an ELF that is not for RV32 starts at the position of `file`."""
    if (elf := _read_header(file)) is None:
        return None
    if (machine := elf["e_machine"]) != "EM_RISCV":
        return _MACHINE_NAMES.get(machine, f"machine {machine}")
    return "RV64" if elf.elfclass == 64 else None if elf.little_endian else "big-endian RISC-V"


def detect_foreign_object(path: Path) -> str | None:
    """Like `detect_foreign_machine`, for the object file or any member of the archive at `path`."""
    with path.open("rb") as file:
        if file.read(len(_ARCHIVE_MAGIC)) != _ARCHIVE_MAGIC:
            file.seek(0)
            return detect_foreign_machine(file)
        while (size := file.read(_MEMBER_HEADER_BYTES)[48:58].strip()).isdigit():
            next_member = file.tell() + int(size) + int(size) % 2
            if machine := detect_foreign_machine(file):
                return machine
            file.seek(next_member)
    return None


def is_riscv_executable(path: Path) -> bool:
    with path.open("rb") as file:
        elf = _read_header(file)
    return elf is not None and (elf["e_type"], elf["e_machine"]) == ("ET_EXEC", "EM_RISCV")


def _read_header(file: IO[bytes]) -> ELFFile | None:
    """Return an `ELFFile` that has only the header at the position of `file`, or None if there is none."""
    try:
        return ELFFile(io.BytesIO(file.read(_MAX_ELF_HEADER_BYTES)))
    except ELFError:
        return None
