"""The sessions of one period, and their totals."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from trimtab.core.session import Session
from trimtab.core.text import plural
from trimtab.report.agents import AgentGrade, rank_agents
from trimtab.report.digest.model import Totals
from trimtab.report.spending import WASTE, Spending, SpendingQueries
from trimtab.settings import Settings
from trimtab.storage.rows import Connection
from trimtab.storage.session_queries import SessionFilter
from trimtab.storage.snapshot import select_sessions

MOST_SESSIONS_READ = 10_000
"""The totals count every session. Themes and examples come from this many of the newest."""
_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Period:
    since: datetime
    until: datetime
    totals: Totals
    counts: dict[str, int]
    """The number of sessions with each outcome. The keys are those of `spending.USES`."""
    spending: Spending
    by_use: defaultdict[str, list[Session]]
    by_id: dict[str, Session]
    agents: list[AgentGrade]
    categories: list[AgentGrade]

    @property
    def length(self) -> str:
        hours = round((self.until - self.since).total_seconds() / 3600)
        return plural(hours, "hour") if hours < 48 else plural(round(hours / 24), "day")

    def earlier_totals(self, snapshot: Connection, settings: Settings) -> Totals:
        """The totals of the previous period of the same length."""
        length = min(self.until - self.since, max(self.since - _EARLIEST, timedelta(0)))
        before = SessionFilter("time < ?", [self.since], self.since - length, self.since)
        queries = SpendingQueries(snapshot, settings, before.of_this_project())
        return _totals(queries, queries.sessions_by_use(), queries.total())


def read_period(
    snapshot: Connection,
    settings: Settings,
    since: datetime,
    until: datetime,
    set_aside: Collection[str],
) -> Period:
    chosen = SessionFilter("time <= ?", [until], since, until).of_this_project()
    queries = SpendingQueries(snapshot, settings, chosen)
    ids, spending = queries.sessions_by_use(), queries.total()
    query, parameters = chosen.newest(MOST_SESSIONS_READ)
    by_id = {it.id: it for it in select_sessions(snapshot, f"({query})", *parameters)}
    by_use = {use: [by_id[id] for id in own if id in by_id] for use, own in ids.items()}
    return Period(
        since,
        until,
        totals=_totals(queries, ids, spending),
        counts={use: len(own) for use, own in ids.items()},
        spending=spending,
        by_use=defaultdict(list, by_use),
        by_id=by_id,
        agents=rank_agents(snapshot, chosen, set_aside, settings.steering),
        categories=rank_agents(snapshot, chosen, set_aside, settings.steering, by="category"),
    )


def newest_session(snapshot: Connection, until: datetime) -> datetime | None:
    own = SessionFilter("time <= ?", [until]).of_this_project()
    query = f"SELECT max(time) FROM sessions WHERE {own.where}"
    newest: datetime | None = snapshot.execute(query, own.parameters).fetchall()[0][0]
    return newest


def _totals(queries: SpendingQueries, ids: dict[str, list[str]], spending: Spending) -> Totals:
    return Totals(
        sessions=sum(map(len, ids.values())),
        useful=len(ids.get("useful", ())),
        wasted=sum(len(ids.get(use, ())) for use in WASTE),
        mean_grade=queries.chosen.totals(queries.snapshot)["mean_grade"],
        cost_usd=spending.cost_usd,
        wasted_usd=spending.wasted_usd,
    )
