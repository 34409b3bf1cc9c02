"""What a fleet's own history says of the costs that a lane's grades do not show.

Each cost either exists here or does not. Its chance starts at a prior, and moves with the grades.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trimtab.alerts.statistics import group_means
from trimtab.core.session import Session
from trimtab.core.taxonomy import NOT_LANES
from trimtab.steering.selector.bandit import LEAST_NOISE

CROWDING_WINDOW = 20
_HISTORY = 600
_PRIOR_ODDS = 0.2
_REPEATING_COSTS = 0.6
"""Where work runs out: the grade that a lane would lose by having all of the last 20 sessions."""
_NEGLECT_WINDOW = 40
_NEGLECT_COSTS = 0.2
"""Where upkeep matters: the grade that other lanes lose after 40 sessions without any."""


def chance_that_repeating_costs(sessions: Sequence[Session]) -> float:
    """Whether a lane grades lower, or finds nothing to do, after much recent use."""
    recent = sessions[-_HISTORY:]
    lanes = _lane_numbers(recent)
    before = np.arange(len(recent))[:, None] - np.arange(1, CROWDING_WINDOW + 1)
    share = ((lanes[before.clip(0)] == lanes[:, None]) & (before >= 0)).mean(axis=1)
    counted = [at for at, session in enumerate(recent) if session.category not in NOT_LANES]
    return _chance_of_a_loss(recent, counted, _REPEATING_COSTS * share)


def chance_that_neglect_costs(sessions: Sequence[Session], upkeep_lanes: Sequence[str]) -> float:
    """Whether other lanes grade lower the longer it is since these lanes' last sessions."""
    recent = sessions[-_HISTORY:]
    places = np.arange(len(recent))
    waits = [
        places - np.maximum.accumulate(np.where([s.category == lane for s in recent], places, 0))
        for lane in sorted({session.category for session in recent}.intersection(upkeep_lanes))
    ]
    neglect = np.minimum(waits or [0 * places], _NEGLECT_WINDOW).mean(axis=0) / _NEGLECT_WINDOW
    counted = [
        at
        for at, s in enumerate(recent)
        if s.category not in upkeep_lanes and s.kind != "restraint"
    ]
    return _chance_of_a_loss(recent, counted, _NEGLECT_COSTS * neglect)


def _chance_of_a_loss(
    sessions: Sequence[Session], counted: Sequence[int], loss: NDArray[np.float64]
) -> float:
    """By Bayes' rule, that each session lost `loss` from its grade, against that none did.

    Sessions are compared within their lane, so that the blend of work has no part.
    """
    log_odds = math.log(_PRIOR_ODDS)
    if graded := [at for at in counted if sessions[at].grade is not None]:
        lanes = _lane_numbers([sessions[at] for at in graded])
        both = (np.array([sessions[at].grade for at in graded], dtype=float), loss[graded])
        grades, losses = (values - group_means(values, lanes)[lanes] for values in both)
        variance = max(grades @ grades / max(len(graded) - lanes.max() - 1, 1), LEAST_NOISE**2)
        log_odds -= float((losses @ grades + losses @ losses / 2) / variance)
    return (1 + math.tanh(log_odds / 2)) / 2  # The logistic function, without its overflow.


def _lane_numbers(sessions: Sequence[Session]) -> NDArray[np.intp]:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(s.category, len(numbers)) for s in sessions], dtype=np.intp)
