"""Reads CSV files as spreadsheets save them, with varied delimiters and lines above the header."""

import csv
import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from trimtab.core.errors import InputError, UsageError
from trimtab.core.text_files import read_text

_DELIMITERS = ",;\t|"


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    """The cells by lower-case column name. Cells missing from a short row are empty strings."""


def read_csv(file: Path, *wanted: Sequence[str]) -> list[Row]:
    """The non-empty rows below the header, which is the first line with every wanted column.

    Each item of `wanted` lists the accepted names of one column, such as `["path", "id"]`.
    """

    def is_header(line: str) -> bool:
        return _has_all(line.lower(), wanted) and _has_all(_names(line), wanted)

    try:
        rows = _under(read_text(file), is_header)
    except InputError as error:
        raise UsageError(f"{file}: {error}") from error
    if rows is None:
        columns = " and ".join(" or ".join(f"`{name}`" for name in names) for names in wanted)
        raise UsageError(f"{file}: no header names the columns {columns}")
    return rows


def read_rows(file: Path) -> list[Row]:
    """The non-empty rows below the first line that names several columns. Raises InputError."""
    text = read_text(file)
    rows = _under(text, lambda line: sum(map(bool, _names(line))) > 1 and line[0] != "#")
    if rows is None and text.strip():
        raise InputError("unreadable", "no line names its columns")
    return rows or []


def _under(text: str, is_header: Callable[[str], bool]) -> list[Row] | None:
    """The rows below the first header line, or None if no line is a header."""
    lines = io.StringIO(text).readlines()
    try:
        for above, line in enumerate(lines):
            if is_header(line):
                return _rows(lines[above + 1 :], _delimiter(line), _names(line), above + 1)
    except csv.Error as error:
        raise InputError("unreadable", str(error)) from error
    return None


def _has_all(header: str | list[str], wanted: Sequence[Sequence[str]]) -> bool:
    return all(any(name in header for name in names) for names in wanted)


def _delimiter(header: str) -> str:
    """Guess the delimiter from the header only, as rows may be ragged or full of punctuation."""
    sniffer = csv.Sniffer()
    sniffer.preferred = sorted(_DELIMITERS, key=header.count, reverse=True)
    try:
        return sniffer.sniff(header, _DELIMITERS).delimiter
    except csv.Error:  # One column.
        return ","


def _names(header: str) -> list[str]:
    cells = next(csv.reader([header], delimiter=_delimiter(header), skipinitialspace=True))
    return [cell.strip().lower() for cell in cells]


def _rows(lines: list[str], delimiter: str, names: list[str], above: int) -> list[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = []
    for cells in reader:
        row = dict.fromkeys(names, "") | dict(zip(names, map(str.strip, cells), strict=False))
        if any(cell.strip("`") for cell in row.values()):
            rows.append(Row(above + reader.line_num, row))
    return rows
