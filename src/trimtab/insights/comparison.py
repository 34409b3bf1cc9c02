"""Estimates the difference between sessions before and after a change, for similar work.

It is a regression on the kind of work, with a random effect for each day. Sessions of one day rise
and fall together, so a hundred of them are weaker evidence than a hundred spread over a month. The
alerts' thresholds are tuned to the simpler `alerts.statistics.compare`, which ignores days.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from trimtab.alerts.statistics import Rows, Values, group_means

FEWEST_ON_A_SIDE = 15
CONFIDENCE = 0.97
USUAL_DAY_SPREAD = 0.2
"""The prior for the standard deviation between days, as a share of that within a day."""
USUAL_DAY_WEIGHT = 12
"""How many days of evidence the `USUAL_DAY_SPREAD` prior is worth."""


class Difference(NamedTuple):
    effect: float
    low: float
    high: float
    before: float
    """The average value of the compared sessions from before the change."""
    counts: tuple[int, int]


def compare(sessions: pd.DataFrame) -> Difference | None:
    """Estimate the change in `value`, using the columns `kind`, `day` and `is_after`.

    Returns None if too few sessions did the same kinds of work both before and after.
    """
    known = sessions.dropna(subset="value")
    shared = known[known.groupby("kind", sort=False)["is_after"].transform("nunique") == 2]
    values, is_after = shared["value"].to_numpy(float), shared["is_after"].to_numpy(bool)
    kinds, names = pd.factorize(shared["kind"])
    counts = int((~is_after).sum()), int(is_after.sum())
    if min(counts) < max(FEWEST_ON_A_SIDE, len(names) + 1):
        return None
    from scipy.special import stdtrit  # Slow to import, and most runs compare nothing.

    days = np.asarray(shared.groupby(["day", "is_after"]).ngroup(), dtype=np.intp)
    design = np.column_stack([is_after, np.eye(len(names))[kinds]])

    residuals = values - design @ np.linalg.lstsq(design, values)[0]
    within, between, freedom = _variances(residuals, days, design.shape[1])
    # Subtracting this share of each day's mean makes the errors independent.
    share = (1 - np.sqrt(within / (within + np.bincount(days) * between)))[days]
    design = design - share[:, None] * np.column_stack(
        [group_means(c, days)[days] for c in design.T]
    )
    inverse = np.linalg.pinv(design.T @ design)
    effect = float(inverse[0] @ design.T @ (values - share * group_means(values, days)[days]))
    margin = float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(within * inverse[0, 0]))
    mean = float(values[~is_after].mean())
    return Difference(effect, effect - margin, effect + margin, mean, counts)


def _variances(residuals: Values, days: Rows, fitted: int) -> tuple[float, float, int]:
    """The variance within a day, the variance between days, and the latter's degrees of freedom."""
    sizes, means = np.bincount(days), group_means(residuals, days)
    total = max(float(residuals @ residuals) / (len(residuals) - fitted), 1e-12)
    within, spare = total, len(residuals) - len(sizes) - (fitted - 2)
    if spare >= FEWEST_ON_A_SIDE:  # One session a day gives no variance within a day.
        within = max(float(np.sum((residuals - means[days]) ** 2)) / spare, total / 100)
    freedom = len(sizes) - 2
    seen = max(float(sizes @ means**2) - freedom * within, 0) / float(sizes.mean())
    usual = USUAL_DAY_WEIGHT * USUAL_DAY_SPREAD**2 * within
    # If the days differ more than usual, the observed variance overrides the prior.
    between = max((seen + usual) / (freedom + USUAL_DAY_WEIGHT), seen / max(freedom, 1))
    return within, between, freedom + USUAL_DAY_WEIGHT
