"""Result tables, rendered for a terminal, as Markdown or as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from earkey.tools.evaluation.bootstrap import Estimate

NOT_AVAILABLE = "n/a"


@dataclass(frozen=True)
class Cell:
    """A number and its display form."""

    value: float | Estimate | None
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    note: str = ""

    @property
    def text_rows(self) -> list[list[str]]:
        return [[str(cell) for cell in row] for row in self.rows]

    def to_dict(self) -> dict[str, Any]:
        rows = [[cell.value if isinstance(cell, Cell) else cell for cell in row] for row in self.rows]
        return {"title": self.title, "header": self.header, "rows": rows, "note": self.note}


def format_percent(fraction: float) -> str:
    """At least two significant digits, so that a small rate does not round to 0."""
    return f"{100 * fraction:.1f}%" if fraction >= 0.00995 else f"{100 * fraction:.2g}%"


def make_rate_cell(rate: float | Estimate | None) -> Cell:
    if isinstance(rate, Estimate):
        low, high = (format_percent(bound).removesuffix("%") for bound in (rate.low, rate.high))
        return Cell(rate, f"{format_percent(rate.value)} ({low} to {high})")
    return Cell(rate, NOT_AVAILABLE if rate is None else format_percent(rate))


def print_tables(tables: Sequence[Table]) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = 160
    for table in tables:
        grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for index, name in enumerate(table.header):
            grid.add_column(Text(name), justify="right" if index else "left", overflow="fold")
        for row in table.text_rows:
            grid.add_row(*map(Text, row))  # Text keeps a directory named [red] from being parsed as markup.
        console.print(Text(table.title, "bold"), grid, Text(table.note + "\n" * bool(table.note), "dim"), sep="\n")


def render_markdown(table: Table) -> str:
    """Columns are padded, so that the result is also readable as plain text."""
    rows = table.text_rows
    label_width, *widths = (max(3, *map(len, column)) for column in zip(table.header, *rows, strict=True))
    lines = [table.header, ["-" * label_width, *("-" * (width - 1) + ":" for width in widths)], *rows]
    padded = ([label.ljust(label_width), *map(str.rjust, cells, widths, strict=False)] for label, *cells in lines)
    grid = "\n".join(f"| {' | '.join(cells)} |" for cells in padded)
    return "\n\n".join(filter(None, [f"### {table.title}", grid, table.note]))
