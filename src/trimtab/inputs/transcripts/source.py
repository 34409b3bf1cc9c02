"""The JSON records in a file: a line each, or one document, compressed or not."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any

import orjson

from trimtab.core import limits
from trimtab.core.errors import InputError
from trimtab.core.text_files import decode

BUFFER_BYTES = 256 * 1024
SQLITE_MAGIC = b"SQLite format 3\0"

_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_DOCUMENT_START = re.compile(rb"\s*(?:\{[ \t\r]*\n|\[\s*\{)")
_BETWEEN_RECORDS = re.compile(r"[\s\0\ufeff]*")
_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


class Damage(str):
    """Stands for a line that is not JSON, and holds the start of it."""

    __slots__ = ()


def records_in(file: IO[bytes]) -> Iterator[tuple[int, Any]]:
    """Each record with its line number. A half-written last line is left out in silence."""
    stream = _unpacked(io.BufferedReader(file, BUFFER_BYTES))  # type: ignore[arg-type]
    head = stream.peek(len(codecs.BOM_UTF8))[:4096]
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # PowerShell's `>` saves this.
        head = decode(_whole(stream)).encode()
        stream = io.BufferedReader(io.BytesIO(head))
    elif head.startswith(codecs.BOM_UTF8):
        head = head[len(stream.read(len(codecs.BOM_UTF8))) :]
    if not _DOCUMENT_START.match(head):
        return _lines(stream)
    return _document(_whole(stream))


def parse(data: bytes | str) -> list[Any]:
    """The JSON values in a text. Empty if it has none, or is damaged."""
    try:
        return [orjson.loads(data)]
    except orjson.JSONDecodeError:
        return _salvage(data if isinstance(data, str) else data.decode(errors="replace"))


def first_value(data: object) -> Any:
    """The JSON value in a database cell or a small file, or else Damage."""
    values = parse(data) if isinstance(data, str | bytes) else []
    return values[0] if values else Damage()


def _unpacked(stream: io.BufferedReader) -> io.BufferedReader:
    magic = stream.peek(len(_ZSTD_MAGIC))
    if magic.startswith(_GZIP_MAGIC):
        import gzip

        return io.BufferedReader(gzip.GzipFile(fileobj=stream), BUFFER_BYTES)
    if magic.startswith(_ZSTD_MAGIC):
        import zstandard

        reader = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
        return io.BufferedReader(reader, BUFFER_BYTES)
    return stream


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
            values = _salvage(line.decode(errors="replace"))
            yield from ((number, value) for value in values)
            if not values and line.strip(b"\0 \t\r\n") and (line.endswith(b"\n") or number == 1):
                yield number, Damage(line[:4096].decode(errors="replace"))
        else:
            yield number, record


def _salvage(text: str) -> list[Any]:
    """What strict JSON refuses but harnesses write: half an emoji, NaN, two records on a line."""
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
