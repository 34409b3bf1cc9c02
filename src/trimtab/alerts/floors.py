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
_REGRADE = "Read a few with `trimtab explain ID`, mend what the grader misses, and regrade them."


@check
def output_at_floor(fleet: Fleet) -> Iterator[Finding]:
    """Sessions with real output, or recorded as productive, get the grade for doing nothing."""
    floor = _at_floor(fleet)
    doubted = floor & _unopposed(fleet)
    output = (fleet.deliverables > 0) & fleet.recorded
    fallbacks = [r for r in bunches(fleet, _is_fallback(fleet, doubted & output)) if len(r) > 1]
    yield from (_fallback(fleet, rows) for rows in fallbacks)

    def is_misread(cluster: Cluster) -> bool:
        usual = fleet.deliverables[output & ~floor]
        shrank = len(usual) and fleet.deliverables[cluster.flagged].mean() < usual.mean() / 3
        return not shrank and _is_pile(fleet, cluster, floor, output)

    among = output.copy()
    for rows in fallbacks:
        among[rows] = False
    for cluster in clusters(fleet, doubted, among, EVERY_SLICE, _OUTPUT_RATES, is_misread):
        rows = cluster.flagged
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
        )

    flags = blank & _unopposed(fleet)
    for cluster in clusters(fleet, flags, among, [("harness",)], _HARNESS_RATES, stands_out):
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


def _fallback(fleet: Fleet, rows: Rows) -> Finding:
    subject = sharpen(fleet, {}, rows)
    return Finding(
        "measurement",
        subject,
        rows,
        f"{len(rows):,} {sessions_in(subject)} with real output got {fleet.base[rows[0]]:.2f} and "
        "no verdict, in a fleet that is usually judged. That looks like a default for a judge "
        "that failed.",
        "Check the judge's quota, record no grade when it fails, and regrade these.",
        set_aside=True,
    )


def _is_fallback(fleet: Fleet, doubted: Mask) -> Mask:
    """Two are enough: the lowest grade, exactly, and just where the verdict is missing."""
    unjudged = np.isnan(fleet.column("judge_score"))
    suspects = doubted & unjudged & fleet.unexplained & (fleet.base <= fleet.settings.alerts.floor)
    others = unjudged[fleet.graded & ~suspects]
    if suspects.sum() < 2 or not len(others) or others.mean() > 0.2:
        return np.zeros(fleet.size, dtype=bool)
    value, _ = commonest(fleet.base[suspects])
    suspects &= fleet.base.round(3) == value
    judged_alike = (fleet.base.round(3) == value) & doubted & ~unjudged
    return suspects & bool(suspects.sum() >= max(2, 2 * judged_alike.sum()))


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
