"""Tests whether other measures confirm a change in grades.

A witness is such a measure: the judge's score, the amount of output or the rate of tool errors. A
hit is a group of sessions that a detector found. In names here, a lane is a category.
"""

import numpy as np

from trimtab.alerts.check import Hit
from trimtab.alerts.fleet import Fleet
from trimtab.alerts.statistics import Comparison, Rows, Values, mean, spread

SEEN_FROM = 1 / 3
"""A witness confirms a gap in grades if it shows this share of it. Its range may be narrower."""
_LESS_OUTPUT, _MANY_FAILURES = 0.2, 0.3
_VARIED_OUTPUT, _VARIED_MARKS = 0.7, 0.05
_FEWEST_LANES, _NEARLY_ALL = 3, 0.75


def change(fleet: Fleet, values: Values, hit: Hit) -> Comparison:
    """Compare the hit's sessions with its control sessions, weighted to the same categories."""
    return fleet.compare(values, hit.control, hit.span)


def is_corroborated(fleet: Fleet, hit: Hit) -> bool:
    """Whether anything but the grader saw the gap between the hit and its control."""
    gap = change(fleet, fleet.base, hit).fall
    errors = fleet.column("tool_failures") / np.maximum(fleet.calls, 1)
    signs = (fleet.witness, fleet.column("evidence_grade"), -errors)
    output = change(fleet, np.sign(gap) * fleet.deliverables, hit)
    return output.fell_by(_LESS_OUTPUT * abs(output.was)) or any(
        change(fleet, np.sign(gap) * sign, hit).fell_by(SEEN_FROM * abs(gap)) for sign in signs
    )


def spans_lanes(fleet: Fleet, values: Values, hit: Hit) -> bool:
    """Whether `values` moved in nearly every category, which real changes in work seldom do."""
    codes, gap = fleet.lane, change(fleet, values, hit).fall
    moved = [
        fleet.compare(values, hit.control, hit.span[codes[hit.span] == lane]).fall / gap > SEEN_FROM
        for lane in np.flatnonzero(np.bincount(codes[hit.span]) >= _FEWEST_LANES)
        if gap
    ]
    return len(moved) >= _FEWEST_LANES and mean(np.array(moved)) >= _NEARLY_ALL


def work_varies(fleet: Fleet, marks: Values, rows: Rows) -> bool:
    """Whether these sessions differ in output, `marks` or kind, and so should not score alike."""
    return (
        spread(fleet.deliverables[rows]) >= _VARIED_OUTPUT
        or spread(marks[rows]) >= _VARIED_MARKS
        or len(fleet.labels("kind")[rows].unique()) > 1
    )


def stretch(fleet: Fleet, hit: Hit) -> Rows:
    """All of the group's graded sessions during the hit, except failures if there are many.

    If only the examined sessions were withheld, the group's idle sessions and few failures would be
    all that counted towards the advice.
    """
    whole = fleet.graded & fleet.trusted & fleet.matching(hit.subject) & fleet.during(hit.span)
    if mean(fleet.failed[whole]) > _MANY_FAILURES:
        whole &= ~fleet.failed
    return np.flatnonzero(whole | fleet.mask(hit.span))


def stretch_if_most(fleet: Fleet, hit: Hit) -> Rows:
    return stretch(fleet, hit) if hit.share >= _NEARLY_ALL else hit.flagged
