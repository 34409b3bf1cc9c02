"""Checks on the tables themselves: nothing out of range, and nothing lost."""

from collections.abc import Iterator

from trimtab.storage.warehouse import Warehouse

_USED = "SELECT count({0}_key) FROM sessions"
_FURTHER_PAGES = "SELECT coalesce(sum(len(pages)), 0) FROM sessions"
_LEFT_OUT = "SELECT count(*) FROM left_out WHERE kind = '{0}'"
_FILES_HANDLED = """
    SELECT count(DISTINCT file) FROM (SELECT file FROM {0}
    UNION ALL SELECT file FROM skipped WHERE asset = '{0}') SEMI JOIN
    (FROM files_read WHERE asset = '{0}') USING (file)"""
_RECORDS_READ = "files_read WHERE asset = 'session_records' AND rows_read > 0"
_KEPT_RECORDS = f"""
    SELECT count(*) FROM session_records
    WHERE rotated IS NOT NULL OR file NOT IN (SELECT file FROM {_RECORDS_READ})"""

_BALANCES = {
    "journal files": (
        "SELECT count(*) FROM raw_journals",
        [_FILES_HANDLED.format("journal_sections")],
    ),
    "transcript files": (
        "SELECT count(*) FROM files_read WHERE asset = 'transcripts'",
        [_FILES_HANDLED.format("transcripts")],
    ),
    "record lines": (
        f"SELECT coalesce(sum(rows_read), 0) + ({_KEPT_RECORDS}) FROM {_RECORDS_READ}",
        [
            _USED.format("record"),
            _LEFT_OUT.format("record"),
            "SELECT count(line) FROM skipped WHERE asset = 'session_records'",
        ],
    ),
    "journal entries": (
        "SELECT count(*) FROM journal_sections",
        [_USED.format("journal"), _LEFT_OUT.format("journal"), _FURTHER_PAGES],
    ),
    "transcripts": (
        "SELECT count(*) FROM session_health",
        [_USED.format("transcript"), _LEFT_OUT.format("transcript")],
    ),
    "sessions": (
        "SELECT count(*) FROM sessions",
        [
            "SELECT count(DISTINCT id) FROM grades "
            "WHERE (grade IS NULL) <> (ungraded_reason IS NULL)"
        ],
    ),
}


def reconciliation_problems(warehouse: Warehouse) -> Iterator[str]:
    for name, (read_query, accounted_queries) in _BALANCES.items():
        read = warehouse.value(read_query)
        accounted = sum(map(warehouse.value, accounted_queries))
        if read != accounted:
            yield f"{read} {name} were read, but {accounted} were used or skipped"


def range_problems(warehouse: Warehouse) -> list[str]:
    tops = {"grade": 1, "evidence_grade": 1, "judge_score": 1, "confidence": 1, "health_score": 100}
    return [
        f"{row['id']} has {column} {row['value']}, outside 0 to {top}"
        for column, top in tops.items()
        for row in warehouse.rows(
            f"SELECT id, {column} AS value FROM grades WHERE {column} NOT BETWEEN 0 AND ? LIMIT 20",
            top,
        )
    ]
