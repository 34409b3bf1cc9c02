"""Measures coverage: how many sessions were graded, and which inputs were left out and why."""

from collections import defaultdict
from datetime import datetime

from trimtab.inputs.joining.commits import busiest_authors
from trimtab.recommendation import RECENT, Coverage
from trimtab.storage.json_values import Row
from trimtab.storage.warehouse import Warehouse

MAX_LISTED = 200
FEWEST_UNEXPLAINED = 5

_IS_RECENT = "time > ? AND time <= ?"
_RECENT_LEFT_OUT = f"commits JOIN commits_left_out USING (id) WHERE {_IS_RECENT}"

# Sessions after `--as-of`, or in folders that this run was not asked to read, are not its input.
_SKIPPED = """(
    SELECT path, line, reason, detail FROM skipped
    UNION ALL
    SELECT file, NULL, reason, CASE reason
        WHEN 'duplicate' THEN 'record ' || name || ' repeats another session'
        ELSE name || ' is dated in the future' END
    FROM left_out WHERE reason IN ('duplicate', 'future'))"""


def measure_coverage(warehouse: Warehouse, now: datetime) -> Coverage:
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
        recent_commits=warehouse.count(f"commits WHERE {_IS_RECENT}", now - RECENT, now),
        recent_commits_left_out=_recent_left_out(warehouse, now),
    )


def unexplained_activity(warehouse: Warehouse, now: datetime) -> str | None:
    """A warning if the last week's unexplained commits outnumber the work found in sessions."""
    week, left_out = (now - RECENT, now), _recent_left_out(warehouse, now)
    if (unexplained := left_out.get("unexplained", 0)) < FEWEST_UNEXPLAINED:
        return None
    placed = warehouse.count(f"commits WHERE {_IS_RECENT}", *week) - sum(left_out.values())
    placed += warehouse.count(f"sessions WHERE git IS NULL AND {_IS_RECENT}", *week)
    if unexplained <= placed:
        return None
    authors = busiest_authors(warehouse, f"{_RECENT_LEFT_OUT} AND reason = 'unexplained'", *week)
    return (
        f"{unexplained:,} commits of the last {RECENT.days} days are in no session, so Trimtab "
        f"cannot say how the agents are doing. {authors}; if a person, set `git_people`."
    )


def _recent_left_out(warehouse: Warehouse, now: datetime) -> dict[str, int]:
    query = f"SELECT reason, count(*) FROM {_RECENT_LEFT_OUT} GROUP BY 1 ORDER BY 2 DESC, 1"
    return warehouse.pairs(query, now - RECENT, now)


def list_skipped(warehouse: Warehouse) -> list[Row]:
    """The skipped files and lines: errors first, then files that simply are not sessions."""
    return warehouse.rows(f"""
        FROM (FROM {_SKIPPED} UNION ALL
              SELECT file, NULL, 'not_understood', unreadable FROM session_health
              WHERE unreadable IS NOT NULL)
        ORDER BY reason IN ('not_a_transcript', 'template', 'draft', 'stub', 'duplicate'),
                 path, line, detail
        LIMIT {MAX_LISTED}""")
