"""The daily budget: what the sessions that began in the last 24 hours may cost."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta

from trimtab.core.session import Session
from trimtab.core.text import plural
from trimtab.recommendation import Wait

_DAY = timedelta(days=1)


def budget_wait(sessions: Sequence[Session], budget: float | None, now: datetime) -> Wait | None:
    """The wait ends once enough of the spending is a day old."""
    if budget is None:
        return None
    spent, until = 0.0, None
    for session in reversed(_of_the_day(sessions, now)):
        spent = math.fsum((spent, session.cost_usd or 0))
        if until is None and budget and round(spent, 6) >= budget:
            until = session.time + _DAY
    if budget and until is None:
        return None
    reason = f"the daily budget of ${budget:,.2f} is spent (${spent:,.2f} in the last 24 hours)"
    return Wait(until=until or now + _DAY, reason=reason)


def budget_note(sessions: Sequence[Session], budget: float | None, now: datetime) -> str | None:
    recent = _of_the_day(sessions, now) if budget else []
    if unknown := sum(session.cost_usd is None for session in recent):
        return f"The daily budget leaves out {plural(unknown, 'session')} of unknown cost"
    return None


def _of_the_day(sessions: Sequence[Session], now: datetime) -> list[Session]:
    return [session for session in sessions if session.time > now - _DAY]
