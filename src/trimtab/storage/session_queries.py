"""Filters and queries on the sessions snapshot (`sessions.parquet`), for read-only commands."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from typing import NamedTuple

from trimtab.core.errors import UsageError
from trimtab.core.session import Session
from trimtab.core.timeline import stamp
from trimtab.core.times import parse_time
from trimtab.settings import Settings
from trimtab.storage.json_values import Row
from trimtab.storage.rows import Connection, fetch_dicts
from trimtab.storage.snapshot import open_snapshot, select_sessions

LIST_FILTERS: dict[str, tuple[str, ...]] = {
    "category": (),
    "agent": (),
    "harness": (),
    "model": (),
    "project": (),
    "health_grade": ("a", "b", "c", "d", "f"),
    "outcome": ("completed", "abandoned", "errored", "unknown"),
}
"""The columns that can be filtered by a list, each with its allowed values. Empty allows any."""
GROUPINGS = {name: name for name in ("category", "agent", "harness", "model", "project")} | {
    "duration": "duration_bucket",
    "day": "strftime(time, '%Y-%m-%d')",
}
_FIGURES = """
    count(*) AS sessions, count(grade) AS graded, round(avg(grade), 4) AS mean_grade,
    count(*) FILTER (kind = 'restraint') AS idle, round(avg(health_score), 1) AS mean_health"""
NO_SESSIONS = {"sessions": 0, "graded": 0, "mean_grade": None, "idle": 0, "mean_health": None}
_LAST_SPENT = "list_max([list_max(map_keys(spent)) FOR spent IN map_values(cost_timeline)])"
_ONE_OF = "list_contains([lower(value) FOR value IN ?::VARCHAR[]], lower({}))"
_AGO = re.compile(r"(\d{1,5}) ?([hdw])", re.IGNORECASE)
_HOURS = {"h": 1, "d": 24, "w": 168}


class SessionFilter(NamedTuple):
    conditions: str
    values: list[object]
    since: datetime | None = None
    """Sessions count if they began since then, and dollars if they were spent since then."""
    spent_until: datetime | None = None

    @property
    def where(self) -> str:
        return f"{self.conditions} AND time >= ?" if self.since else self.conditions

    @property
    def parameters(self) -> list[object]:
        return [*self.values, self.since] if self.since else self.values

    @classmethod
    def of(
        cls,
        settings: Settings,
        now: datetime,
        min_tool_failures: int | None,
        since: str | None,
        lists: Mapping[str, Sequence[str]],
    ) -> "SessionFilter":
        conditions: dict[str, object] = {
            _ONE_OF.format(name): _values(name, lists[name], settings)
            for name in LIST_FILTERS
            if lists.get(name)
        }
        if min_tool_failures is not None:
            conditions["tool_failures >= ?"] = min_tool_failures
        start = time_or_span(since, now, settings.inputs.zone) if since else None
        return cls(" AND ".join(conditions) or "true", list(conditions.values()), start)

    def of_this_project(self) -> "SessionFilter":
        """Exclude sessions that ran in other projects, which `--discover` also finds."""
        own = "not_steering IS DISTINCT FROM 'other_project'"
        return self._replace(conditions=f"{self.conditions} AND {own}")

    def newest(self, limit: int | None) -> tuple[str, list[object]]:
        """A query for the newest matching sessions, and its parameters. A limit of 0 means all."""
        query = f"SELECT * FROM sessions WHERE {self.where} ORDER BY time DESC, id DESC LIMIT ?"
        return query, [*self.parameters, limit or None]

    def rows(self, snapshot: Connection, limit: int | None) -> list[Row]:
        query, parameters = self.newest(limit)
        rows = fetch_dicts(snapshot, query, *parameters)
        return [row | {"path": row["transcript_path"] or row["journal_path"]} for row in rows]

    def count(self, snapshot: Connection) -> int:
        query = f"SELECT count(*) FROM sessions WHERE {self.where}"
        return int(snapshot.execute(query, self.parameters).fetchall()[0][0])

    def totals(self, snapshot: Connection) -> Row:
        query = f"SELECT {_FIGURES} FROM sessions WHERE {self.where}"
        return fetch_dicts(snapshot, query, *self.parameters)[0]

    def totals_by(self, snapshot: Connection, grouping: str) -> list[Row]:
        order = {"duration": "min(duration_seconds)", "day": "1"}.get(grouping, "2 DESC, 1")
        query = f"""
            SELECT {GROUPINGS[grouping]} AS {grouping}, {_FIGURES} FROM sessions
            WHERE {self.where} GROUP BY 1 ORDER BY {order}"""
        return fetch_dicts(snapshot, query, *self.parameters)


def _values(name: str, given: Sequence[str], settings: Settings) -> list[str]:
    items = [item.strip() for listed in given for item in listed.split(",")]
    if name == "agent":
        return [*given, *items]  # A name may hold a comma.
    values = [item.lower() for item in items]
    choices = LIST_FILTERS[name]
    if choices and (wrong := [value for value in values if value not in choices]):
        option = name.replace("_", "-")
        raise UsageError(f"--{option}: {wrong[0]!r} is not one of {', '.join(choices)}")
    if name == "category":
        return [settings.categories.canonical(value) or value for value in values]
    return [Path(value).name or value for value in values] if name == "project" else values


def time_or_span(since: str, now: datetime, zone: tzinfo, option: str = "--since") -> datetime:
    """Parse a time, or a span such as `7d`, which is counted back from `now`."""
    if ago := _AGO.fullmatch(since):
        return now - timedelta(hours=int(ago[1]) * _HOURS[ago[2].lower()])
    try:
        return parse_time(since, zone)
    except ValueError as error:
        raise UsageError(f"{option}: {error}") from error


def active_since(connection: Connection, table: str, since: datetime) -> list[Session]:
    """This project's sessions that began or spent money since `since`, even interactive ones."""
    source = f"""{table} WHERE not_steering IS DISTINCT FROM 'other_project'
        AND (time >= ? OR {_LAST_SPENT} >= ?) ORDER BY time, id"""
    return select_sessions(connection, source, since, stamp(since))


def newest_with_health(path: Path, limit: int) -> list[Session]:
    source = "sessions WHERE outcome IS NOT NULL ORDER BY time DESC, id DESC LIMIT ?"
    with open_snapshot(path) as snapshot:
        return select_sessions(snapshot, source, limit or None)


def with_journals(path: Path, journals: Iterable[str]) -> list[Session]:
    source = "sessions WHERE journal_path IN (SELECT unnest(?::VARCHAR[])) ORDER BY time, id"
    with open_snapshot(path) as snapshot:
        return select_sessions(snapshot, source, list(journals))


def least_certain(path: Path, labelled: Iterable[str], limit: int) -> list[Session]:
    # A session with no title, such as a bare record, gives a person nothing to judge by.
    source = """sessions
        WHERE category_source IN ('rules', 'model', 'none') AND title <> ''
          AND NOT list_has_any(?::VARCHAR[], [id, journal_path, transcript_path])
        ORDER BY confidence, time DESC, id LIMIT ?"""
    with open_snapshot(path) as snapshot:
        return select_sessions(snapshot, source, list(labelled), limit)
