"""Uses Trimtab's own judge to settle a dispute: an alert whose grades may or may not be wrong.

The judge scores some disputed sessions and some control sessions. If its scores show the gap that
the grades show, the change is real. If they clearly do not, the grader is at fault.
"""

from enum import Enum, auto
from itertools import chain, zip_longest

import numpy as np

from trimtab.alerts.check import Finding
from trimtab.alerts.fleet import Fleet
from trimtab.alerts.statistics import SURE, Rows
from trimtab.alerts.witnesses import SEEN_FROM

_FIRST_SAMPLE, _FULL_SAMPLE, _FEWEST = 12, 36, 8
"""Sample sizes, in verdicts for each side (disputed and control)."""
_LEAST_GAP = 0.1
"""The smallest gap in grades that can be settled. These samples cannot rule out a smaller one."""


class Ruling(Enum):
    REAL = auto()
    GRADER = auto()
    OPEN = auto()


def settle(fleet: Fleet, finding: Finding) -> Ruling:
    judged = fleet.own_verdict & ~np.isnan(fleet.witness)
    rows, control = (side[judged[side]] for side in _sides(fleet, finding))
    if min(len(rows), len(control)) < _FEWEST:
        return Ruling.OPEN
    gap = fleet.compare(fleet.grade, control, rows).fall
    seen = fleet.compare(np.sign(gap) * fleet.score, control, rows)
    if abs(gap) < _LEAST_GAP:
        return Ruling.OPEN
    if seen.fell_by(SEEN_FROM * abs(gap)):
        return Ruling.REAL
    # Blame the grader only if even the upper bound of the judge's gap is well below the grades'.
    at_most = seen.fall + SURE * seen.error
    is_refuted = seen.fall < SEEN_FROM * abs(gap) and at_most < (1 - SEEN_FROM) * abs(gap)
    return Ruling.GRADER if is_refuted else Ruling.OPEN


def sample(fleet: Fleet, finding: Finding) -> list[str]:
    """The ids of the sessions still to be judged, alternating between disputed and control."""
    rows, control = _sides(fleet, finding)
    if not abs(fleet.compare(fleet.grade, control, rows).fall) >= _LEAST_GAP:
        return []
    scored = fleet.own_verdict & ~np.isnan(fleet.column("judge_score"))
    has_begun = min(scored[rows].sum(), scored[control].sum()) >= _FIRST_SAMPLE
    size = _FULL_SAMPLE if has_begun else _FIRST_SAMPLE
    wanted = (
        side[~fleet.own_verdict[side]][::-1][: max(size - scored[side].sum(), 0)].tolist()
        for side in (rows, control)
    )
    return [fleet.sessions[row].id for row in chain(*zip_longest(*wanted)) if row is not None]


def _sides(fleet: Fleet, finding: Finding) -> tuple[Rows, Rows]:
    """The disputed sessions, and the control sessions to compare them with.

    The control is the group's earlier work. If there is too little, it is other work in the same
    categories, or failing that, all other work.
    """
    work = fleet.trusted & ~np.isnan(fleet.base) & ~fleet.rested
    others = work & ~fleet.mask(finding.rows)
    subject = {key: name for key, name in finding.hit.subject.items() if key != "judge"}
    earlier = others & fleet.matching(subject) & (np.arange(fleet.size) < finding.rows[0])
    choices = earlier, others & fleet.in_lanes_of(finding.rows)
    control = next((choice for choice in choices if choice.sum() >= _FULL_SAMPLE), others)
    return finding.rows[work[finding.rows]], np.flatnonzero(control)
