"""The like-for-like difference between two stretches of sessions.

It is a regression on the kind of work, with a random effect for each day: sessions of one day rise
and fall together, so a hundred of them say less than a hundred spread over a month.
"""

from collections.abc import Hashable, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FEWEST_ON_A_SIDE = 15
CONFIDENCE = 0.97
USUAL_DAY_SPREAD = 0.2
"""How much days differ, as a share of how much sessions do, until the days themselves show it."""
USUAL_DAY_WEIGHT = 12
"""How many days of evidence that assumption is worth."""

Floats = NDArray[np.float64]


class Observation(NamedTuple):
    value: float
    kind: Hashable
    day: date


class Difference(NamedTuple):
    effect: float
    low: float
    high: float
    before: float
    """The mean of the sessions that were compared."""
    counts: tuple[int, int]


def compare(before: Sequence[Observation], after: Sequence[Observation]) -> Difference | None:
    """None if too little of the same work was done on both sides."""
    shared = {seen.kind for seen in before} & {seen.kind for seen in after}
    before, after = ([seen for seen in side if seen.kind in shared] for side in (before, after))
    if min(len(before), len(after)) < max(FEWEST_ON_A_SIDE, len(shared) + 1):
        return None
    from scipy.special import stdtrit  # Slow to import, and most runs compare nothing.

    both = [*before, *after]
    values = np.array([seen.value for seen in both])
    is_after = np.arange(len(both)) >= len(before)
    kinds = _numbered([seen.kind for seen in both])
    days = _numbered([(seen.day, side) for seen, side in zip(both, is_after, strict=True)])
    design = np.column_stack([is_after, np.eye(len(shared))[kinds]])

    residuals = values - design @ np.linalg.lstsq(design, values)[0]
    within, between, freedom = _variances(residuals, days, design.shape[1])
    # Taking this share off each day's mean leaves errors that are independent.
    share = (1 - np.sqrt(within / (within + np.bincount(days) * between)))[days]
    design = design - share[:, None] * np.column_stack(
        [_day_means(c, days)[days] for c in design.T]
    )
    inverse = np.linalg.pinv(design.T @ design)
    effect = float(inverse[0] @ design.T @ (values - share * _day_means(values, days)[days]))
    margin = float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(within * inverse[0, 0]))
    mean = float(values[~is_after].mean())
    return Difference(effect, effect - margin, effect + margin, mean, (len(before), len(after)))


def _variances(residuals: Floats, days: NDArray[np.int64], fitted: int) -> tuple[float, float, int]:
    """Within a day, between days, and the degrees of freedom behind the second."""
    sizes, means = np.bincount(days), _day_means(residuals, days)
    total = max(float(residuals @ residuals) / (len(residuals) - fitted), 1e-12)
    within, spare = total, len(residuals) - len(sizes) - (fitted - 2)
    if spare >= FEWEST_ON_A_SIDE:  # A fleet that runs once a day has no variance within one.
        within = max(float(np.sum((residuals - means[days]) ** 2)) / spare, total / 100)
    freedom = len(sizes) - 2
    seen = max(float(sizes @ means**2) - freedom * within, 0) / float(sizes.mean())
    usual = USUAL_DAY_WEIGHT * USUAL_DAY_SPREAD**2 * within
    # Where the days differ more than usual, they are believed at once.
    between = max((seen + usual) / (freedom + USUAL_DAY_WEIGHT), seen / max(freedom, 1))
    return within, between, freedom + USUAL_DAY_WEIGHT


def _day_means(values: Floats, days: NDArray[np.int64]) -> Floats:
    return np.asarray(np.bincount(days, values) / np.bincount(days), dtype=np.float64)


def _numbered(keys: Sequence[Hashable]) -> NDArray[np.int64]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
