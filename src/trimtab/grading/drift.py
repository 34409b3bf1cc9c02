"""Decides when grades are in drift. The heartbeat, the report and the alerts all use this.

The heartbeat is the average of the latest grades, and drift is a heartbeat under the threshold.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from trimtab.settings.steering import SteeringSettings

DIGITS = 6
"""The number of decimals that the heartbeat is rounded to."""


def replay_heartbeat(
    grades: Sequence[float], restraint: Sequence[bool], settings: SteeringSettings
) -> pd.DataFrame:
    """The `mean`, the `trend` and whether there was `drift`, after each session.

    `restraint` marks idle sessions, which found nothing to do. They count in the average, but
    cannot start or prolong drift alone: the working sessions must be under the threshold too.
    """
    series = pd.Series(grades, dtype=float)
    everyone = _rolling_mean(series, settings.window)
    working = _rolling_mean(series.mask(np.array(restraint, dtype=bool)), settings.window)
    level = np.maximum(everyone, working.fillna(np.inf))
    starts = (level < settings.threshold) & (series.index + 1 >= settings.min_sessions)
    ends = level >= round(settings.threshold + settings.recovery_margin, DIGITS)
    # Between the start and end thresholds, the previous state continues.
    drift = pd.Series(np.select([ends, starts], [0, 1], np.nan)).ffill() == 1
    trend = _rolling_mean(series, settings.trend_window)
    return pd.DataFrame({"mean": everyone, "trend": trend, "drift": drift})


def _rolling_mean(grades: "pd.Series[float]", window: int) -> "pd.Series[float]":
    return grades.rolling(window, min_periods=1).mean().round(DIGITS)
