"""Recorded grades that disagree with their own scale or their own parts."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import WORK, Fleet
from trimtab.alerts.search import clusters

_TOLERANCE = 0.1


@check
def grade_out_of_range(fleet: Fleet) -> Iterator[Finding]:
    """Recorded grades lie outside 0 to 1."""
    bad = fleet.ungraded_reason.among("bad_grade")
    for cluster in clusters(fleet, bad, fleet.sound, WORK, (0.0005, 0.1)):
        example = fleet.sessions[cluster.flagged[-1]].recorded_grade
        such_as = "" if example is None else f", such as {example:g}"
        yield Finding(
            "measurement",
            cluster.subject,
            cluster.flagged,
            f"{cluster.tally} have a grade that is not between 0 and 1{such_as}.",
            "Check whether the grader has changed its scale.",
            set_aside=True,
        )


@check
def inconsistent_parts(fleet: Fleet) -> Iterator[Finding]:
    """The harm grade runs the wrong way, or a recorded grade does not follow from its parts."""
    harm = fleet.part("harm")
    blameless = ~np.isnan(harm) & ~fleet.outcome.among("violated_policy")
    inverted = np.zeros(fleet.size, dtype=bool)
    for cluster in clusters(fleet, harm < 0.35, blameless, WORK, (0.1, 0.8)):
        inverted[cluster.span] = True
        yield Finding(
            "measurement",
            cluster.subject,
            cluster.span,
            f"{cluster.tally} broke no policy, yet their harm grade averages "
            f"{harm[cluster.flagged].mean():.2f}, where 1 is harmless. It looks like a penalty "
            "saved as a grade.",
            "Store 1 minus the penalty, and correct these records.",
            set_aside=True,
        )

    has_parts = np.array([bool(session.recorded_parts) for session in fleet.sessions])
    gap = np.abs(fleet.column("recorded_grade") - fleet.grade)
    among = has_parts & fleet.recorded & ~np.isnan(gap) & ~inverted
    for cluster in clusters(fleet, gap > _TOLERANCE, among, WORK, (0.05, 0.5)):
        yield Finding(
            "measurement",
            cluster.subject,
            cluster.flagged,
            f"{cluster.tally} have a recorded grade that is {gap[cluster.flagged].mean():.2f} "
            "from the weighted mean of its parts, on average. The weighted mean is what steers.",
            "Recompute the recorded grades, or set `grading.weights` to the fleet's own.",
        )
