"""What each lane is expected to grade. It keeps no state: all is derived from the sessions."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from itertools import takewhile

from trimtab.core.session import Session
from trimtab.recommendation import Estimate
from trimtab.settings import Settings
from trimtab.steering.means import mean
from trimtab.steering.selector.change_point import split_at_last_change
from trimtab.steering.selector.friction import came_up_empty

# The prior is this many sessions at the drift threshold. It can pull a poor lane towards the
# threshold, but never over it.
_PRIOR_SESSIONS = 1.0
_WIDEST_SPREAD = 0.5
_ALIKE_SHARE = 0.8
_ALIKE_SPREAD = 0.1


def estimate_lanes(
    sessions: Sequence[Session], lanes: Sequence[str], settings: Settings, now: datetime
) -> dict[str, Estimate]:
    """Each grade is credited to the lane that was worked in, whatever was advised."""
    visits: dict[str, list[int]] = {lane: [] for lane in lanes}
    for position, session in enumerate(sessions):
        if session.grade is not None and session.category in visits:
            visits[session.category].append(position)
    return {lane: _estimate(sessions, at, settings, now) for lane, at in visits.items()}


def doubt(estimate: Estimate, settings: Settings) -> float:
    """How much better than its grades the lane may be. The less is known, the more."""
    strength = (estimate.effective_n + _PRIOR_SESSIONS) * settings.selector.bandit.sharpness
    return _WIDEST_SPREAD / math.sqrt(strength)


def saturation_note(
    sessions: Sequence[Session], estimates: Mapping[str, Estimate], settings: Settings
) -> str | None:
    """Pass-or-fail grades, or a grader stuck on one value, leave the bandit nothing to learn."""
    window = sessions[-settings.steering.lane_window :]
    grades = [s.grade for s in window if s.grade is not None and s.kind != "restraint"]
    means = [e.observed_mean for e in estimates.values() if e.observed_mean is not None]
    if len(grades) < settings.steering.window or len(means) < 2:
        return None
    [(modal, count)] = Counter(grades).most_common(1)
    if count < _ALIKE_SHARE * len(grades) or max(means) - min(means) > _ALIKE_SPREAD:
        return None
    return f"Grades barely tell the lanes apart: {count} of the last {len(grades)} are {modal:.2f}"


def _estimate(
    sessions: Sequence[Session], visited: Sequence[int], settings: Settings, now: datetime
) -> Estimate:
    bandit = settings.selector.bandit
    visits = [sessions[at] for at in visited[-bandit.memory :]]
    worked = [at for at in visited if sessions[at].kind != "restraint"][-bandit.memory :]
    idle, seen = _discounted([visit.kind == "restraint" for visit in visits], bandit.idle_decay)
    idle_rate = round(idle / seen, 3) if seen else 0.0
    empty = sum(1 for _ in takewhile(came_up_empty, reversed(visits)))
    if not worked:
        return Estimate(
            mean=None, observed_mean=None, n=0, effective_n=0, previous_mean=None,
            idle_rate=idle_rate, empty_visits=empty,
        )  # fmt: skip

    history = [grade for at in worked if (grade := sessions[at].grade) is not None]
    before, grades = split_at_last_change(history, bandit.change_z)
    total, weight = _discounted(grades, bandit.decay)
    prior = _PRIOR_SESSIONS * settings.steering.threshold
    age, last = len(sessions) - 1 - worked[-1], sessions[worked[-1]].time
    return Estimate(
        mean=round((total + prior) / (weight + _PRIOR_SESSIONS), 4),
        observed_mean=mean(grades),
        n=len(grades),
        effective_n=round(weight, 2),
        previous_mean=mean(before) if before else None,
        age_sessions=age,
        last_graded=last,
        last_grade=grades[-1],
        stale=age >= settings.steering.lane_window
        or now - last > timedelta(settings.steering.stale_days),
        idle_rate=idle_rate,
        empty_visits=empty,
    )


def _discounted(values: Sequence[float], decay: float) -> tuple[float, float]:
    """A weighted sum and its weight. Only a lane's own sessions age its evidence."""
    total = weight = 0.0
    for value in values:
        total, weight = total * decay + value, weight * decay + 1
    return total, weight
