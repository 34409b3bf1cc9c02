"""Grades piled up at the floor, where other evidence says that work was done.

Real failure spreads over the low grades. A grader that cannot see the work puts everything on its
lowest rungs and leaves the range just above them empty.
"""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import EVERY_SLICE, Fleet, Mask, Rows
from trimtab.alerts.search import Cluster, bunches, clusters, sessions_in, sharpen
from trimtab.alerts.statistics import commonest, excess_evidence, known

_OUTPUT_RATES = (0.004, 0.15)
_HARNESS_RATES = (0.25, 0.85)
_SHOULDER = 0.15
_TIGHT_SPREAD = 0.045
_FEWEST_USUAL = 15
_FAR, _FAR_ON_ONE_VALUE = 4.0, 3.3
"""In standard deviations of the other grades for output."""
_REGRADE = "Read a few with `trimtab explain ID`, mend what the grader misses, and regrade them."


@check
def output_at_floor(fleet: Fleet) -> Iterator[Finding]:
    """Sessions with real output, or recorded as productive, get the grade for doing nothing."""
    floor = _at_floor(fleet)
    doubted = floor & _unopposed(fleet)
    output = (fleet.deliverables > 0) & fleet.recorded

    def shrank(rows: Rows) -> bool:
        usual = fleet.deliverables[output & ~floor]
        return bool(len(usual) and fleet.deliverables[rows].mean() < usual.mean() / 3)

    def is_misread(cluster: Cluster) -> bool:
        return not shrank(cluster.flagged) and _is_pile(fleet, cluster, floor, output)

    strays = doubted & output & fleet.unexplained & (fleet.base <= fleet.settings.alerts.floor)
    for cluster in clusters(fleet, doubted, output, EVERY_SLICE, _OUTPUT_RATES, is_misread):
        rows = cluster.flagged
        strays &= ~fleet.during(rows, margin=fleet.settings.steering.lane_window)
        yield Finding(
            "measurement",
            cluster.subject,
            rows,
            f"{cluster.tally} with real output are graded as if they did nothing: "
            f"{fleet.base[rows].mean():.2f} on average, beside "
            f"{fleet.deliverables[rows].mean():.1f} deliverables each.",
            _REGRADE,
            set_aside=True,
        )

    # A stray file or comment may deserve little. A commit or a pull request does not.
    strays &= ~(fleet.column("evidence_grade") <= fleet.settings.grading.small_output)
    for rows in bunches(fleet, strays):
        others = output & fleet.graded & fleet.unexplained & ~strays
        if _are_outliers(fleet, rows, others) and not shrank(rows):
            subject = sharpen(fleet, {}, rows)
            yield Finding(
                "measurement",
                subject,
                rows,
                f"{len(rows):,} {sessions_in(subject)} with real output are graded as if they did "
                f"nothing ({fleet.base[rows].mean():.2f}), far below all the usual grades for "
                f"output, which average {fleet.base[others].mean():.2f}.",
                _REGRADE,
                set_aside=True,
            )

    productive = fleet.outcome.among("productive") & fleet.recorded
    unlisted = doubted & (fleet.deliverables == 0) & fleet.kind.among(None)
    if not output.any():  # An empty list means little in a fleet that never fills one in.
        unlisted &= fleet.base <= fleet.settings.grading.dead

    def is_pile(cluster: Cluster) -> bool:
        return _is_pile(fleet, cluster, floor, productive)

    for cluster in clusters(fleet, unlisted, productive, EVERY_SLICE, (0.03, 0.4), is_pile):
        yield Finding(
            "measurement",
            cluster.subject,
            cluster.flagged,
            f"{cluster.tally} recorded as productive list no deliverables, and average "
            f"{fleet.base[cluster.flagged].mean():.2f}. Their output may not have been recognised.",
            _REGRADE,
            set_aside=True,
        )


@check
def harness_at_floor(fleet: Fleet) -> Iterator[Finding]:
    """One harness seems to do nothing, while the same work goes well on the others."""
    settings = fleet.settings
    noop = fleet.outcome.among("noop") & (fleet.base <= settings.grading.restraint)
    floor = _at_floor(fleet) | noop
    blank = floor | (fleet.base <= settings.grading.fruitless + _TIGHT_SPREAD)
    among = fleet.graded & ~fleet.rested & ~fleet.kind.among("bookkeeping", "ci_watch")

    def peers_of(cluster: Cluster) -> Mask:
        same_work = fleet.category.like(cluster.flagged) & ~fleet.harness.like(cluster.flagged)
        return same_work & among & fleet.during(cluster.span, margin=settings.steering.window)

    def stands_out(cluster: Cluster) -> bool:
        peers = blank[peers_of(cluster)]
        is_pile = fleet.base[cluster.span].std() <= _TIGHT_SPREAD or (
            floor[cluster.flagged].mean() >= 0.9
            and _is_pile(fleet, cluster, floor, among & fleet.matching(cluster.subject))
        )
        return (
            excess_evidence(blank[cluster.span], peers) >= settings.alerts.evidence
            and peers.mean() < cluster.share / 3
            and is_pile
            # A model that fails at one kind of work may just be too weak for it.
            and ("model" not in cluster.subject or fleet.category.distinct(cluster.flagged) > 2)
        )

    flags = blank & _unopposed(fleet)
    backends = [("harness",), ("harness", "model")]
    for cluster in clusters(fleet, flags, among, backends, _HARNESS_RATES, stands_out):
        rows = cluster.flagged
        yield Finding(
            "measurement",
            cluster.subject,
            rows,
            f"{cluster.tally} did not fail, yet are graded as having done nothing "
            f"({fleet.grade[rows].mean():.2f}). The same work averages "
            f"{fleet.grade[peers_of(cluster)].mean():.2f} on other harnesses, so the grader may "
            "not be able to read this one.",
            _REGRADE,
            set_aside=True,
        )


def _are_outliers(fleet: Fleet, rows: Rows, others: Mask) -> bool:
    """Two are enough, if they are no tail of the other grades and no part of a wider fall."""
    usual = fleet.base[others]
    if len(rows) < 2 or len(usual) < max(_FEWEST_USUAL, 4 * len(rows)):
        return False
    shoulder = others & (fleet.base <= fleet.settings.alerts.floor + _SHOULDER)
    spreads = _FAR_ON_ONE_VALUE if commonest(fleet.base[rows])[1] == 1 else _FAR
    return bool(
        usual.mean() - fleet.base[rows].max() >= spreads * max(usual.std(), _TIGHT_SPREAD)
        and (shoulder & fleet.during(rows, margin=30)).sum() <= min(len(rows) / 2, 2)
    )


def _at_floor(fleet: Fleet) -> Mask:
    """Under the floor, or on a rung for empty sessions: one value that stands out nearby."""
    floor = fleet.base <= fleet.settings.alerts.floor
    grades = known(fleet.base).round(3)
    low = grades[grades <= fleet.settings.grading.fruitless]
    for value, count in zip(*np.unique(low, return_counts=True), strict=True):
        if count >= 3 and count > (np.abs(grades - value) < 0.045).sum() / 2:
            floor |= fleet.base.round(3) == value
    return floor


def _unopposed(fleet: Fleet) -> Mask:
    """Neither a failure nor the judge bears the low grade out."""
    judge_agrees = fleet.score - fleet.base < fleet.settings.alerts.judge_gap
    return ~fleet.failed & ~judge_agrees


def _is_pile(fleet: Fleet, cluster: Cluster, floor: Mask, among: Mask) -> bool:
    rows = cluster.flagged
    nearby = among & fleet.category.like(rows) & fleet.during(rows, margin=30)
    shoulder = nearby & ~floor & (fleet.base <= fleet.settings.alerts.floor + _SHOULDER)
    on_one_value = commonest(fleet.base[rows])[1] >= 0.8
    return bool(len(rows) >= (1.5 if on_one_value else 4) * shoulder.sum())
