"""Reads JSON records from JSON Lines or a JSON document (either may be compressed), or SQLite."""

import io
import json
import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import orjson

from trimtab.core import limits
from trimtab.core.compression import unpacked
from trimtab.core.errors import InputError
from trimtab.core.text_files import decode, wide_encoding

SQLITE_MAGIC = b"SQLite format 3\0"

_DOCUMENT_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\{[ \t\r]*\n|\[\s*\{)")
_BETWEEN_RECORDS = re.compile(r"[\s\0\ufeff]*")
_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)

DatabaseQuery = Callable[[sqlite3.Connection], Iterator[Any]]
"""Yields the records in one harness's database."""


class Damage(str):
    """A placeholder for input that is not valid JSON. Its value is the start of that input."""

    __slots__ = ()


def records_in(file: IO[bytes]) -> Iterator[tuple[int, Any]]:
    """Yield each record with its line number. A half-written last line is silently skipped."""
    stream = unpacked(file)
    head = stream.peek()[:4096]
    if encoding := wide_encoding(head):  # PowerShell's `>` saves UTF-16.
        head = _whole(stream).decode(encoding, "replace").encode()
        stream = io.BufferedReader(io.BytesIO(head))
    if not _DOCUMENT_START.match(head):
        return _lines(stream)
    return _document(_whole(stream))


def parse(data: bytes | str) -> list[Any]:
    """The JSON values in a text. Empty if it has none, or is damaged."""
    try:
        return [orjson.loads(data)]
    except orjson.JSONDecodeError:
        return _salvage(data if isinstance(data, str) else _text(data))


def first_value(data: object) -> Any:
    """The JSON value in a database cell or a small file, or else Damage."""
    values = parse(data) if isinstance(data, str | bytes) else []
    return values[0] if values else Damage()


def _whole(stream: io.BufferedReader) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(limits.MIB):
        chunks.append(chunk)
        if (size := size + len(chunk)) > limits.MAX_TRANSCRIPT_DOCUMENT_BYTES:
            raise _too_large("one JSON document", limits.MAX_TRANSCRIPT_DOCUMENT_BYTES)
    return b"".join(chunks)


def _document(data: bytes) -> Iterator[tuple[int, Any]]:
    values = parse(data)
    if not values:
        yield 1, Damage(data[:4096].decode(errors="replace"))
    for value in values:
        for record in value if isinstance(value, list) else (value,):
            yield 1, record


def _lines(stream: io.BufferedReader) -> Iterator[tuple[int, Any]]:
    longest, room = limits.MAX_TRANSCRIPT_LINE_BYTES, limits.MAX_TRANSCRIPT_BYTES
    number = 0
    while line := stream.readline(longest + 1):
        number += 1
        if (size := len(line)) > longest:
            raise _too_large(f"line {number}", longest, number)
        if (room := room - size) < 0:
            raise _too_large("its content", limits.MAX_TRANSCRIPT_BYTES)
        try:
            record = orjson.loads(line)
        except orjson.JSONDecodeError:
            values = _salvage(decode(line))
            yield from ((number, value) for value in values)
            if not values and line.strip(b"\0 \t\r\n") and (line.endswith(b"\n") or number == 1):
                yield number, Damage(line[:4096].decode(errors="replace"))
        else:
            yield number, record


def _text(data: bytes) -> str:
    return "".join(map(decode, data.splitlines(keepends=True)))


def _salvage(text: str) -> list[Any]:
    """Parse the invalid JSON that harnesses write: half an emoji, NaN, two records on a line."""
    values, position = [], 0
    try:
        while (gap := _BETWEEN_RECORDS.match(text, position)) and gap.end() < len(text):
            value, position = _LENIENT.raw_decode(text, gap.end())
            if not isinstance(value, dict | list):
                return []
            clean = json.dumps(value, ensure_ascii=False).encode(errors="replace")
            values.append(orjson.loads(clean))
    except (ValueError, RecursionError):
        pass
    return values


def _too_large(what: str, limit: int, line: int | None = None) -> InputError:
    return InputError("too_large", f"{what} is over the limit of {limit // limits.MIB} MiB", line)


def database_records(path: Path, queries: Mapping[str, DatabaseQuery]) -> Iterator[tuple[int, Any]]:
    """Runs the first query whose table exists. The database is never written."""
    # Opened in the usual way, an idle database would gain a `-wal` and a `-shm` file.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("BEGIN")  # Read one consistent snapshot, as rows may change.
            tables = {row[0] for row in database.execute("SELECT name FROM sqlite_master")}
            table = next((name for name in queries if name in tables), None)
            if table is None:
                raise InputError("not_a_transcript", "a database, but of no known harness")
            yield from enumerate(queries[table](database), start=1)
    except (sqlite3.Error, IndexError) as error:  # IndexError means a missing column.
        raise InputError("unreadable", f"the database cannot be read: {error}") from error
