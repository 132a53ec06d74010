"""A private directory in which output files are completed, before a rename moves them into place."""

import contextlib
import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from liteseal.support.outputs.policy import create_write_error

_PREFIX = ".liteseal-staging-"
_PRIVATE_MODE = 0o600


@dataclass(frozen=True)
class StagingArea:
    """Files created below `path` are later moved to the same relative paths below `destination`."""

    path: Path
    destination: Path

    def write(self, name: str | Path, content: str | bytes, *, private: bool = False) -> None:
        """Create the file `name`. With `private`, only its owner can read it."""
        with translate_write_errors(self.destination / name):
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(encode_content(content))
            if private:
                self.make_private(name)

    def make_private(self, name: str | Path) -> None:
        (self.path / name).chmod(_PRIVATE_MODE)

    def list_files(self) -> list[str]:
        return list_files_below(self.path)

    def sync_file(self, name: str) -> None:
        """Flush `name` to the disk, since some file systems report a full disk only then."""
        if not (self.path / name).is_symlink():
            with translate_write_errors(self.destination / name), (self.path / name).open("rb") as file:
                os.fsync(file.fileno())

    def install_file(self, name: str) -> None:
        """Rename `name` into `destination`. It grants others no access that the replaced file denied."""
        source, target = self.path / name, self.destination / name
        with translate_write_errors(target):
            if target.is_file() and not source.is_symlink():
                mode = stat.S_IMODE(source.stat().st_mode)
                if (restricted_mode := mode & (target.stat().st_mode | stat.S_IRWXU)) != mode:
                    source.chmod(restricted_mode)
            source.replace(target)


def encode_content(content: str | bytes) -> bytes:
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def list_files_below(directory: Path) -> list[str]:
    """Return the relative path of everything below `directory` except directories. Follows no symlink."""
    return sorted(
        str((parent / name).relative_to(directory)) for parent, _, names in directory.walk() for name in names
    )


@contextlib.contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Convert an `OSError` to an `InputError` that names `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise create_write_error(path, error.strerror or error) from None


def check_directory_writable(directory: Path, output_path: Path) -> None:
    """Raise an `InputError` about `output_path` unless `directory` is writable or can be created."""
    ancestor = next(path for path in (directory, *directory.absolute().parents) if os.path.lexists(path))
    with translate_write_errors(output_path):
        if ancestor.is_file():
            subject = "it" if ancestor == output_path else ancestor
            raise create_write_error(output_path, f"{subject} is a file, not a directory")
        tempfile.TemporaryFile(dir=ancestor).close()


@contextlib.contextmanager
def lock_directory(directory: Path, *, blocking: bool = True) -> Iterator[None]:
    """Hold an exclusive lock on `directory`. Unless `blocking`, raise `BlockingIOError` if it is held."""
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY | os.O_CLOEXEC)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if blocking else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def create_staging_area(destination: Path, output_path: Path) -> Iterator[StagingArea]:
    """Yield a staging area inside `destination`, and delete it afterwards. Errors name `output_path`."""
    with contextlib.ExitStack() as resources:
        with translate_write_errors(output_path):
            destination.mkdir(parents=True, exist_ok=True)
            with lock_directory(destination):
                _remove_abandoned_areas(destination)
                path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=destination)).absolute()
                resources.callback(shutil.rmtree, path, ignore_errors=True)
                resources.enter_context(lock_directory(path))
        try:
            yield StagingArea(path, destination)
        except OSError as error:
            # A failed `write` has no file name, and a failed `open` has that of the temporary file.
            if isinstance(error.filename, str | Path) and Path(error.filename).is_relative_to(path):
                output_path = destination / Path(error.filename).relative_to(path)
            elif error.filename or isinstance(error, BrokenPipeError):
                raise
            raise create_write_error(output_path, error.strerror or error) from None


def _remove_abandoned_areas(destination: Path) -> None:
    """Delete the staging areas of killed processes, which no longer hold their locks."""
    for path in destination.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError), lock_directory(path, blocking=False):
            shutil.rmtree(path)
