"""Runs known-answer test files through the drivers, on the simulated SoC.

A file has one JSON object per line, and the prefix of its name selects the algorithm. All files are parsed
before simulation starts. A file that cannot be read or run is reported, and the others still run.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from liteseal.benchmarks.accelerators.parts import Case, Target, VectorFormat, import_core_module
from liteseal.sim.jobs.runner import Job, JobResult, Runner
from liteseal.soc.config import ACCELERATORS
from liteseal.support.encoding import decode_text
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.reports.tables import Column, Table
from liteseal.support.sizes import MIB, format_size

MAX_FILE_BYTES = 16 * MIB
_SUFFIX = ".jsonl"
_MAX_NAMES_SHOWN = 5


@dataclass(frozen=True)
class VectorFile:
    """The cases of a file, by line number. If no driver supports it, `format` and each case are `None`."""

    name: str
    format: VectorFormat | None
    cases: Mapping[int, Case | None]
    # The read or parse error, if any. `cases` is then empty.
    error: InputError | None = None


@dataclass(frozen=True)
class VectorSummary:
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    failures: Sequence[str] = field(default_factory=list)
    note: str = ""
    # The error that prevented the run, if any. The cases then count as failed.
    error: LiteSealError | None = None


def read_vectors(vector_path: Path, cores: Sequence[str]) -> list[VectorFile]:
    """Read the vector file at `vector_path`, or all in that directory. Name prefixes select the format.

    Files for cores not in `cores` are omitted. An unreadable file does not affect the others.
    """
    formats = {
        stem: (core, vector_format)
        for core in ACCELERATORS
        for stem, vector_format in import_core_module(core).VECTORS.items()
    }
    if not vector_path.exists():
        raise InputError(f"--vectors {vector_path}: no such file or directory")
    files = []
    for path in _list_vector_files(vector_path) if vector_path.is_dir() else [vector_path]:
        stem = next(
            (stem for stem in formats if re.match(rf"{re.escape(stem)}(?![a-z\d])", path.name.lower())), None
        )
        core, vector_format = formats[stem] if stem else (None, None)
        if core is None or core in cores:
            files.append(_read_vector_file(path, vector_format))
    if not any(file.format and file.cases for file in files):
        if errors := [file.error for file in files if file.error]:
            raise errors[0]
        names = ", ".join(stem + _SUFFIX for stem, (core, _) in formats.items() if core in cores)
        raise InputError(f"--vectors {vector_path}: no case to run; files are named {names}")
    return files


def _read_vector_file(path: Path, vector_format: VectorFormat | None) -> VectorFile:
    try:
        lines = _read_lines(path).items()
        cases = {
            line_number: _parse_case(f"{path}, line {line_number}", line, vector_format)
            if vector_format
            else None
            for line_number, line in lines
        }
        return VectorFile(path.name, vector_format, cases)
    except InputError as error:
        return VectorFile(path.name, None, {}, error)
    except OSError as error:
        return VectorFile(path.name, None, {}, InputError(f"{path}: {error.strerror}"))


def _list_vector_files(directory: Path) -> list[Path]:
    return sorted(
        path for path in directory.iterdir() if path.suffix.lower() == _SUFFIX and path.name[0] != "."
    )


def _read_lines(path: Path) -> dict[int, str]:
    with path.open("rb") as file:
        raw = file.read(MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {format_size(MAX_FILE_BYTES)}")
    lines = decode_text(raw, path, errors="replace").split("\n")
    return {number: line for number, line in enumerate(lines, 1) if line.strip()}


def _parse_case(location: str, line: str, vector_format: VectorFormat) -> Case:
    try:
        return vector_format.case.model_validate_json(line.strip().removeprefix("\ufeff"))
    except ValidationError as error:
        raise InputError(f"{location}: {_format_validation_error(error.errors()[0])}") from None


def _format_validation_error(error: ErrorDetails) -> str:
    name, context = error["loc"][0] if error["loc"] else "", error.get("ctx", {})
    match error["type"]:
        case "json_invalid" | "model_type":
            return "not a JSON object on one line"
        case "missing":
            return f"the field {name!r} is missing"
        case "value_error":
            return f"{name} {context['error']}".strip()
        case "too_short" | "bytes_too_short":
            return f"{name} is too short: it needs {context['min_length']} bytes"
        case "too_long" | "bytes_too_long":
            return f"{name} is too long: the limit is {context['max_length']} bytes"
    return f"{name}: {error['msg'][0].lower()}{error['msg'][1:]}"


def run_vectors(files: Sequence[VectorFile], target: Target, runner: Runner) -> dict[str, VectorSummary]:
    """Run `files` and return a summary by file name. If all fail to run, raise the first error."""
    jobs = [
        Job(file.name, _run_vector_file, (file, target), weight=len(file.cases))
        for file in files
        if file.format
    ]
    finished = {outcome.job.name: outcome for outcome in runner.run(jobs, "known answers")}
    errors = [outcome.error for outcome in finished.values() if outcome.error]
    if errors and len(errors) == len(jobs):
        raise errors[0]
    return {file.name: _summarize_outcome(file, finished.get(file.name)) for file in files}


def _summarize_outcome(file: VectorFile, finished: JobResult[VectorSummary] | None) -> VectorSummary:
    if file.error:
        return VectorSummary(note="could not be read", error=file.error)
    if finished is None:
        return VectorSummary(skipped=len(file.cases), note="no driver takes this file")
    if finished.error:
        return VectorSummary(failed=len(file.cases), note="could not be run", error=finished.error)
    return finished.get_value()


def _run_vector_file(file: VectorFile, target: Target) -> VectorSummary:
    assert file.format
    verdicts = list(file.format.check(target, list(file.cases.values()))) if file.cases else []
    names = [(case and case.name) or f"line {number}" for number, case in file.cases.items()]
    failures = [name for name, verdict in zip(names, verdicts, strict=True) if verdict is False]
    if failures:
        shown = failures[:_MAX_NAMES_SHOWN]
        remark = f"failed: {', '.join(shown)}{'' if shown == failures else ', ...'}"
    else:
        remark = file.format.skip_reason if None in verdicts else ""
    return VectorSummary(verdicts.count(True), len(failures), verdicts.count(None), failures, remark)


def build_summary_table(summaries: Mapping[str, VectorSummary]) -> Table:
    counts = ("passed", "failed", "skipped")
    columns = [Column("File"), *(Column(count.title(), "{:,}") for count in counts), Column("")]
    rows = [
        [name, *(getattr(summary, count) for count in counts), summary.note]
        for name, summary in summaries.items()
    ]
    totals = [sum(getattr(summary, count) for summary in summaries.values()) for count in counts]
    return Table("Known answers", columns, rows, footer=["All", *totals, ""])
