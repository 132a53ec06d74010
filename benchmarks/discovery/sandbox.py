"""The copy of a tree in which its directories are built and its scripts are traced."""

import os
import shlex
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from liteseal.benchmarks.discovery import builds
from liteseal.benchmarks.discovery.shell import Shell, find_default_shell
from liteseal.benchmarks.discovery.transcript import RecordedCommand, Transcript, trace_script
from liteseal.benchmarks.discovery.tree import MAKEFILES, SourceTree, list_programs, mirror_tree, walk_tree
from liteseal.benchmarks.programs.snapshots import rebase_path
from liteseal.sim.jobs.runner import Job, Runner
from liteseal.sim.launcher.session import Session
from liteseal.support.errors import InputError
from liteseal.support.notices import print_stderr
from liteseal.support.text import escape_single_line

# The script that is generated for a directory that has none.
GENERATED_SCRIPT = ".each-program.sh"
_MAX_MISSING_LINES = 2


@dataclass(frozen=True)
class ScriptReport:
    commands: list[RecordedCommand]
    # Errors of the builds or the script, as opposed to those of a single command.
    errors: list[str]
    warnings: list[str]


class BuildSandbox:
    """Runs builds and scripts in a working copy. A second copy, as last built, reverts a script's changes.

    The paths that methods take and return are those of the original tree.
    """

    def __init__(
        self, tree: SourceTree, scratch: Path, session: Session, variables: Mapping[str, str], runner: Runner
    ) -> None:
        self._tree, self._runner = tree, runner
        self._built_root, self._work_root = scratch / "built", scratch / "work"
        tree.copy_to(self._work_root)
        self._shell = Shell.create(self._work_root, tree.roots, session, variables)
        self._build_results: dict[Path, builds.BuildResult] = {}
        self._build_directories: list[Path] = []
        self._prepared_program_directories: list[Path] = []
        # The preloaded library's records of the files outside the copy that builds have used.
        self.accessed: set[str] = set()

    def get_copy(self, path: Path) -> Path:
        return rebase_path(self._work_root, path)

    def _get_original(self, copy: Path) -> Path:
        return Path("/", copy.relative_to(self._work_root))

    def prepare(self, shell_line: str | None) -> list[Path]:
        """Run `shell_line` in the top directory. Return the files that are then in and below it."""
        top = self.get_copy(self._tree.top)
        if shell_line is not None:
            print_stderr(f"running --prepare in a copy of {escape_single_line(self._tree.top)}")
            result = builds.run_steps(self._shell, top, [[find_default_shell(), "-c", shell_line]])
            if result.error:
                raise InputError(f"--prepare failed: {result.error}")
            self.accessed.update(result.accessed)
            directories = dict.fromkeys(
                path.parent for path in list_programs(top) if not self._is_copied(path)
            )
            self._prepared_program_directories = list(directories)
        files = [path for path in walk_tree(self._work_root) if path.is_file()]
        self._build_directories = list(map(self._get_original, builds.find_build_directories(files)))
        mirror_tree(self._work_root, self._built_root)
        return [self._get_original(path) for path in files if path.is_relative_to(top)]

    def select_build_directories(self, directory: Path) -> list[Path]:
        """Return the outermost build directories in and below `directory`, or else the nearest above."""
        inside = [path for path in self._build_directories if path.is_relative_to(directory)]
        outermost = [path for path in inside if not any(parent in inside for parent in path.parents)]
        return outermost or [path for path in directory.parents if path in self._build_directories][:1]

    def build_directories(self, directories: Iterable[Path]) -> None:
        """Build those of `directories` that are not yet built, in parallel where they are independent."""
        pending = [
            self.get_copy(path) for path in dict.fromkeys(directories) if path not in self._build_results
        ]
        if not pending:
            return
        self.revert_changes()
        names = (self._format_name(self._get_original(path)) for path in pending)
        print_stderr(f"building {escape_single_line(', '.join(names))}")
        groups = builds.group_dependent_directories(pending, self.get_copy(self._tree.top))
        jobs = [
            Job(group[0].name, builds.build_directories, (self._shell, group), weight=_count_entries(group))
            for group in groups
        ]
        for group, finished in zip(groups, self._runner.run(jobs, "building", show_eta=False), strict=True):
            for directory, result in zip(group, finished.get_value(), strict=True):
                self._build_results[self._get_original(directory)] = result
                self.accessed.update(result.accessed)
                # After a failed build, delete stale programs so that they are not measured.
                for program in filter(self._is_copied, list_programs(directory)) if result.error else ():
                    program.unlink()
        mirror_tree(self._work_root, self._built_root)

    def revert_changes(self) -> None:
        mirror_tree(self._built_root, self._work_root)

    def _is_copied(self, copy: Path) -> bool:
        original_status = self._tree.entries.get(self._get_original(copy))
        return original_status is not None and original_status.st_mtime_ns == copy.stat().st_mtime_ns

    def _format_name(self, directory: Path) -> str:
        return os.path.relpath(directory, self._tree.top.parent)

    def trace_script(self, script: Path) -> tuple[ScriptReport, list[str]]:
        """Build what `script` needs and run it. Also return the log records of what it has used."""
        directories = self.select_build_directories(script.parent)
        # A script without a build of its own can name the programs that --prepare has built.
        extra_path = [] if directories else self._prepared_program_directories
        self.build_directories(directories)
        transcript = self._run_script(script, extra_path)
        while producers := self._find_producers(transcript.missing_paths, script.parent, directories):
            directories += producers
            if any(directory not in self._build_results for directory in producers):
                self.build_directories(producers)
                transcript = self._run_script(script, extra_path)
        build_errors = [
            f"{self._format_name(directory)} does not build: {error}"
            for directory in directories
            if (error := self._build_results[directory].error)
        ]
        return _build_report(script, transcript, build_errors), [*self.accessed, *transcript.accessed]

    def trace_program(self, elf: Path, directory: Path) -> ScriptReport:
        """Run `elf` without arguments in `directory`."""
        self.revert_changes()
        script = self.get_copy(directory / GENERATED_SCRIPT)
        program = Path(shutil.copy(elf, self._work_root.parent))
        script.write_text(shlex.quote(str(program)), errors="surrogateescape")
        return _build_report(script, trace_script(self._shell, script, [], self._built_root), [])

    def _run_script(self, script: Path, extra_path: Sequence[Path]) -> Transcript:
        self.revert_changes()
        copy = self.get_copy(script)
        programs = list_programs(copy.parent)
        if script.name == GENERATED_SCRIPT:
            lines = (
                f"(cd {shlex.quote(str(path.parent))} && {shlex.quote(str(path))})\n" for path in programs
            )
            copy.write_text("".join(lines), errors="surrogateescape")
        directories = list(dict.fromkeys([*(path.parent for path in programs), *extra_path]))
        return trace_script(self._shell, copy, directories, self._built_root)

    def _find_producers(
        self, missing_copies: Sequence[Path], script_directory: Path, excluded: Sequence[Path]
    ) -> list[Path]:
        """Return the build directories, except `excluded`, that are known to produce `missing_copies`."""
        producers: list[Path] = []
        for copy in dict.fromkeys(Path(os.path.realpath(path)) for path in missing_copies):
            path = self._get_original(copy) if copy.is_relative_to(self._work_root) else copy
            owners = [
                directory
                for directory in reversed(path.parents)
                if directory in self._build_directories and not script_directory.is_relative_to(directory)
            ]
            producers += (
                owners[:1]
                or [
                    directory
                    for directory in self._build_directories
                    if directory not in excluded and self._plans_to_create(directory, path)
                ][-1:]
            )
        return [directory for directory in dict.fromkeys(producers) if directory not in excluded]

    def _plans_to_create(self, directory: Path, path: Path) -> bool:
        """Return whether a recipe of the Makefile in `directory` names `path`, like `../bin/prog`."""
        copy = self.get_copy(directory)
        is_mentioned = builds.has_makefile(copy) and any(
            os.fsencode(path.name) in file.read_bytes() if file.name in MAKEFILES else file.stem == path.name
            for file in copy.iterdir()
            if file.is_file()
        )
        return is_mentioned and self.get_copy(path) in builds.list_planned_paths(self._shell, copy)


def _count_entries(directories: Sequence[Path]) -> int:
    return sum(1 for directory in directories for _ in walk_tree(directory))


def _build_report(script: Path, transcript: Transcript, build_errors: list[str]) -> ScriptReport:
    commands, warnings = transcript.commands, transcript.warnings
    is_complete = commands and not transcript.missing and not transcript.stop_reason
    if build_errors and not (is_complete and script.name != GENERATED_SCRIPT):
        return ScriptReport(commands, build_errors, [])
    # The script has found everything that it needs, so only an unrelated make target has failed.
    warnings = [*(f"a part of {error}" for error in build_errors), *warnings]
    errors = transcript.missing[:_MAX_MISSING_LINES]
    if transcript.stop_reason:
        errors = [*(line for line in errors if line not in transcript.stop_reason), transcript.stop_reason]
    if not commands and not errors:
        subject = "its build produces" if script.name == GENERATED_SCRIPT else f"{script.name} runs"
        errors = [": ".join(filter(None, [f"{subject} no program for the SoC", transcript.last_message]))]
    return ScriptReport(commands, errors, [] if errors else warnings)
