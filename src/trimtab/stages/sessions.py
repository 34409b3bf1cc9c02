"""`sessions`: a record, a journal and a transcript of the same session become one row."""

from datetime import timedelta
from pathlib import Path

from trimtab.journals.boilerplate import RECURRING_FROM
from trimtab.stages.run import Facts, Run, absolute_path
from trimtab.stages.transcripts import named_by_records
from trimtab.warehouse.store import Warehouse

CLOCK_ERROR = timedelta(days=7)
"""A session dated further ahead than this would stay the newest for ever, so it is skipped."""

WITH_INPUTS = """
    SELECT stale.*, s.* EXCLUDE (id, source, fingerprint),
           record, entry, transcript, health, unreadable
    FROM stale JOIN sessions AS s USING (id)
    LEFT JOIN session_records AS r ON r.key = s.record_key
    LEFT JOIN journal_sections AS j ON j.key = s.journal_key
    LEFT JOIN session_health AS h ON h.key = s.transcript_key"""
"""The rows of `stale`, with all that `as_joined` needs."""


def join_sessions(warehouse: Warehouse, run: Run) -> Facts:
    sources, project = run.survey.sources, run.settings.inputs.project
    variables = {
        "workspace": str(run.workspace),
        "given": sources.transcripts,
        "project": project,
        "project_folder": absolute_path(run.workspace, project or "."),
        "horizon": run.now if run.request.as_of else run.now + CLOCK_ERROR,
        "beyond": "later" if run.request.as_of else "future",
        "include_interactive": run.settings.steering.include_interactive,
        "recurring_from": RECURRING_FROM,
    }
    for name, value in variables.items():
        warehouse.execute(f"SET VARIABLE {name} = ?", value)
    warehouse.lend("named", file=named_by_records(warehouse, run))
    warehouse.execute(Path(__file__).with_suffix(".sql").read_text())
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
    for table in ("t", "r", "j", "runs", "claims", "run_journal", "joined"):
        warehouse.execute(f"DROP TABLE temp.{table}")
    [counts] = warehouse.rows(
        "SELECT count(record_key) AS with_record, count(journal_key) AS with_journal, "
        "count(transcript_key) AS with_transcript FROM sessions"
    )
    return counts
