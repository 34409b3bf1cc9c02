"""What sessions cost, and what the money bought. An unknown cost is left out, never taken as 0.

A session's *use* is what came of it, such as useful work or a failure. A *lane* is a category.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from duckdb import ConstantExpression as Constant

from trimtab.core.session import fields_of
from trimtab.core.timeline import stamp
from trimtab.report.dollars import dollars, total_text
from trimtab.report.figures import OTHERS
from trimtab.settings import Settings
from trimtab.storage.rows import Connection, fetch_dicts
from trimtab.storage.session_queries import GROUPINGS, NO_SESSIONS, SessionFilter

USES = {
    "useful": "useful work",
    "minor": "minor work",
    "churn": "busywork",
    "failed": "failures",
    "idle": "idle sessions",
    "ungraded": "ungraded sessions",
}
"""The label of each use. Every session counts under exactly one."""
WASTE = ("churn", "failed", "idle")
EVERY_SESSION = SessionFilter("true", [])

_USE = """CASE
        WHEN rating = 'failed' THEN 'failed'
        WHEN rating = 'churn' THEN 'churn'
        WHEN kind = 'restraint' THEN 'idle'
        WHEN grade >= {threshold} THEN 'useful'
        WHEN failed OR kind = 'dead' OR ungraded_reason = 'outage' THEN 'failed'
        WHEN kind = 'ci_watch' THEN 'idle'
        WHEN grade IS NULL THEN 'ungraded'
        WHEN kind IN ('bookkeeping', 'fruitless') OR grade <= {restraint} THEN 'churn'
        ELSE 'minor' END"""
_COLUMNS = "id, use, cost_source, category, agent, harness, model, project, duration_bucket"
# What each session paid each model, and when. With no timeline, it was all paid at the start.
_CHARGES = f"""
    SELECT {_COLUMNS}, called, unnest(map_keys(spent)) AS spent_at, unnest(map_values(spent)) AS usd
    FROM (SELECT {_COLUMNS}, unnest(map_keys(cost_timeline)) AS called,
                 unnest(map_values(cost_timeline)) AS spent FROM chosen)
    UNION ALL
    SELECT {_COLUMNS}, unnest(map_keys(cost_by_model)), strftime(time, '%Y-%m-%dT%H:%M:%SZ'),
           unnest(if(cardinality(cost_by_model) > 0, map_values(cost_by_model), [cost_usd]))
    FROM chosen WHERE cardinality(cost_timeline) = 0"""
_DAY = "spent_at[:10]"
_BY_USE = ", ".join(f"{use}: round(sum(cost_usd * (use = '{use}')::INT), 6)" for use in USES)
_FIGURES = f"""
    round(sum(cost_usd), 6) AS cost_usd,
    count(cost_usd) AS priced,
    count(*) - count(cost_usd) AS unpriced,
    count(*) FILTER (cost_source = 'partial') AS partly_priced,
    round(sum(cost_usd) / nullif(count(cost_usd) FILTER (use = 'useful'), 0), 6) AS usd_per_useful,
    round(sum(cost_usd * (use IN {WASTE})::INT), 6) AS wasted_usd,
    {{{_BY_USE}}} AS usd_by_use"""

MAX_ROWS = 8
MAX_DAYS = 30
_TABLES = {"lane": "category", "model": "model", "project": "project"}


def use_sql(settings: Settings) -> str:
    """SQL for which of `USES` a session counts under."""
    threshold, restraint = settings.steering.threshold, settings.grading.restraint
    return _USE.format(threshold=Constant(float(threshold)), restraint=Constant(float(restraint)))


@dataclass(frozen=True, slots=True)
class Spending:
    """What a group of sessions cost. The dollar amounts are None if no session has a price."""

    cost_usd: float | None
    priced: int
    unpriced: int
    partly_priced: int
    usd_per_useful: float | None
    """The total cost of the priced sessions, divided by the number of them that were useful."""
    wasted_usd: float | None
    usd_by_use: dict[str, float | None]

    def sentences(self) -> Iterator[str]:
        yield total_text(self.cost_usd, self.priced, self.unpriced, self.partly_priced)
        if not self.cost_usd:
            return
        if self.usd_per_useful is not None:
            yield f"That is {dollars(self.usd_per_useful)} for each useful session."
        spent = (f"{dollars(usd)} on {USES[use]}" for use, usd in self.usd_by_use.items() if usd)
        share = (self.wasted_usd or 0) / self.cost_usd
        yield (
            f"Spent: {', '.join(spent)}. Busywork, failures and idle sessions wasted {share:.0%} "
            "of it."
        )


_NO_SPENDING = Spending(None, 0, 0, 0, None, None, dict.fromkeys(USES))


@dataclass(frozen=True, slots=True)
class SpendingQueries:
    """The spending of some sessions in an open snapshot."""

    snapshot: Connection
    settings: Settings
    chosen: SessionFilter = EVERY_SESSION

    def total(self) -> Spending:
        return Spending(**self._select(f"SELECT {_FIGURES} FROM {self._costs('NULL')}")[0])

    def by(self, grouping: str) -> dict[str | None, Spending]:
        """The spending of each group, for one of `GROUPINGS`.

        A session counts under its main model. By day, money counts on the day that it was spent.
        """
        costs = self._costs(_DAY if grouping == "day" else GROUPINGS[grouping])
        rows = self._select(f"SELECT name, {_FIGURES} FROM {costs} GROUP BY 1 ORDER BY 1")
        return {row.pop("name"): Spending(**row) for row in rows}

    def table(self, grouping: str) -> list[dict[str, Any]]:
        """A row for each group, with its counts, averages and spending.

        A group may have sessions but no spending, or spending but no sessions.
        """
        spent = self.by(grouping)
        rows = {row[grouping]: row for row in self.chosen.totals_by(self.snapshot, grouping)}
        for name in spent:
            rows.setdefault(name, {grouping: name} | NO_SESSIONS)
        names = sorted(rows) if grouping == "day" else rows
        return [rows[name] | fields_of(spent.get(name, _NO_SPENDING)) for name in names]

    def by_model_called(self) -> dict[str, float]:
        """Dollars by model, highest first. A sub-agent's spending counts under its own model."""
        rows = self._select(
            "SELECT called, round(sum(usd), 6) AS usd FROM charges WHERE called IS NOT NULL "
            "GROUP BY 1 ORDER BY 2 DESC, 1"
        )
        return {row["called"]: row["usd"] for row in rows}

    def sessions_by_use(self) -> dict[str, list[str]]:
        """The ids of the sessions with each use, oldest first."""
        query = f"""SELECT {use_sql(self.settings)}, list(id ORDER BY time, id) FROM sessions
                    WHERE {self.chosen.where} GROUP BY 1"""
        return dict(self.snapshot.execute(query, self.chosen.parameters).fetchall())

    def _costs(self, group: str) -> str:
        """SQL for one row for each session and group, with what the session spent in that group."""
        if self.chosen.since or group == _DAY:
            columns = f"{group} AS name, id, use, cost_source, sum(usd) AS cost_usd"
            return f"(SELECT {columns} FROM charges GROUP BY ALL)"
        return f"(SELECT *, {group} AS name FROM chosen)"

    def _select(self, query: str) -> list[dict[str, Any]]:
        chosen = self.chosen
        return fetch_dicts(
            self.snapshot,
            f"""WITH chosen AS NOT MATERIALIZED (
                    SELECT *, {use_sql(self.settings)} AS use
                    FROM sessions WHERE {chosen.conditions}
                ), charges AS (FROM ({_CHARGES}) WHERE spent_at BETWEEN ? AND ?) {query}""",
            *chosen.values,
            stamp(chosen.since) if chosen.since else "",
            stamp(chosen.spent_until) if chosen.spent_until else "9999",
        )


@dataclass(frozen=True, slots=True)
class Costs:
    total: Spending
    tables: dict[str, list[tuple[str, Spending]]]
    """Spending by category, model and project, highest first. The cheapest share one row."""
    days: dict[str, Spending]
    """Spending on the most recent days that have any, oldest first."""
    by_model_called: dict[str, float]


def measure_costs(snapshot: Connection, settings: Settings) -> Costs | None:
    """The report's cost figures, or None if no session has a price."""
    queries = SpendingQueries(snapshot, settings)
    if not (total := queries.total()).priced:
        return None
    days = [(str(day), spent) for day, spent in queries.by("day").items() if spent.priced]
    return Costs(
        total=total,
        tables={name: _dearest(queries, column) for name, column in _TABLES.items()},
        days=dict(days[-MAX_DAYS:]),
        by_model_called=queries.by_model_called(),
    )


def _dearest(queries: SpendingQueries, column: str) -> list[tuple[str, Spending]]:
    rows = sorted(queries.by(column).items(), key=lambda row: -(row[1].cost_usd or 0))
    if len(rows) > MAX_ROWS:
        names = [name or "" for name, _ in rows[: MAX_ROWS - 1]]
        rest = SessionFilter(f"NOT list_contains(?, coalesce({column}, ''))", [names])
        rows[MAX_ROWS - 1 :] = [(OTHERS, replace(queries, chosen=rest).total())]
    return [(name or "not recorded", spent) for name, spent in rows]
