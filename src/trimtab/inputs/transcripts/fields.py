"""Reads values from JSON without trusting their types, which differ between harness versions."""

from typing import Any

import orjson

Record = dict[str, Any]

_MAX_COUNT = 10**12
_MAX_DOLLARS = 10**6


def as_record(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def as_records(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_id(value: object) -> str:
    return value if isinstance(value, str) else str(value) if isinstance(value, int) else ""


def as_exit_code(value: object) -> int | None:
    if isinstance(value, str) and len(value) < 12 and value.removeprefix("-").isdecimal():
        return int(value)
    return value if type(value) is int else None


def total(record: Record, *keys: str) -> int:
    """The sum of the counts under these keys."""
    return sum([count(record.get(key)) for key in keys])


def count(value: object) -> int:
    """The value as a count, or 0 if it is not a positive number of a plausible size."""
    if type(value) is int:  # A fast path, since this runs several times for each response.
        return value if 0 < value < _MAX_COUNT else 0
    return int(value) if isinstance(value, float) and 0 < value < _MAX_COUNT else 0


def dollars(value: object) -> float:
    return float(value) if isinstance(value, (int, float)) and 0 < value < _MAX_DOLLARS else 0.0


def text_of(content: object) -> str:
    """The text of a message or result: a string, one block, or a list of either."""
    if isinstance(content, str):
        return content
    if type(content) is list and len(content) == 1 and type(block := content[0]) is dict:
        return as_text(block.get("text"))  # The usual case, without the lists below.
    blocks = content if isinstance(content, list) else (content,)
    texts = [block.get("text") if isinstance(block, dict) else block for block in blocks]
    return "\n".join([text for text in texts if isinstance(text, str)])


def error_text(error: object) -> str:
    """An error's message, given as a string or inside an object."""
    if not isinstance(error, dict):
        return as_text(error)
    message = error.get("message") or as_record(error.get("data")).get("message")
    return as_text(message or error.get("name"))


def decoded(value: object) -> object:
    """The object inside a JSON string. Anything else is returned as it is."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError:
            pass
    return value
