"""A run's beginning and end: the lock, the state's version, recovery, and the record of it."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import duckdb

from trimtab.core.errors import TrimtabError
from trimtab.core.versions import digest
from trimtab.inputs.finding.search import remember_search
from trimtab.last_run import remember
from trimtab.pipeline.building import discard
from trimtab.pipeline.gate.notices import add_notice, rebuilt_alert
from trimtab.pipeline.registry import STAGES, declared_tables, leading_to
from trimtab.pipeline.requests import remember_options
from trimtab.pipeline.run import Run
from trimtab.pipeline.workers import workers_released
from trimtab.storage.kept_tables import keep_tables, restore_tables
from trimtab.storage.migrations import bring_up_to_date
from trimtab.storage.opening import is_damage, is_marked_damaged, mark_damaged, prepare_warehouse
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
    was_damaged = prepare_warehouse(state.warehouse, run.now)
    with workers_released(), connect() as connection:
        state.last_run.unlink(missing_ok=True)
        remember_options(run.request)
        if run.search:
            remember_search(state, run.search)
        if error := state.back_up():
            run.warnings.append(f"`git clean` would delete ratings, as no copy was made: {error}")
        warehouse = Warehouse(in_utc(connection), declared_tables())
        _open(warehouse, run, was_damaged)
        yield warehouse
        _keep(warehouse, run)
    if run.finished_stages >= STAGES.keys():
        remember(run.request, run.inventory, run.due)


def _open(warehouse: Warehouse, run: Run, was_damaged: bool) -> None:
    is_new = not warehouse.count("duckdb_tables() WHERE table_name = 'documents'")
    was_restored = is_new and restore_tables(warehouse, run.state.kept)
    bring_up_to_date(warehouse)
    if is_new and warehouse.count("documents"):
        for stage in STAGES.values():  # Its results were not kept, so it must not skip its work.
            discard(stage, warehouse)
    if is_new and run.state.snapshot.exists():
        lost = _lost_transcripts(warehouse, run)
        if lost or was_damaged or not was_restored:
            add_notice(warehouse, run, rebuilt_alert(lost))


def _keep(warehouse: Warehouse, run: Run) -> None:
    """A damaged warehouse must not replace the copy that the next run will start from."""
    state = run.state
    state.create()
    retained = (name for name, table in declared_tables().items() if table.retained)
    try:
        if not is_marked_damaged(state.warehouse):
            keep_tables(warehouse, retained, state.kept)
    except duckdb.Error as error:
        if not is_damage(error):
            raise
        mark_damaged(state.warehouse)
    state.back_up()


def _lost_transcripts(warehouse: Warehouse, run: Run) -> dict[str, str]:
    """The last snapshot remembers which sessions the old warehouse held."""
    kept = set(warehouse.column("SELECT file FROM transcripts"))
    with suppress(TrimtabError), open_snapshot(run.state.snapshot) as snapshot:
        known = snapshot.execute(
            "SELECT id, transcript_path FROM sessions WHERE transcript_path IS NOT NULL ORDER BY id"
        ).fetchall()
        return {id: path for id, path in known if path not in kept and not os.path.exists(path)}
    return {}
