"""Reads a records file line by line, so that a bad line costs only itself."""

import json
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path

import orjson
from pydantic import ValidationError

from trimtab.core.errors import InputError
from trimtab.core.limits import MAX_RECORD_LINE_BYTES, MAX_RECORDS_FILE_BYTES, MIB
from trimtab.core.text import one_line
from trimtab.core.text_files import decode, open_input
from trimtab.inputs.records.record import Record

_ESSENTIAL = frozenset({"", "timestamp", "trajectory_grade"})


def read_records_text(path: Path) -> str:
    """The file as one record a line. A JSON array gives a line an item."""
    with open_input(path, MAX_RECORDS_FILE_BYTES) as file:
        text = decode(file.read())
    if text[:100].lstrip().startswith("["):
        with suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):  # Or one odd line.
            return "\n".join(orjson.dumps(item).decode() for item in orjson.loads(text))
    return text


def numbered_lines(text: str, start: int = 0) -> list[tuple[int, str]]:
    """The lines that are not blank, from the one at character `start`, with their numbers."""
    first = text.count("\n", 0, start) + 1
    # Joining files leaves a byte-order mark at the start of a line.
    stripped = (line.strip(" \t\ufeff\0") for line in text[start:].split("\n"))
    return [(number, line) for number, line in enumerate(stripped, first) if line]


def parse_record(line: str, zone: tzinfo) -> Record:
    if len(line) > MAX_RECORD_LINE_BYTES:
        raise InputError("too_large", f"a line longer than {MAX_RECORD_LINE_BYTES // MIB} MiB")
    row = _load(line)
    if not isinstance(row, dict):
        raise InputError("bad_json", "not a JSON object")
    try:
        return _validate({key.strip().lower(): value for key, value in row.items()}, zone)
    except (RecursionError, OverflowError) as error:
        raise InputError("too_large", "a value too large or too deeply nested") from error


def _validate(row: dict[str, object], zone: tzinfo) -> Record:
    """An odd field costs only itself: to drop the line would hide just the unusual sessions."""
    row.pop("unread_fields", None)
    try:
        return Record.model_validate(row, context=zone)
    except ValidationError as error:
        faults = {
            str(found["loc"][0]) if found["loc"] else "": found["msg"] for found in error.errors()
        }
    details = [
        one_line(f"`{name}`: " * bool(name) + fault.removeprefix("Value error, "), 200)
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
