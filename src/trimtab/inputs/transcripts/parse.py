"""Reads a transcript file into parts, one for each agent's log. Its content picks the reader."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from itertools import chain, islice
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from trimtab.core import limits
from trimtab.core.errors import InputError, Skipped
from trimtab.core.text_files import open_input
from trimtab.inputs.harnesses import HARNESSES
from trimtab.inputs.transcripts.part import Part
from trimtab.inputs.transcripts.readers.base import Reader
from trimtab.inputs.transcripts.recorder import Origin
from trimtab.inputs.transcripts.source import SQLITE_MAGIC, Damage, database_records, records_in

_READERS: list[type[Reader]] = [
    resolve_name(reader) for harness in HARNESSES for reader in harness.readers
]
_DATABASES = {table: query for reader in _READERS for table, query in reader.databases.items()}

RECORDS_TO_DETECT = 200
MAX_SKIPPED = 20

_ODD_SHAPE = (AttributeError, LookupError, TypeError, ValueError)
_SPEAKER_KEYS = ("role", "speaker", "sender", "author", "from", "type")
_SPEAKERS = ("user", "assistant", "human", "agent")
_NAMED_LIKE_A_CALL = re.compile(r"(?i)tool.?(?:use|call|result)|_call(?:_output)?$")
_TRANSCRIPT_MARK = re.compile(r'"(?:role|messages|sessionId|parentUuid|session_meta)"|"ATIF-v')


@dataclass(frozen=True, slots=True)
class TranscriptFile:
    parts: tuple[Part, ...]
    skipped: tuple[Skipped, ...] = ()
    """The first few lines, and any sessions, that could not be read."""


def read_transcript(path: Path, zone: tzinfo = UTC) -> TranscriptFile:
    """Read one file. Raises InputError: `not_a_transcript`, `unreadable` or `too_large`."""
    try:
        with open_input(path, limits.MAX_TRANSCRIPT_BYTES) as file:
            origin = Origin(
                path, datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime, UTC), zone
            )
            is_database = file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC
            file.seek(0)
            records = database_records(path, _DATABASES) if is_database else records_in(file)
            return _read(records, origin)
    except OSError as error:
        raise InputError("unreadable", error.strerror or str(error)) from error


def _read(records: Iterator[tuple[int, Any]], origin: Origin) -> TranscriptFile:
    reader_type, opening = _detect(records, origin.path)
    reader = reader_type(origin)
    skipped: list[Skipped] = []
    read = bad = 0
    for line, record in chain(opening, records):
        if type(record) is dict:
            try:
                reader.read(record)
            except _ODD_SHAPE:
                problem = "a record of an unexpected shape"
            else:
                read += 1
                continue
        else:
            problem = "not valid JSON" if isinstance(record, Damage) else "not a JSON object"
        if (bad := bad + 1) <= MAX_SKIPPED:
            skipped.append(Skipped(str(origin.path), line, "bad_line", problem))
    parts = [log.part() for log in reader.logs()]
    _require_understood(parts, skipped, mostly_bad=bad > read)
    sessions = []
    for part in parts:
        if part.unknown_events and not (part.parent_id or _acted(part)):
            # A database holds many sessions, so each is checked separately.
            detail = f"session {part.session_id} has {_unknown_events([part])}"
            skipped.append(Skipped(str(origin.path), None, "unreadable", detail))
        elif part.steps or part.headless:
            sessions.append(part)
    if not sessions:
        raise InputError("not_a_transcript", "it holds no conversation")
    return TranscriptFile(tuple(sessions), tuple(skipped))


def _detect(
    records: Iterator[tuple[int, Any]], path: Path
) -> tuple[type[Reader], list[tuple[int, Any]]]:
    opening: list[tuple[int, Any]] = []
    for line, value in islice(records, RECORDS_TO_DETECT):
        opening.append((line, value))
        if isinstance(value, dict):
            for reader in _READERS:
                try:
                    if reader.recognises(value):
                        return reader, opening
                except _ODD_SHAPE:
                    continue
    raise _refusal([value for _, value in opening], path)


def _refusal(values: list[Any], path: Path) -> InputError:
    damaged = [value for value in values if isinstance(value, Damage)]
    if values and len(damaged) == len(values):
        if ".jsonl" in path.name or (damaged[0][0] == "{" and _TRANSCRIPT_MARK.search(damaged[0])):
            return InputError("unreadable", "not valid JSON")
    elif any(map(_has_a_speaker, values)):
        return InputError("unreadable", "a conversation in a format that no reader knows")
    return InputError("not_a_transcript", "not a transcript of any known harness")


def _has_a_speaker(value: object, depth: int = 2) -> bool:
    if isinstance(value, list):
        return any(_has_a_speaker(item, depth) for item in value[:5] if isinstance(item, dict))
    if not isinstance(value, dict) or "seq" in value:  # gptme's event log repeats its transcript.
        return False
    if any(value.get(key) in _SPEAKERS for key in _SPEAKER_KEYS):
        return True
    return depth > 0 and any(_has_a_speaker(item, depth - 1) for item in value.values())


def _require_understood(parts: list[Part], skipped: list[Skipped], *, mostly_bad: bool) -> None:
    """Raise InputError if most lines are bad, or if unread lines may hide the agent's work.

    An agent that seems to have done nothing is believed only if its whole log was understood.
    """
    agent_acted = any(map(_acted, parts))
    if skipped and (mostly_bad or not agent_acted):
        first = skipped[0]
        raise InputError("unreadable", f"line {first.line} is {first.detail}", first.line)
    if not agent_acted and any(part.unknown_events for part in parts):
        raise InputError("unreadable", _unknown_events(parts))


def _acted(part: Part) -> bool:
    # A reply alone proves nothing if the calls may lie in events that were not understood.
    hides_calls = any(map(_NAMED_LIKE_A_CALL.search, part.unknown_events))
    signs = ("call",) if hides_calls else ("call", "reply", "outage", "error")
    return any(step.kind in signs for step in part.steps)


def _unknown_events(parts: list[Part]) -> str:
    names = sorted({name for part in parts for name in part.unknown_events})
    return f"events that no reader knows: {', '.join(names[:5])}"
