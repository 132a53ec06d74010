"""In-memory snapshots of a program's files, so that each run gets a private copy on any machine.

The directories that a program may use can be huge, and can hold secrets. So a snapshot of files on disk
starts empty. A run on this machine fills its copy on demand and logs each access, and `with_accesses` then
gives a snapshot with only those entries, which can be sent to a cluster.
"""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from liteseal.benchmarks.programs.file_cache import read_input
from liteseal.sim.host.recording import Access, AccessKind
from liteseal.support.cache import compute_digest
from liteseal.support.errors import InputError
from liteseal.support.sizes import MIB, format_size
from liteseal.support.text import escape_single_line

MAX_WRITTEN_BYTES = 256 * MIB


@dataclass(frozen=True)
class Directory:
    pass


@dataclass(frozen=True)
class Symlink:
    target: Path


@dataclass(frozen=True)
class Placeholder:
    """A file that the program lists, stats, truncates or removes, but whose content it never reads."""

    size: int


Entry = bytes | Directory | Symlink | Placeholder
FileReader = Callable[[Path], bytes]


class FileChanges(Mapping[str, bytes | None]):
    """The files that a run changed. They are stored compressed, since a study retains them for all runs."""

    def __init__(self, files: Iterable[tuple[str, bytes | None]]) -> None:
        self._compressed = {name: content and zlib.compress(content, 1) for name, content in files}

    def __getitem__(self, name: str) -> bytes | None:
        compressed = self._compressed[name]
        return compressed and zlib.decompress(compressed)

    def __iter__(self) -> Iterator[str]:
        return iter(self._compressed)

    def __len__(self) -> int:
        return len(self._compressed)


@dataclass(frozen=True)
class Snapshot:
    """File system entries by resolved absolute path. A copy has them at the same paths below a root."""

    cwd: Path
    entries: Mapping[Path, Entry] = field(default_factory=dict)
    # The directories and individual files that the program may access in addition to `cwd`.
    dirs: tuple[Path, ...] = ()
    files: tuple[Path, ...] = ()
    # False for generated files, which exist only in `entries`.
    mirrors_disk: bool = True
    # Those directories as the user named them. The program may follow the symlinks in these paths.
    aliases: tuple[Path, ...] = ()
    # Whether `entries` has everything on disk that the program accesses.
    is_recorded: bool = False

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Snapshot:
        cwd = Path("/workload")
        return cls(cwd, {cwd / name: content for name, content in files.items()}, mirrors_disk=False)

    @property
    def needs_recording(self) -> bool:
        return self.mirrors_disk and not self.is_recorded

    def with_named_paths(self, read_file: FileReader = read_input) -> Snapshot:
        """Return a snapshot with the entries for `files` and `aliases`, which are outside the directories."""
        components = (
            Path(os.path.realpath(component.parent), component.name)
            for alias in self.aliases
            for component in (*alias.parents, alias)
            if component.name != ".."
        )
        accesses = [(AccessKind.METADATA, path) for path in components]
        accesses += [(AccessKind.CONTENT, path) for path in self.files]
        return replace(self.with_accesses(accesses, read_file=read_file), is_recorded=False)

    def with_accesses(
        self, accesses: Iterable[Access], source_root: Path = Path("/"), read_file: FileReader = read_input
    ) -> Snapshot:
        """Return a recorded snapshot that adds the entries of `accesses`, as they are below `source_root`."""
        entries = dict(self.entries)
        for kind, path in accesses:
            source = rebase_path(source_root, path)
            if kind is AccessKind.LISTING:
                paths = [path / child.name for child in source.glob("*")]
            else:
                paths = [path]
            for entry_path in paths:
                if entry_path not in entries and (entry := _read_metadata(source_root, entry_path)):
                    entries[entry_path] = entry
            if kind is AccessKind.CONTENT and isinstance(entries.get(path), Placeholder):
                entries[path] = read_file(source)
        return replace(self, entries=dict(sorted(entries.items())), is_recorded=True)

    def compute_digest(self) -> str:
        entries = (part for path, entry in self.entries.items() for part in (str(path), entry))
        return compute_digest(replace(self, entries={}), *entries)

    def strip_root(self, root: Path) -> Snapshot:
        """Return the entries below `root`, with `root` mapped to `/`. The program may access all of them."""

        def strip_prefix(path: Path) -> Path:
            return Path("/", path.relative_to(root)) if path.is_relative_to(root) else path

        entries = {
            strip_prefix(path): Symlink(strip_prefix(entry.target)) if isinstance(entry, Symlink) else entry
            for path, entry in self.entries.items()
            if path.is_relative_to(root)
        }
        return Snapshot(strip_prefix(self.cwd), entries, (Path("/"),), mirrors_disk=False)

    def check_recorded(self, paths: Iterable[str], written: Mapping[str, object]) -> None:
        """Raise `InputError` if a run that used `paths` lacked a file on disk, which was not recorded."""
        for path in paths if self.mirrors_disk else ():
            real_path = Path(os.path.realpath(self.cwd / path))
            is_known = real_path in self.entries or os.path.relpath(real_path, self.cwd) in written
            if (
                not is_known
                and self.is_allowed(path)
                and real_path.is_file()
                and os.access(real_path, os.R_OK)
            ):
                raise InputError(
                    f"it opens {escape_single_line(path)} on this SoC, but not in the run that recorded its "
                    "files: it must open the same files on every SoC"
                )

    def has_path(self, path: str) -> bool:
        """Return whether `path` exists: on disk if `mirrors_disk`, otherwise in `entries`."""
        full_path = self.cwd / path
        if self.mirrors_disk:
            return os.path.exists(full_path)  # noqa: PTH110
        return Path(os.path.normpath(full_path)) in self.entries

    def is_allowed(self, path: str | Path) -> bool:
        real_path = Path(os.path.realpath(self.cwd / path))
        return real_path in self.files or any(
            real_path.is_relative_to(directory) for directory in (self.cwd, *self.dirs)
        )

    def copy_to(self, root: Path) -> tuple[Path, tuple[Path, ...]]:
        """Write a copy below `root`. Return its working directory and its other accessible directories."""
        directories = [
            rebase_path(root, path) for path in (self.cwd, *self.dirs, *(file.parent for file in self.files))
        ]
        for directory in directories:
            directory.mkdir(parents=True, exist_ok=True)
        for entry_path, entry in self.entries.items():
            path = rebase_path(root, entry_path)
            (path if isinstance(entry, Directory) else path.parent).mkdir(parents=True, exist_ok=True)
            if isinstance(entry, Symlink):
                path.symlink_to(os.path.relpath(entry.target, entry_path.parent))
            elif isinstance(entry, bytes):
                path.write_bytes(entry)
            elif isinstance(entry, Placeholder):
                write_placeholder(path, entry.size)
        allowed = set(map(os.path.realpath, directories))
        aliases = (rebase_path(root, alias) for alias in self.aliases)
        return directories[0], (
            *directories[1:],
            *(alias for alias in aliases if os.path.realpath(alias) in allowed),
        )

    def collect_changes(self, root: Path) -> FileChanges:
        """Return the files that differ in the copy at `root`, relative to `cwd`. A removed file is None."""
        return FileChanges(
            (os.path.relpath(path, self.cwd), content) for path, content in self._iterate_changed_files(root)
        )

    def _iterate_changed_files(self, root: Path) -> Iterator[tuple[Path, bytes | None]]:
        sizes = {
            Path("/", path.relative_to(root)): path.stat().st_size
            for directory, _, names in os.walk(root)
            for path in map(Path(directory).joinpath, names)
            if not path.is_symlink()
        }
        original_files = {
            path: entry for path, entry in self.entries.items() if isinstance(entry, bytes | Placeholder)
        }
        written_bytes = 0
        for entry_path in sorted(sizes.keys() | original_files.keys()):
            copy = rebase_path(root, entry_path)
            if entry_path not in sizes:
                yield entry_path, None
            elif not _is_unchanged(copy, original_files.get(entry_path)):
                written_bytes += sizes[entry_path]
                if written_bytes > MAX_WRITTEN_BYTES:
                    name, limit = (
                        escape_single_line(os.path.relpath(entry_path, self.cwd)),
                        format_size(MAX_WRITTEN_BYTES),
                    )
                    raise InputError(
                        f"{name} has {sizes[entry_path]:,} bytes, which takes the files that a run writes "
                        f"past the limit of {limit}"
                    )
                yield entry_path, copy.read_bytes()


def rebase_path(root: Path, path: Path) -> Path:
    return root / path.relative_to("/")


def _read_metadata(root: Path, path: Path) -> Entry | None:
    """Return the entry at `path` below `root`, without a file's content. None if absent or unreadable."""
    source = rebase_path(root, path)
    if source.is_symlink():
        target = Path(os.path.realpath(source))
        return Symlink(Path("/", target.relative_to(root)) if target.is_relative_to(root) else target)
    if source.is_dir():
        return Directory()
    return Placeholder(source.stat().st_size) if source.is_file() and os.access(source, os.R_OK) else None


def write_placeholder(path: Path, size: int) -> None:
    """Write a sparse file of `size` bytes. Its mtime of 0 shows later that it was not modified."""
    with path.open("wb") as file:
        file.truncate(size)
    os.utime(path, (0, 0))


def _is_unchanged(copy: Path, original: Entry | None) -> bool:
    status = copy.stat()
    if isinstance(original, Placeholder):
        return status.st_mtime == 0
    return isinstance(original, bytes) and status.st_size == len(original) and copy.read_bytes() == original
