"""Estimates the grade that a session in each category (a "lane" in the code) can expect.

The categories are the arms of a multi-armed bandit. All is derived from the sessions, with no
stored state.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from itertools import accumulate, pairwise, takewhile

from trimtab.core.session import Session
from trimtab.recommendation import Estimate
from trimtab.settings import Settings
from trimtab.steering.means import mean
from trimtab.steering.selector.friction import came_up_empty

# The prior is this many imaginary sessions graded at the drift threshold. It pulls a poor
# category's estimate towards the threshold, but never over it.
_PRIOR_SESSIONS = 1.0
_WIDEST_SPREAD = 0.5
_ALIKE_SHARE = 0.8
_ALIKE_SPREAD = 0.1
_PADDING_WINDOW = 300
_PADDED_ABOVE = 2

_SHORTEST_RUN = 2  # One failure is noise.
_LEAST_PART_OF_THE_STEP = 0.25
LEAST_NOISE = 0.12  # Grades come in steps, so a short run of equal ones understates the spread.


def estimate_lanes(
    sessions: Sequence[Session], lanes: Sequence[str], settings: Settings, now: datetime
) -> dict[str, Estimate]:
    """Estimate each category from the sessions that worked in it, whatever they were advised."""
    visits: dict[str, list[int]] = {lane: [] for lane in lanes}
    for position, session in enumerate(sessions):
        if session.grade is not None and session.category in visits:
            visits[session.category].append(position)
    return {lane: _estimate(sessions, at, settings, now) for lane, at in visits.items()}


def uncertainty(estimate: Estimate, settings: Settings) -> float:
    """The standard deviation of a category's random draw, in grades. More data narrows it."""
    strength = (estimate.effective_n + _PRIOR_SESSIONS) * settings.selector.bandit.sharpness
    return _WIDEST_SPREAD / math.sqrt(strength)


def padded_lanes(sessions: Sequence[Session], settings: Settings) -> set[str]:
    """Categories whose well-graded sessions have far more deliverables than other categories'.

    A fleet's own grader may count commits, and so reward splitting them. Trimtab's does not.
    """
    steering, pieces = settings.steering, defaultdict(list)
    for session in sessions[-_PADDING_WINDOW:]:
        is_good = (session.grade or 0) >= steering.threshold
        if is_good and session.grade_source == "recorded" and session.deliverables:
            pieces[session.category].append(session.deliverables)

    def is_padded(lane: str) -> bool:
        others = [count for name, counts in pieces.items() if name != lane for count in counts]
        if min(len(pieces[lane]), len(others)) < steering.min_sessions:
            return False
        return mean(pieces[lane]) > _PADDED_ABOVE * mean(others)

    return set(filter(is_padded, pieces))


def saturation_note(
    sessions: Sequence[Session], estimates: Mapping[str, Estimate], settings: Settings
) -> str | None:
    """A note if the grades are too alike to rank categories, as when a grader is stuck."""
    window = sessions[-settings.steering.lane_window :]
    grades = [s.grade for s in window if s.grade is not None and s.kind != "restraint"]
    means = [e.observed_mean for e in estimates.values() if e.observed_mean is not None]
    if len(grades) < settings.steering.window or len(means) < 2:
        return None
    [(modal, count)] = Counter(grades).most_common(1)
    if count < _ALIKE_SHARE * len(grades) or max(means) - min(means) > _ALIKE_SPREAD:
        return None
    return (
        f"Grades barely tell the categories apart: {count} of the last {len(grades)} are "
        f"{modal:.2f}"
    )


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
    """The exponentially decayed sum of `values` (oldest first), and the sum of the weights."""
    total = weight = 0.0
    for value in values:
        total, weight = total * decay + value, weight * decay + 1
    return total, weight


def split_at_last_change(
    grades: Sequence[float], least_z: float
) -> tuple[Sequence[float], Sequence[float]]:
    """Split the grades where their level last changed: (previous level, current level).

    The first part is empty if there was no change. A plain average would take dozens of sessions to
    show a collapse.
    """
    noise = _noise(grades)
    before: Sequence[float] = ()
    while (at := _clearest_split(grades, least_z * noise)) is not None:
        before, grades = grades[:at], grades[at:]
    return before, grades


def _noise(grades: Sequence[float]) -> float:
    """Estimate the standard deviation from successive differences, to discount changes of level."""
    steps = [(later - earlier) ** 2 for earlier, later in pairwise(grades)]
    return max(math.sqrt(sum(steps) / (2 * len(steps))) if steps else 0, LEAST_NOISE)


def _clearest_split(grades: Sequence[float], least_contrast: float) -> int | None:
    n = len(grades)
    totals = list(accumulate(grades, initial=0.0))
    best, best_contrast = None, least_contrast
    for at in range(_SHORTEST_RUN, n - _SHORTEST_RUN + 1):
        before, after = totals[at] / at, (totals[n] - totals[at]) / (n - at)
        contrast = abs(after - before) * math.sqrt(at * (n - at) / n)
        if contrast > best_contrast and _all_moved(grades[at : at + _SHORTEST_RUN], before, after):
            best, best_contrast = at, contrast
    return best


def _all_moved(grades: Sequence[float], before: float, after: float) -> bool:
    """Whether every grade moved towards the new level, so that one outlier is not a change."""
    return all((grade - before) / (after - before) > _LEAST_PART_OF_THE_STEP for grade in grades)
