"""Turns one file into warehouse rows. This runs in worker processes, so it loads no DuckDB."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import orjson

from trimtab.core.errors import InputError, Skipped
from trimtab.core.limits import MIB
from trimtab.core.text import one_line
from trimtab.core.text_files import read_text
from trimtab.core.worker_pool import SHARD_ITEMS, WorkerPool
from trimtab.inputs import names
from trimtab.inputs.journals.agents import agent_hints
from trimtab.inputs.journals.entry import Entry
from trimtab.inputs.journals.pages import shared_by_pages
from trimtab.inputs.journals.parse import parse_with_sources
from trimtab.inputs.transcripts.parse import read_transcript
from trimtab.inputs.workspace import Workspace
from trimtab.storage.json_values import Row

SHARD_BYTES = 8 * MIB


class InputFile(NamedTuple):
    path: str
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
    input_file: InputFile
    rows: list[Row]
    skipped: list[Skipped]


def shards_of(changed: Sequence[InputFile], max_bytes: int = SHARD_BYTES) -> list[list[InputFile]]:
    shards: list[list[InputFile]] = []
    size = 0
    for input_file in changed:
        if not shards or len(shards[-1]) >= SHARD_ITEMS or size >= max_bytes:
            shards.append([])
            size = 0
        shards[-1].append(input_file)
        size += input_file.size
    return shards


def hash64(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())


def as_input_error(error: Exception) -> InputError:
    """Wraps any parser exception as an `InputError`, so one bad file does not stop the others."""
    if isinstance(error, InputError):
        return error
    return InputError("unreadable", one_line(f"could not be parsed: {error!r}", 200))


def input_files(workspace: Workspace, stamps: Mapping[str, str]) -> list[InputFile]:
    root, zone = str(workspace.root), workspace.settings.inputs.timezone
    return [InputFile(path, stamps[path], root, zone) for path in sorted(stamps)]


def start_first_read(workspace: Workspace, workers: WorkerPool) -> None:
    """Starts parsing transcripts on other cores while Dagster loads, which takes two seconds."""
    if not workspace.settings.cluster.shared_dir:
        transcripts = input_files(workspace, workspace.inventory.transcripts.stamps)
        workers.start_early(parse_transcript_file, shards_of(transcripts))


def parse_journal_file(input_file: InputFile, known: Mapping[int, Entry] | None = None) -> Parsed:
    path = names.relative_to(input_file.workspace, input_file.path)
    try:
        text = read_text(Path(input_file.path))
        entries = parse_with_sources(text, path, ZoneInfo(input_file.timezone), known or {})
    except Exception as error:
        return Parsed(input_file, [], [as_input_error(error).skipped(path)])
    if not entries:
        return Parsed(input_file, [], [Skipped(path, None, "stub", "holds no session")])
    # A file's name and path identify a session only if the file holds just one.
    file_names = (
        names.of_journal(input_file.path) + names.in_file_name(path) if len(entries) == 1 else []
    )
    rows = []
    for source, entry in entries:
        stored = orjson.dumps(entry).decode()
        rows.append(
            {
                "key": f"{path}#{entry.anchor}" if entry.anchor else path,
                "file": input_file.path,
                "title": entry.title,
                "time": entry.time or input_file.modified + timedelta(milliseconds=entry.position),
                "position": entry.position,
                "warning": entry.warning,
                "time_source": entry.time_source if entry.time else "mtime",
                "has_clock_time": bool(entry.time and entry.has_clock_time),
                "is_zone_assumed": entry.is_zone_assumed,
                "declared_category": entry.category,
                "names": sorted({*file_names, *names.by_id(entry.session_id)}),
                "agent_hints": agent_hints(entry, path),
                "shared_by_pages": shared_by_pages(path) if len(entries) == 1 else None,
                "line_hashes": entry.line_hashes,
                "entry": stored,
                "source": source,
                "fingerprint": hash64(stored),
            }
        )
    return Parsed(input_file, rows, [])


def parse_transcript_file(input_file: InputFile) -> Parsed:
    about = {"file": input_file.path, "modified": input_file.modified}
    try:
        file = read_transcript(Path(input_file.path), ZoneInfo(input_file.timezone))
        stored = [orjson.dumps(part, default=tuple).decode() for part in file.parts]
    except Exception as error:
        problem = as_input_error(error)
        if problem.reason == "not_a_transcript":
            return Parsed(input_file, [], [problem.skipped(input_file.path)])
        row: Row = {
            "key": input_file.path,
            "unreadable": one_line(problem.detail, 300),
            "links": [],
        }
        row |= {
            "source": _source(input_file.path, input_file),
            "fingerprint": hash64(problem.detail + input_file.stamp),
        }
        return Parsed(input_file, [row | about], [])
    rows = [
        {
            "key": f"{input_file.path}#{n}",
            "links": part.links,
            "part": text,
            "fingerprint": hash64(text),
        }
        | {"source": _source(part.session_id, input_file), **about}
        for n, (part, text) in enumerate(zip(file.parts, stored, strict=True))
    ]
    skipped = list(file.skipped)
    if not rows:
        skipped.append(Skipped(input_file.path, None, "not_a_transcript", "holds no session"))
    return Parsed(input_file, rows, skipped)


def _source(name: str, input_file: InputFile) -> int:
    """A hash that changes when a transcript's content does.

    It uses the size, since a log only grows. File times would change whenever it is copied.
    """
    return hash64(f"{name}:{input_file.size}")
