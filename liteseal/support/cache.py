"""Content-addressed cache for slow builds, keyed by a digest of their inputs.

A full disk, a crash or a manual cleanup can corrupt an entry, so each entry has a checksum of every file,
which is verified on every use. An entry that fails verification is treated as absent and rebuilt.

Entries hold the environment, inputs and outputs of programs, so only the user can access their directories.
"""

import hashlib
import json
import os
import re
import shutil
import stat
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from liteseal.support.errors import InputError
from liteseal.support.notices import print_notice
from liteseal.support.sizes import MIB

# Hashed into each entry's name, so that versions with different entry formats can share one cache.
_FORMAT_VERSION = 2
_ENTRY_NAME_PATTERN = re.compile(r"[0-9a-f]{20}(\.(lock|partial|sums))?")
# The compiler of Linux programs manages this directory itself, so it has no entries.
COMPILER_KIND = "zig"
_HASH_BYTES = hashlib.sha256().digest_size
_SHARED_PERMISSIONS = stat.S_IRWXG | stat.S_IRWXO


def get_cache_root() -> Path:
    """Return the cache directory. The first call makes a cache that others can read private."""
    root = Path(os.environ.get("LITESEAL_CACHE") or user_cache_path("liteseal")).absolute()
    _restrict_existing_cache(root)
    return root


def create_kind_directory(kind: str) -> Path:
    """Return the directory for the entries of `kind`. Only the user can access it."""
    directory = get_cache_root() / kind
    with _translate_os_errors():
        directory.parent.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
        directory.mkdir(stat.S_IRWXU, exist_ok=True)
        _restrict_to_owner(directory)
    return directory


@cache
def _restrict_existing_cache(root: Path) -> None:
    """Make the directories of entries private, and `root` too unless it also has files of the user.

    A failure is ignored, since a cache of another user can still be read. Writing to it is an error.
    """
    with suppress(OSError):
        children = set(root.iterdir())
        kinds = {path for path in children if path.is_dir() and _is_kind_directory(path)}
        is_dedicated = root == user_cache_path("liteseal") or children <= {*kinds, root / COMPILER_KIND}
        for directory in [*kinds, root] if is_dedicated else kinds:
            with suppress(OSError):
                _restrict_to_owner(directory)


def _is_kind_directory(directory: Path) -> bool:
    with suppress(OSError), os.scandir(directory) as entries:
        return any(_ENTRY_NAME_PATTERN.fullmatch(entry.name) for entry in entries)
    return False


def _restrict_to_owner(directory: Path) -> None:
    mode = stat.S_IMODE(directory.stat().st_mode)
    if mode & _SHARED_PERMISSIONS:
        directory.chmod(mode & ~_SHARED_PERMISSIONS)


def compute_digest(*inputs: object) -> str:
    """Return a cache key for `inputs`. A `Path` is hashed by its content, a directory recursively."""
    hasher = hashlib.sha256()
    for item in inputs:
        for chunk in _serialize_input(item):
            hasher.update(len(chunk).to_bytes(8, "big"))
            hasher.update(chunk)
    return hasher.hexdigest()[:20]


def _serialize_input(item: object) -> list[bytes]:
    if isinstance(item, bytes):
        return [item]
    if not isinstance(item, Path):
        return [repr(item).encode()]
    if not item.is_dir():
        return [item.read_bytes()]
    files = sorted(path for path in item.rglob("*") if path.is_file() and path.parent.name != "__pycache__")
    return [chunk for path in files for chunk in (bytes(path.relative_to(item)), path.read_bytes())]


def get_or_build(kind: str, key: str, build: Callable[[Path], object]) -> Path:
    """Return the entry's directory. If it is absent or corrupt, first call `build` on an empty directory.

    That directory is renamed atomically after `build` returns, so neither Ctrl-C nor another process can
    observe a partial entry. The build output must therefore not embed its own path.
    """
    entry = _get_entry_path(kind, key)
    if _is_intact(entry):
        return entry
    create_kind_directory(kind)
    with _translate_os_errors():
        lock = FileLock(entry.with_suffix(".lock")).acquire()
    with lock:
        if not _is_intact(entry):
            if entry.exists():
                print_notice(f"cache entry {entry} is corrupt: rebuilding it")
            _build_entry(entry, build)
    return entry


def find_entry(kind: str, key: str) -> Path | None:
    """Return the directory of an intact entry, or None. Never builds."""
    entry = _get_entry_path(kind, key)
    return entry if _is_intact(entry) else None


def store_value(kind: str, key: str, content: bytes) -> None:
    """Store `content` for `load_value`, replacing any previous value of `key`."""
    entry = _get_entry_path(kind, key)
    with (
        _translate_os_errors(),
        tempfile.TemporaryDirectory(dir=create_kind_directory(kind)) as temporary_directory,
    ):
        partial_path = Path(temporary_directory, entry.name)
        partial_path.touch(0o600)
        partial_path.write_bytes(hashlib.sha256(content).digest() + content)
        if entry.is_dir():
            _remove_path(entry)
        partial_path.replace(entry)


def load_value(kind: str, key: str) -> bytes | None:
    """Return the value stored under `key`, or None if it is absent or corrupt."""
    try:
        stored = _get_entry_path(kind, key).read_bytes()
    except OSError:
        return None
    content = stored[_HASH_BYTES:]
    return content if hashlib.sha256(content).digest() == stored[:_HASH_BYTES] else None


@dataclass(frozen=True)
class CacheUsage:
    entry_count: int
    size_bytes: int


def get_usage() -> dict[str, CacheUsage]:
    """Return the number and size of the cache's entries, by kind."""
    return {
        kind.name: CacheUsage(sum(not path.suffix for path in paths), sum(map(_get_size_bytes, paths)))
        for kind, paths in _list_entry_paths().items()
    }


def clear_entries() -> None:
    """Remove every entry that is not locked by a running build."""
    for kind, paths in _list_entry_paths().items():
        for entry in {path.with_suffix("") for path in paths}:
            with suppress(Timeout), FileLock(entry.with_suffix(".lock"), timeout=0):
                for suffix in ("", ".sums", ".partial", ".lock"):
                    _remove_path(entry.with_suffix(suffix))
        with suppress(OSError):
            kind.rmdir()


def _list_entry_paths() -> dict[Path, list[Path]]:
    """List paths by kind. Skips other names, because LITESEAL_CACHE may contain unrelated files."""
    paths_by_kind: dict[Path, list[Path]] = {}
    for path in sorted(get_cache_root().glob("*/*")):
        if _ENTRY_NAME_PATTERN.fullmatch(path.name):
            paths_by_kind.setdefault(path.parent, []).append(path)
    return paths_by_kind


def _get_size_bytes(path: Path) -> int:
    # Another process may rename a finished build directory during the traversal.
    with suppress(FileNotFoundError):
        return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
    return 0


def _get_entry_path(kind: str, key: str) -> Path:
    return get_cache_root() / kind / compute_digest(_FORMAT_VERSION, key)


@contextmanager
def _translate_os_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot use {get_cache_root()} as the cache: {error.strerror}; set LITESEAL_CACHE"
        ) from None


def _build_entry(entry: Path, build: Callable[[Path], object]) -> None:
    temporary_directory, checksums = entry.with_suffix(".partial"), entry.with_suffix(".sums")
    _remove_path(temporary_directory)
    temporary_directory.mkdir()
    try:
        build(temporary_directory)
        _remove_path(entry)
        _remove_path(checksums)
        _write_checksums(temporary_directory, checksums)
        temporary_directory.rename(entry)
    finally:
        _remove_path(temporary_directory)


def _write_checksums(directory: Path, checksums: Path) -> None:
    files = (path for path in directory.rglob("*") if path.is_file())
    checksums.write_text(
        json.dumps({str(path.relative_to(directory)): _compute_checksum(str(path)) for path in files})
    )


def _is_intact(entry: Path) -> bool:
    try:
        checksums = json.loads(entry.with_suffix(".sums").read_bytes())
        return entry.is_dir() and all(
            _compute_checksum(f"{entry}/{name}") == checksums[name] for name in checksums
        )
    except OSError, ValueError, TypeError:
        return False


def _compute_checksum(path: str) -> str:
    """Return size, execute bit and CRC-32. A CRC detects accidental damage and is cheap on every use."""
    crc = 0
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (newlib has hundreds of files)
        status = os.fstat(file.fileno())
        while chunk := file.read(min(status.st_size, MIB)):
            crc = zlib.crc32(chunk, crc)
    return f"{status.st_size} {'x' if status.st_mode & 0o100 else '-'} {crc:08x}"


def _remove_path(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
