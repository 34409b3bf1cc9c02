"""Prints tables and lines. The text is never interpreted as Rich markup or terminal escapes."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from trimtab.core.text import printable

PIPE_WIDTH = 160


def console(*, stderr: bool = False) -> Console:
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else PIPE_WIDTH
    return Console(markup=False, emoji=False, highlight=False, stderr=stderr, width=width)


def say(line: str = "", style: str = "", *, stderr: bool = False) -> None:
    console(stderr=stderr).print(Text(printable(line), style), soft_wrap=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print a table. Numbers align right, floats get two decimals, and None is a dash."""
    body = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        numeric = any(isinstance(row[index], int | float) for row in body)
        table.add_column(
            header,
            justify="right" if numeric else "left",
            overflow="fold",
            no_wrap=header == "where",  # A path and line number must stay in one piece.
        )
    for row in body:
        table.add_row(*(Text(cell_text(cell)) for cell in row))
    if title:
        say(title, "bold")
    console().print(table)


def cell_text(value: object) -> str:
    if value is None:
        return "–"
    return f"{value:.2f}" if isinstance(value, float) else printable(str(value))
