"""Decides which existing files must never be replaced, even with `--force`."""

import contextlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from liteseal.support.errors import InputError
from liteseal.support.text import escape_single_line

_SOURCE_SUFFIXES = {
    *(".c", ".cc", ".cpp", ".cxx", ".c++", ".h", ".hh", ".hpp", ".hxx", ".s", ".ld"),
    *(".py", ".rs", ".mk", ".cmake", ".sv", ".vhd", ".vhdl"),
}
_SOURCE_NAMES = {"makefile", "gnumakefile", "cmakelists.txt"}
_KEY_SUFFIXES = {".pem", ".key", ".der", ".p8", ".p12", ".pfx"}
_MAX_KEY_BYTES = 64 * 1024
_PEM_KEY = re.compile(r"^\s*-----BEGIN [A-Z0-9 ]*KEY", re.MULTILINE)
# A boot key has 32 digits, and a device secret 64.
_HEX_KEY = re.compile(r"(0x)?([0-9a-f]{32}){1,2}", re.IGNORECASE)
# SEQUENCE { version 0, SEQUENCE or INTEGER } in PKCS #8 and PKCS #1; { version 1, OCTET STRING } in SEC 1.
_DER_KEY = re.compile(rb"\x30(?:[\x00-\x7f]|\x81.|\x82..)\x02\x01(?:\x00[\x30\x02]|\x01\x04)", re.DOTALL)


@dataclass(frozen=True)
class OverwritePolicy:
    """`force` allows replacing a file that LiteSeal did not write, except `inputs`, sources and keys."""

    force: bool = False
    inputs: tuple[Path, ...] = ()

    def with_inputs(self, paths: Iterable[str | Path]) -> Self:
        return replace(self, inputs=(*self.inputs, *map(Path, paths)))

    def is_input(self, path: Path) -> bool:
        """Compare by inode, so that a symbolic or hard link to an input counts as that input."""
        return _get_file_identity(path) in self._input_identities

    @cached_property
    def _input_identities(self) -> set[tuple[int, int]]:
        return set(filter(None, map(_get_file_identity, self.inputs)))


DEFAULT_POLICY = OverwritePolicy()
INPUT_REASON = "it is one of the inputs (the program, its data or a key)"


def create_write_error(path: Path, cause: object) -> InputError:
    return InputError(f"cannot write {escape_single_line(path)}: {cause}")


def find_protection_reason(path: Path) -> str | None:
    """Return why the user's file at `path` must not be replaced even with `--force`, or None."""
    for name in (path, Path(os.path.realpath(path))):
        if name.suffix.lower() in _SOURCE_SUFFIXES or name.name.lower() in _SOURCE_NAMES:
            return "it is a source file"
        if name.suffix.lower() in _KEY_SUFFIXES:
            return "it is a key"
    return "it is a key" if _contains_key(path) else None


def _contains_key(path: Path) -> bool:
    content = b""
    with contextlib.suppress(OSError):
        if path.is_file() and path.stat().st_size <= _MAX_KEY_BYTES:
            content = path.read_bytes()
    # Dropping NUL and non-ASCII bytes reduces UTF-16 and a byte order mark to plain ASCII.
    text = content.replace(b"\0", b"").decode("ascii", "ignore")
    return bool(_DER_KEY.match(content) or _PEM_KEY.search(text) or _HEX_KEY.fullmatch("".join(text.split())))


def _get_file_identity(path: Path) -> tuple[int, int] | None:
    # The functions of `os.path` return False for any string, such as one that is too long for a path.
    if not os.path.isfile(path):  # noqa: PTH113
        return None
    status = path.stat()
    return status.st_dev, status.st_ino
