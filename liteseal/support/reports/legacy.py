"""Recognises the files of a report that a release without manifests wrote, by their content."""

import re
from collections.abc import Iterator
from pathlib import Path

from liteseal.support.outputs.file import read_header
from liteseal.support.outputs.staging import list_files_below
from liteseal.support.reports.files import sanitize_file_name
from liteseal.support.reports.records import Json
from liteseal.support.result_kinds import load_result_file

_MAX_FILE_BYTES = 64 * 1024 * 1024
_HTML = rb'<!DOCTYPE html>\n.*<p class="brand">LiteSeal</p>.*</html>\s*'
_LATEX_TABLE = (
    rb"\\begin\{table\*\}\n  \\centering\\footnotesize\\setlength\{\\tabcolsep\}\{3\.5pt\}\n"
    rb".*\\end\{table\*\}\n"
)
_LATEX_FIGURES = (
    rb"(\\begin\{figure\*\}\n  \\includegraphics[^\n]*\n  \\caption[^\n]*\n\\end\{figure\*\}\n+)+"
)
# Matplotlib's header, in a file whose metadata has been removed.
_PDF = rb"%PDF-1\.4\n%\xac\xdc \xab\xba\n(?!.*/Producer).*"
_PATTERNS = {
    "results.csv": rb"workload,[^\n]*cycles_off,cycles_on,overhead_percent,.*",
    "*.tex": _LATEX_TABLE,
    "figures.tex": _LATEX_FIGURES,
    "*.pdf": _PDF,
    "stacks.folded": rb"([^\n]+ \d+\n)*",
    "callgrind.out": rb"# callgrind format\nversion: 1\ncreator: liteseal\n.*",
}


def find_legacy_report_files(directory: Path) -> list[str]:
    """Return the files of the report in `directory`, beginning with its JSON or else its HTML."""
    results = {name: load_result_file(directory / name) for name in ("results.json", "profile.json")}
    names = [name for name, content in results.items() if content]
    html = read_header(directory / "report.html", _MAX_FILE_BYTES)
    if re.fullmatch(_HTML, html, re.DOTALL):
        names.append("report.html")
    if not names:
        return []
    for glob, pattern in _PATTERNS.items():
        names += [
            path.name
            for path in directory.glob(glob)
            if re.fullmatch(pattern, read_header(path, _MAX_FILE_BYTES), re.DOTALL)
        ]
    # The HTML includes each plot verbatim.
    names += [
        path.name
        for path in directory.glob("*.svg")
        if (svg := read_header(path, _MAX_FILE_BYTES).strip()).startswith(b"<svg") and svg in html
    ]
    if results["results.json"].get("kind") == "overhead":
        names += _iterate_workload_outputs(directory, results["results.json"])
    return names


def _iterate_workload_outputs(directory: Path, results: Json) -> Iterator[str]:
    workload_names = {
        str(entry.get("workload"))
        for key in ("runs", "failures")
        if isinstance(entries := results.get(key), list)
        for entry in entries
        if isinstance(entry, dict)
    }
    # The rows of a memory-bound workload are named after its loops, so its directory has another name.
    subdirectories = (
        [path.name for path in directory.glob("outputs/*/")]
        if results.get("set") == "memory"
        else map(sanitize_file_name, workload_names)
    )
    for subdirectory in subdirectories:
        for name in list_files_below(directory / "outputs" / subdirectory):
            if re.fullmatch(r"(\w+/)?(stdout|stderr|files/.+)", name, re.DOTALL):
                yield f"outputs/{subdirectory}/{name}"
