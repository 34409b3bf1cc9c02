"""The judge against the grade and the evidence."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import WORK, Fleet, Mask, Rows, Values
from trimtab.alerts.search import Cluster, bunches, clusters, sharpen
from trimtab.alerts.statistics import episodes, known
from trimtab.core.text import plural

_RATES = (0.15, 0.75)
_GLOWING = 0.9
_PATCHY_RATES = (0.04, 0.25)
_FEWEST = 15
_EDGE = 3


@check
def judge_disagrees(fleet: Fleet) -> Iterator[Finding]:
    """In one slice, the grade and the judge keep telling opposite stories."""
    settings = fleet.settings
    gap = fleet.score - fleet.base
    among = ~np.isnan(gap) & ~fleet.rested & ~fleet.kind.among("bookkeeping") & ~fleet.failed
    groupings = (*WORK, ("duration",), ("judge",))

    def is_wide(cluster: Cluster) -> bool:
        return bool(abs(gap[cluster.span].mean()) >= settings.alerts.judge_gap)

    def compared(cluster: Cluster, rows: Rows) -> str:
        return (
            f"{cluster.tally} have a grade far from the judge's score. Grades average "
            f"{fleet.base[rows].mean():.2f}, scores {fleet.score[rows].mean():.2f}."
        )

    undergraded = (gap >= settings.alerts.judge_gap) & (fleet.base <= settings.grading.small_output)
    output = among & (fleet.deliverables > 0)

    def missed(cluster: Cluster, rows: Rows, compared_rows: Rows) -> Finding:
        output[rows] = False
        return Finding(
            "measurement",
            cluster.subject,
            rows,
            f"{compared(cluster, compared_rows)} The grader may be missing work that the "
            "judge can see.",
            "Read a few with `trimtab explain ID`, and mend whichever of the two is wrong.",
            set_aside=True,
        )

    def stands_apart(cluster: Cluster) -> bool:
        """The two agree on the rest, so these are not the tail of a loose relation."""
        rest = np.setdiff1d(cluster.span, cluster.flagged)
        return bool(
            min(len(cluster.flagged), len(rest)) >= _FEWEST
            and cluster.share >= _PATCHY_RATES[1] * 0.8
            and gap[rest].mean() < settings.alerts.judge_gap / 3
            and fleet.base[rest].mean() >= settings.steering.threshold
        )

    for cluster in clusters(fleet, undergraded, among, groupings, _RATES, is_wide):
        yield missed(cluster, _whole_stretch(fleet, cluster, gap, among), cluster.span)
    for cluster in clusters(fleet, undergraded, output, groupings, _PATCHY_RATES, stands_apart):
        yield missed(cluster, cluster.flagged, cluster.flagged)
    underscored = (-gap >= settings.alerts.judge_gap) & (fleet.score <= settings.grading.restraint)
    for cluster in clusters(fleet, underscored, among, groupings, _RATES, is_wide):
        shipped = (fleet.deliverables[cluster.span] > 0).mean() > 0.5
        yield Finding(
            "measurement",
            cluster.subject,
            cluster.span,
            f"{compared(cluster, cluster.span)} Either the judge is failing, or the grader "
            "rewards busywork.",
            "Read the judge's reasons with `trimtab explain ID`, and mend whichever is wrong.",
            # A judge that looks and finds the work poor is there to steer. One that gives 0 is not.
            set_aside=bool(
                shipped
                and fleet.score_in_grade[cluster.span].mean() > 0.5
                and fleet.score[cluster.flagged].max() <= settings.grading.dead
            ),
        )


@check
def unfounded_verdict(fleet: Fleet) -> Iterator[Finding]:
    """The judge gave top marks to a session that shows no output, as if talked into it."""
    empty = fleet.empty & fleet.unexplained
    glowing = empty & (fleet.score >= _GLOWING)
    others = known(fleet.score[empty & ~glowing])
    if len(others) >= 5 and others.mean() + 3 * others.std() > _GLOWING:
        glowing &= fleet.score >= min(others.mean() + 3.5 * others.std(), 1.0)
        glowing &= others.mean() < fleet.settings.steering.threshold  # Or it is kind to all.
    for rows in bunches(fleet, glowing):
        yield Finding(
            "measurement",
            sharpen(fleet, {}, rows),
            rows,
            f"The judge gave {fleet.score[rows].min():.2f} or more to "
            f"{plural(len(rows), 'session')} with no output.",
            "Read each with `trimtab explain ID`: its text may be instructing the judge.",
            set_aside=bool(fleet.score_in_grade[rows].any()),
            voids_scores=True,
        )


def _whole_stretch(fleet: Fleet, cluster: Cluster, gap: Values, among: Mask) -> Rows:
    """The cluster with its edges: a gap that hovers about the limit is flagged only in patches."""
    rows = np.flatnonzero(among & fleet.unexplained & fleet.matching(cluster.subject))
    depth = gap[cluster.span].mean()
    stretches = (rows[e.start : e.stop] for e in episodes(gap[rows] / depth - 0.5, _EDGE))
    touching = [stretch for stretch in stretches if np.isin(stretch, cluster.span).any()]
    return np.unique(np.concatenate((cluster.span, *touching)))
