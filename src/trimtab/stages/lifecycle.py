"""A run's beginning and end: the lock, the state's version, recovery, and the record of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from trimtab.errors import TrimtabError
from trimtab.last_run import remember
from trimtab.publishing.notices import add_notice, rebuilt_alert
from trimtab.stages.provenance import RECIPES
from trimtab.stages.run import Run
from trimtab.stages.workers import workers_released
from trimtab.warehouse.opening import connect
from trimtab.warehouse.schema import create_tables
from trimtab.warehouse.snapshot import open_snapshot
from trimtab.warehouse.store import Warehouse

# `transcripts` stays: for a deleted file, it is all that is left.
_REBUILT_BY_FORCE = (
    "files_read", "skipped", "journal_sections", "session_records", "session_health", "sessions",
    "classifications", "judge_digests", "grades",
)  # fmt: skip


@contextmanager
def open_for_run(run: Run) -> Iterator[Warehouse]:
    """The caller holds the run lock."""
    state = run.state
    for leftover in state.root.glob(".*.partial"):  # A killed writer's, if no other could own it.
        if leftover.name.startswith((".recommendation", ".status", ".sessions", ".last-run")):
            leftover.unlink(missing_ok=True)
    with workers_released(), connect(state.warehouse, run.now) as connection:
        state.last_run.unlink(missing_ok=True)
        create_tables(connection)
        warehouse = Warehouse(connection)
        if state.snapshot.exists() and not warehouse.count("documents"):
            add_notice(warehouse, run, rebuilt_alert(_lost_transcripts(run)))
        if run.request.force:
            with warehouse.transaction():
                for table in _REBUILT_BY_FORCE:
                    warehouse.execute(f"DELETE FROM {table}")
        yield warehouse
    if run.finished_stages >= RECIPES.keys():
        remember(run.request, run.survey, run.due)


def _lost_transcripts(run: Run) -> dict[str, str]:
    """The last snapshot remembers which sessions the old warehouse held."""
    with suppress(TrimtabError), open_snapshot(run.state.snapshot) as snapshot:
        known = snapshot.execute(
            "SELECT id, transcript_path FROM sessions WHERE transcript_path IS NOT NULL ORDER BY id"
        ).fetchall()
        return {session: path for session, path in known if not os.path.exists(path)}
    return {}
