"""Measures whether recent sessions are stuck in one category (a "lane" in the code)."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from trimtab.core.session import Session
from trimtab.core.taxonomy import NOT_LANES
from trimtab.recommendation import Diversity, Streak
from trimtab.settings.steering import SteeringSettings


def measure_diversity(
    sessions: Sequence[Session], lanes: Sequence[str], settings: SteeringSettings
) -> Diversity:
    recent = sessions[-settings.diversity_window :]
    counts = Counter(lane for session in recent for lane in _lanes_of(session))
    return Diversity(
        overrepresented=[n for n, c in counts.most_common() if c >= settings.overrepresented_from],
        missing=[lane for lane in lanes if lane not in counts] if recent else [],
        streak=_streak(sessions, settings),
        counts=dict(counts.most_common()),
        window=len(recent),
    )


def _streak(sessions: Sequence[Session], settings: SteeringSettings) -> Streak | None:
    runs = [_run_of(lane, sessions) for last in sessions[-1:] for lane in _lanes_of(last)]
    longest = max(runs, key=lambda run: run.length, default=None)
    return longest if longest and longest.length >= settings.streak_from else None


def _run_of(lane: str, sessions: Sequence[Session]) -> Streak:
    run = takewhile(lambda session: lane in _lanes_of(session), reversed(sessions))
    return Streak(category=lane, length=sum(1 for _ in run))


def _lanes_of(session: Session) -> list[str]:
    named = dict.fromkeys((session.category, session.secondary))
    return [lane for lane in named if lane and lane not in NOT_LANES]
