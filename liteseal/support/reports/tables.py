"""A table description that renders both to the terminal and to a report."""

from collections.abc import Sequence
from dataclasses import dataclass

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from liteseal.support.estimates import format_number
from liteseal.support.text import escape_unprintable

_MAX_TABLE_WIDTH = 1000


@dataclass(frozen=True)
class Column:
    """`format` is for numbers, like `"{:,}"` or `"{:.2f}%"`. A column without one holds text."""

    heading: str
    format: str = ""

    def format_value(self, value: object) -> str:
        if value is None:
            return "-" if self.format else ""
        return escape_unprintable(
            value if isinstance(value, str) else format_number(self.format or "{}", value)
        )


@dataclass(frozen=True)
class Table:
    """Rows of plain values. `print` shows them in the terminal, and the `table` macro in a report."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[object]]
    footer: Sequence[object] = ()
    note: str = ""
    # Additional summary rows, below `footer`.
    extra_footers: Sequence[Sequence[object]] = ()

    @property
    def footers(self) -> list[Sequence[object]]:
        return [row for row in (self.footer, *self.extra_footers) if row]

    def format_cells(self, row: Sequence[object]) -> list[tuple[Column, str]]:
        return [(column, column.format_value(value)) for column, value in zip(self.columns, row, strict=True)]

    def print(self) -> None:
        table = rich.table.Table(box=rich.box.HORIZONTALS, show_edge=False, pad_edge=False, padding=0)
        for column in self.columns:
            table.add_column(Text(column.heading), justify="right" if column.format else "left")
        for row in self.rows:
            table.add_row(*(Text(text) for _, text in self.format_cells(row)))
        table.add_section()
        for row in self.footers:
            table.add_row(*(Text(text) for _, text in self.format_cells(row)), style="bold")
        table.padding = (0, 1, 0, 0)
        # Let a narrow terminal wrap whole lines. Otherwise rich would truncate numbers.
        console = Console(width=_MAX_TABLE_WIDTH)
        with console.capture() as captured:
            console.print(Text(escape_unprintable(self.title), style="bold"))
            console.print(table)
            if self.note:
                console.print(Text(escape_unprintable(self.note), style="dim"))
        print(
            captured.get().encode(console.encoding, "backslashreplace").decode(console.encoding), flush=True
        )
