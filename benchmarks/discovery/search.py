"""Finds the workloads in a directory: selects the scripts, builds their programs, and names the commands."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import cast

from liteseal.benchmarks.discovery.dependencies import load_if_current, store_with_dependencies
from liteseal.benchmarks.discovery.sandbox import GENERATED_SCRIPT, BuildSandbox, ScriptReport
from liteseal.benchmarks.discovery.transcript import RecordedCommand
from liteseal.benchmarks.discovery.tree import CMAKE_FILE, MAKEFILES, SourceTree, walk_tree
from liteseal.benchmarks.programs.suites import MAX_WORKLOADS, build_program_workload, select_names
from liteseal.benchmarks.programs.workload import Workload, WorkloadFailure
from liteseal.firmware.toolchain.compiler import (
    HEADER_SUFFIXES,
    SOURCE_SUFFIXES,
    compute_toolchain_key,
    load_program,
)
from liteseal.sim.jobs.cluster import compute_source_digest
from liteseal.sim.jobs.runner import Runner
from liteseal.sim.launcher.session import Session
from liteseal.soc.config import SoCConfig
from liteseal.support import tools
from liteseal.support.cache import compute_digest
from liteseal.support.encoding import reject_utf16
from liteseal.support.errors import InputError
from liteseal.support.notices import print_stderr
from liteseal.support.text import escape_single_line, format_suggestion, split_comma_list

Discovered = list[Workload | WorkloadFailure]
_PROJECT_FILES = ("configure", CMAKE_FILE)
# Under `max_cycles`, the interpreter still runs this many, so that the next command gets a complete input.
_MIN_TRACED_INSTRUCTIONS = 2_000_000_000


class _DirectoryError(InputError):
    """An error in a directory's build or script, as opposed to one in a single command."""


@dataclass(frozen=True)
class WorkloadSearch:
    """Finds the commands of scripts named `script` or, without it, each C file and subdirectory."""

    directory: Path
    script: str | None = None
    # Extra directories that builds and programs may use.
    dirs: Sequence[Path] = ()
    # The files that LiteSeal has written in these are not part of the suite.
    output_directories: Sequence[Path] = ()
    # For programs that have no Makefile.
    cflags: Sequence[str] = ()
    # The SoC that runs the commands, and the study's limit for each.
    config: SoCConfig = field(default_factory=SoCConfig)
    max_cycles: int | None = None
    # Runs the builds. With its `fresh`, cached results of earlier searches are ignored.
    runner: Runner = field(default_factory=Runner)
    # A shell line that runs in the copy of `directory`, before any build.
    prepare: str | None = None
    # Environment variables for builds, scripts and programs.
    environment: Mapping[str, str] = field(default_factory=dict)

    def find_workloads(self, only: str | None = None) -> tuple[list[Workload], list[WorkloadFailure]]:
        """Return the workloads and failures. `only` filters by workload, directory or program name."""
        for directory in (self.directory, *self.dirs):
            if not directory.is_dir():
                raise InputError(f"{escape_single_line(directory)}: no such directory")
        tree = SourceTree(self.directory, self.script, self.dirs, self.output_directories)
        selectors = [] if only is None else [selector.rstrip("/") for selector in split_comma_list(only)]
        with tools.create_build_directory() as scratch:
            discovery = _Discovery(self, tree, scratch.resolve())
            sources = (
                self._find_scripts(tree.top, discovery.files)
                if self.script
                else self._find_programs(tree.top, discovery.files)
            )
            selected_names = {
                name for selector in selectors for name in _find_candidate_sources(selector, sources, tree)
            }
            discovered = discovery.discover_workloads(
                {name: source for name, source in sources.items() if only is None or name in selected_names}
            )
        if only is not None:
            discovered = _filter_selected(discovered, selectors)
        if len(discovered) > MAX_WORKLOADS:
            raise InputError(
                f"{self.directory} gives {len(discovered):,} workloads: the limit is {MAX_WORKLOADS:,}"
            )
        discovered = _deduplicate_names(discovered)
        return [item for item in discovered if isinstance(item, Workload)], [
            item for item in discovered if isinstance(item, WorkloadFailure)
        ]

    def _find_scripts(self, top: Path, files: Sequence[Path]) -> dict[str, Path]:
        assert self.script
        script_parts = Path(self.script).parts
        scripts = [path for path in files if path.parts[-len(script_parts) :] == script_parts]
        if not scripts:
            names = {path.name for path in files}
            suggestion = format_suggestion(Path(self.script).name, names, min_similarity=0.5)
            raise InputError(f"there is no script {self.script!r} in or below {self.directory}{suggestion}")
        return {
            top.name if path.parent == top else str(path.parent.relative_to(top)): path for path in scripts
        }

    def _find_programs(self, top: Path, files: Sequence[Path]) -> dict[str, Path]:
        top_names = {path.name for path in files if path.parent == top}
        if top_names.intersection(_PROJECT_FILES) and top_names.isdisjoint(MAKEFILES) and not self.cflags:
            return {top.name: top}
        build_inputs = [path for path in files if _is_source(path) or _is_build_entry_point(path)]
        top_level_paths = dict.fromkeys(top / path.relative_to(top).parts[0] for path in build_inputs)
        candidates = [
            path
            for path in top_level_paths
            if not _is_build_entry_point(path) and not path.name.startswith(".")
        ]
        if not candidates:
            raise InputError(
                f"{self.directory} contains no C file, and no subdirectory with one or a Makefile"
            )
        stems = Counter(path.stem for path in candidates)
        return {
            path.stem if path in build_inputs and stems[path.stem] == 1 else path.name: path
            for path in candidates
        }


class _Discovery:
    """One search. The tree is copied only when a result is not in the cache."""

    def __init__(self, search: WorkloadSearch, tree: SourceTree, scratch: Path) -> None:
        self._search, self._tree, self._scratch = search, tree, scratch
        self._start_time_ns = time.time_ns()
        self._cache_key = compute_digest(
            tree.compute_cache_key(),
            compute_source_digest("benchmarks"),
            compute_toolchain_key(),
            search.config.layout.data_bytes,
            search.config.processor.isa,
            search.max_cycles,
            search.environment,
            search.prepare,
        )

    @cached_property
    def _prepared(self) -> tuple[BuildSandbox, list[Path]]:
        search = self._search
        max_instructions = search.max_cycles and max(search.max_cycles, _MIN_TRACED_INSTRUCTIONS)
        session = Session(search.config, max_instructions, search.max_cycles)
        runner = replace(search.runner, scheduler=None)
        sandbox = BuildSandbox(self._tree, self._scratch, session, search.environment, runner)
        return sandbox, sandbox.prepare(search.prepare)

    @cached_property
    def files(self) -> list[Path]:
        """The files in and below the top directory, after --prepare."""
        if self._search.prepare is None:
            return self._tree.list_files()
        if (cached_files := self._load_cached(self._cache_key)) is not None:
            return cast("list[Path]", cached_files)
        sandbox, files = self._prepared
        store_with_dependencies(self._cache_key, files, sandbox.accessed, self._start_time_ns)
        return files

    def _load_cached(self, key: str) -> object:
        return None if self._search.runner.fresh else load_if_current(key)

    def discover_workloads(self, sources: Mapping[str, Path]) -> Discovered:
        """Return the workloads and failures of `sources`: scripts, C files or directories, by name."""
        scripts = {name: script for name, source in sources.items() if (script := self._get_script(source))}
        keys = {name: compute_digest(self._cache_key, str(script)) for name, script in scripts.items()}
        reports = {name: cast("ScriptReport | None", self._load_cached(key)) for name, key in keys.items()}
        if pending_scripts := [script for name, script in scripts.items() if not reports[name]]:
            sandbox = self._prepared[0]
            sandbox.build_directories(
                directory
                for script in pending_scripts
                for directory in sandbox.select_build_directories(script.parent)
            )
        discovered: Discovered = []
        for name, source in sources.items():
            try:
                if name in scripts:
                    report = reports[name] or self._trace_script(name, scripts[name], keys[name])
                    discovered += _convert_report(name, report)
                else:
                    discovered += self._compile_source(name, source)
            except InputError as error:
                discovered.append(WorkloadFailure(name, error))
        return discovered

    def _get_script(self, source: Path) -> Path | None:
        """Return the script that runs the programs of `source`, or None if it has no build of its own."""
        if self._search.script:
            return source
        has_build = any(path.is_relative_to(source) for path in filter(_is_build_entry_point, self.files))
        return source / GENERATED_SCRIPT if has_build else None

    def _trace_script(self, name: str, script: Path, key: str) -> ScriptReport:
        if script.is_file():
            reject_utf16(script.read_bytes(), escape_single_line(script.name))
        print_stderr(f"tracing {escape_single_line(name)}")
        report, accessed = self._prepared[0].trace_script(script)
        # A build or a script may fail for a reason that no file shows.
        if not report.errors:
            store_with_dependencies(key, report, accessed, self._start_time_ns)
        return report

    def _compile_source(self, name: str, source: Path) -> Discovered:
        search, top = self._search, self._tree.top
        files = [path for path in self.files if path.is_relative_to(source) and _is_source(path)]
        cwd = source.parent if source in files else source
        sandbox = None if search.prepare is None else self._prepared[0]
        if sandbox:
            sandbox.revert_changes()
        directory = sandbox.get_copy(cwd) if sandbox else cwd
        include_directories = dict.fromkeys(
            path.parent for path in walk_tree(directory) if path.suffix in HEADER_SUFFIXES and cwd == source
        )
        flags = [*(f"-I{path}" for path in include_directories), *search.cflags]
        if sandbox:
            elf = load_program([sandbox.get_copy(path) for path in files], flags).path
            return _convert_report(name, sandbox.trace_program(elf, cwd))
        paths = [search.directory / path.relative_to(top) for path in files]
        workload = build_program_workload(paths, cflags=flags, cwd=cwd, dirs=[search.directory, *search.dirs])
        return [replace(workload, name=name, environment=search.environment)]


def _is_build_entry_point(path: Path) -> bool:
    return path.name in (*MAKEFILES, *_PROJECT_FILES)


def _convert_report(name: str, report: ScriptReport) -> Discovered:
    """Print the warnings of `report`, and return its workloads and failures."""
    for warning in report.warnings:
        print_stderr(f"warning: {escape_single_line(name)}: {warning}")
    discovered = _name_commands(name, report.commands)
    if report.errors:
        error = _DirectoryError("\n    ".join(report.errors))
        discovered.append(WorkloadFailure(name, error, "a part of it" if discovered else ""))
    return discovered


def _is_source(path: Path) -> bool:
    return path.suffix in SOURCE_SUFFIXES and path.suffix not in (".i", ".ii")


def _name_commands(directory: str, commands: Sequence[RecordedCommand]) -> Discovered:
    """Name a single command after `directory`. With several, append the program name or a number."""
    counts, occurrences = Counter(command.program for command in commands), Counter[str]()
    discovered: Discovered = []
    for command in commands:
        occurrences[command.program] += 1
        name = directory
        if len(commands) > 1:
            name += (
                "" if len(counts) == 1 and command.program == Path(directory).name else f"/{command.program}"
            )
            name += f"-{occurrences[command.program]}" if counts[command.program] > 1 else ""
        outcome = command.outcome
        discovered.append(
            replace(outcome, name=name) if isinstance(outcome, Workload) else WorkloadFailure(name, outcome)
        )
    return discovered


def _get_name(item: Workload | WorkloadFailure) -> str:
    return item.name if isinstance(item, Workload) else item.workload


def _matches_selector(selector: str, name: str) -> bool:
    """Return whether `selector` matches whole components of `name`, as `sort` does in `text/sort-2`."""
    stem, _, number = name.rpartition("-")
    return any(
        f"/{selector}/" in f"/{candidate}/" for candidate in (name, stem if number.isdecimal() else name)
    )


def _may_contain_selected(directory: str, selector: str) -> bool:
    return (
        _matches_selector(selector, directory)
        or _matches_selector(directory, selector)
        or _matches_selector(Path(directory).name, selector)
    )


def _find_candidate_sources(selector: str, sources: Mapping[str, Path], tree: SourceTree) -> list[str]:
    """Return the directories that match `selector`, or else those whose scripts mention it."""
    program = re.escape(re.sub(r"-\d+$", "", selector))
    names = [name for name in sources if _may_contain_selected(name, selector)] or [
        name
        for name, source in sources.items()
        if selector and re.search(rf"\b{program}\b", tree.get_text(source))
    ]
    return names or select_names(selector, list(sources))


def _filter_selected(discovered: Discovered, selectors: Sequence[str]) -> Discovered:
    """Filter by `selectors`. Directory-level failures remain, since they may explain an empty match."""

    def is_selected(selector: str, item: Workload | WorkloadFailure) -> bool:
        return _matches_selector(selector, _get_name(item)) or (
            isinstance(item, Workload) and selector == item.command
        )

    def is_directory_failure(item: Workload | WorkloadFailure) -> bool:
        return isinstance(item, WorkloadFailure) and isinstance(item.error, _DirectoryError)

    for selector in selectors:
        if not any(is_selected(selector, item) or is_directory_failure(item) for item in discovered):
            select_names(selector, list(map(_get_name, discovered)))
    return [
        item
        for item in discovered
        if is_directory_failure(item) or any(is_selected(selector, item) for selector in selectors)
    ]


def _deduplicate_names(discovered: Discovered) -> Discovered:
    def generate_renamed() -> Iterator[Workload | WorkloadFailure]:
        occurrences = Counter[str]()
        for item in discovered:
            if isinstance(item, Workload):
                occurrences[item.name] += 1
                item = (
                    replace(item, name=f"{item.name} ({occurrences[item.name]})")
                    if occurrences[item.name] > 1
                    else item
                )
            yield item

    return list(generate_renamed())
