"""Differences in grades that nothing else about the work bears out."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import EVERY_SLICE, Fleet, Mask, Rows, Values
from trimtab.alerts.search import NARROWING_COST, sessions_in, sharpen
from trimtab.alerts.statistics import difference_evidence, known

LEAST_GAP = 0.18
"""A smaller difference at level output may be real: errors and retries can cost this much."""

_TRACKS = 0.3
_FEWEST, _FEWEST_TO_TRACK = 10, 30
_LEVEL_OUTPUT = 0.8


@check
def undergraded_output(fleet: Fleet) -> Iterator[Finding]:
    """One slice is graded far below the rest of the fleet, for as much output."""
    # A judge may rightly find some output worthless, however much there is.
    among = shipped(fleet) & ~fleet.score_is_grade
    found = []
    for part in fleet.slices(EVERY_SLICE, among):
        # Where finding nothing is a result, output says too little to compare lanes by.
        is_lane = "category" in part.subject
        if len(part.rows) < _FEWEST or (is_lane and fleet.may_rest[part.rows[0]]):
            continue
        others = among & ~fleet.mask(part.rows) & fleet.during(part.rows, margin=_FEWEST_TO_TRACK)
        if not is_lane:
            others &= fleet.category.like(part.rows)
        rest = np.flatnonzero(others)
        evidence = difference_evidence(fleet.base[part.rows], fleet.base[rest])
        if (
            evidence >= 2 * fleet.settings.alerts.evidence
            and fleet.base[part.rows].mean() < fleet.settings.steering.threshold
            and output_contradicts(fleet, part.rows, rest, rest)
        ):
            found.append((evidence - NARROWING_COST * len(part.subject), part, rest))
    taken = np.zeros(fleet.size, dtype=bool)
    for _, part, rest in sorted(found, key=lambda item: -item[0]):
        if taken[part.rows].mean() > 0.2:
            continue
        taken[part.rows] = True
        subject = sharpen(fleet, part.subject, part.rows)
        yield Finding(
            "measurement",
            subject,
            part.rows,
            f"{len(part.rows):,} {sessions_in(subject)} with output average "
            f"{fleet.base[part.rows].mean():.2f}, for {fleet.deliverables[part.rows].mean():.1f} "
            f"deliverables each. Elsewhere grades follow the output, and "
            f"{fleet.deliverables[rest].mean():.1f} earn {fleet.base[rest].mean():.2f}.",
            "Read a few with `trimtab explain ID`, and look for output that the grader misses.",
            set_aside=True,
        )


def shipped(fleet: Fleet) -> Mask:
    """Sessions with output whose grade is someone else's, and not yet in doubt."""
    sound = fleet.recorded & fleet.graded & fleet.unexplained & ~fleet.failed
    return sound & (fleet.deliverables > 0)


def output_contradicts(fleet: Fleet, lower: Rows, higher: Rows, usual: Rows) -> bool:
    """Whether the `lower` graded sessions did as well as the `higher`, by every other sign.

    Output is a witness only where grades follow it in the `usual` sessions. Another grader may
    be weighing what no count shows.
    """
    gap = fleet.base[higher].mean() - fleet.base[lower].mean()
    if gap < LEAST_GAP:
        return False
    score = fleet.independent_score
    errors = fleet.column("tool_failures") / np.maximum(fleet.column("tool_calls"), 1)
    evidence = fleet.column("evidence_grade")
    return bool(
        fleet.deliverables[lower].mean() >= _LEVEL_OUTPUT * fleet.deliverables[higher].mean()
        and all(_lead(sign, higher, lower) < gap / 3 for sign in (evidence, score, -errors))
        and any(_tracks(fleet.base[usual], sign[usual]) for sign in (evidence, fleet.deliverables))
    )


def spans_lanes(fleet: Fleet, values: Values, lower: Rows, higher: Rows) -> bool:
    """Whether `values` differ in nearly every lane. Work seldom goes wrong in all at once."""
    codes, gap = fleet.category.codes, _lead(values, higher, lower)
    lanes = [
        _lead(values, higher[codes[higher] == code], lower[codes[lower] == code]) >= gap / 2
        for code in np.flatnonzero(np.bincount(codes[lower]) >= 3).tolist()
    ]
    return len(lanes) >= 3 and sum(lanes) >= 0.75 * len(lanes)


def _lead(values: Values, one: Rows, other: Rows) -> float:
    first, second = known(values[one]), known(values[other])
    return float(first.mean() - second.mean()) if len(first) and len(second) else 0.0


def _tracks(grades: Values, output: Values) -> bool:
    if len(grades) < _FEWEST_TO_TRACK or not min(np.ptp(grades), np.ptp(output)) > 0:
        return False
    correlation = np.corrcoef(grades, output)[0, 1]
    return bool(correlation >= max(_TRACKS, 3.5 / np.sqrt(len(grades))))
