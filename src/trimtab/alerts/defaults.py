"""A number that stands in for a verdict which never came."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import Fleet, Mask
from trimtab.alerts.search import bunches, sessions_in, sharpen
from trimtab.alerts.statistics import commonest, excess_evidence

_USUALLY_JUDGED = 0.8


@check
def default_grades(fleet: Fleet) -> Iterator[Finding]:
    """One exact grade appears just where the judge's score is missing."""
    unjudged = np.isnan(fleet.column("judge_score"))
    among = fleet.recorded & fleet.graded & fleet.may_have_shipped & ~fleet.failed
    at_floor = fleet.base <= fleet.settings.alerts.floor
    for band in (at_floor, ~at_floor):
        for rows in bunches(fleet, _defaulted(fleet, among & band, unjudged)):
            if len(rows) < 2:
                continue
            subject = sharpen(fleet, {}, rows)
            yield Finding(
                "measurement",
                subject,
                rows,
                f"{len(rows):,} {sessions_in(subject)} got {fleet.base[rows[0]]:.2f} and no "
                "verdict, in a fleet that is usually judged. That looks like a default for a "
                "judge that failed.",
                "Check the judge's quota, record no grade when it fails, and regrade these.",
                set_aside=True,
            )


def _defaulted(fleet: Fleet, among: Mask, unjudged: Mask) -> Mask:
    suspects = among & unjudged & fleet.unexplained
    if not suspects.any():
        return suspects
    value, share = commonest(fleet.base[suspects])
    alike = among & (fleet.base.round(3) == value)
    suspects &= alike
    others = unjudged[fleet.graded & fleet.unexplained & ~suspects]
    if not len(others) or 1 - others.mean() < _USUALLY_JUDGED or unjudged[alike].mean() < 2 / 3:
        return np.zeros(fleet.size, dtype=bool)
    # At the floor two are enough. Higher up, it may be chance, or a lane that is never judged.
    is_default = value <= fleet.settings.alerts.floor or (
        share >= 0.5
        and fleet.category.distinct(np.flatnonzero(suspects)) > 1
        and not (value == fleet.settings.grading.restraint and fleet.may_rest[suspects].all())
        and excess_evidence(unjudged[alike], others) >= fleet.settings.alerts.evidence
    )
    return suspects & bool(is_default)
