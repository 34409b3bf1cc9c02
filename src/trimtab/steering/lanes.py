"""Measures each category's recent grades, and decides which categories are in use.

In names, a "lane" is a category. A *drag* is a category whose average is at or below `drag_floor`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import stdev

from trimtab.core.session import Session
from trimtab.core.taxonomy import NOT_LANES
from trimtab.grading.categories.scoring import rests_on_one_word
from trimtab.grading.drift import DIGITS
from trimtab.recommendation import Lane, LaneState
from trimtab.settings import Settings
from trimtab.settings.steering import SteeringSettings
from trimtab.steering.means import mean
from trimtab.steering.selector.friction import had_no_output

_GUESSED = frozenset({"rules", "model", "judge"})
_ESTABLISHED_SHARE = 0.1
_ALWAYS_ESTABLISHED_FROM = 10
_ABANDONED_AFTER = 200


def measure_lanes(sessions: Sequence[Session], settings: SteeringSettings) -> dict[str, Lane]:
    """Statistics for each recent category, starting with the one that lowers the average most."""
    graded = [session for session in sessions if session.grade is not None]
    window = defaultdict(list)
    for session in graded[-settings.lane_window :]:
        window[session.category].append(session)
    lanes = {name: _measure(members, settings) for name, members in window.items()}
    return dict(sorted(lanes.items(), key=lambda item: (-item[1].total_drag, item[0])))


def lanes_in_use(sessions: Sequence[Session], settings: Settings) -> list[str]:
    """The categories that may be suggested without a task: named ones, and well-used ones."""
    return sorted(named_lanes(sessions, settings) | _established(sessions, settings.steering))


def named_lanes(sessions: Sequence[Session], settings: Settings) -> set[str]:
    """The categories in the settings and, once there is output, those that sessions declare."""
    targets = (name for name, share in settings.selector.target_shares.items() if share)
    names = set(map(settings.categories.canonical, (*settings.categories.lanes, *targets)))
    if len(sessions) >= settings.steering.min_sessions and any(map(_has_output, sessions)):
        declared = Counter(s.category for s in sessions if s.category_source not in _GUESSED)
        recent = {session.category for session in sessions[-_ABANDONED_AFTER:]}
        # Ignore a category that only a few sessions declared, long ago.
        fewest = settings.steering.min_sessions
        names |= {name for name, count in declared.items() if name in recent or count >= fewest}
    return {name for name in names if name and name not in NOT_LANES}


def _established(sessions: Sequence[Session], settings: SteeringSettings) -> set[str]:
    """Recent categories with enough output that they are unlikely to be a classifier's mistake."""
    output = Counter(session.category for session in sessions if _has_output(session))
    share = min(_ESTABLISHED_SHARE * output.total(), _ALWAYS_ESTABLISHED_FROM)
    recent = {session.category for session in sessions[-_ABANDONED_AFTER:]} - NOT_LANES
    return {lane for lane in recent if output[lane] >= max(share, settings.min_sessions)}


def _has_output(session: Session) -> bool:
    return session.kind == "output" or (session.kind is None and session.grade is not None)


def _measure(sessions: Sequence[Session], settings: SteeringSettings) -> Lane:
    worked = [session for session in sessions if session.kind != "restraint"]
    grades = [session.grade or 0 for session in worked]
    idle = len(sessions) - len(grades)
    level = mean(grades) if grades else None
    trend = mean(grades[-settings.trend_window :]) if grades else None
    state: LaneState = "insufficient_data"
    recovering = falling = False
    if level is not None and trend is not None and len(grades) >= settings.lane_min_sessions:
        state = _state(level, settings)
        gain = round(trend - level, DIGITS)
        recovering = level < settings.threshold <= trend and gain >= settings.recovering_gain
        falling = trend <= settings.drag_floor < level and -gain >= settings.recovering_gain
    return Lane(
        n=len(grades),
        mean=level,
        w7=trend,
        state=state,
        recovering=recovering,
        total_drag=0 if level is None else round(len(grades) * (settings.threshold - level), 4),
        low=sum(grade < settings.threshold for grade in grades),
        standard_error=round(stdev(grades) / math.sqrt(len(grades)), DIGITS)
        if len(grades) > 1
        else None,
        idle=idle,
        idle_rate=round(idle / len(sessions), DIGITS),
        no_output=sum(map(had_no_output, worked)),
        falling=falling,
        unsure=state == "drag" and not _surely_drags(worked, settings),
    )


def _surely_drags(sessions: Sequence[Session], settings: SteeringSettings) -> bool:
    sure = [
        session.grade or 0
        for session in sessions
        if session.category_source != "rules" or not rests_on_one_word(session.category_reasons)
    ]
    # If one word classified most of the sessions, they may be other work that shares the word.
    fewest = max(settings.lane_min_sessions, len(sessions) / 2)
    return len(sure) >= fewest and mean(sure) <= settings.drag_floor


def _state(level: float, settings: SteeringSettings) -> LaneState:
    if level >= settings.threshold:
        return "healthy"
    return "drag" if level <= settings.drag_floor else "subcritical"
