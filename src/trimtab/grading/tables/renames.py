"""Follows a rated or labelled session whose name changes, as git follows a renamed file.

A journal entry's name changes with its path or heading. A session made of commits is renamed when
its first commit changes, and a record with no id when any field does. A *target* is the name that a
rating or label was given under. The table `followed_targets` holds the last known name and content
of each target's session.
"""

import os
import re
from itertools import pairwise

from trimtab.grading.categories.labels import read_labels
from trimtab.grading.ratings import read_ratings
from trimtab.state import StateDir
from trimtab.storage.json_values import Row
from trimtab.storage.warehouse import Warehouse

Pairs = set[tuple[str, str]]

LEAST_SHARED = 0.6
"""The share of their word pairs that two texts must have in common to be the same session."""
NEIGHBOURS = 200

# A journal's oldest entry also goes by the file's path, its name while it was the only entry.
ENTRIES = """(
    SELECT key, unnest(list_distinct(
        [key, CASE WHEN position = 0 THEN regexp_replace(key, '#[^#./]+$', '') END])) AS name
    FROM journal_sections)"""
_DESCRIBED = """(
    SELECT key AS name, 'journal' AS kind, if(time_source IN ('mtime', 'git'), NULL, time) AS time,
           has_clock_time, source, position,
           concat(title, ' ', array_to_string(entry->>'$.sections[*].text', ' ')) AS text
    FROM journal_sections WHERE key IN ({names})
    UNION ALL
    SELECT id, split_part(id, '-', 1), time, true,
           if(git IS NULL, NULL, digest(git->'$.commits[*].paths', git->'$.commits[*].lines')), 0,
           array_to_string(
               (git->>'$.commits[*].subject') || (git->>'$.commits[*].paths[*]'), ' ')
    FROM {sessions} WHERE regexp_matches(id, '^(git|record)-') AND id IN ({names}))"""
_NEW_NAMES = """
    SELECT key FROM journal_sections UNION ALL SELECT id FROM sessions
    EXCEPT SELECT unnest([id, journal_key]) FROM published_sessions"""
_NEWEST_THAT_STAYED = f"""
    SELECT key FROM journal_sections SEMI JOIN published_sessions ON key = journal_key
    ORDER BY time DESC, key LIMIT {NEIGHBOURS}"""


def remember_targets(warehouse: Warehouse, state: StateDir) -> None:
    """Save the name and content of each target's session. Call before a run updates the inputs."""
    if not (targets := read_labels(state).keys() | read_ratings(state).keys()):
        return
    warehouse.as_view("targets", target=targets)
    warehouse.execute(f"""
        CREATE OR REPLACE TEMP TABLE last_names AS
        SELECT target, coalesce(key, followed.name, target) AS name FROM targets
        LEFT JOIN {ENTRIES} AS entries ON entries.name = target
        LEFT JOIN followed_targets AS followed USING (target)""")
    described = _DESCRIBED.format(
        sessions="published_sessions", names="SELECT name FROM last_names"
    )
    warehouse.execute(f"""
        MERGE INTO followed_targets
        USING (SELECT DISTINCT ON (target) target, now.*, false AS was_sought
               FROM last_names JOIN {described} AS now USING (name)) USING (target)
        WHEN MATCHED THEN UPDATE BY NAME WHEN NOT MATCHED THEN INSERT BY NAME""")


def follow_targets(warehouse: Warehouse) -> dict[str, str]:
    """The latest name of each remembered target in the view `unknown`."""
    remembered = "followed_targets WHERE target IN (FROM unknown)"
    gone = warehouse.rows(f"""
        FROM {remembered} AND name NOT IN (
            SELECT name FROM {ENTRIES} UNION ALL SELECT id FROM sessions)""")
    arrivals = _described(warehouse, _NEW_NAMES) if gone else []
    others = _described(warehouse, _NEWEST_THAT_STAYED) if arrivals else []
    usual = Pairs().union(*(other["pairs"] for other in others))
    for before in map(_with_pairs, gone):
        name = _successor(before, arrivals, usual)
        if name or not before["was_sought"]:
            warehouse.execute(
                "UPDATE followed_targets SET name = ?, was_sought = true WHERE target = ?",
                name or before["name"],
                before["target"],
            )
    return warehouse.pairs(f"SELECT target, name FROM {remembered}")


def _successor(before: Row, arrivals: list[Row], usual: Pairs) -> str | None:
    """The name of the new session that best matches `before`. None for a weak match or a tie."""
    scores = {now["name"]: _likeness(before, now, usual) for now in arrivals}
    best = max(scores.values(), default=0)
    found = [name for name, score in scores.items() if score == best]
    return found[0] if best >= LEAST_SHARED and len(found) == 1 else None


def _likeness(before: Row, now: Row, usual: Pairs) -> float:
    """A match score: the share of wording in common, plus 1 each for the same time and content."""
    if before["kind"] != now["kind"]:
        return 0
    times = before["time"], now["time"]
    is_namesake = os.path.basename(before["name"]) == os.path.basename(now["name"])
    is_telling = all(times) and bool(is_namesake or before["has_clock_time"])
    same_moment = is_telling and times[0] == times[1]
    same_content = before["source"] is not None and all(
        before[key] == now[key] for key in ("source", "position")
    )
    times_differ = all(times) and times[0] != times[1]
    # Agents write much the same entry every day. So wording counts only in the run in which the old
    # name vanished, and if the times differ, only the wording that other entries lack counts.
    if before["was_sought"]:
        return float(same_moment + (same_content and not times_differ))
    old, new = (row["pairs"] - usual if times_differ else row["pairs"] for row in (before, now))
    shared = len(old & new) / (len(old | new) or 1)
    if times_differ and before["has_clock_time"] and shared < 1:
        shared = 0
    return float(same_moment + same_content + shared)


def _described(warehouse: Warehouse, names: str) -> list[Row]:
    rows = warehouse.rows(f"FROM {_DESCRIBED.format(sessions='sessions', names=names)}")
    return list(map(_with_pairs, rows))


def _with_pairs(row: Row) -> Row:
    return row | {"pairs": set(pairwise(re.findall(r"\w+", (row["text"] or "").casefold())))}
