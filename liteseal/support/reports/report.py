"""The protocol of all studies: each builds a `Report`, which `write_report` writes in every format.

Before the study runs, `check_report_directory` checks the files that its `ReportLayout` announces.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from liteseal.support.outputs.directory import OutputDirectory
from liteseal.support.outputs.policy import DEFAULT_POLICY, OverwritePolicy
from liteseal.support.reports.files import format_csv
from liteseal.support.reports.latex import format_latex_figure, format_latex_table
from liteseal.support.reports.legacy import find_legacy_report_files
from liteseal.support.reports.pages import render_template
from liteseal.support.reports.plots import Plot
from liteseal.support.reports.records import Json, ResultRecord, flatten_row
from liteseal.support.reports.tables import Table

HTML_FILE = "report.html"
_CAPTIONS_FILE = "figures.tex"


class Figure(NamedTuple):
    plot: Plot
    caption: str


@dataclass(frozen=True, kw_only=True)
class ReportLayout:
    """The names that a study's `Report` may have in the fields of the same names.

    An attachment that ends in `/` stands for a whole subdirectory.
    """

    tables: Collection[str]
    figures: Collection[str] = ()
    attachments: Collection[str] = ()
    stem: str = "results"

    def list_file_names(self) -> list[str]:
        return [
            *(HTML_FILE, f"{self.stem}.json", f"{self.stem}.csv"),
            *(f"{name}.tex" for name in self.tables),
            *(name + suffix for name in self.figures for suffix in (".svg", ".pdf")),
            *([_CAPTIONS_FILE] if self.figures else []),
            *self.attachments,
        ]


@dataclass(frozen=True, kw_only=True)
class Report:
    """The results of a study, and their presentation."""

    # Written to STEM.json.
    results: ResultRecord
    # Written to STEM.csv. Nested keys become dotted column names.
    rows: Sequence[Json]
    # Each is written to NAME.tex.
    tables: Mapping[str, Table | Sequence[Table]]
    # Each is written to NAME.svg and NAME.pdf, and its caption to figures.tex.
    figures: Mapping[str, Figure] = field(default_factory=dict)
    # Rendered to report.html, with `results`, `tables`, `figures` and the variables in `context`.
    template: Path
    context: Mapping[str, object] = field(default_factory=dict)
    # Further files, by relative path.
    attachments: Mapping[str, str | bytes] = field(default_factory=dict)
    stem: str = "results"

    def render_files(self) -> dict[str, str | bytes]:
        """Return the content of every file, by relative path."""
        variables = {"tables": self.tables, "figures": self.figures, **self.context}
        files: dict[str, str | bytes] = {
            HTML_FILE: render_template(self.template, self.results, **variables),
            f"{self.stem}.json": self.results.format_json(),
            f"{self.stem}.csv": format_csv(list(map(flatten_row, self.rows))),
        }
        for name, tables in self.tables.items():
            files[f"{name}.tex"] = "\n".join(
                map(format_latex_table, [tables] if isinstance(tables, Table) else tables)
            )
        for name, figure in self.figures.items():
            files |= {f"{name}.svg": figure.plot, f"{name}.pdf": figure.plot.render_pdf()}
        if self.figures:
            files[_CAPTIONS_FILE] = "\n".join(
                format_latex_figure(f"{name}.pdf", figure.caption) for name, figure in self.figures.items()
            )
        return files | dict(self.attachments)


def check_report_directory(
    layout: ReportLayout, directory: Path, policy: OverwritePolicy = DEFAULT_POLICY
) -> None:
    """Raise `InputError` if a report with `layout` could not or must not be written to `directory`."""
    OutputDirectory(directory, "report", layout.list_file_names(), policy, find_legacy_report_files).check()


def write_report(report: Report, directory: Path, policy: OverwritePolicy = DEFAULT_POLICY) -> Path:
    """Replace the report of the same kind in `directory`, and return the path of the HTML file."""
    OutputDirectory(directory, report.results.kind, (), policy, find_legacy_report_files).write(
        report.render_files()
    )
    return directory / HTML_FILE
