"""`sessions`: the record, journal, transcript and commits of one session become one row."""

import os
from datetime import timedelta
from pathlib import Path

from trimtab.core.reach import absolute_path, root_of
from trimtab.core.repository import find_repository
from trimtab.inputs.journals.boilerplate import RECURRING_FROM
from trimtab.inputs.names import JUDGE_FOLDER
from trimtab.inputs.transcripts.locations import records_store
from trimtab.pipeline import commit_joining
from trimtab.pipeline.queries import named_transcripts
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.storage.json_values import Row
from trimtab.storage.schema import HASH, TEXT, TIME, Table
from trimtab.storage.warehouse import Warehouse

NAME = "sessions"
CLOCK_ERROR = timedelta(days=7)
"""A session dated further ahead than this would stay the newest for ever, so it is skipped."""


def join_sessions(warehouse: Warehouse, run: Run) -> Facts:
    sources, project = run.inventory.sources, run.settings.inputs.project
    places = _workspace_folders(warehouse, run)
    folder = absolute_path(run.workspace, project or ".")
    is_whole = folder == str(run.workspace)
    variables = {
        "workspace_folders": places,
        "records_store": _discovered_store(run),
        "judge_folder": JUDGE_FOLDER,
        "given": sources.transcripts,
        "project": project,
        "project_folders": [place["folder"] for place in places] if is_whole else [folder],
        "horizon": run.now if run.request.as_of else run.now + CLOCK_ERROR,
        "beyond": "later" if run.request.as_of else "future",
        "include_interactive": run.settings.steering.include_interactive,
        "version": run.versions[NAME],
        "recurring_from": RECURRING_FROM,
    }
    for name, value in variables.items():
        warehouse.execute(f"SET VARIABLE {name} = ?", value)
    warehouse.as_view("named", file=named_transcripts(warehouse, run))
    warehouse.execute(Path(__file__).with_name("sessions.sql").read_text())
    commit_joining.join_commits(warehouse, run, run.versions[NAME])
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
    [counts] = warehouse.rows(
        "SELECT count(record_key) AS with_record, count(journal_key) AS with_journal, "
        "count(transcript_key) AS with_transcript, count(git) AS with_commits FROM sessions"
    )
    return counts


def _workspace_folders(warehouse: Warehouse, run: Run) -> list[Row]:
    """Its place and its worktrees, and those that it had `until` it moved or they were removed."""
    repository = find_repository(run.workspace)
    current = [str(run.workspace), *(repository.in_other_checkouts() if repository else ())]
    warehouse.as_view("current_folders", folder=current)
    warehouse.execute(
        """MERGE INTO workspace_folders AS known USING current_folders USING (folder)
           WHEN MATCHED THEN UPDATE SET until = NULL
           WHEN NOT MATCHED THEN INSERT (folder, name) VALUES (current_folders.folder, ?)
           WHEN NOT MATCHED BY SOURCE AND known.until IS NULL THEN UPDATE SET until = now()""",
        run.workspace.name,
    )
    return warehouse.rows(
        "SELECT folder, name, coalesce(epoch(until), 'inf') AS until FROM workspace_folders"
    )


def _discovered_store(run: Run) -> str | None:
    """How the paths of its files begin, unless the settings name it too."""
    store = absolute_path(run.workspace, records_store(os.environ))
    named = [absolute_path(run.workspace, path) for path in run.settings.inputs.records]
    is_own = root_of(store, [*named, str(run.workspace)])
    return None if is_own else store.removesuffix(".jsonl")


STAGE = Stage(
    name=NAME,
    description=(
        "One row a session: its record, journal, transcript and commits, where the match is sure."
    ),
    group="grading",
    work=join_sessions,
    deps=("journal_sections", "session_records", "session_health", "commits", "entry_commits"),
    tables={
        NAME: Table(
            {
                "id": TEXT,
                "time": TIME,
                "time_source": TEXT,
                "record_key": HASH,
                "journal_key": TEXT,
                "transcript_key": TEXT,
                "transcript_id": TEXT,
                "transcript_path": TEXT,
                "declared_category": TEXT,
                "settled": "BOOLEAN",
                "cut_off": TIME,
                "not_steering": TEXT,
                "recurring": "BIGINT[]",
                "git": TEXT,
                "source": HASH,
                "fingerprint": HASH,
            }
        ),
        "left_out": Table({"kind": TEXT, "file": TEXT, "name": TEXT, "reason": TEXT}),
        "workspace_folders": Table({"folder": TEXT, "name": TEXT, "until": TIME}, retained=True),
        "git_work": commit_joining.GIT_WORK,
    },
    documents=(commit_joining.MADE_FROM,),
    settings=("inputs.git_authors",),
)
