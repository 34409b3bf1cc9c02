"""Estimates the chance of two hidden costs: overusing a category, and neglecting maintenance.

Each cost is assumed either to exist in this fleet or not. Its probability starts at a prior, and is
updated from the grades. In names, a "lane" is a category and "upkeep" is maintenance.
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
"""If overuse has a cost: how far a category's grade falls when it had all of the last 20
sessions."""
_NEGLECT_WINDOW = 40
_NEGLECT_COSTS = 0.2
"""If neglect has a cost: how far other categories' grades fall after 40 sessions of neglect."""


def chance_that_repeating_costs(sessions: Sequence[Session]) -> float:
    """The probability that a category grades lower, or runs out of work, after heavy use."""
    recent = sessions[-_HISTORY:]
    lanes = _lane_numbers(recent)
    before = np.arange(len(recent))[:, None] - np.arange(1, CROWDING_WINDOW + 1)
    share = ((lanes[before.clip(0)] == lanes[:, None]) & (before >= 0)).mean(axis=1)
    counted = [at for at, session in enumerate(recent) if session.category not in NOT_LANES]
    return _chance_of_a_loss(recent, counted, _REPEATING_COSTS * share)


def chance_that_neglect_costs(sessions: Sequence[Session], upkeep_lanes: Sequence[str]) -> float:
    """The probability that other categories grade lower the longer `upkeep_lanes` go unused."""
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
    """The posterior probability that each session's grade fell by its `loss`, and not by zero.

    Sessions are compared within their category, so the mix of categories has no effect.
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
