"""Writes tables and plots as LaTeX, for a paper to `\\input`. They need booktabs and graphicx."""

import re
from collections.abc import Sequence

from liteseal.support.reports.tables import Table
from liteseal.support.text import escape_unprintable

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    # After a row's `\\`, LaTeX would parse these as its optional arguments.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "\n": " ",
    }
)


def escape_latex(text: str) -> str:
    # Two hyphens would become a dash.
    return re.sub("-(?=-)", "-{}", escape_unprintable(text).translate(_ESCAPES))


def format_latex_table(table: Table) -> str:
    def format_row(cells: Sequence[str]) -> str:
        return f"    {' & '.join(cells)} \\\\"

    def format_values(cells: Sequence[object]) -> str:
        escaped_cells = ((column, escape_latex(text)) for column, text in table.format_cells(cells))
        return format_row(
            [re.sub(r"^-(?=\d)", "$-$", text) if column.format else text for column, text in escaped_cells]
        )

    alignments = ["r" if column.format else "l" for column in table.columns]
    headings = [
        _format_heading(column.heading, alignment)
        for column, alignment in zip(table.columns, alignments, strict=True)
    ]
    lines = [
        r"\begin{table*}",
        r"  \centering\footnotesize\setlength{\tabcolsep}{3.5pt}",
        rf"  \caption{{{escape_latex(table.title)}}}",
        rf"  \begin{{tabular}}{{{''.join(alignments)}}}",
        r"    \toprule",
        format_row(headings),
        r"    \midrule",
        *map(format_values, table.rows),
        *([r"    \midrule", *map(format_values, table.footers)] if table.footers else []),
        r"    \bottomrule",
        r"  \end{tabular}",
        *([rf"  \par\smallskip {escape_latex(table.note)}"] if table.note else []),
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def format_latex_figure(file_name: str, caption: str) -> str:
    lines = [
        r"\begin{figure*}",
        rf"  \includegraphics[width=\linewidth]{{{file_name}}}",
        rf"  \caption{{{escape_latex(caption)}}}",
        r"\end{figure*}",
    ]
    return "\n".join(lines) + "\n"


def _format_heading(heading: str, alignment: str) -> str:
    lines = [escape_latex(line) for line in heading.split("\n")]
    stack = r" \\ ".join(lines)
    return (
        stack if len(lines) == 1 else rf"\begin{{tabular}}[b]{{@{{}}{alignment}@{{}}}}{stack}\end{{tabular}}"
    )
