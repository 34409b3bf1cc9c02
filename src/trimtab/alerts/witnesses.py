"""What else is known of a hit's sessions, besides their grades."""

import numpy as np

from trimtab.alerts.check import Hit
from trimtab.alerts.fleet import Fleet
from trimtab.alerts.statistics import Comparison, Rows, Values, mean, spread

SEEN_FROM = 1 / 3
"""The share of a gap in grades that a witness must see. It may use less of the scale."""
_LESS_OUTPUT, _MANY_FAILURES = 0.2, 0.3
_VARIED_OUTPUT, _VARIED_MARKS = 0.7, 0.05
_FEWEST_LANES, _NEARLY_ALL = 3, 0.75


def change(fleet: Fleet, values: Values, hit: Hit) -> Comparison:
    """The hit's sessions against its control, lane for lane."""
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
    """Whether `values` moved in nearly every lane. Work seldom changes in all at once."""
    codes, gap = fleet.lane, change(fleet, values, hit).fall
    moved = [
        fleet.compare(values, hit.control, hit.span[codes[hit.span] == lane]).fall / gap > SEEN_FROM
        for lane in np.flatnonzero(np.bincount(codes[hit.span]) >= _FEWEST_LANES)
        if gap
    ]
    return len(moved) >= _FEWEST_LANES and mean(np.array(moved)) >= _NEARLY_ALL


def work_varies(fleet: Fleet, marks: Values, rows: Rows) -> bool:
    """The same work may well get the same mark, so sameness is a fault only where it differs."""
    return (
        spread(fleet.deliverables[rows]) >= _VARIED_OUTPUT
        or spread(marks[rows]) >= _VARIED_MARKS
        or len(fleet.labels("kind")[rows].unique()) > 1
    )


def stretch(fleet: Fleet, hit: Hit) -> Rows:
    """The whole slice during the hit. Otherwise its scans and few failures alone would steer."""
    whole = fleet.graded & fleet.trusted & fleet.matching(hit.subject) & fleet.during(hit.span)
    if mean(fleet.failed[whole]) > _MANY_FAILURES:
        whole &= ~fleet.failed
    return np.flatnonzero(whole | fleet.mask(hit.span))


def stretch_if_most(fleet: Fleet, hit: Hit) -> Rows:
    return stretch(fleet, hit) if hit.share >= _NEARLY_ALL else hit.flagged
