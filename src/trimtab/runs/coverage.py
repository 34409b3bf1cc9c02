"""What was graded, and what was left out."""

from collections import defaultdict

from trimtab.recommendation import Coverage
from trimtab.storage.json_values import Row
from trimtab.storage.warehouse import Warehouse

MAX_LISTED = 200

# Sessions after `--as-of`, or in folders that this run was not asked to read, are not its input.
_SKIPPED = """(
    SELECT path, line, reason, detail FROM skipped
    UNION ALL
    SELECT file, NULL, reason, CASE reason
        WHEN 'duplicate' THEN 'record ' || name || ' repeats another session'
        ELSE name || ' is dated in the future' END
    FROM left_out WHERE reason IN ('duplicate', 'future'))"""


def measure_coverage(warehouse: Warehouse) -> Coverage:
    def tally(column: str, source: str = "grades") -> dict[str, int]:
        return warehouse.pairs(
            f"SELECT {column}, count(*) FROM {source} WHERE {column} IS NOT NULL "
            "GROUP BY 1 ORDER BY 1"
        )

    unknown_events: dict[str, dict[str, int]] = defaultdict(dict)
    for row in warehouse.rows("""
        SELECT coalesce(harness, 'unknown') AS harness, event.key, sum(event.value) AS count
        FROM (SELECT harness, unnest(map_entries(unknown_events)) AS event FROM grades)
        GROUP BY ALL ORDER BY ALL"""):
        unknown_events[row["harness"]][row["key"]] = row["count"]
    return Coverage(
        sessions=warehouse.count("grades"),
        graded=warehouse.count("grades WHERE grade IS NOT NULL"),
        ungraded=tally("ungraded_reason"),
        skipped=tally("reason", _SKIPPED),
        not_steering=tally("not_steering"),
        set_aside=warehouse.count(
            "grades JOIN doubted_grades USING (id) WHERE effect = 'set_aside' AND grade IS NOT NULL"
        ),
        unknown_events=unknown_events,
    )


def list_skipped(warehouse: Warehouse) -> list[Row]:
    """Faults first, then the files that are simply no sessions."""
    return warehouse.rows(f"""
        FROM (FROM {_SKIPPED} UNION ALL
              SELECT file, NULL, 'not_understood', unreadable FROM session_health
              WHERE unreadable IS NOT NULL)
        ORDER BY reason IN ('not_a_transcript', 'template', 'draft', 'stub', 'duplicate'),
                 path, line, detail
        LIMIT {MAX_LISTED}""")
