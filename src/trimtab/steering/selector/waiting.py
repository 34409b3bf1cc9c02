"""Decides when to advise waiting: there is nothing to do, or the daily budget is spent."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice, takewhile

from trimtab.core.session import Session
from trimtab.core.text import plural
from trimtab.inputs.tasks.task import Task
from trimtab.recommendation import Wait
from trimtab.settings.selector import SelectorSettings
from trimtab.settings.steering import SteeringSettings
from trimtab.steering.selector.friction import MONITORING, came_up_empty, newest_first

_MOST_DOUBLINGS = 20
_SCANS_ALONE_HOLD_FOR = timedelta(days=1)

DAY = timedelta(days=1)


def is_idle(sessions: Sequence[Session], settings: SteeringSettings) -> bool:
    """Whether the newest sessions all did nothing. One with a useful grade did something."""
    recent = islice(newest_first(sessions), settings.min_sessions)
    empty = sum(came_up_empty(s) and (s.grade or 0) < settings.threshold for s in recent)
    return empty == settings.min_sessions


def advise_wait(
    sessions: Sequence[Session],
    tasks: Sequence[Task],
    has_picks: bool,
    settings: SelectorSettings,
    now: datetime,
) -> Wait | None:
    """The wait to advise after several idle sessions in a row, if no task is ready.

    It is timed from the last idle session, not from `now`, so that reruns cannot prolong it.
    """
    idle = list(takewhile(came_up_empty, newest_first(sessions)))
    if len(idle) < settings.wait_after_idle or any(task.ready for task in tasks):
        return None
    doublings = min(len(idle) - settings.wait_after_idle, _MOST_DOUBLINGS)
    minutes = min(settings.wait_minutes * 2**doublings, settings.max_wait_minutes)
    ends = [task.wait_until for task in tasks if task.wait_until]
    state = "idle"
    # If sessions are blocked and there is no other pick, wait longer: another would be blocked too.
    if (
        ends
        and not has_picks
        and all(s.blocked or s.blockers for s in idle[: settings.wait_after_idle])
    ):
        state, minutes = "idle or blocked", settings.blocked_retry_days * 24 * 60
    ends.append(idle[0].time + timedelta(minutes=minutes))
    # Cap the wait, or scheduled monitoring sessions would keep extending it for all other work.
    if other := next((s for s in newest_first(sessions) if s.category != MONITORING), None):
        ends.append(other.time + max(_SCANS_ALONE_HOLD_FOR, timedelta(minutes=minutes)))
    if (until := min(ends)) <= now:
        return None
    reason = f"the last {len(idle)} sessions were {state} and no task is ready"
    return Wait(until=until, reason=reason)


def budget_wait(sessions: Sequence[Session], budget: float | None, now: datetime) -> Wait | None:
    """Wait while the last 24 hours cost `budget` or more, whenever their sessions began."""
    if budget is None:
        return None
    spent, until = 0.0, None
    for at, usd in sorted(_charges(sessions), reverse=True):
        # A charge up to a day in the future probably has the wrong time zone, and counts. A later
        # one is ignored, or it would stop all work until then.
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
