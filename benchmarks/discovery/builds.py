"""Builds a directory with its Makefile, configure script or CMake project, and diagnoses a failure."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from liteseal.benchmarks.discovery.shell import CommandResult, Shell, find_interpreter
from liteseal.benchmarks.discovery.tree import CMAKE_FILE, MAKEFILES, is_build_file, list_programs, walk_tree
from liteseal.support import tools
from liteseal.support.cache import compute_digest, create_kind_directory

_MAX_CAUSE_LENGTH = 240
_CMAKE_PROJECT = re.compile(rb"^(\xef\xbb\xbf)?\s*(project|cmake_minimum_required)\s*\(", re.I | re.M)
_PATH_WITH_PARENT = re.compile(r"(?<![./])\.\.(?!\.)(?:/[\w.+-]+)*")

_MISSING_TOOL = re.compile(
    r"(?:^|: )([^\s:/]+): (?:[Cc]ommand )?not found$"
    r"|^(?:g?make\S*|env): '?([^\s:/']+)'?: No such file or directory$"
)
_MAKE_FAILURE = re.compile(r"^\S+: \*\*\* ")
_ERROR = re.compile(
    r"(?:^|\s)(?:fatal )?[Ee]rror: |undefined reference|multiple definition|cannot find -l|^liteseal: .*crash"
)
_MAKE_MESSAGE = re.compile(r"^g?make(\[\d+\])?: ")
_LINKER_PREFIX = re.compile(r"^\S*/ld: ")


@dataclass(frozen=True)
class BuildResult:
    # The cause of a failure and the path of the full log, on separate lines. None on success.
    error: str | None
    # The preloaded library's records of the files that were used outside the copy.
    accessed: list[str]


def find_build_directories(files: Iterable[Path]) -> list[Path]:
    """Return the directories of `files` that have a Makefile, a configure script or a CMake project."""
    return list(
        dict.fromkeys(
            path.parent
            for path in files
            if path.name in (*MAKEFILES, "configure")
            or (path.name == CMAKE_FILE and _CMAKE_PROJECT.search(path.read_bytes()))
        )
    )


def has_makefile(directory: Path) -> bool:
    return any((directory / name).is_file() for name in MAKEFILES)


def build_directories(shell: Shell, directories: Sequence[Path]) -> list[BuildResult]:
    """Build `directories` of the copy, in order."""
    return [_build_directory(shell, directory) for directory in directories]


def _build_directory(shell: Shell, directory: Path) -> BuildResult:
    make = [tools.MAKE.require(), "-k"]
    if has_makefile(directory):
        return run_steps(shell, directory, [make])
    if (directory / "configure").is_file():
        return run_steps(
            shell, directory, [[*find_interpreter(directory / "configure"), "./configure"], make]
        )
    binary_directory = directory / (".build" if (directory / "build").is_file() else "build")
    configure = [tools.CMAKE.find() or tools.CMAKE.name, "-G", "Unix Makefiles", "-B", binary_directory]
    result = run_steps(shell, directory, [configure, [*make, "-C", binary_directory]])
    # A script may expect its programs where a build in the source directory would put them.
    for program in list_programs(binary_directory):
        link = directory / program.relative_to(binary_directory)
        if not os.path.lexists(link) and link.parent.resolve().is_relative_to(shell.root):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(os.path.relpath(program, link.parent.resolve()))
    return result


def run_steps(shell: Shell, directory: Path, commands: Sequence[tools.Command]) -> BuildResult:
    """Run `commands` in `directory` until one fails. The log of a failed build is stored in the cache."""
    results: list[CommandResult] = []
    for command in commands:
        results.append(shell.run_command(command, directory))
        if results[-1].status:
            break
    accessed = [record for result in results for record in result.read_log("accessed")]
    if not results[-1].status:
        return BuildResult(None, accessed)
    lines = [line for result in results for line in result.read_lines("stdout")]
    # The copy is removed, so the log includes the details that configure has written there.
    if len(results) < len(commands) and (config_log := directory / "config.log").is_file():
        lines += ["", "config.log:", config_log.read_text(errors="replace")]
    key = compute_digest(str(directory.relative_to(shell.root)), lines)
    log = create_kind_directory("logs") / key
    log.write_text("\n".join([*lines, ""]))
    cause = find_failure_cause(results[-1].read_lines("stdout")) or f"exit status {results[-1].status}"
    return BuildResult(f"{cause[:_MAX_CAUSE_LENGTH]}\n    full log: {log}", accessed)


def find_failure_cause(lines: Sequence[str]) -> str | None:
    """Return the first real cause in `lines`, the output of a failed make, configure script or cmake."""
    end = next((index for index, line in enumerate(lines) if _MAKE_FAILURE.match(line)), len(lines))
    make_failure = lines[end] if end < len(lines) else ""
    if make_failure and not re.search(r"\] ", make_failure):
        return make_failure.replace("*** ", "").removesuffix("  Stop.")
    # Errors that make ignored are not the cause.
    start = max((index + 1 for index in range(end) if lines[index].endswith("(ignored)")), default=0)
    lines = lines[start:end]
    for index, line in enumerate(lines):
        if line.startswith("CMake Error"):
            return " ".join(lines[index : index + 2])
    missing_tools = [match[1] or match[2] for line in lines if (match := _MISSING_TOOL.search(line))]
    errors = [_LINKER_PREFIX.sub("", line) for line in lines if _ERROR.search(line)]
    if missing_tools and (make_failure.endswith(" 127") or (not errors and _MISSING_TOOL.search(lines[-1]))):
        return f"{missing_tools[-1]} is not installed"
    if errors:
        return errors[0] if make_failure else errors[-1]
    last_lines = [line for line in lines if not _MAKE_MESSAGE.match(line)][-1:]
    return "; ".join(filter(None, [*last_lines, make_failure.replace("*** ", "")])) or None


def group_dependent_directories(directories: Sequence[Path], top: Path) -> list[list[Path]]:
    """Partition `directories` of the copy `top`, so that the groups can be built in parallel.

    Two directories are in one group if the paths that their build files and symlinks refer to overlap.
    """
    groups: list[tuple[list[Path], set[Path]]] = []
    for directory in directories:
        members, paths = [directory], _find_referenced_paths(directory, top)
        for group in [group for group in groups if _overlap(group[1], paths)]:
            groups.remove(group)
            members, paths = members + group[0], paths | group[1]
        groups.append((sorted(members, key=directories.index), paths))
    return [members for members, _ in groups]


def _find_referenced_paths(directory: Path, top: Path) -> set[Path]:
    paths = {directory}
    for path in walk_tree(directory):
        if path.is_symlink():
            paths.add(Path(os.path.realpath(path)))
        elif is_build_file(path) and path.is_file():
            text = os.fsdecode(path.read_bytes())
            paths |= {Path(os.path.normpath(path.parent / name)) for name in _PATH_WITH_PARENT.findall(text)}
            paths |= {top} if str(top) in text else set()
    return {path for path in paths if path == directory or not path.is_relative_to(directory)}


def _overlap(first_paths: Collection[Path], second_paths: Collection[Path]) -> bool:
    return any(a.is_relative_to(b) or b.is_relative_to(a) for a in first_paths for b in second_paths)


def list_planned_paths(shell: Shell, directory: Path) -> set[Path]:
    """Return the paths that the recipes of a dry run of make in `directory` name. Nothing is built."""
    result = shell.run_command([tools.MAKE.require(), "--dry-run", "-k", "--print-directory"], directory)
    directories, paths = [directory], set()
    for line in result.read_lines("stdout"):
        if match := re.fullmatch(r"g?make\S*: (Entering|Leaving) directory [`']/(.*)'", line):
            directories = (
                [*directories, shell.root / match[2]] if match[1] == "Entering" else directories[:-1]
            )
        elif directories:
            words = [word.removeprefix("-o") for word in re.findall(r"[^\s;&|<>()'\"]+", line)]
            named = [shell.root / word[1:] if word[:1] == "/" else directories[-1] / word for word in words]
            paths |= set(named)
            # As in `cp prog ../bin`.
            if {"cp", "mv", "ln", "install"} & {Path(word).name for word in words}:
                paths |= {target / source.name for target in named for source in named}
    return {Path(os.path.normpath(path)) for path in paths}
