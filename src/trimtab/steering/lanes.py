"""Rolling means by category."""

import math
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from trimtab.core.session import Session
from trimtab.core.taxonomy import NOT_LANES
from trimtab.recommendation import Lane, LaneState
from trimtab.settings import Settings
from trimtab.settings.steering import SteeringSettings
from trimtab.steering.means import DIGITS, mean

_GUESSED = frozenset({"rules", "model", "judge"})
_ESTABLISHED_SHARE = 0.1
_ALWAYS_ESTABLISHED_FROM = 10
_ABANDONED_AFTER = 200


def measure_lanes(sessions: Sequence[Session], settings: SteeringSettings) -> dict[str, Lane]:
    """Each category in the window, the heaviest total drag first."""
    graded = [session for session in sessions if session.grade is not None]
    window = pd.DataFrame(
        [(s.category, s.grade, s.kind == "restraint") for s in graded[-settings.lane_window :]],
        columns=["category", "grade", "idle"],
    )
    lanes = {str(name): _measure(lane, settings) for name, lane in window.groupby("category")}
    return dict(sorted(lanes.items(), key=lambda item: (-item[1].total_drag, item[0])))


def lanes_in_use(sessions: Sequence[Session], settings: Settings) -> list[str]:
    """Lanes that the workspace names or has shown to be its own. Only these are offered."""
    return sorted(named_lanes(sessions, settings) | _established(sessions, settings.steering))


def named_lanes(sessions: Sequence[Session], settings: Settings) -> set[str]:
    """The lanes in the settings, plus those that sessions declare once the fleet has output."""
    targets = (name for name, share in settings.selector.target_shares.items() if share)
    names = set(map(settings.categories.canonical, (*settings.categories.lanes, *targets)))
    if len(sessions) >= settings.steering.min_sessions and any(map(_has_output, sessions)):
        declared = Counter(s.category for s in sessions if s.category_source not in _GUESSED)
        recent = {session.category for session in sessions[-_ABANDONED_AFTER:]}
        # A name that a session or two used long ago was never a lane.
        fewest = settings.steering.min_sessions
        names |= {name for name, count in declared.items() if name in recent or count >= fewest}
    return {name for name in names if name and name not in NOT_LANES}


def _established(sessions: Sequence[Session], settings: SteeringSettings) -> set[str]:
    """Lanes with enough output that they are unlikely to be the classifier's mistake."""
    output = Counter(session.category for session in sessions if _has_output(session))
    share = min(_ESTABLISHED_SHARE * output.total(), _ALWAYS_ESTABLISHED_FROM)
    recent = {session.category for session in sessions[-_ABANDONED_AFTER:]} - NOT_LANES
    return {lane for lane in recent if output[lane] >= max(share, settings.min_sessions)}


def _has_output(session: Session) -> bool:
    return session.kind == "output" or (session.kind is None and session.grade is not None)


def _measure(sessions: pd.DataFrame, settings: SteeringSettings) -> Lane:
    worked: pd.Series[float] = sessions["grade"][~sessions["idle"]]
    grades = worked.tolist()
    idle = len(sessions) - len(grades)
    level = mean(grades) if grades else None
    trend = mean(grades[-settings.trend_window :]) if grades else None
    state: LaneState = "insufficient_data"
    recovering = False
    if level is not None and trend is not None and len(grades) >= settings.lane_min_sessions:
        state = _state(level, settings)
        gain = round(trend - level, DIGITS)
        recovering = level < settings.threshold <= trend and gain >= settings.recovering_gain
    return Lane(
        n=len(grades),
        mean=level,
        w7=trend,
        state=state,
        recovering=recovering,
        total_drag=0 if level is None else round(len(grades) * (settings.threshold - level), 4),
        low=sum(grade < settings.threshold for grade in grades),
        standard_error=round(worked.std() / math.sqrt(len(grades)), DIGITS)
        if len(grades) > 1
        else None,
        idle=idle,
        idle_rate=round(idle / len(sessions), DIGITS),
    )


def _state(level: float, settings: SteeringSettings) -> LaneState:
    if level >= settings.threshold:
        return "healthy"
    return "drag" if level <= settings.drag_floor else "subcritical"
