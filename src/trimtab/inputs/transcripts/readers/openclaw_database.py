"""Reads the rows of `openclaw-agent.sqlite` as the records that a session file would hold."""

import io
import sqlite3
from collections.abc import Iterator
from typing import Any

from trimtab.core import limits
from trimtab.core.compression import unpacked
from trimtab.core.errors import InputError
from trimtab.inputs.transcripts.fields import as_record
from trimtab.inputs.transcripts.source import Damage, first_value

# Successive sessions reuse a session key, so the parent is the one that had it when the child
# began.
_PARENTS = """
    SELECT child.session_id, parent.session_id
    FROM session_windows AS child JOIN session_windows AS parent
      ON parent.session_key = child.spawned_by AND parent.created_at <= child.created_at
    ORDER BY parent.created_at, parent.session_id
"""


def openclaw_records(database: sqlite3.Connection) -> Iterator[Any]:
    columns = {column["name"] for column in database.execute("PRAGMA table_info(session_windows)")}
    parents = dict(map(tuple, database.execute(_PARENTS))) if "spawned_by" in columns else {}
    session = None
    for row in database.execute("SELECT * FROM transcript_events ORDER BY session_id, seq"):
        event = first_value(row["event_json"]) if row["event_json"] else _packed_event(row)
        is_header = as_record(event).get("type") == "session"
        if row["session_id"] != session:
            session = row["session_id"]
            own = {"type": "session", "id": session, "openclaw": {"parent": parents.get(session)}}
            yield {"cwd": "", **(event if is_header else {}), **own}
        if not is_header:
            yield event


def _packed_event(row: sqlite3.Row) -> Any:
    try:
        with unpacked(io.BytesIO(row["event_zstd"])) as stream:
            size = min(row["event_utf8_bytes"], limits.MAX_TRANSCRIPT_LINE_BYTES)
            return first_value(stream.read(size))
    except (InputError, LookupError, TypeError):
        return Damage()
