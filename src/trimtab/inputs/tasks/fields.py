"""A task's fields, as people and programs write them in YAML or JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo

from trimtab.core.redaction import excerpt, redact
from trimtab.core.text import one_line, printable
from trimtab.core.times import parse_time

_EMPTY = frozenset({"", "~", "null", "none", "false"})
_PLAIN_RUN = re.compile(r"[^\n\"'\\]{1,40}")
_FURTHEST = 200_000
"""How many characters after one title `lines_of` searches for the next."""


def text(value: object) -> str:
    written = str(value).strip() if isinstance(value, str | int | float) else ""
    return "" if written.lower() in _EMPTY else redact(printable(written))


def items(value: object) -> tuple[str, ...]:
    """The items of a list or of a comma-separated string.

    A nested list or mapping becomes "(not a name)", so that as a requirement it still blocks its
    task.
    """
    entries = value.split(",") if isinstance(value, str) else value or []
    listed = entries if isinstance(entries, list) else [entries]
    texts = ("(not a name)" if isinstance(entry, list | dict) else text(entry) for entry in listed)
    return tuple(filter(None, texts))


def time(value: object, zone: tzinfo) -> datetime | None:
    try:
        return parse_time(text(value), zone)
    except ValueError:
        return None


def is_given(value: object) -> bool:
    return bool(value if isinstance(value, list | dict) else text(value))


def lines_of(titles: Iterable[str], document: str) -> Iterator[int]:
    """The line number of each title in a JSON or YAML document, searching in order."""
    at, line = 0, 1
    for title in titles:
        whole = (json.dumps(title, ensure_ascii=escaped) for escaped in (False, True))
        spellings = [*whole, title, *_PLAIN_RUN.findall(title)[:1]]
        places = (document.find(it, at, at + _FURTHEST) for it in spellings)
        found = next((place + 1 for place in places if place >= 0), at)
        line += document.count("\n", at, found)
        at = found
        yield line


def quoted(value: object) -> str:
    return f"`{one_line(excerpt(str(value), 200), 60)}`"


def not_one_of(name: str, value: object, known: Iterable[str]) -> str:
    return f"{name} {quoted(value)} is not one of {one_line(', '.join(known), 200)}"


def not_a_time(name: str, value: object) -> str:
    return f"{name} {quoted(value)} is not a date, and is ignored"
