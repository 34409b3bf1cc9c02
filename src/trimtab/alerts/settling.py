"""Settles a dispute by Trimtab's own judge: does it see the gap that the grades show?"""

from enum import Enum, auto
from itertools import chain, zip_longest

import numpy as np

from trimtab.alerts.check import Finding
from trimtab.alerts.fleet import Fleet
from trimtab.alerts.statistics import SURE, Rows
from trimtab.alerts.witnesses import SEEN_FROM

_FIRST_SAMPLE, _FULL_SAMPLE, _FEWEST = 12, 36, 8
"""Verdicts on each side."""
_LEAST_GAP = 0.1
"""No sample of that size could show that a smaller gap is not there."""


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
    # Withholding needs more: even at its most, the judge saw clearly less than the grades did.
    at_most = seen.fall + SURE * seen.error
    is_refuted = seen.fall < SEEN_FROM * abs(gap) and at_most < (1 - SEEN_FROM) * abs(gap)
    return Ruling.GRADER if is_refuted else Ruling.OPEN


def sample(fleet: Fleet, finding: Finding) -> list[str]:
    """The sessions whose verdicts are still wanted, taken from each side in turn."""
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
    """The disputed work, and its control: its own past, else its lanes, else all other work."""
    work = fleet.trusted & ~np.isnan(fleet.base) & ~fleet.rested
    others = work & ~fleet.mask(finding.rows)
    subject = {key: name for key, name in finding.hit.subject.items() if key != "judge"}
    earlier = others & fleet.matching(subject) & (np.arange(fleet.size) < finding.rows[0])
    choices = earlier, others & fleet.in_lanes_of(finding.rows)
    control = next((choice for choice in choices if choice.sum() >= _FULL_SAMPLE), others)
    return finding.rows[work[finding.rows]], np.flatnonzero(control)
