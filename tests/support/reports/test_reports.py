import csv
import io
from xml.etree import ElementTree

from liteseal.soc.config import SoCConfig
from liteseal.soc.result_file import ResultFile
from liteseal.support.reports import plots
from liteseal.support.reports.files import format_csv
from liteseal.support.reports.latex import format_latex_table
from liteseal.support.reports.pages import render_template
from liteseal.support.reports.tables import Column, Table

NAME = "<script>$a_$ & [bold]\x1b"


def test_csv_escapes_formulas_but_not_numbers():
    rows = [{"name": "=1+1", "gain": -1.5}, {"name": 'a,"b"\n', "more": " @x"}]
    with io.StringIO(format_csv(rows), newline="") as file:
        assert list(csv.reader(file)) == [
            ["name", "gain", "more"],
            ["'=1+1", "-1.5", ""],
            ['a,"b"\n', "", "' @x"],
        ]


def test_names_are_escaped_in_html_svg_and_terminal(tmp_path, capsys):
    table = Table("Title", [Column("Name"), Column("Cycles", "{:,}")], [[NAME, 1234567], ["b", None]])
    svg = plots.plot_bars([NAME], {"_first": [1], NAME: [-2]}, "cycles", stacked=True)
    escaped_name = NAME.replace("\x1b", "\\x1b")
    assert {escaped_name, "_first"} <= set(ElementTree.fromstring(svg).itertext())

    template = tmp_path / "page.html"
    template.write_text(
        '{% extends "base.html" %}{% import "parts.html" as parts %}'
        "{% block body %}{{ parts.table(table) }}{{ parts.figure(svg, name) }}{% endblock %}"
    )
    page = render_template(
        template, ResultFile(kind="test", config=SoCConfig()), table=table, svg=svg, name=NAME
    )
    assert "<script>" not in page
    assert all(part in page for part in ("&lt;script&gt;", "1,234,567", "<svg", "cache_bytes", "amaranth"))

    table.print()
    assert f"{escaped_name}  1,234,567" in capsys.readouterr().out


def test_latex_escapes_special_characters():
    columns = [Column("Name"), Column("Gain\nin %", "{:.1f}%")]
    text = format_latex_table(
        Table("a_b", columns, [[r"[x] \input{y} $&#~^--", -1.5]], ["Mean", None], "50%")
    )
    name = r"{[}x{]} \textbackslash{}input\{y\} \$\&\#\textasciitilde{}\textasciicircum{}-{}-"
    assert f"    {name} & $-$1.5\\% \\\\\n    \\midrule\n    Mean & - \\\\\n" in text
    assert all(part in text for part in (r"\caption{a\_b}", r"Gain \\ in \%", r"50\%"))


def test_pdf_is_reproducible_and_uses_truetype_fonts():
    first, second = (plots.plot_lines(["a", "b"], {NAME: [1, None]}, "x", "y").render_pdf() for _ in range(2))
    assert first == second
    assert (b"/FontFile2" in first, b"/Type3" in first) == (True, False)
