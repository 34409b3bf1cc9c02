"""Sessions that seem to have done nothing, by one account but not by another."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import EVERY_SLICE, FLEET, WORK, Fleet
from trimtab.alerts.search import Cluster, clusters, reach_of, sessions_in
from trimtab.core.taxonomy import NOOP

_RATES = (0.03, 0.25)


@check
def false_noops(fleet: Fleet) -> Iterator[Finding]:
    """Sessions labelled as doing nothing list deliverables, or are graded as real work."""
    noop = fleet.outcome.among(NOOP) | fleet.category.among(NOOP)
    action = "Check how output is attributed to a session, above all when sessions overlap."
    listed = noop & (fleet.deliverables > 0)
    for cluster in clusters(fleet, listed, fleet.sound, EVERY_SLICE, _RATES):
        message = f"{cluster.tally} are labelled noop, yet list deliverables."
        yield Finding(
            "measurement", cluster.subject, cluster.flagged, message, action, set_aside=True
        )

    # Where finding nothing is a sound result, a good grade for it proves nothing by itself.
    should_ship = ~fleet.may_rest & ~fleet.kind.among("restraint", "bookkeeping") & ~listed
    as_work = noop & (fleet.base > fleet.settings.grading.small_output)
    for cluster in clusters(fleet, as_work, should_ship, WORK, _RATES):
        doubtful = noop & ~listed & (fleet.base > fleet.settings.grading.restraint)
        yield Finding(
            "measurement",
            cluster.subject,
            np.union1d(cluster.flagged, np.flatnonzero(doubtful & reach_of(fleet, cluster))),
            f"{cluster.tally} that should ship are labelled noop, yet graded as work, at up to "
            f"{fleet.base[cluster.flagged].max():.2f}.",
            action,
            set_aside=True,
        )


@check
def inverted_grades(fleet: Fleet) -> Iterator[Finding]:
    """Sessions with no output are graded above sessions with output."""
    threshold = fleet.settings.steering.threshold

    def output_mean(cluster: Cluster) -> float:
        grades = fleet.base[reach_of(fleet, cluster) & (fleet.deliverables > 0)]
        return float(grades.mean()) if len(grades) >= len(cluster.flagged) / 2 else 1.0

    def is_inverted(cluster: Cluster) -> bool:
        return output_mean(cluster) < min(threshold, fleet.base[cluster.span].mean() - 0.2)

    high, among = fleet.base >= threshold, fleet.empty & fleet.recorded
    for cluster in clusters(fleet, high, among, WORK, (0.1, 0.9), is_inverted):
        # Empty sessions are few, so they mark the edges only roughly.
        around = fleet.during(cluster.span, margin=fleet.settings.steering.lane_window)
        near = around & fleet.matching(cluster.subject) & fleet.recorded & fleet.unexplained
        contrary = np.where(fleet.deliverables > 0, fleet.base < threshold, fleet.empty & high)
        found = clusters(fleet, contrary, near, FLEET, (0.25, 0.75))
        spans = [np.flatnonzero(reach_of(fleet, cluster)), *(other.span for other in found)]
        yield Finding(
            "measurement",
            cluster.subject,
            np.unique(np.concatenate(spans)),
            f"Grades run the wrong way: {sessions_in(cluster.subject)} with no output average "
            f"{fleet.base[cluster.span].mean():.2f}, those with output {output_mean(cluster):.2f}.",
            "Check whether a penalty, in which high is bad, is being saved as the grade.",
            set_aside=True,
        )


@check
def unearned_grades(fleet: Fleet) -> Iterator[Finding]:
    """Sessions that failed, or only kept their own books, are graded as good work."""
    flags = fleet.empty & fleet.recorded & (fleet.base >= fleet.settings.steering.threshold)
    for cluster in clusters(fleet, flags, fleet.graded, EVERY_SLICE, _RATES):
        rows = cluster.flagged
        books = int(fleet.kind.among("bookkeeping")[rows].sum())
        what = "only bookkeeping" if books > len(rows) / 2 else "no output"
        yield Finding(
            "measurement",
            cluster.subject,
            rows,
            f"{cluster.tally} show {what}, yet average {fleet.base[rows].mean():.2f}.",
            "Check that the grader sees failures, and ignores journal and state commits.",
            set_aside=True,
        )
