"""Scores from different judges, or different rubrics, are on different scales."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import UNNAMED, Fleet, Rows, Slice, Values
from trimtab.alerts.statistics import difference_evidence, known

_ESTABLISHED_FROM = 8
_LEAST_SHARE_OF_BUSIEST = 0.1


@check
def judge_changed(fleet: Fleet) -> Iterator[Finding]:
    """The judge or its rubric changed, and the scores may have stepped with it."""
    # A record that names its judge but keeps no score has only its grade to show for it.
    named = fleet.unexplained & fleet.recorded & fleet.graded
    scored = ~np.isnan(fleet.column("judge_score"))
    only_named = named & ~fleet.judge.like(np.flatnonzero(scored))
    judges = fleet.slices([("judge",)], only_named | (fleet.unexplained & ~np.isnan(fleet.score)))
    judges = [judge for judge in judges if len(judge.rows) >= _ESTABLISHED_FROM]
    if len(judges) < 2:
        return
    baseline = _baseline(fleet, judges)
    for judge in judges:
        if judge is not baseline and judge.rows[-1] > baseline.rows[0]:
            yield from _compare(fleet, judge, baseline)


def _baseline(fleet: Fleet, judges: list[Slice]) -> Slice:
    """The middle one of the first judges, until one that has taken over from it is accepted."""
    established = min(judge.rows[_ESTABLISHED_FROM - 1] for judge in judges)
    busiest = max((j for j in judges if j.rows[0] <= established), key=lambda j: len(j.rows))
    joined_by = min(established + fleet.settings.steering.lane_window, busiest.rows[-1])
    alongside = [
        judge
        for judge in judges
        if judge.rows[0] <= joined_by
        and judge.rows[-1] >= np.median(busiest.rows)
        and len(judge.rows) >= _LEAST_SHARE_OF_BUSIEST * len(busiest.rows)
    ]
    alongside.sort(key=lambda j: _step(fleet, _scale(fleet, j, busiest), j.rows, busiest.rows)[0])
    middle = alongside[(len(alongside) - 1) // 2 : len(alongside) // 2 + 1]
    # Of two, the busier steers, unless the other contradicts the drift that it alone would cause.
    values, threshold = _scale(fleet, *middle), fleet.settings.steering.threshold
    baseline = max(middle, key=lambda j: (np.nansum(values[j.rows] - threshold) >= 0, len(j.rows)))
    for acceptance in fleet.accepted:
        for judge in judges:
            took_over = np.median(judge.rows) > baseline.rows[-1]
            if took_over and acceptance.concerns("judge_changed", judge.subject):
                baseline = judge
    return baseline


def _compare(fleet: Fleet, judge: Slice, baseline: Slice) -> Iterator[Finding]:
    name, old_name = judge.subject["judge"], baseline.subject["judge"]
    rows = judge.rows
    values = _scale(fleet, judge, baseline)
    step, evidence = _step(fleet, values, rows, baseline.rows)
    alerts = fleet.settings.alerts
    # One comparison for each judge, at a known moment, needs less evidence than a search does.
    if abs(step) >= alerts.min_shift and evidence >= 0.7 * alerts.evidence:
        grade_step, grade_evidence = _step(fleet, fleet.grade, rows, baseline.rows)
        follows = grade_step / step >= 0.25 and grade_evidence >= 0.3 * alerts.evidence
        moves_grades = follows or fleet.score_in_grade[rows].mean() > 0.5
        yield Finding(
            "measurement",
            judge.subject,
            rows,
            f"Judge {name} averages {known(values[rows]).mean():.2f} over {len(rows):,} "
            f"sessions, and {old_name} {known(values[baseline.rows]).mean():.2f} over "
            f"{len(baseline.rows):,}. Their scores cannot be pooled"
            + (", nor can the grades." if moves_grades else "."),
            "Keep to one judge, or score the history again with the new one.",
            set_aside=bool(moves_grades),
            voids_scores=True,
        )
    elif rows[0] > baseline.rows[-1] and UNNAMED not in (name, old_name):
        yield Finding(
            "measurement",
            judge.subject,
            rows[:_ESTABLISHED_FROM],
            f"The judge changed from {old_name} to {name}. So far its scores show no step.",
            "Nothing yet: a step would be reported.",
        )


def _scale(fleet: Fleet, *judges: Slice) -> Values:
    """What to compare these judges by: their scores, or the grades if one has left none."""
    lacks_scores = any(np.isnan(fleet.score[judge.rows]).all() for judge in judges)
    return fleet.grade if lacks_scores else fleet.score


def _step(fleet: Fleet, values: Values, rows: Rows, baseline: Rows) -> tuple[float, float]:
    """How far `rows` lie from `baseline` in the same categories, and the evidence for it."""
    rows, baseline = rows[~np.isnan(values[rows])], baseline[~np.isnan(values[baseline])]
    if not len(rows) or not len(baseline):
        return 0.0, 0.0
    both = np.r_[rows, baseline]
    codes = fleet.category.codes
    counts = np.bincount(codes[both], minlength=codes.max() + 1)
    means = np.bincount(codes[both], values[both], len(counts)) / np.maximum(counts, 1)
    residuals = values - means[codes]
    step = float(residuals[rows].mean() - residuals[baseline].mean())
    return step, difference_evidence(residuals[rows], residuals[baseline])
