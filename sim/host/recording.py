"""Configures the host device's recorder, and reads its log of the files that a program accessed."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from liteseal.support.sizes import MIB

MAX_INPUT_BYTES = 256 * MIB


class AccessKind(StrEnum):
    """What the program observed of an entry, or that it modified it. recorder.cpp has the same values."""

    ABSENT = "a"
    METADATA = "m"
    CONTENT = "c"
    LISTING = "l"
    MODIFICATION = "w"


# The path is absolute and resolved, as the program sees it.
Access = tuple[AccessKind, Path]


@dataclass(frozen=True)
class Recording:
    """Copies each entry of `directories` from `source_root` to `target_root` on its first access.

    If `Run.root` is `target_root`, the program runs in a copy that is filled on demand. If it is
    `source_root`, the program runs in place, and `target_root` receives the files as they were before.
    A file that is never opened for its content becomes a sparse placeholder whose mtime is 0.
    """

    access_log: Path
    source_root: Path
    target_root: Path
    directories: tuple[Path, ...]
    # If set, standard input is copied to this file when the program first needs it, and is not read before.
    stdin_copy: Path | None = None

    def generate_settings(self) -> Iterator[tuple[str, object]]:
        yield "access_log", self.access_log
        yield "target_root", self.target_root
        yield from [("stdin_copy", self.stdin_copy)] if self.stdin_copy else ()
        yield from generate_source_settings(self.source_root, self.directories)


def generate_source_settings(source_root: Path, directories: Iterable[Path]) -> Iterator[tuple[str, object]]:
    """Yield the settings of a `Recording` that several runs can share."""
    yield "source_root", source_root
    yield "max_file_bytes", MAX_INPUT_BYTES
    yield from (("recorded_directory", directory) for directory in directories)


def read_accesses(access_log: Path) -> tuple[Access, ...]:
    """Return the accesses in `access_log`, in order. The log does not exist before the first one."""
    records = os.fsdecode(access_log.read_bytes()).split("\0")[:-1] if access_log.exists() else []
    return tuple(dict.fromkeys((AccessKind(record[0]), Path(record[1:])) for record in records))
