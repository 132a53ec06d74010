"""Writes workloads as a suite file, with a sibling directory that holds their programs and inputs.

One command of a script may read a file that the previous one wrote and the next one overwrites, so each
workload gets a separate copy of its input files.
"""

import glob
import os
import re
import tomllib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit

from liteseal.benchmarks.programs.snapshots import Snapshot
from liteseal.benchmarks.programs.workload import Workload
from liteseal.support.errors import InputError
from liteseal.support.outputs.directory import OutputDirectory
from liteseal.support.outputs.file import read_header
from liteseal.support.outputs.policy import DEFAULT_POLICY, OverwritePolicy
from liteseal.support.outputs.staging import StagingArea, list_files_below
from liteseal.support.reports.files import sanitize_file_name
from liteseal.support.sizes import MIB

_MAX_SUITE_BYTES = 64 * MIB


def check_suite_file(path: Path, policy: OverwritePolicy = DEFAULT_POLICY) -> None:
    _get_output_directory(path, policy).check()


def write_suite(workloads: Sequence[Workload], path: Path, policy: OverwritePolicy = DEFAULT_POLICY) -> None:
    with _get_output_directory(path, policy).stage() as staging:
        files_directory = Path(get_files_directory(path).name)
        entries = [
            _save_workload(workload, staging, files_directory / sanitize_file_name(workload.name))
            for workload in workloads
        ]
        # The suite holds the values of --env.
        private = any(workload.environment for workload in workloads)
        staging.write(path.name, tomlkit.dumps({"format": 1, "workload": entries}), private=private)


def get_files_directory(suite_path: Path) -> Path:
    return suite_path.with_name(f"{suite_path.stem}.files")


def _get_output_directory(path: Path, policy: OverwritePolicy) -> OutputDirectory:
    if path.is_dir():
        raise InputError(f"cannot write the suite to {path}: it is a directory")
    names = (path.name, f"{get_files_directory(path).name}/")
    return OutputDirectory(
        path.parent, f"suite {path.name}", names, policy, partial(_find_legacy_files, Path(path.name))
    )


def _find_legacy_files(suite_name: Path, directory: Path) -> list[str]:
    """Return the files of a suite that a release without manifests wrote, if it is still as written."""
    files_name = get_files_directory(suite_name)
    try:
        text = read_header(directory / suite_name, _MAX_SUITE_BYTES).decode()
        content = tomllib.loads(text)
        programs = [Path(entry["elf"]) for entry in content["workload"]]
        last_program = max(programs, key=lambda path: (directory / path).stat().st_mtime)
    except OSError, ValueError, KeyError, TypeError:
        return []
    if tomlkit.dumps(content) != text or not all(
        path.full_match(f"{glob.escape(str(files_name))}/*/program/*") for path in programs
    ):
        return []
    files = [
        path.parents[1] / name for path in programs for name in list_files_below(directory / path.parents[1])
    ]
    return list(map(str, (last_program, suite_name, *files)))


def _save_workload(workload: Workload, staging: StagingArea, directory: Path) -> dict[str, Any]:
    """Stage the files of `workload` in `directory`, which is relative to the suite, and return its entry."""

    def get_relative_path(path: Path) -> str:
        return os.path.relpath(path, staging.destination)

    elf = directory / "program" / workload.command
    staging.write(elf, workload.elf)
    files, args = workload.files, list(workload.args)
    entry: dict[str, Any] = {"name": workload.name, "elf": str(elf), "args": args}
    if files.mirrors_disk:
        entry |= {"cwd": get_relative_path(files.cwd), "dirs": list(map(get_relative_path, files.dirs))}
    else:
        common_root, copy_root = _find_common_root(files), directory / "files"
        files.strip_root(common_root).copy_to(staging.path / copy_root)
        entry |= {
            "cwd": str(copy_root / files.cwd.relative_to(common_root)),
            "dirs": [str(copy_root)],
        }
        root_pattern = re.compile(rf"(?<![\w./]){re.escape(str(common_root))}(?=/|$)")
        final_root = staging.destination.resolve() / copy_root
        entry["args"] = [root_pattern.sub(lambda _: str(final_root), argument) for argument in args]
    if workload.stdin:
        staging.write(directory / "stdin", workload.stdin)
        entry["stdin"] = str(directory / "stdin")
    return entry | ({"env": dict(workload.environment)} if workload.environment else {})


def _find_common_root(files: Snapshot) -> Path:
    """Return the deepest directory that contains the working directory and all entries of `files`."""
    paths = (path for path in files.entries if not files.cwd.is_relative_to(path))
    return Path(os.path.commonpath([files.cwd, *(path.parent for path in paths)]))
