"""Lays out a study's `outputs/` directory: the stdout, stderr and written files of each workload."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from liteseal.benchmarks.overhead.measurement import Measurement
from liteseal.benchmarks.overhead.study import Findings, Role
from liteseal.support.reports.files import sanitize_file_name


def list_output_names(workload_names: Iterable[str]) -> list[str]:
    """Return the files and subdirectories that `collect_outputs` may use for `workload_names`."""
    return [
        f"{_get_workload_directory(workload_name)}/{name}"
        for workload_name in workload_names
        for name in ("stdout", "stderr", "files/", *(f"{role}/" for role in Role))
    ]


def collect_outputs(findings: Findings) -> dict[str, bytes]:
    """Return each workload's outputs for its first seed: once if all SoCs agree, otherwise per SoC."""
    comparisons = {
        c.workload.name: c for c in sorted(reversed(findings.comparisons), key=lambda c: bool(c.error))
    }
    runs_by_directory = {
        _get_workload_directory(name) / (role if comparison.error else ""): run
        for name, comparison in comparisons.items()
        for role, run in comparison.runs.items()
    }
    return {
        str(directory / path): content
        for directory, run in runs_by_directory.items()
        for path, content in _iterate_run_outputs(run)
    }


def _get_workload_directory(workload_name: str) -> Path:
    return Path("outputs", sanitize_file_name(workload_name))


def _iterate_run_outputs(run: Measurement) -> Iterator[tuple[Path, bytes]]:
    yield Path("stdout"), run.result.stdout
    yield Path("stderr"), run.result.stderr
    for path, content in run.written.items():
        if content is not None:
            yield Path("files", *("parent" if part == ".." else part for part in Path(path).parts)), content
