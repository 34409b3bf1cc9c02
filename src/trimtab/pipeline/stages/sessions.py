"""`sessions`: the record, journal, transcript and commits of one session become one row."""

import os
from datetime import timedelta
from pathlib import Path

from trimtab.inputs.inventory import root_of
from trimtab.inputs.journals.boilerplate import RECURRING_FROM
from trimtab.inputs.names import JUDGE_FOLDER
from trimtab.inputs.transcripts.locations import records_store
from trimtab.inputs.worktrees import linked_worktrees
from trimtab.pipeline import commit_joining
from trimtab.pipeline.queries import named_by_records
from trimtab.pipeline.run import Facts, Run, absolute_path
from trimtab.pipeline.stage import Stage
from trimtab.storage.schema import HASH, TEXT, TIME, Table
from trimtab.storage.warehouse import Warehouse

NAME = "sessions"
CLOCK_ERROR = timedelta(days=7)
"""A session dated further ahead than this would stay the newest for ever, so it is skipped."""


def join_sessions(warehouse: Warehouse, run: Run) -> Facts:
    sources, project = run.inventory.sources, run.settings.inputs.project
    variables = {
        "workspace_folders": _with_worktrees(run.workspace),
        "workspace_name": run.workspace.name,
        "records_store": _discovered_store(run),
        "judge_folder": JUDGE_FOLDER,
        "given": sources.transcripts,
        "project": project,
        "project_folders": _with_worktrees(run.workspace, project),
        "horizon": run.now if run.request.as_of else run.now + CLOCK_ERROR,
        "beyond": "later" if run.request.as_of else "future",
        "include_interactive": run.settings.steering.include_interactive,
        "version": run.versions[NAME],
        "recurring_from": RECURRING_FROM,
    }
    for name, value in variables.items():
        warehouse.execute(f"SET VARIABLE {name} = ?", value)
    warehouse.as_view("named", file=named_by_records(warehouse, run))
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


def _with_worktrees(workspace: Path, project: str | None = None) -> list[str]:
    folder = absolute_path(workspace, project or ".")
    return [folder, *(linked_worktrees(workspace) if folder == str(workspace) else ())]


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
                "not_steering": TEXT,
                "recurring": "BIGINT[]",
                "git": TEXT,
                "source": HASH,
                "fingerprint": HASH,
            }
        ),
        "left_out": Table({"kind": TEXT, "file": TEXT, "name": TEXT, "reason": TEXT}),
        "git_work": commit_joining.GIT_WORK,
    },
    documents=(commit_joining.MADE_FROM,),
    settings=("inputs.git_authors",),
)
