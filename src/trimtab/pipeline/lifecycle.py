"""A run's beginning and end: the lock, the state's version, recovery, and the record of it."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from trimtab.core.errors import TrimtabError
from trimtab.core.versions import digest
from trimtab.inputs.finding.search import remember_search
from trimtab.last_run import remember
from trimtab.pipeline.gate.notices import add_notice, rebuilt_alert
from trimtab.pipeline.registry import STAGES, declared_tables, leading_to
from trimtab.pipeline.run import Run
from trimtab.pipeline.workers import workers_released
from trimtab.storage.migrations import bring_up_to_date
from trimtab.storage.opening import prepare_warehouse
from trimtab.storage.rows import Connection, in_utc
from trimtab.storage.snapshot import open_snapshot
from trimtab.storage.warehouse import Warehouse


@contextmanager
def open_for_run(
    run: Run, connect: Callable[[], AbstractContextManager[Connection]]
) -> Iterator[Warehouse]:
    """The caller holds the run lock."""
    state = run.state
    for leftover in state.root.glob(".*.partial"):  # A killed writer's, if no other could own it.
        if leftover.name.startswith((".recommendation", ".status", ".sessions", ".last-run")):
            leftover.unlink(missing_ok=True)
    run.versions = {name: stage.version(run) for name, stage in STAGES.items()}
    run.grader_code = digest(*(STAGES[name].code_version for name in leading_to("grades")))
    prepare_warehouse(state.warehouse, run.now)
    with workers_released(), connect() as connection:
        state.last_run.unlink(missing_ok=True)
        if run.search:
            remember_search(state, run.search)
        warehouse = Warehouse(in_utc(connection), declared_tables())
        bring_up_to_date(warehouse)
        if state.snapshot.exists() and not warehouse.count("documents"):
            add_notice(warehouse, run, rebuilt_alert(_lost_transcripts(run)))
        yield warehouse
    if run.finished_stages >= STAGES.keys():
        remember(run.request, run.inventory, run.due)


def _lost_transcripts(run: Run) -> dict[str, str]:
    """The last snapshot remembers which sessions the old warehouse held."""
    with suppress(TrimtabError), open_snapshot(run.state.snapshot) as snapshot:
        known = snapshot.execute(
            "SELECT id, transcript_path FROM sessions WHERE transcript_path IS NOT NULL ORDER BY id"
        ).fetchall()
        return {session: path for session, path in known if not os.path.exists(path)}
    return {}
