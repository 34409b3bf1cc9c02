"""What sessions cost, and what the money bought. An unknown cost is left out, never taken as 0."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from trimtab.core.session import fields_of
from trimtab.report.dollars import dollars, total_text
from trimtab.settings import Settings
from trimtab.storage.rows import Connection, fetch_dicts
from trimtab.storage.session_queries import GROUPINGS, SessionFilter

USES = {
    "useful": "useful work",
    "minor": "minor work",
    "churn": "churn",
    "failed": "failures",
    "idle": "idling",
    "ungraded": "ungraded sessions",
}
"""Each session counts under one."""
WASTE = ("churn", "failed", "idle")
EVERY_SESSION = SessionFilter("true", [])

_CLASSED = """
    SELECT *, CASE
        WHEN rating = 'failed' THEN 'failed'
        WHEN rating = 'churn' THEN 'churn'
        WHEN kind = 'restraint' THEN 'idle'
        WHEN grade >= ? THEN 'useful'
        WHEN failed OR kind = 'dead' OR ungraded_reason = 'outage' THEN 'failed'
        WHEN kind = 'ci_watch' THEN 'idle'
        WHEN grade IS NULL THEN 'ungraded'
        WHEN kind IN ('bookkeeping', 'fruitless') OR grade <= ? THEN 'churn'
        ELSE 'minor' END AS use
    FROM sessions"""
_BY_USE = ", ".join(f"{use}: round(sum(cost_usd * (use = '{use}')::INT), 6)" for use in USES)
_FIGURES = f"""
    round(sum(cost_usd), 6) AS cost_usd,
    count(cost_usd) AS priced,
    count(*) - count(cost_usd) AS unpriced,
    count(*) FILTER (cost_source = 'partial') AS partly_priced,
    round(sum(cost_usd) / nullif(count(cost_usd) FILTER (use = 'useful'), 0), 6) AS usd_per_useful,
    round(sum(cost_usd * (use IN {WASTE})::INT), 6) AS wasted_usd,
    {{{_BY_USE}}} AS usd_by_use"""


@dataclass(frozen=True, slots=True)
class Spending:
    """Dollars are None where no session has a price."""

    cost_usd: float | None
    priced: int
    unpriced: int
    partly_priced: int
    usd_per_useful: float | None
    """All that the priced sessions cost, over the useful ones among them."""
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
        yield f"Spent: {', '.join(spent)}. Churn, failures and idling are {share:.0%} of it."


@dataclass(frozen=True, slots=True)
class Accounts:
    """The spending of some sessions in an open snapshot."""

    snapshot: Connection
    settings: Settings
    chosen: SessionFilter = EVERY_SESSION

    def total(self) -> Spending:
        return Spending(**self._select(_FIGURES)[0])

    def by(self, grouping: str) -> dict[str | None, Spending]:
        """By one of `GROUPINGS`. A session's model is its main one."""
        rows = self._select(f"{GROUPINGS[grouping]} AS name, {_FIGURES}", "GROUP BY 1 ORDER BY 1")
        return {row.pop("name"): Spending(**row) for row in rows}

    def table(self, grouping: str) -> list[dict[str, Any]]:
        """Each group's counts and means, with its spending."""
        spent = self.by(grouping)
        rows = self.chosen.totals_by(self.snapshot, grouping)
        return [row | fields_of(spent[row[grouping]]) for row in rows]

    def by_model_called(self) -> dict[str, float]:
        """Sub-agents' dollars go to their own models. The dearest comes first."""
        rows = self._select(
            "entry.key, round(sum(entry.value), 6) AS usd",
            "GROUP BY 1 ORDER BY 2 DESC, 1",
            joined=", unnest(map_entries(cost_by_model)) AS shares(entry)",
        )
        return {row["key"]: row["usd"] for row in rows}

    def _select(self, columns: str, tail: str = "", joined: str = "") -> list[dict[str, Any]]:
        query = f"SELECT {columns} FROM ({_CLASSED} WHERE {self.chosen.where}){joined} {tail}"
        bounds = (self.settings.steering.threshold, self.settings.grading.restraint)
        return fetch_dicts(self.snapshot, query, *bounds, *self.chosen.parameters)
