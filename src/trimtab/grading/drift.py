"""When a series of grades is in drift. The heartbeat, the report and the alerts share this."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from trimtab.settings.steering import SteeringSettings

DIGITS = 6
"""The heartbeat's rounding."""


def replay_heartbeat(
    grades: Sequence[float], restraint: Sequence[bool], settings: SteeringSettings
) -> pd.DataFrame:
    """The `mean`, the `trend` and whether there was `drift`, after each session.

    Restraint counts in the mean, but can neither start drift nor prolong it on its own: the
    sessions that did work must be under the threshold too.
    """
    series = pd.Series(grades, dtype=float)
    everyone = _rolling_mean(series, settings.window)
    working = _rolling_mean(series.mask(np.array(restraint, dtype=bool)), settings.window)
    level = np.maximum(everyone, working.fillna(np.inf))
    starts = (level < settings.threshold) & (series.index + 1 >= settings.min_sessions)
    ends = level >= round(settings.threshold + settings.recovery_margin, DIGITS)
    # Between the two levels, the last state holds.
    drift = pd.Series(np.select([ends, starts], [0, 1], np.nan)).ffill() == 1
    trend = _rolling_mean(series, settings.trend_window)
    return pd.DataFrame({"mean": everyone, "trend": trend, "drift": drift})


def _rolling_mean(grades: "pd.Series[float]", window: int) -> "pd.Series[float]":
    return grades.rolling(window, min_periods=1).mean().round(DIGITS)
