"""The warehouse's tables. Most are named after the asset that fills them.

A `fingerprint` covers all that a row was made from, the stage's version included: a row is made
again only when it changes. A `source` covers only the content of the raw inputs.
"""

from trimtab.grading.category import Category
from trimtab.grading.describe import Opinion
from trimtab.selector.tasks import Task
from trimtab.warehouse.rows import Connection, columns_of
from trimtab.warehouse.snapshot import SESSION_COLUMNS

TEXT, TIME, HASH = "VARCHAR", "TIMESTAMPTZ", "UBIGINT"
_LANE = {
    "category": TEXT,
    "n": "BIGINT",
    "mean": "DOUBLE",
    "w7": "DOUBLE",
    "state": TEXT,
    "recovering": "BOOLEAN",
    "total_drag": "DOUBLE",
    "low": "BIGINT",
    "standard_error": "DOUBLE",
    "idle": "BIGINT",
    "idle_rate": "DOUBLE",
}

TABLES: dict[str, dict[str, str]] = {
    "documents": {"name": TEXT, "body": TEXT},
    "files_read": {"stage": TEXT, "file": TEXT, "fingerprint": TEXT, "rows_read": "BIGINT"},
    "skipped": {
        "stage": TEXT,
        "file": TEXT,
        "path": TEXT,
        "line": "BIGINT",
        "reason": TEXT,
        "detail": TEXT,
    },
    "raw_journals": {"file": TEXT, "stamp": TEXT},
    "journal_sections": {
        "key": TEXT,
        "file": TEXT,
        "title": TEXT,
        "time": TIME,
        "time_source": TEXT,
        "has_clock_time": "BOOLEAN",
        "position": "BIGINT",
        "warning": TEXT,
        "declared_category": TEXT,
        "names": "VARCHAR[]",
        "line_hashes": "BIGINT[]",
        "entry": TEXT,
        "source": HASH,
        "fingerprint": HASH,
    },
    "session_records": {
        "key": HASH,
        "file": TEXT,
        "session_id": TEXT,
        "time": TIME,
        "written": TIME,
        "has_start": "BOOLEAN",
        "duration_seconds": "DOUBLE",
        "declared_category": TEXT,
        "is_graded": "BOOLEAN",
        "is_final": "BOOLEAN",
        "duplicate_of": TEXT,
        "warning": TEXT,
        "trajectory_path": TEXT,
        "transcript_names": "VARCHAR[]",
        "journal_names": "VARCHAR[]",
        "record": TEXT,
        "source": HASH,
    },
    "transcripts": {
        "key": TEXT,
        "file": TEXT,
        "modified": TIME,
        "links": "VARCHAR[]",
        "unreadable": TEXT,
        "part": TEXT,
        "source": HASH,
        "fingerprint": HASH,
    },
    "session_health": {
        "key": TEXT,
        "family": TEXT,
        "session_id": TEXT,
        "file": TEXT,
        "harness": TEXT,
        "cwd": TEXT,
        "started": TIME,
        "ended": TIME,
        "finished": "BOOLEAN",
        "settled": "BOOLEAN",
        "interactive": "BOOLEAN",
        "outcome": TEXT,
        "health_score": "BIGINT",
        "health_grade": TEXT,
        "unreadable": TEXT,
        "names": "VARCHAR[]",
        "journal_names": "VARCHAR[]",
        "health": TEXT,
        "transcript": TEXT,
        "source": HASH,
        "fingerprint": HASH,
    },
    "sessions": {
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
        "source": HASH,
        "fingerprint": HASH,
    },
    "left_out": {"kind": TEXT, "file": TEXT, "name": TEXT, "reason": TEXT},
    "classifications": {"id": TEXT, **columns_of(Category), "label": TEXT, "fingerprint": HASH},
    "judge_digests": {"id": TEXT, "content_key": TEXT, "digest": TEXT, "fingerprint": HASH},
    "judge_verdicts": {"id": TEXT, **columns_of(Opinion), "suggested_category": TEXT},
    "grades": {**SESSION_COLUMNS, "source": HASH, "fingerprint": HASH},
    "accepted_grades": {"id": TEXT, "grade": "DOUBLE", "source": HASH, "grader": TEXT},
    "category_means": _LANE,
    "steering_weights": {"category": TEXT, "weight": "DOUBLE", "advice": TEXT},
    "tasks": columns_of(Task),
}


_MACROS = """
CREATE OR REPLACE TEMP MACRO is_under(path, roots) AS
    len(list_filter(
        roots::VARCHAR[], lambda root: starts_with(path || '/', rtrim(root, '/') || '/'))) > 0
"""


def create_tables(connection: Connection) -> None:
    connection.begin()
    for table, columns in TABLES.items():
        listed = ", ".join(f'"{name}" {kind}' for name, kind in columns.items())
        connection.execute(f"CREATE TABLE IF NOT EXISTS {table} ({listed})")
    connection.commit()
    connection.execute(_MACROS)
