"""Logs the session starts and ends that a harness's hooks report, and reads them back."""

import os
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from trimtab.core.reach import after_move
from trimtab.state import StateDir, append_log, read_log

LAST_WORDS = timedelta(seconds=10)
"""A harness may go on writing its transcript for this long after the end hook."""
SUBAGENTS = f"{os.sep}subagents"
_READ_BYTES = 256 * 1024  # Only recent ends matter: older sessions count as finished anyway.


class HookedSession(NamedTuple):
    id: str
    transcript: str | None = None
    continues: bool = False
    """Whether the session is resuming or compacting, and so may be partway through its work."""


def log_start(state: StateDir, session: HookedSession, workspace: Path, now: datetime) -> None:
    """Logs a session's start. A killed session fires no end hook, so it leaves only this row."""
    append_log(state.starts, [_row(session, workspace, now)])


def log_end(state: StateDir, session: HookedSession, workspace: Path, now: datetime) -> None:
    append_log(state.ends, [_row(session, workspace, now)])


def hooked_transcripts(state: StateDir, workspace: Path) -> list[str]:
    """The transcripts that hooks reported, each with the folder for its sub-agents' transcripts."""
    files = {
        after_move(file, str(row.get("workspace", workspace)), workspace)
        for row in (*read_log(state.starts), *read_log(state.ends))
        if isinstance(file := row.get("transcript"), str)
        if os.path.isabs(file) and file.endswith((".jsonl", ".json"))
    }
    return sorted(files | {os.path.splitext(file)[0] + SUBAGENTS for file in files})


def recent_ends(state: StateDir, now: datetime) -> dict[str, datetime]:
    """When recent sessions ended, by session id and by transcript path.

    Each time includes `LAST_WORDS`. Activity after it means that the session was resumed.
    """
    ends = {}
    for row in read_log(state.ends, _READ_BYTES):
        with suppress(ValueError, KeyError, TypeError):  # Skip a malformed row.
            if (time := datetime.fromisoformat(row["time"])) <= now:
                for name in filter(None, (row["session"], row["transcript"])):
                    ends[str(name)] = time + LAST_WORDS
    return ends


def _row(session: HookedSession, workspace: Path, now: datetime) -> dict[str, str | None]:
    place = {"transcript": session.transcript, "workspace": str(workspace)}
    return {"time": now.isoformat(), "session": session.id, **place}
