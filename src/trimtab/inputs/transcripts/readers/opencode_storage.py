"""OpenCode's `storage/` folder, which has a file for each session, message and part."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trimtab.core import limits
from trimtab.core.text_files import open_input
from trimtab.inputs.transcripts.fields import Record, as_record, as_text
from trimtab.inputs.transcripts.locations import opencode_folders
from trimtab.inputs.transcripts.source import first_value

_SESSION_ID = re.compile(r"ses_\w+")


def is_stored_session(record: Record) -> bool:
    has_id = _SESSION_ID.fullmatch(as_text(record.get("id")))
    return bool(has_id) and "created" in as_record(record.get("time"))


def stored_messages(session_file: Path, session_id: str) -> Iterator[Record]:
    """In order, and in the shape of an export."""
    messages, parts = opencode_folders(session_file, session_id)
    found = [(path.stem, _load(path)) for path in _files(messages)]
    for name, info in sorted(found, key=lambda pair: _created(pair[1])):
        yield {"info": info, "parts": [_load(path) for path in _files(parts / name)]}


def _created(info: object) -> float:
    created = as_record(as_record(info).get("time")).get("created")
    return created if isinstance(created, int | float) else 0


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.json"))


def _load(path: Path) -> Any:
    with open_input(path, limits.MAX_TRANSCRIPT_DOCUMENT_BYTES) as file:
        return first_value(file.read())
