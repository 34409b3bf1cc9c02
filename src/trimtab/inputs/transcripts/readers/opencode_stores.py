"""Reads `opencode.db` and the older `storage/` folder as the JSON that `opencode export` writes."""

import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trimtab.core import limits
from trimtab.core.errors import InputError
from trimtab.core.text_files import open_input
from trimtab.inputs.harnesses import opencode_folders
from trimtab.inputs.transcripts.fields import Record, as_record, as_text
from trimtab.inputs.transcripts.source import first_value

_SESSION_ID = re.compile(r"ses_\w+")


def opencode_records(database: sqlite3.Connection) -> Iterator[Any]:
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    has_parts = tables >= {"message", "part"}
    if not has_parts and "session_message" not in tables:
        raise InputError("unreadable", "a database of sessions in an unknown layout")
    seen = set()
    for table in ("session_v2", "session"):  # An upgrade copies each session, and keeps the old.
        for row in (
            database.execute(f"SELECT * FROM {table} ORDER BY id") if table in tables else ()
        ):
            if (name := row["id"]) in seen:
                continue
            seen.add(name)
            session = dict(row)
            yield {"info": {**session, "parentID": session.get("parent_id")}, "messages": []}
            is_empty = True
            for message in _in_parts(database, name) if has_parts and table == "session" else ():
                is_empty = False
                yield message
            if is_empty and "session_message" in tables:
                yield from _whole(database, name)


def _in_parts(database: sqlite3.Connection, session: object) -> Iterator[Any]:
    messages = database.execute(
        "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", (session,)
    )
    for message_id, data in messages:
        parts = database.execute(
            "SELECT data FROM part WHERE message_id = ? ORDER BY id", (message_id,)
        )
        yield {"info": first_value(data), "parts": [first_value(part) for (part,) in parts]}


def _whole(database: sqlite3.Connection, session: object) -> Iterator[Any]:
    """A session's messages in version 2, which keeps a message and its parts in one row."""
    columns = {column["name"] for column in database.execute("PRAGMA table_info(session_message)")}
    order = "seq" if "seq" in columns else "time_created, id"
    rows = database.execute(
        f"SELECT type, data FROM session_message WHERE session_id = ? ORDER BY {order}", (session,)
    )
    for kind, data in rows:
        message = as_record(first_value(data))
        yield {**message, "type": kind if message else "damaged"}


def is_stored_session(record: Record) -> bool:
    has_id = _SESSION_ID.fullmatch(as_text(record.get("id")))
    return bool(has_id) and "created" in as_record(record.get("time"))


def stored_messages(session_file: Path, session_id: str) -> Iterator[Record]:
    """A session's messages from `storage/`, which has a file for each session, message and part."""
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
