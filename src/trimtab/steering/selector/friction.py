"""Measures *friction*: how often recent sessions did nothing, were blocked or failed."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from trimtab.core.session import Session
from trimtab.core.taxonomy import NOOP
from trimtab.recommendation import Friction
from trimtab.settings import Settings

MONITORING = "monitoring"
_NEVER_WORKED = frozenset({"unreadable", "unsettled", "outage", "refused"})


def measure_friction(sessions: Sequence[Session], settings: Settings) -> Friction:
    limits = settings.selector.friction
    recent = list(islice(newest_first(sessions), limits.window))
    # Leave out monitoring sessions, which would dilute these rates and be counted as no-ops.
    work = (session for session in newest_first(sessions) if session.category != MONITORING)
    window = list(islice(work, limits.window))
    noop = _share(window, _is_noop)
    blocked = _share(window, _was_stopped)
    failure = _share(window, has_failed)
    aside = " (not counting monitoring)" * any(session.category == MONITORING for session in recent)
    rates = {
        "changed nothing but notes and status files": (noop, limits.noop),
        "were blocked": (blocked, limits.blocked),
        "failed": (failure, limits.failure),
    }
    return Friction(
        noop_rate=noop,
        blocked_rate=blocked,
        failure_rate=failure,
        idle_rate=_share(recent, lambda session: session.kind == "restraint"),
        n=len(window),
        failures=dict(Counter(s.category for s in window if has_failed(s)).most_common()),
        warnings=[
            f"{rate:.0%} of the last {len(window)} sessions{aside} {what}"
            for what, (rate, limit) in rates.items()
            if rate > limit and len(window) >= settings.steering.min_sessions
        ],
    )


def newest_first(sessions: Sequence[Session]) -> Iterable[Session]:
    """The sessions, newest first, except those that are unreadable, unfinished or never started."""
    return (s for s in reversed(sessions) if s.ungraded_reason not in _NEVER_WORKED)


def has_failed(session: Session) -> bool:
    return session.failed or session.recorded_outcome == "failed"


def came_up_empty(session: Session) -> bool:
    """Whether the session produced nothing but did not fail.

    `kind` says what its commits or logs show. A `noop` category is used only where that is unknown.
    """
    if has_failed(session):
        return False
    if session.kind is not None:
        return session.kind != "output"
    return session.category == NOOP or session.recorded_outcome == "noop"


def had_no_output(session: Session) -> bool:
    return came_up_empty(session) or (has_failed(session) and session.kind != "output")


def _was_stopped(session: Session) -> bool:
    """Whether the session was blocked. One with output was not, even if it lists blockers."""
    return session.blocked and session.kind != "output"


def _is_noop(session: Session) -> bool:
    return came_up_empty(session) and (session.kind != "restraint" or session.category == NOOP)


def _share(sessions: Sequence[Session], test: Callable[[Session], bool]) -> float:
    return round(sum(map(test, sessions)) / len(sessions), 4) if sessions else 0.0
