"""The FST waveform of `--trace`, as an output file."""

import contextlib
import struct
from collections.abc import Iterator
from pathlib import Path

from liteseal.support.outputs.file import OutputFile, read_header
from liteseal.support.outputs.policy import OverwritePolicy, create_write_error

# Each block begins with its type and its length, which includes the length field.
_BLOCK_HEADER = struct.Struct(">BQ")
_FILE_HEADER = _BLOCK_HEADER.pack(0, 329)
# The hierarchy, compressed with gzip, with LZ4, or twice with LZ4. It is written when the file is closed.
_HIERARCHY_BLOCK_TYPES = (4, 6, 7)


def get_trace_file(path: Path, policy: OverwritePolicy) -> OutputFile:
    return OutputFile(path, "a waveform", lambda file: read_header(file).startswith(_FILE_HEADER), policy)


@contextlib.contextmanager
def stage_trace(path: Path | None, policy: OverwritePolicy) -> Iterator[Path | None]:
    """Yield the path at which the simulator writes the waveform for `path`, or None if `path` is None.

    The waveform of a run that Ctrl-C ends is kept. That of a terminated run never replaces an earlier one.
    """
    if path is None:
        yield None
        return
    interrupt: BaseException | None = None
    with get_trace_file(path, policy).stage() as temporary_path:
        try:
            yield temporary_path
        except (KeyboardInterrupt, SystemExit) as error:
            if not _is_complete(temporary_path) or (isinstance(error, SystemExit) and path.exists()):
                raise
            interrupt = error
        # The FST library ignores write errors.
        if temporary_path.exists() and not _is_complete(temporary_path):
            raise create_write_error(path, "the waveform is truncated, so the disk may be full")
    if interrupt:
        raise interrupt


def _is_complete(path: Path) -> bool:
    """Return whether the blocks of the FST file `path` fill it exactly, and end with the hierarchy."""
    if not path.exists():
        return False
    offset, block_type = 0, None
    with path.open("rb") as file:
        while len(header := file.read(_BLOCK_HEADER.size)) == _BLOCK_HEADER.size:
            block_type, length = _BLOCK_HEADER.unpack(header)
            offset = file.seek(min(offset + 1 + length, path.stat().st_size + 1))
    return offset == path.stat().st_size and block_type in _HIERARCHY_BLOCK_TYPES
