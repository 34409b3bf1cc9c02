"""What several stages read from the results of earlier ones."""

import os
from typing import TypeVar

from pydantic import TypeAdapter

from trimtab.core.errors import TrimtabError
from trimtab.core.session import Session
from trimtab.inputs.hooked_sessions import SUBAGENTS, hooked_transcripts
from trimtab.inputs.tasks.task import Task
from trimtab.pipeline.run import Run
from trimtab.steering.heartbeat import withhold
from trimtab.storage.snapshot import select_sessions
from trimtab.storage.warehouse import Warehouse

T = TypeVar("T")

WITH_INPUTS = """
    SELECT stale.*, s.* EXCLUDE (id, source, fingerprint),
           record, entry, transcript, health, unreadable
    FROM stale JOIN sessions AS s USING (id)
    LEFT JOIN session_records AS r ON r.key = s.record_key
    LEFT JOIN journal_sections AS j ON j.key = s.journal_key
    LEFT JOIN session_health AS h ON h.key = s.transcript_key"""
"""The rows of `stale`, with all that `as_joined` needs."""


def named_by_records(warehouse: Warehouse, run: Run) -> list[str]:
    """A record may lead to a transcript in the workspace, but never to a file outside it."""
    inside = os.path.join(run.workspace, "")
    named = warehouse.column(
        "SELECT DISTINCT trajectory_path FROM session_records "
        "WHERE starts_with(trajectory_path, ?) AND NOT is_under(trajectory_path, ?) ORDER BY ALL",
        inside,
        run.inventory.sources.transcripts,
    )
    return [
        path
        for path in named
        if os.path.realpath(path).startswith(inside) and not os.path.isdir(path)
    ]


def named_transcripts(warehouse: Warehouse, run: Run) -> list[str]:
    """The stored files that a record or a hook named, whether or not they still exist."""
    hooked = set(hooked_transcripts(run.state, run.workspace))
    stored = warehouse.column("SELECT DISTINCT file FROM transcripts") if hooked else []
    handed_over = [
        file for file in stored if hooked & {file, "".join(file.partition(SUBAGENTS)[:2])}
    ]
    return named_by_records(warehouse, run) + handed_over


def history(warehouse: Warehouse, run: Run) -> list[Session]:
    """The newest sessions that steer, oldest first. Read once in a run."""
    if run.history is None:
        newest = "grades WHERE not_steering IS NULL ORDER BY time DESC, id DESC LIMIT ?"
        found = select_sessions(warehouse.connection, newest, run.settings.steering.history)
        run.history = found[::-1]
    return run.history


def sound_history(warehouse: Warehouse, run: Run) -> list[Session]:
    """The same, less the grades that alerts have set aside."""
    return withhold(history(warehouse, run), set(result_of(warehouse, "set_aside", list[str])))


def result_of(warehouse: Warehouse, name: str, shape: type[T]) -> T:
    if (result := warehouse.get(name, shape)) is None:
        raise TrimtabError(f"The warehouse has no `{name}` yet. Materialise the assets upstream.")
    return result


def stored_tasks(warehouse: Warehouse) -> list[Task]:
    """A row kept from an earlier release has nulls in the newer columns."""
    rows = warehouse.rows("FROM tasks ORDER BY id")
    given = [{name: value for name, value in row.items() if value is not None} for row in rows]
    return TypeAdapter(list[Task]).validate_python(given)
