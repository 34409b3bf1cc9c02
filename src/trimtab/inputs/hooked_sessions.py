"""Sessions as their harness's hooks describe them, and the logs of their starts and ends."""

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
_READ_BYTES = 256 * 1024  # An end matters only until its session would have settled anyway.


class HookedSession(NamedTuple):
    id: str
    transcript: str | None = None
    continues: bool = False
    """It is resuming or compacting, so it may be in the middle of its pick."""


def log_start(state: StateDir, session: HookedSession, workspace: Path, now: datetime) -> None:
    """A session that is killed fires no end hook, and is known only by this."""
    append_log(state.starts, [_row(session, workspace, now)])


def log_end(state: StateDir, session: HookedSession, workspace: Path, now: datetime) -> None:
    append_log(state.ends, [_row(session, workspace, now)])


def hooked_transcripts(state: StateDir, workspace: Path) -> list[str]:
    """Each file that a hook handed over, and the folder where its sub-agents' would be."""
    files = {
        after_move(file, str(row.get("workspace", workspace)), workspace)
        for row in (*read_log(state.starts), *read_log(state.ends))
        if isinstance(file := row.get("transcript"), str)
        if os.path.isabs(file) and file.endswith((".jsonl", ".json"))
    }
    return sorted(files | {os.path.splitext(file)[0] + SUBAGENTS for file in files})


def recent_ends(state: StateDir, now: datetime) -> dict[str, datetime]:
    """By session id and by transcript path: activity after this time means it was resumed."""
    ends = {}
    for row in read_log(state.ends, _READ_BYTES):
        with suppress(ValueError, KeyError, TypeError):  # One odd row costs only itself.
            if (time := datetime.fromisoformat(row["time"])) <= now:
                for name in filter(None, (row["session"], row["transcript"])):
                    ends[str(name)] = time + LAST_WORDS
    return ends


def _row(session: HookedSession, workspace: Path, now: datetime) -> dict[str, str | None]:
    place = {"transcript": session.transcript, "workspace": str(workspace)}
    return {"time": now.isoformat(), "session": session.id, **place}
