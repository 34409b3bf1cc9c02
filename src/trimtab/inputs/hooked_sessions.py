"""Sessions as their harness's hooks describe them, and the log of those that have ended."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from trimtab.state import StateDir, append_log, read_log

LAST_WORDS = timedelta(seconds=10)
"""A harness may go on writing its transcript for this long after the end hook."""
_READ_BYTES = 256 * 1024  # An end matters only until its session would have settled anyway.


class HookedSession(NamedTuple):
    id: str
    transcript: str | None = None
    continues: bool = False
    """It is resuming or compacting, so it may be in the middle of its pick."""


def log_end(state: StateDir, session: HookedSession, now: datetime) -> None:
    state.create()
    row = {"time": now.isoformat(), "session": session.id, "transcript": session.transcript}
    append_log(state.ends, [row])


def recent_ends(state: StateDir, now: datetime) -> dict[str, datetime]:
    """By session id and by transcript path: activity after this time means it was resumed."""
    ends = {}
    for row in read_log(state.ends, _READ_BYTES):
        with suppress(ValueError, KeyError, TypeError):  # One odd row costs only itself.
            if (time := datetime.fromisoformat(row["time"])) <= now:
                for name in filter(None, (row["session"], row["transcript"])):
                    ends[str(name)] = time + LAST_WORDS
    return ends
