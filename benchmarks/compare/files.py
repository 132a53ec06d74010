"""Reads a result file of any command, written by this release or an earlier one."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from liteseal.benchmarks.overhead.results import StudyResults
from liteseal.benchmarks.programs.file_cache import read_input
from liteseal.support.errors import InputError
from liteseal.support.reports.records import Json
from liteseal.support.result_kinds import get_result_kind
from liteseal.support.text import escape_single_line

# The result file names that the commands use in an output directory.
_RESULT_FILE_NAMES = ("results.json", "report.json", "profile.json")
_REJECTED_KINDS = {"comparison": "is itself a comparison", "dump": "describes a DRAM dump, and holds its key"}


@dataclass(frozen=True)
class ComparedFile:
    path: Path
    kind: str
    content: Json
    # `content` parsed as a record, if `kind` is "overhead".
    study: StudyResults | None


def read_result_file(path: Path) -> ComparedFile:
    """Read `path`, a result file or a command's output directory. Raise `InputError` if it is invalid."""
    if path.is_dir():
        path = next(
            (path / name for name in _RESULT_FILE_NAMES if (path / name).exists()),
            path / _RESULT_FILE_NAMES[0],
        )
    name = escape_single_line(path)
    if path.suffix.lower() in (".csv", ".html"):
        raise InputError(f"{name} holds only part of a result: name the {_RESULT_FILE_NAMES[0]} beside it")
    content = _parse_json(read_input(path), name)
    if not isinstance(content, dict) or "format" not in content:
        raise InputError(f"{name} is not a result file: it has no `format`")
    if content["format"] != 1:
        raise InputError(f"{name} has format {content['format']!r}, and this LiteSeal reads format 1")
    if (kind := get_result_kind(content)) is None:
        raise InputError(f"{name} is not a result file: it does not name its kind and tools")
    if kind in _REJECTED_KINDS:
        raise InputError(f"{name} {_REJECTED_KINDS[kind]}: name the result of a study, a run or a build")
    try:
        study = StudyResults.model_validate(content) if kind == "overhead" else None
    except ValidationError as error:
        first_error = error.errors()[0]
        raise InputError(
            f"{name}: {escape_single_line('.'.join(map(str, first_error['loc'])))}: {first_error['msg']}"
        ) from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return ComparedFile(path, kind, content, study)


def _parse_json(data: bytes, name: str) -> object:
    def check_finite(text: str) -> str:
        if not math.isfinite(float(text)):
            raise InputError(f"{name} contains {text[:20]}, which is not a finite number")
        return text

    try:
        return json.loads(
            data,
            parse_constant=check_finite,
            parse_float=lambda text: float(check_finite(text)),
            parse_int=lambda text: int(check_finite(text)),
        )
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON: {error}") from None
