"""Rows of `opencode.db`, one message at a time, in the shape of an export."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from trimtab.errors import InputError
from trimtab.transcripts.source import parse

_TABLES = {"session", "message", "part"}


def database_records(path: Path) -> Iterator[tuple[int, Any]]:
    # Opened in the usual way, an idle database would gain a `-wal` and a `-shm` file.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("BEGIN")  # One view of rows that change in place.
            tables = {row[0] for row in database.execute("SELECT name FROM sqlite_master")}
            if "session" not in tables:
                raise InputError("not_a_transcript", "a database, but not OpenCode's")
            if not tables >= _TABLES:
                raise InputError("unreadable", "a database of sessions in an unknown layout")
            yield from enumerate(_records(database, tables), start=1)
    except sqlite3.Error as error:
        raise InputError("unreadable", f"the database cannot be read: {error}") from error


def _records(database: sqlite3.Connection, tables: set[str]) -> Iterator[Any]:
    for row in database.execute("SELECT * FROM session ORDER BY id"):
        session = dict(row)
        yield {"info": {**session, "parentID": session.get("parent_id")}, "messages": []}
        key = (session.get("id"),)
        messages = database.execute(
            "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", key
        ).fetchall()
        for message_id, data in messages:
            parts = database.execute(
                "SELECT data FROM part WHERE message_id = ? ORDER BY id", (message_id,)
            )
            yield {"info": _value(data), "parts": [_value(part) for (part,) in parts]}
        if not messages and "session_message" in tables:  # A newer layout must not read as idle.
            newer = database.execute("SELECT type FROM session_message WHERE session_id = ?", key)
            yield from ({"type": kind} for (kind,) in newer)


def _value(data: object) -> Any:
    return next(iter(parse(data)), None) if isinstance(data, str | bytes) else None
