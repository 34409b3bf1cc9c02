"""Checks whether ratings alone are hiding drift (a low average of recent grades).

Ratings override every other grade, and an agent that can run commands can rate its own work.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from trimtab.alerts.check import Confirm, Hit, Layer, Rule, WarningCheck
from trimtab.alerts.fleet import Fleet
from trimtab.alerts.statistics import Mask, Values
from trimtab.core.text import plural
from trimtab.grading.drift import replay_heartbeat


def _rated(fleet: Fleet) -> Mask:
    return fleet.has("grade_source", "rating")


def _without_ratings(fleet: Fleet) -> tuple[Values, Mask]:
    """Each session's grade, and whether it would count as restraint, had nothing been rated."""
    rated = _rated(fleet)
    # Undo the correction learnt from ratings. If the judge's verdicts also contributed to it, the
    # ratings' share is unknown, so leave it in.
    taught = 0 if fleet.has("grade_source", "judge").any() else fleet.column("correction")
    grades = np.where(rated, fleet.column("unrated_grade"), fleet.grade - taught)
    rested = np.isclose(fleet.column("evidence_grade"), fleet.grading.restraint)
    return grades, np.where(rated, rested, fleet.restraint)


def _heartbeats(fleet: Fleet, grades: Values, restraint: Mask) -> pd.DataFrame:
    """The heartbeat after each session that counts towards the advice, indexed by fleet row."""
    rows = np.flatnonzero(~np.isnan(grades) & (fleet.trusted | _rated(fleet)))
    beats = replay_heartbeat(
        grades[rows].tolist(), restraint[rows].tolist(), fleet.settings.steering
    )
    return beats.set_index(rows)


def _hidden_drift(fleet: Fleet, rated: Mask, _: Confirm) -> Iterator[Hit]:
    grades, restraint = _without_ratings(fleet)
    unrated = _heartbeats(fleet, grades, restraint)
    published = _heartbeats(fleet, fleet.grade, fleet.restraint)
    if unrated.empty or not unrated["drift"].iloc[-1] or published["drift"].iloc[-1]:
        return
    # The episode reaches back to the oldest session in the window at which drift began.
    began = np.flatnonzero(~unrated["drift"].to_numpy(bool)).max(initial=0) + 1
    first = unrated.index[max(began - fleet.settings.steering.window, 0)]
    rows = np.flatnonzero(rated | (fleet.grade > grades))
    if len(rows := rows[rows >= first]):
        facts = {
            "ratings": plural(int(rated.sum()), "rating"),
            "published": published["mean"].iloc[-1],
            "unrated": unrated["mean"].iloc[-1],
        }
        yield Hit({}, rows, rows, facts=facts, standing=True)


CHECKS = (
    WarningCheck("rated_out_of_drift",
        "Alerts if the heartbeat would show drift without the ratings.",
        Layer.LABELS, fewest=1, sees_withheld=True, rules=(Rule(
            _rated, _hidden_drift,
            "Only ratings keep the heartbeat out of drift. With its {ratings} the heartbeat is "
            "{published:.3f}; unrated, it would be {unrated:.3f} and in drift.",
            "Check that the ratings are yours, since an agent can run `trimtab rate` too. "
            "ratings.jsonl in the state folder says when each was given, and "
            "`trimtab rate ID none` withdraws one."),)),
)  # fmt: skip
