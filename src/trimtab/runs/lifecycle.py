"""Set-up before a run's first asset, and clean-up after its last. The caller holds the run lock."""

import os
from contextlib import suppress
from datetime import timedelta

from trimtab.alerts.blocking.checks import check_results
from trimtab.alerts.notices import add_notice, rebuilt_notice
from trimtab.core.errors import TrimtabError
from trimtab.inputs.finding.search import remember_search
from trimtab.inputs.loading.files import unread_files
from trimtab.inputs.loading.kept_rows import follow_a_move
from trimtab.inputs.workspace import Workspace
from trimtab.last_run import remember_run
from trimtab.runs.options import remember_options
from trimtab.runs.status import record_hold
from trimtab.state import add_missing_files
from trimtab.storage.kept_tables import keep_tables, restore_tables
from trimtab.storage.migrations import bring_up_to_date, is_new
from trimtab.storage.opening import is_marked_damaged
from trimtab.storage.rows import Connection, in_utc
from trimtab.storage.snapshot import open_snapshot
from trimtab.storage.warehouse import Warehouse
from trimtab.tables import TABLES

REFRESH_AFTER = timedelta(hours=1)


def begin_run(connection: Connection, workspace: Workspace, was_damaged: bool) -> Warehouse:
    state, warehouse = workspace.state, Warehouse(in_utc(connection), TABLES)
    # Delete temporary files left by a killed run, except any that another process may be writing.
    for leftover in state.root.glob(".*.partial"):
        if leftover.name.startswith((".recommendation", ".status", ".sessions", ".last-run")):
            leftover.unlink(missing_ok=True)
    add_missing_files(state)
    remember_options(workspace.request)
    remember_search(state, workspace.search)
    was_lost = is_new(warehouse)
    was_restored = was_lost and restore_tables(warehouse, state.kept)
    bring_up_to_date(warehouse)
    if was_lost and state.snapshot.exists():
        lost = _lost_transcripts(warehouse, workspace)
        if lost or was_damaged or not was_restored:
            add_notice(warehouse, rebuilt_notice(lost, was_restored, workspace.now))
    follow_a_move(warehouse, workspace)
    warehouse.execute("DELETE FROM check_results")
    return warehouse


def end_run(warehouse: Warehouse, workspace: Workspace, run_id: str) -> None:
    state = workspace.state
    if is_marked_damaged(state.warehouse):
        # A damaged warehouse must not overwrite the copy that the next run will restore from.
        return
    state.create()  # An agent may have run `git clean` during this run.
    if failed := [result for result in check_results(warehouse) if not result.passed]:
        record_hold(warehouse, workspace, failed[0])
    keep_tables(warehouse, state.kept)
    state.back_up()
    builds = [build for build in warehouse.builds().values() if build.run_id == run_id]
    if len(builds) == len(TABLES) and all(build.version for build in builds):
        lifetime = timedelta(hours=workspace.settings.steering.valid_hours)
        latest = workspace.now + min(REFRESH_AFTER, lifetime / 2)
        due = min([latest, *filter(None, (build.due for build in builds))])
        remember_run(workspace.request, workspace.inventory, unread_files(warehouse), due)


def _lost_transcripts(warehouse: Warehouse, workspace: Workspace) -> dict[str, str]:
    """Transcripts in the last snapshot that are gone from disk and warehouse, by session id."""
    kept = set(warehouse.column("SELECT file FROM transcripts"))
    with suppress(TrimtabError), open_snapshot(workspace.state.snapshot) as snapshot:
        known = snapshot.execute(
            "SELECT id, transcript_path FROM sessions WHERE transcript_path IS NOT NULL ORDER BY id"
        ).fetchall()
        return {id: path for id, path in known if path not in kept and not os.path.exists(path)}
    return {}
