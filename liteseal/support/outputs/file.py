"""One output file whose path the user names, as with `--stats FILE`."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from liteseal.support.outputs.policy import (
    DEFAULT_POLICY,
    INPUT_REASON,
    OverwritePolicy,
    create_write_error,
    find_protection_reason,
)
from liteseal.support.outputs.staging import (
    check_directory_writable,
    create_staging_area,
    encode_content,
    translate_write_errors,
)

# An inherited descriptor. It may be redirected to a regular file that the shell has already opened.
_DESCRIPTOR_PATH = re.compile(r"/dev/std(out|err)|(/dev|/proc/\w+)/fd/\d+")
# Sources that are no name of an `OutputFile`, but are names of files in an `OutputDirectory`.
_GENERATED_SOURCE_SUFFIXES = (".v", ".sh", ".cs", ".tcl")


@dataclass(frozen=True)
class OutputFile:
    """The file at `path`, which may replace an empty file or one for which `is_same_kind` returns True.

    `description` names that kind in messages, such as "a waveform". A symbolic link is followed, and a pipe
    or a character device is written in place.
    """

    path: Path
    description: str
    is_same_kind: Callable[[Path], bool]
    policy: OverwritePolicy = DEFAULT_POLICY

    def check(self) -> None:
        """Raise `InputError` if the file could not or must not be written. Has no side effects."""
        with translate_write_errors(self.path):
            if self._is_stream():
                return
            if self.path.exists() and (conflict := self._find_conflict()):
                raise create_write_error(self.path, conflict)
            check_directory_writable(self._get_target().parent, self.path)

    def write(self, content: str | bytes, *, private: bool = False) -> None:
        """Replace the file with `content`. With `private`, only its owner can read it."""
        with self.stage(private=private) as temporary_path, translate_write_errors(self.path):
            temporary_path.write_bytes(encode_content(content))

    @contextlib.contextmanager
    def stage(self, *, private: bool = False) -> Iterator[Path]:
        """Yield a temporary path. If the block creates it and does not raise, it replaces the file."""
        self.check()
        if self._is_stream():
            with self._stage_stream() as temporary_path:
                yield temporary_path
            return
        target = self._get_target()
        with create_staging_area(target.parent, self.path) as staging:
            yield staging.path / target.name
            if (staging.path / target.name).exists():
                self.check()
                if private:
                    staging.make_private(target.name)
                staging.sync_file(target.name)
                staging.install_file(target.name)

    @contextlib.contextmanager
    def _stage_stream(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="liteseal-") as directory:
            temporary_path = Path(directory, "output")
            yield temporary_path
            if temporary_path.exists():
                with (
                    translate_write_errors(self.path),
                    temporary_path.open("rb") as source,
                    self.path.open("ab") as stream,
                ):
                    shutil.copyfileobj(source, stream)

    def _is_stream(self) -> bool:
        return (
            self.path.is_fifo()
            or self.path.is_char_device()
            or _DESCRIPTOR_PATH.fullmatch(str(self.path)) is not None
        )

    def _get_target(self) -> Path:
        return Path(os.path.realpath(self.path)) if self.path.is_symlink() else self.path

    def _find_conflict(self) -> str | None:
        path = self.path
        if not path.is_file():
            return "it is a directory" if path.is_dir() else "it is not a regular file"
        if self.policy.is_input(path):
            return INPUT_REASON
        if self.is_same_kind(path):
            return None
        if self._get_target().suffix.lower() in _GENERATED_SOURCE_SUFFIXES:
            return "it is a source file"
        if reason := find_protection_reason(path):
            return reason
        if self.policy.force or not path.stat().st_size:
            return None
        return f"it exists, and is not {self.description}; name another file, or pass --force to replace it"


def read_header(path: Path, size: int = 4096) -> bytes:
    """Return the first `size` bytes of `path`, or none if it is not a regular file."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(size)
