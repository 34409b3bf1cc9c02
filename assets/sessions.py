"""The assets that join the inputs into sessions. A session is one run of an agent."""

import dagster as dg

from trimtab.assets.ingest import (
    commits,
    entry_commits,
    journal_sections,
    session_records,
    transcripts,
)
from trimtab.assets.metadata import Result, result, schema_of
from trimtab.inputs.joining.health import score_health
from trimtab.inputs.joining.sessions import join_sessions
from trimtab.inputs.workspace import Workspace
from trimtab.resources.warehouse import WarehouseResource
from trimtab.resources.workers import WorkersResource
from trimtab.review.prompt import is_trimtabs_prompt


@dg.asset(group_name="sessions", deps=[transcripts], metadata=schema_of("session_health"))
def session_health(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
    workers: WorkersResource,
) -> Result:
    """How smoothly each session with a transcript ran, from A to F. This is not its grade."""
    with warehouse.writing(context) as db:
        return result(
            db,
            scored_now=score_health(db, workspace, workers.pool, is_trimtabs_prompt),
            mean_health_score=db.value("SELECT round(avg(health_score), 1) FROM session_health"),
            preview="""
                SELECT harness, count(*) AS sessions, avg(health_score) AS mean_score
                FROM session_health GROUP BY 1 ORDER BY 2 DESC""",
        )


@dg.asset(
    group_name="sessions",
    deps=[journal_sections, session_records, session_health, commits, entry_commits],
    metadata=schema_of("sessions"),
)
def sessions(
    context: dg.AssetExecutionContext,
    workspace: dg.ResourceParam[Workspace],
    warehouse: WarehouseResource,
    workers: WorkersResource,
) -> Result:
    """One row for each session: its record, journal entry, transcript and commits."""
    with warehouse.writing(context) as db:
        join_sessions(db, workspace, workers.pool)
        [counts] = db.rows("""
            SELECT count(record_key) AS with_record, count(journal_key) AS with_journal,
                   count(transcript_key) AS with_transcript, count(git) AS with_commits
            FROM sessions""")
        return result(db, **counts)
