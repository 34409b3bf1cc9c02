"""The daily budget: what may be spent in 24 hours, whenever the sessions began."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from trimtab.core.session import Session
from trimtab.core.text import plural
from trimtab.recommendation import Wait

DAY = timedelta(days=1)


def budget_wait(sessions: Sequence[Session], budget: float | None, now: datetime) -> Wait | None:
    """The wait ends once enough of the spending is a day old."""
    if budget is None:
        return None
    spent, until = 0.0, None
    for at, usd in sorted(_charges(sessions), reverse=True):
        # Hours ahead is a wrong time zone. Years ahead must not stop all work until then.
        if abs(now - at) < DAY:
            spent = math.fsum((spent, usd))
            if until is None and budget and round(spent, 6) >= budget:
                until = at + DAY
    if budget and until is None:
        return None
    reason = f"the daily budget of ${budget:,.2f} is spent (${spent:,.2f} in the last 24 hours)"
    return Wait(until=until or now + DAY, reason=reason)


def budget_note(sessions: Sequence[Session], budget: float | None, now: datetime) -> str | None:
    unknown = sum(each.cost_usd is None and each.time > now - DAY for each in sessions)
    if budget and unknown:
        return f"The daily budget leaves out {plural(unknown, 'session')} of unknown cost"
    return None


def _charges(sessions: Sequence[Session]) -> Iterator[tuple[datetime, float]]:
    for session in sessions:
        if session.cost_usd and not session.cost_timeline:
            yield session.time, session.cost_usd
        for spent in session.cost_timeline.values():
            yield from ((datetime.fromisoformat(at), usd) for at, usd in spent.items())
