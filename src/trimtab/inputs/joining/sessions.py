"""Joins each session's record, journal entry, transcript and commits into one row."""

import os
from datetime import timedelta
from pathlib import Path

from trimtab.core.reach import absolute_path, root_of
from trimtab.core.repository import find_repository
from trimtab.core.worker_pool import WorkerPool
from trimtab.inputs.agent_names import FEWEST_USES
from trimtab.inputs.joining.commits import join_commits
from trimtab.inputs.journals.boilerplate import RECURRING_FROM
from trimtab.inputs.journals.pages import MAX_PAGES
from trimtab.inputs.loading.transcripts import named_transcripts
from trimtab.inputs.names import JUDGE_FOLDER
from trimtab.inputs.transcripts.locations import records_store
from trimtab.inputs.workspace import Workspace
from trimtab.storage.json_values import Row
from trimtab.storage.warehouse import Warehouse

CLOCK_ERROR = timedelta(days=7)
"""A session dated further ahead than this would stay the newest for ever, so it is skipped."""


def join_sessions(warehouse: Warehouse, workspace: Workspace, workers: WorkerPool) -> None:
    sources, project = workspace.inventory.sources, workspace.settings.inputs.project
    places = _workspace_folders(warehouse, workspace)
    folder = absolute_path(workspace.root, project or ".")
    is_whole = folder == str(workspace.root)
    variables = {
        "workspace_folders": places,
        "records_store": _discovered_store(workspace),
        "judge_folder": JUDGE_FOLDER,
        "given": sources.transcripts,
        "project": project,
        "project_folders": [place["folder"] for place in places] if is_whole else [folder],
        "horizon": workspace.now if workspace.request.as_of else workspace.now + CLOCK_ERROR,
        "beyond": "later" if workspace.request.as_of else "future",
        "include_interactive": workspace.settings.steering.include_interactive,
        "version": workspace.version,
        "recurring_from": RECURRING_FROM,
        "most_pages": MAX_PAGES,
        "fewest_uses": FEWEST_USES,
    }
    for name, value in variables.items():
        warehouse.execute(f"SET VARIABLE {name} = ?", value)
    warehouse.as_view("named", file=named_transcripts(warehouse, workspace))
    warehouse.execute(Path(__file__).with_name("sessions.sql").read_text())
    join_commits(warehouse, workspace, workers)
    warehouse.execute(Path(__file__).with_name("names.sql").read_text())
    with warehouse.transaction():
        warehouse.keep_only("sessions", "joined", "id, fingerprint, source")
        warehouse.execute("""
            INSERT INTO sessions BY NAME
            WITH new AS MATERIALIZED (FROM joined ANTI JOIN sessions USING (id))
            FROM new LEFT JOIN (
                SELECT journal_key, list(line) AS recurring
                FROM (SELECT journal_key, unnest(line_hashes) AS line
                      FROM new JOIN journal_sections ON journal_key = key)
                SEMI JOIN recurring_lines USING (line) GROUP BY 1
            ) USING (journal_key)""")
        warehouse.execute("DELETE FROM left_out; INSERT INTO left_out BY NAME FROM dropped")
    for table in ("t", "r", "j", "linked", "runs", "matches", "run_journal", "joined"):
        warehouse.execute(f"DROP TABLE temp.{table}")


def _workspace_folders(warehouse: Warehouse, workspace: Workspace) -> list[Row]:
    """The workspace's folder and worktrees, past and present.

    For one that has moved or been removed, `until` is when that was first noticed.
    """
    repository = find_repository(workspace.root)
    current = [str(workspace.root), *(repository.in_other_checkouts() if repository else ())]
    warehouse.as_view("current_folders", folder=current)
    warehouse.execute(
        """MERGE INTO workspace_folders AS known USING current_folders USING (folder)
           WHEN MATCHED THEN UPDATE SET until = NULL
           WHEN NOT MATCHED THEN INSERT (folder, name) VALUES (current_folders.folder, ?)
           WHEN NOT MATCHED BY SOURCE AND known.until IS NULL THEN UPDATE SET until = now()""",
        workspace.root.name,
    )
    return warehouse.rows(
        "SELECT folder, name, coalesce(epoch(until), 'inf') AS until FROM workspace_folders"
    )


def _discovered_store(workspace: Workspace) -> str | None:
    """The path prefix of the files in gptme-sessions' default records store.

    None if the store is inside the workspace, or the settings name it.
    """
    store = absolute_path(workspace.root, records_store(os.environ))
    named = [absolute_path(workspace.root, path) for path in workspace.settings.inputs.records]
    is_own = root_of(store, [*named, str(workspace.root)])
    return None if is_own else store.removesuffix(".jsonl")
