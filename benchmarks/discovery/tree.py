"""Copies a user's directory, and fixes in the copy what would break a build or a script.

Old suites contain host object files, scripts without the execute bit, and CRLF line endings. The copy has
each file at its original absolute path below a root, so relative paths like `../data` still resolve.
"""

import codecs
import contextlib
import os
import re
import shutil
import stat
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from liteseal.benchmarks.programs.snapshots import rebase_path
from liteseal.firmware.toolchain.elf_header import detect_foreign_object, is_riscv_executable
from liteseal.support.cache import compute_digest, get_cache_root
from liteseal.support.errors import InputError
from liteseal.support.outputs.manifest import MANIFEST_FILE, read_manifest
from liteseal.support.sizes import GIB, MIB, format_size

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
CMAKE_FILE = "CMakeLists.txt"
MAX_BYTES, MAX_FILES = 4 * GIB, 200_000
_VCS_DIRECTORIES = (".git", ".hg", ".svn")
_MAX_SCRIPT_BYTES = 4 * MIB
_UPWARD_PATH = re.compile(r"(?:(?<![\w.])|(?<=-[IL]))\.\./[^\s\"'`;|&<>()$:]+")
# They hold the results of probing another compiler.
_CONFIGURATION_CACHES = ("config.cache", "CMakeCache.txt")
# The inputs and outputs of autoconf and automake. A checkout leaves their mtimes in any order, and make would
# then try to regenerate them with the tools' original versions.
_AUTOTOOLS_FILE = re.compile(
    r"configure(\.ac)?|acconfig\.h|Makefile\.am|.+\.m4|(configure|Makefile|stamp-h|.+[.-]h)\.in"
)
# An old configure script rejects a machine that it does not know. These name the SoC, which has no shared
# libraries and needs no assembly code for x86.
_REPLACED_SCRIPTS = dict.fromkeys(("config.guess", "config.sub"), b"#!/bin/sh\necho riscv32-unknown-elf\n")


class SourceTree:
    """The files in `top` and `dirs`, and outside files that scripts, Makefiles and symlinks refer to."""

    def __init__(
        self, top: Path, script: str | None, dirs: Sequence[Path], output_directories: Collection[Path]
    ) -> None:
        self.top, self._script = top.resolve(), script and Path(script).name
        self._output_directories = [path.resolve() for path in output_directories]
        self._excluded = {get_cache_root().resolve(), *_list_output_files(self._output_directories)}
        # The outermost paths that are copied.
        self.roots: list[Path] = []
        self.entries: dict[Path, os.stat_result] = {}
        # The normalised text of each script and Makefile.
        self._texts: dict[Path, bytes] = {}
        self._total_bytes = 0
        pending = [*(directory.resolve() for directory in dirs), self.top]
        while pending:
            if (start := pending.pop()) not in self.entries:
                self.roots.append(start)
                for path in walk_tree(start, self._excluded):
                    pending += self._add_entry(path)

    def _add_entry(self, entry_path: Path) -> list[Path]:
        """Add `entry_path`, and return the outside paths that it refers to, which must be copied too."""
        status = self.entries[entry_path] = entry_path.lstat()
        self._total_bytes += status.st_size
        if self._total_bytes > MAX_BYTES or len(self.entries) > MAX_FILES:
            limit = f"{format_size(MAX_BYTES)} or {MAX_FILES:,} files"
            raise InputError(f"{self.top} is too large to copy: the limit is {limit}")
        references = [entry_path] if stat.S_ISLNK(status.st_mode) else []
        if (
            stat.S_ISREG(status.st_mode)
            and status.st_size <= _MAX_SCRIPT_BYTES
            and self._is_script_or_makefile(entry_path)
        ):
            text = entry_path.read_bytes().removeprefix(codecs.BOM_UTF8)
            self._texts[entry_path] = re.sub(rb"\r+(\n|$)", b"\n", text)
            if entry_path.is_relative_to(self.top):
                references = [entry_path.parent / path for path in _UPWARD_PATH.findall(os.fsdecode(text))]
        # For a glob like ../data/*.txt, take its directory.
        targets = (Path(os.path.realpath(re.sub(r"/[^/]*[*?].*", "", str(path)))) for path in references)
        return [
            target
            for target in targets
            if (os.path.isfile(target) or os.path.isdir(target))  # noqa: PTH112, PTH113 (any length of name)
            and not (target.is_relative_to(self.top) or self.top.is_relative_to(target))
        ]

    def _is_script_or_makefile(self, path: Path) -> bool:
        if path.name == self._script or path.suffix in (".sh", ".bash") or is_build_file(path):
            return True
        with path.open("rb") as file:
            return file.read(5).removeprefix(codecs.BOM_UTF8).startswith(b"#!")

    def compute_cache_key(self) -> str:
        """Return a digest of all file metadata and the environment variables that builds may use."""
        words = set(re.findall(r"\w+", os.fsdecode(b" ".join(self._texts.values())))) - {"PWD", "_"}
        variables = [
            (name, value)
            for name, value in os.environ.items()
            if name in words
            or name.endswith(("FLAGS", "LIBS", "PATH"))
            or name.startswith(("CMAKE_", "LITESEAL_CPU"))
        ]
        files = [
            (str(path), None if stat.S_ISDIR(status.st_mode) else (status.st_size, status.st_ctime_ns))
            for path, status in self.entries.items()
            if not (stat.S_ISDIR(status.st_mode) and self._may_hold_only_outputs(path))
        ]
        return compute_digest(str(self.top), files, sorted(variables))

    def _may_hold_only_outputs(self, directory: Path) -> bool:
        outputs = (*self._output_directories, get_cache_root().resolve())
        return any(path.is_relative_to(directory) or directory.is_relative_to(path) for path in outputs)

    def get_text(self, path: Path) -> str:
        """Return the text of the script or Makefile at `path`, or "" for any other file."""
        return os.fsdecode(self._texts.get(path, b""))

    def list_files(self) -> list[Path]:
        """Return the files in and below `top`."""
        inside = (path for path in self.entries if path.is_relative_to(self.top))
        return [path for path in inside if path.is_file()]

    def copy_to(self, root: Path) -> None:
        """Copy the tree below `root`, redirecting absolute paths in scripts and Makefiles to the copy."""
        top_pattern = re.compile(rb"(?<![\w./-])" + re.escape(bytes(self.top)) + rb"(?![\w.-])")
        autotools_files = {path for path in self.entries if _AUTOTOOLS_FILE.fullmatch(path.name)}
        autotools_mtime_ns = min((self.entries[path].st_mtime_ns for path in autotools_files), default=0)
        for source_path, status in self.entries.items():
            copy = rebase_path(root, source_path)
            (copy if stat.S_ISDIR(status.st_mode) else copy.parent).mkdir(parents=True, exist_ok=True)
            if stat.S_ISLNK(status.st_mode):
                copy.symlink_to(os.path.relpath(os.path.realpath(source_path), source_path.parent))
            elif stat.S_ISREG(status.st_mode) and not self._is_host_artifact(source_path):
                if source_path.name in _REPLACED_SCRIPTS:
                    copy.write_bytes(_REPLACED_SCRIPTS[source_path.name])
                elif source_path in self._texts:
                    copy.write_bytes(
                        top_pattern.sub(lambda match: bytes(root) + match[0], self._texts[source_path])
                    )
                else:
                    shutil.copyfile(source_path, copy)
                copy.chmod(0o700)
                mtime_ns = autotools_mtime_ns if source_path in autotools_files else status.st_mtime_ns
                os.utime(copy, ns=(status.st_atime_ns, mtime_ns))

    def _is_host_artifact(self, path: Path) -> bool:
        is_generated_by_cmake = path.name in MAKEFILES and path.with_name("CMakeCache.txt") in self.entries
        return (
            path.name in _CONFIGURATION_CACHES or is_generated_by_cmake or bool(detect_foreign_object(path))
        )


def _list_output_files(output_directories: Sequence[Path]) -> list[Path]:
    """Return the files that LiteSeal has written in `output_directories`, which may hold the user's too."""
    paths = []
    for directory in output_directories:
        # The output layer reports an invalid manifest.
        with contextlib.suppress(ValueError):
            paths += [directory / name for name in (MANIFEST_FILE, *read_manifest(directory))]
    return paths


def is_build_file(path: Path) -> bool:
    stem = path.name.removesuffix(".in")
    return stem in (*MAKEFILES, CMAKE_FILE) or stem.endswith((".mk", ".mak"))


def list_programs(directory: Path) -> list[Path]:
    """Return the programs for the SoC in and below `directory`, except CMake's probes."""
    return [
        path
        for path in walk_tree(directory)
        if not path.is_symlink()
        and path.is_file()
        and "CMakeFiles" not in path.parts
        and is_riscv_executable(path)
    ]


def walk_tree(start: Path, excluded: Collection[Path] = ()) -> Iterator[Path]:
    """Yield `start` and all readable paths below it, sorted by name, without following symlinks."""
    if start.is_symlink() or os.access(start, os.R_OK):
        yield start
        if start.is_dir() and not start.is_symlink():
            for path in sorted(start.iterdir()):
                if path not in excluded and path.name not in _VCS_DIRECTORIES:
                    yield from walk_tree(path, excluded)


def mirror_tree(source: Path, target: Path) -> None:
    """Make `target` a copy of `source`. Unchanged files are not copied again, since they can be large."""

    def get_state(entry: os.DirEntry[str]) -> object:
        status = entry.stat(follow_symlinks=False)
        return (
            stat.S_IFDIR
            if stat.S_ISDIR(status.st_mode)
            else (status.st_mode, status.st_size, status.st_mtime_ns)
        )

    target.mkdir(exist_ok=True)
    # A script may have made it read-only.
    target.chmod(0o700)
    source_states = {entry.name: get_state(entry) for entry in os.scandir(source)}
    target_states = {entry.name: get_state(entry) for entry in os.scandir(target)}
    for name, state in target_states.items():
        if state != source_states.get(name):
            shutil.rmtree(target / name) if state == stat.S_IFDIR else (target / name).unlink()
    for name, state in source_states.items():
        if state == stat.S_IFDIR:
            mirror_tree(source / name, target / name)
        elif state != target_states.get(name) and ((source / name).is_symlink() or (source / name).is_file()):
            shutil.copy2(source / name, target / name, follow_symlinks=False)
