"""An output directory, in which only the files that LiteSeal wrote are ever replaced or deleted."""

import contextlib
import os
import signal
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from liteseal.support.errors import InputError
from liteseal.support.outputs.manifest import (
    MANIFEST_FILE,
    Manifest,
    ManifestEntry,
    compute_file_digest,
    format_manifest,
    read_manifest,
)
from liteseal.support.outputs.policy import (
    DEFAULT_POLICY,
    INPUT_REASON,
    OverwritePolicy,
    create_write_error,
    find_protection_reason,
)
from liteseal.support.outputs.staging import (
    StagingArea,
    check_directory_writable,
    create_staging_area,
    list_files_below,
    lock_directory,
    translate_write_errors,
)
from liteseal.support.text import escape_single_line

_MAX_LISTED_CONFLICTS = 10
# A file that is this much newer than the rest of an output without a manifest has been edited.
_MAX_LEGACY_WRITE_SECONDS = 60


@dataclass(frozen=True)
class OutputDirectory:
    """The files of one output in the directory `path`. A new output replaces the earlier one of its `kind`.

    `names` are the relative paths that may be written, for `check`. One that ends in `/` stands for a whole
    subdirectory. `find_legacy_files` recognises the output of a release without manifests by its content,
    and returns its files, the one that was written last coming first. Those are replaced, but never deleted.
    """

    path: Path
    kind: str
    names: Collection[str] = ()
    policy: OverwritePolicy = DEFAULT_POLICY
    find_legacy_files: Callable[[Path], Sequence[str]] | None = None

    def check(self) -> None:
        """Raise `InputError` if any of `names` could not or must not be written. Has no side effects."""
        check_directory_writable(self.path, self.path)
        with translate_write_errors(self.path):
            self._check_conflicts(self.names, self._load_manifest())

    def write(self, files: Mapping[str, str | bytes]) -> None:
        """Replace the earlier output with `files`, which maps relative paths to contents."""
        with self.stage() as staging:
            for name, content in files.items():
                staging.write(name, content)

    @contextlib.contextmanager
    def stage(self) -> Iterator[StagingArea]:
        """Yield a staging area. If the block does not raise, the files in it replace the earlier output."""
        self.check()
        with create_staging_area(self.path, self.path) as staging:
            yield staging
            if names := staging.list_files():
                with lock_directory(self.path):
                    self._commit(staging, names)

    def _load_manifest(self) -> Manifest:
        try:
            manifest = read_manifest(self.path)
        except ValueError, RecursionError:
            manifest_path = self.path / MANIFEST_FILE
            if not self.policy.force or manifest_path.is_dir():
                cause = "it is not a valid manifest; delete it, or pass --force to replace it"
                raise create_write_error(manifest_path, cause) from None
            manifest = {}
        names = self.find_legacy_files(self.path) if self.find_legacy_files else ()
        if not names or names[0] in manifest:
            return manifest
        deadline = (self.path / names[0]).stat().st_mtime + _MAX_LEGACY_WRITE_SECONDS
        legacy_entries = {
            name: ManifestEntry(None, [compute_file_digest(path)])
            for name in names
            if (path := self.path / name).is_file() and path.stat().st_mtime <= deadline
        }
        return legacy_entries | manifest

    def _is_owned(self, name: str, manifest: Manifest) -> bool:
        """Return whether LiteSeal wrote the file `name`, and it is unchanged."""
        path = self.path / name
        return (
            name in manifest
            and (path.is_symlink() or path.is_file())
            and not self._find_blocking_parent(name)
            and compute_file_digest(path) in manifest[name].digests
        )

    def _find_blocking_parent(self, name: str) -> str | None:
        """Return the parent of `name` that is a file or a symbolic link, if there is one."""
        for parent in reversed(Path(name).parents[:-1]):
            path = self.path / parent
            if path.is_symlink() or (path.exists() and not path.is_dir()):
                return str(parent)
        return None

    def _find_replaced_files(self, name: str) -> list[str]:
        """Return the existing files that writing `name` could replace or remove."""
        path = self.path / name
        if parent := self._find_blocking_parent(f"{name}*" if name.endswith("/") else name):
            return [parent]
        if path.is_dir() and not path.is_symlink():
            return [str(Path(name, child)) for child in list_files_below(path)]
        return [name] if os.path.lexists(path) else []

    def _check_conflicts(self, names: Iterable[str], manifest: Manifest) -> None:
        conflicts = {}
        for name in names:
            replaced_names, path = self._find_replaced_files(name), self.path / name
            is_directory = path.is_dir() and not path.is_symlink() and not name.endswith("/")
            if is_directory and not (replaced_names and all(child in manifest for child in replaced_names)):
                raise create_write_error(path, "it is a directory")
            for replaced_name in replaced_names:
                path = self.path / replaced_name
                if self.policy.is_input(path):
                    raise create_write_error(path, INPUT_REASON)
                if self._is_owned(replaced_name, manifest):
                    continue
                if reason := find_protection_reason(path):
                    raise create_write_error(path, reason)
                conflicts[replaced_name] = replaced_name in manifest
        if conflicts and not self.policy.force:
            raise self._create_conflict_error(conflicts)

    def _create_conflict_error(self, is_edited: Mapping[str, bool]) -> InputError:
        descriptions = [
            f"{name} ({'edited since LiteSeal wrote it' if edited else 'not written by LiteSeal'})"
            for name, edited in sorted(is_edited.items())
        ]
        if (omitted_count := len(descriptions) - _MAX_LISTED_CONFLICTS) > 0:
            descriptions[_MAX_LISTED_CONFLICTS:] = [f"{omitted_count:,} more"]
        return InputError(
            escape_single_line(
                f"writing to the directory {self.path} would replace {', '.join(descriptions)}: "
                "name another directory, or pass --force"
            )
        )

    def _commit(self, staging: StagingArea, names: list[str]) -> None:
        """Move `names` into place. All that needs disk space is done before any file is replaced."""
        manifest = self._load_manifest()
        self._check_conflicts(names, manifest)
        for name in names:
            staging.sync_file(name)
        new_entries = {
            name: ManifestEntry(self.kind, [compute_file_digest(staging.path / name)]) for name in names
        }
        removed_names = {
            *(name for name in manifest.keys() - set(names) if self._is_deletable(name, manifest)),
            *(replaced_name for name in names for replaced_name in self._find_replaced_files(name)),
        } - set(names)
        kept_entries = {
            name: entry
            for name, entry in manifest.items()
            if name not in removed_names and os.path.lexists(self.path / name)
        }
        journal = manifest | {
            name: ManifestEntry(
                self.kind, entry.digests + (manifest[name].digests if name in manifest else [])
            )
            for name, entry in new_entries.items()
        }
        directories = [parent.relative_to(staging.path) for parent, _, _ in staging.path.walk()]
        _write_manifest(staging, journal)
        staging.install_file(MANIFEST_FILE)
        _write_manifest(staging, kept_entries | new_entries)
        with _defer_interrupts():
            self._install_files(staging, names, directories, removed_names)
            staging.install_file(MANIFEST_FILE)

    def _is_deletable(self, name: str, manifest: Manifest) -> bool:
        """Return whether `name` is an unchanged file of the earlier output, and no input."""
        return (
            manifest[name].kind == self.kind
            and self._is_owned(name, manifest)
            and not self.policy.is_input(self.path / name)
        )

    def _install_files(
        self, staging: StagingArea, names: list[str], directories: list[Path], removed_names: set[str]
    ) -> None:
        # A file may take the place of a directory, or a directory that of a file.
        new_files, new_directories = set(map(Path, names)), set(directories)
        blocking_names = {
            name
            for name in removed_names
            if Path(name) in new_directories or not new_files.isdisjoint(Path(name).parents)
        }
        self._remove_files(blocking_names, new_directories)
        for directory in directories:
            with translate_write_errors(self.path / directory):
                (self.path / directory).mkdir(exist_ok=True)
        for name in names:
            staging.install_file(name)
        self._remove_files(removed_names - blocking_names, new_directories)

    def _remove_files(self, names: Iterable[str], kept_directories: set[Path]) -> None:
        """Delete `names`, and then their parents that are empty, except `kept_directories`."""
        for name in names:
            (self.path / name).unlink()
            with contextlib.suppress(OSError):
                for parent in Path(name).parents:
                    if parent not in kept_directories:
                        (self.path / parent).rmdir()


def _write_manifest(staging: StagingArea, manifest: Manifest) -> None:
    staging.write(MANIFEST_FILE, format_manifest(manifest))
    staging.sync_file(MANIFEST_FILE)


@contextlib.contextmanager
def _defer_interrupts() -> Iterator[None]:
    """Block Ctrl-C and SIGTERM, so that they cannot leave files of two outputs side by side."""
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
