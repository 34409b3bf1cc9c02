"""What a parser of one file is given, and what it gives back."""

import hashlib
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from trimtab.core.errors import InputError, Skipped
from trimtab.core.text import one_line


class Job(NamedTuple):
    file: str
    stamp: str
    workspace: str
    timezone: str

    @property
    def size(self) -> int:
        return int(self.stamp.partition(":")[0])

    @property
    def modified(self) -> datetime:
        return datetime.fromtimestamp(int(self.stamp.split(":")[1]) / 1e9, UTC)


class Parsed(NamedTuple):
    job: Job
    rows: list[dict[str, Any]]
    skipped: list[Skipped]


Parser = Callable[[Job], Parsed]


def hash64(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())


def as_input_error(error: Exception) -> InputError:
    """A file that trips a parser is reported like any other bad file, and the rest go through."""
    if isinstance(error, InputError):
        return error
    return InputError("unreadable", one_line(f"could not be parsed: {error!r}", 200))
