"""Turns one file into warehouse rows. These run in worker processes, so imports stay light."""

import hashlib
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import orjson

from trimtab.errors import InputError, Skipped
from trimtab.stages import names
from trimtab.text import one_line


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


def parse_journal_file(job: Job) -> Parsed:
    from trimtab.files import read_text
    from trimtab.journals.parse import parse_journal

    path = names.relative_to(job.workspace, job.file)
    try:
        text = read_text(Path(job.file))
        entries = parse_journal(text, path, ZoneInfo(job.timezone))
    except Exception as error:
        return Parsed(job, [], [as_input_error(error).skipped(path)])
    if not entries:
        return Parsed(job, [], [Skipped(path, None, "stub", "holds no session")])
    # A file of many sessions names none of them.
    file_names = names.of_journal(job.file) + names.in_file_name(path) if len(entries) == 1 else []
    source = hash64(text)
    rows = []
    for entry in entries:
        stored = orjson.dumps(entry).decode()
        rows.append(
            {
                "key": f"{path}#{entry.anchor}" if entry.anchor else path,
                "file": job.file,
                "title": entry.title,
                "time": entry.time or job.modified + timedelta(milliseconds=entry.position),
                "position": entry.position,
                "warning": entry.warning,
                "time_source": entry.time_source if entry.time else "mtime",
                "has_clock_time": bool(entry.time and entry.has_clock_time),
                "declared_category": entry.category,
                "names": sorted({*file_names, *names.by_id(entry.session_id)}),
                "line_hashes": entry.line_hashes,
                "entry": stored,
                "source": source,
                "fingerprint": hash64(stored),
            }
        )
    return Parsed(job, rows, [])


def parse_transcript_file(job: Job) -> Parsed:
    from trimtab.transcripts.reading import read_transcript

    about = {"file": job.file, "modified": job.modified, "source": hash64(job.stamp)}
    try:
        reading = read_transcript(Path(job.file), ZoneInfo(job.timezone))
        stored = [orjson.dumps(part, default=tuple).decode() for part in reading.parts]
    except Exception as error:
        problem = as_input_error(error)
        if problem.reason == "not_a_transcript":
            return Parsed(job, [], [problem.skipped(job.file)])
        row = {"key": job.file, "unreadable": one_line(problem.detail, 300), "links": []}
        return Parsed(
            job, [{**row, **about, "fingerprint": hash64(problem.detail + job.stamp)}], []
        )
    rows = [
        {"key": f"{job.file}#{n}", "links": part.links, "part": text, "fingerprint": hash64(text)}
        | about
        for n, (part, text) in enumerate(zip(reading.parts, stored, strict=True))
    ]
    skipped = list(reading.skipped)
    if not rows:
        skipped.append(Skipped(job.file, None, "not_a_transcript", "holds no session"))
    return Parsed(job, rows, skipped)


def as_input_error(error: Exception) -> InputError:
    """A file that trips a parser is reported like any other bad file, and the rest go through."""
    if isinstance(error, InputError):
        return error
    return InputError("unreadable", one_line(f"could not be parsed: {error!r}", 200))
