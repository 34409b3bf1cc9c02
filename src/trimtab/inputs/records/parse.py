"""Reads a records file line by line, so that one bad line does not lose the others."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path

import orjson
from pydantic import ValidationError

from trimtab.core.csv_files import read_rows
from trimtab.core.errors import InputError
from trimtab.core.limits import (
    MAX_RECORD_LINE_BYTES,
    MAX_RECORDS_ARRAY_BYTES,
    MAX_RECORDS_FILE_BYTES,
    MIB,
)
from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.core.text_files import open_input, text_lines
from trimtab.inputs.records.record import Record
from trimtab.inputs.records.run_logs import in_standard_fields

SPREADSHEETS = (".csv", ".tsv")
_ARRAY = re.compile(r"\[\s*(?:\{|\]?$)")
_ESSENTIAL = frozenset({"", "timestamp", "trajectory_grade"})


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Streams the non-blank lines, numbered. A JSON array's item or a CSV row counts as a line."""
    if path.suffix.lower() in SPREADSHEETS:
        yield from ((row.line, orjson.dumps(row.cells).decode()) for row in read_rows(path))
        return
    try:
        lines = _lines(path)
        first = next(lines, None)
        if first and _ARRAY.match(first[1]) and (items := _items(path)) is not None:
            yield from enumerate(items, 1)
        elif first:
            yield first
            yield from lines
    except OSError as error:
        raise InputError("unreadable", error.strerror or str(error)) from error


def as_written(line: str, path: Path) -> str:
    """A line from `numbered_lines`, with a spreadsheet row turned back from JSON into its cells."""
    is_a_row = path.suffix.lower() in SPREADSHEETS
    return ",".join(orjson.loads(line).values()) if is_a_row else line


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_input(path, MAX_RECORDS_FILE_BYTES) as file:
        for number, line in enumerate(text_lines(file, MAX_RECORD_LINE_BYTES), 1):
            # Joining files leaves a byte-order mark at the start of a line.
            if stripped := line.strip(" \t\n\ufeff\0"):
                yield number, stripped


def _items(path: Path) -> list[str] | None:
    with open_input(path, MAX_RECORDS_ARRAY_BYTES) as file:
        text = "".join(text_lines(file, MAX_RECORDS_ARRAY_BYTES))
    # If this fails, the file may be JSON lines with an odd first line.
    with suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):
        return [orjson.dumps(item).decode() for item in orjson.loads(text)]
    return None


def parse_record(line: str, zone: tzinfo) -> Record:
    if len(line) > MAX_RECORD_LINE_BYTES:
        raise InputError("too_large", f"a line longer than {MAX_RECORD_LINE_BYTES // MIB} MiB")
    row = _load(line)
    if not isinstance(row, dict):
        raise InputError("bad_json", "not a JSON object")
    try:
        return _validate({_as_field(key): value for key, value in row.items()}, zone)
    except (RecursionError, OverflowError) as error:
        raise InputError("too_large", "a value too large or too deeply nested") from error


def _as_field(key: str) -> str:
    return key.strip().lower().replace(" ", "_")


def _validate(row: dict[str, object], zone: tzinfo) -> Record:
    """Builds the record, leaving out any invalid field that is not essential.

    Dropping the whole line would hide exactly the sessions that are unusual.
    """
    row.pop("unread_fields", None)
    row.pop("account", None)
    row |= in_standard_fields(row, Record.model_fields.keys())
    try:
        return Record.model_validate(row, context=zone)
    except ValidationError as error:
        faults = {
            str(found["loc"][0]) if found["loc"] else "": found["msg"] for found in error.errors()
        }
    details = [
        one_line(
            f"`{name}`: " * bool(name) + excerpt(fault.removeprefix("Value error, "), 200), 200
        )
        for name, fault in faults.items()
    ]
    if _ESSENTIAL.isdisjoint(faults):
        rest = {name: value for name, value in row.items() if name not in faults}
        with suppress(ValidationError):
            return Record.model_validate(rest | {"unread_fields": details}, context=zone)
    raise InputError("bad_record", "; ".join(details))


def _load(line: str) -> object:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError as error:
        try:
            return json.loads(line)  # Python's own writer emits NaN and lone surrogates.
        except (ValueError, RecursionError):
            raise InputError("bad_json", f"not valid JSON: {error.msg}") from error
