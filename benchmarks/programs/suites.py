"""Builds workloads from the user's programs, given on the command line or in a suite file.

A suite is a TOML file that lists programs, each with its arguments, input and expected result. An invalid
key is a fatal error. A workload that fails to compile is only skipped, so that one entry cannot abort a long
study.
"""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from liteseal.benchmarks.programs.file_cache import FileCache, read_input
from liteseal.benchmarks.programs.snapshots import FileReader, Snapshot
from liteseal.benchmarks.programs.workload import ExpectedResult, Workload, WorkloadFailure
from liteseal.benchmarks.sweeps import AXES, get_axis_for_option
from liteseal.firmware.toolchain.compiler import compile_program, load_program
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.host.device import get_pwd_aliases
from liteseal.support.errors import InputError
from liteseal.support.text import format_suggestion, split_comma_list
from liteseal.support.toml import Arguments, Document, Paths, Text, TomlTable, read_toml

MAX_WORKLOADS = 1000


class _SuiteEntry(TomlTable):
    name: Annotated[str, Field(min_length=1, max_length=200)]
    sources: Paths = ()
    elf: Text | None = None
    cflags: Arguments = ()
    args: Arguments = ()
    cwd: Text = "."
    dirs: Paths = ()
    stdin: Text | None = None
    env: dict[Annotated[Text, Field(pattern="^[^=]+$")], Text] = Field(default_factory=dict)
    expect_stdout: Text | None = None
    exit: Annotated[int, Field(ge=0, le=255)] | None = None

    @model_validator(mode="after")
    def _check_single_program(self) -> _SuiteEntry:
        if bool(self.sources) == bool(self.elf):
            raise ValueError("a workload has either sources or elf")
        return self


class _SuiteFile(TomlTable):
    format: Literal[1, "1"] = 1
    config: dict[str, Any] = Field(default_factory=dict)
    workload: tuple[_SuiteEntry, ...]


@dataclass(frozen=True)
class Suite:
    """A suite file with validated keys. Its paths are not accessed until `build_workloads`."""

    _document: Document[_SuiteFile]

    @classmethod
    def read(cls, path: Path) -> Suite:
        document = read_toml(path, _SuiteFile)
        names = [entry.name for entry in document.value.workload]
        if not 0 < len(names) <= MAX_WORKLOADS:
            raise document.create_error(f"a suite has 1 to {MAX_WORKLOADS} workloads, not {len(names)}")
        for index, name in enumerate(names):
            if name in names[:index]:
                raise document.create_error(
                    f"an earlier workload is named {name!r} too", "workload", index, "name"
                )
        return cls(document)

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self._document.value.workload]

    @property
    def options(self) -> dict[str, str]:
        """The `config` table as command-line strings. A list becomes a comma-separated sweep."""
        options = {}
        for name, value in self._document.value.config.items():
            text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            try:
                option = AXES[get_axis_for_option(name)]
                for item in split_comma_list(text):
                    option.validate_value(option.parse_value(item))
            except InputError as error:
                # A suite file names the option without its dashes.
                message = re.sub(r"^(invalid )?--", r"\1", str(error))
                raise self._document.create_error(message, "config", name) from None
            options[option.name] = text
        return options

    def build_workloads(
        self, names: Sequence[str] | None = None
    ) -> tuple[list[Workload], list[WorkloadFailure]]:
        """Build the workloads in `names`, or all. Return them and the failures, which are independent."""
        workloads, failures, builder = [], [], _WorkloadBuilder(self._document)
        for name in names or self.names:
            try:
                workloads.append(builder.build_workload(self.names.index(name)))
            except InputError as error:
                failures.append(WorkloadFailure(name, error))
            except OSError as error:
                failures.append(WorkloadFailure(name, InputError(f"{error.filename}: {error.strerror}")))
        return workloads, failures


class _WorkloadBuilder:
    """Builds the workloads of a suite, sharing one copy of each program and file between them."""

    def __init__(self, document: Document[_SuiteFile]) -> None:
        self._document = document
        self._directory = document.path.parent
        self._file_cache = FileCache()
        self._compile = cache(partial(compile_program, cwd=self._directory))
        self._check_elf = cache(lambda path: Program.read(path).path)

    def build_workload(self, index: int) -> Workload:
        entry = self._document.value.workload[index]

        def resolve_path(key: str, text: str, is_directory: bool = False) -> Path:
            return self._document.resolve_path(text, "workload", index, key, is_directory=is_directory)

        cwd = resolve_path("cwd", entry.cwd, is_directory=True)
        dirs = [resolve_path("dirs", text, is_directory=True) for text in entry.dirs]
        stdin = self._file_cache.read_file(resolve_path("stdin", entry.stdin)) if entry.stdin else b""
        stdout = (
            self._file_cache.read_file(resolve_path("expect_stdout", entry.expect_stdout))
            if entry.expect_stdout
            else None
        )
        if entry.elf:
            elf = self._check_elf(resolve_path("elf", entry.elf))
        else:
            source_paths = (
                resolve_path("sources", name)
                for pattern in entry.sources
                for name in self._expand_glob(pattern)
            )
            sources = dict.fromkeys(os.path.relpath(path, self._directory) for path in source_paths)
            elf = self._compile(tuple(sources), entry.cflags)
        # An argument may name a file outside the suite's directories, like ../data/in.txt: allow that file.
        argument_paths = (cwd / argument for argument in entry.args)
        files = [path for path in argument_paths if os.path.isfile(path) and not path.is_symlink()]  # noqa: PTH113
        snapshot = _create_snapshot(cwd, dirs, files, self._file_cache.read_file)
        expected, origin = ExpectedResult(entry.exit, stdout), entry.elf or entry.sources[0]
        workload = Workload(
            entry.name,
            self._file_cache.read_file(elf),
            elf.name,
            entry.args,
            snapshot,
            stdin,
            expected,
            origin,
        )
        return replace(workload, environment=entry.env)

    def _expand_glob(self, pattern: str) -> list[str]:
        if os.path.exists(self._directory / pattern):  # noqa: PTH110 (Path's raises for a very long name)
            return [pattern]
        return sorted(glob.glob(pattern, root_dir=self._directory, recursive=True)) or [pattern]  # noqa: PTH207


def build_program_workload(
    paths: Sequence[Path],
    args: Sequence[str] = (),
    *,
    cflags: Sequence[str] = (),
    stdin: bytes = b"",
    cwd: Path = Path(),
    dirs: Sequence[Path] = (),
) -> Workload:
    """Build a workload from `paths`, an ELF or C sources, with the same file access as `liteseal run`."""
    for directory in (cwd, *dirs):
        if not directory.is_dir():
            raise InputError(f"{directory}: no such directory")
    elf = load_program(paths, cflags).path
    snapshot = _create_snapshot(cwd, dirs)
    return Workload(
        paths[0].stem, read_input(elf), elf.name, tuple(args), snapshot, stdin, origin=str(paths[0])
    )


def select_names(only: str, names: Sequence[str]) -> list[str]:
    """Return the `names` listed in the comma-separated `only`. Raise `InputError` for an unknown one."""
    selected = [only] if only in names else split_comma_list(only)
    for name in selected:
        if name not in names:
            raise InputError(f"--only: no workload {name!r}{format_suggestion(name, names)}")
    return list(dict.fromkeys(selected))


def _create_snapshot(
    cwd: Path, dirs: Sequence[Path], files: Sequence[Path] = (), read_file: FileReader = read_input
) -> Snapshot:
    snapshot = Snapshot(cwd.resolve(), dirs=tuple(directory.resolve() for directory in dirs))
    outside = tuple(path.resolve() for path in files if not snapshot.is_allowed(path.resolve()))
    unresolved_paths = (
        path.absolute() for path in (cwd, *get_pwd_aliases(cwd), *dirs, *(file.parent for file in files))
    )
    aliases = tuple(dict.fromkeys(path for path in unresolved_paths if path != path.resolve()))
    return replace(snapshot, files=outside, aliases=aliases).with_named_paths(read_file)
