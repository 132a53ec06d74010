"""A cache of the user's files, shared by all workloads that use them.

A thousand workloads of a suite often share the same few hundred files. With one `FileCache`, each file is
read and stored once, so memory use grows with the files and not with the workloads.
"""

import io
import os
from pathlib import Path

from liteseal.sim.host.recording import MAX_INPUT_BYTES
from liteseal.support.errors import InputError
from liteseal.support.sizes import format_size
from liteseal.support.text import escape_single_line


class FileCache:
    """Caches file contents by resolved path. Later changes on disk are not detected."""

    def __init__(self) -> None:
        self._contents: dict[Path, bytes] = {}

    def read_file(self, path: Path) -> bytes:
        real_path = path.resolve()
        if real_path not in self._contents:
            self._contents[real_path] = read_input(path)
        return self._contents[real_path]


def read_input(path: Path, name: object = None) -> bytes:
    """Read the input file at `path`. If it exceeds `MAX_INPUT_BYTES`, raise `InputError` about `name`."""
    with path.open("rb") as file:
        return _read_stream(file, name or path)


def _read_stream(file: io.BufferedReader, name: object) -> bytes:
    """Read `file` to EOF, up to `MAX_INPUT_BYTES`. It may be a pipe, whose size is unknown in advance."""
    size = os.fstat(file.fileno()).st_size
    parts = [file.read(size)] if size <= MAX_INPUT_BYTES else []
    while size <= MAX_INPUT_BYTES and (chunk := file.read1()):
        parts.append(chunk)
        size += len(chunk)
    if size > MAX_INPUT_BYTES:
        limit = format_size(MAX_INPUT_BYTES)
        raise InputError(f"{escape_single_line(name)}: larger than the limit of {limit} for an input")
    return b"".join(parts)
