"""Scores from different judges, or different rubrics, are on different scales."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import FLEET, Fleet, Rows, Slice, Values
from trimtab.alerts.levels import comparable, falls, like_for_like
from trimtab.alerts.statistics import difference_evidence

_ESTABLISHED_FROM = 8
_UNNAMED_STEP = 0.08


@check
def judge_changed(fleet: Fleet) -> Iterator[Finding]:
    """The judge or its rubric changed, and the scores may have stepped with it."""
    judges = fleet.slices([("judge",)], fleet.unexplained & ~np.isnan(fleet.score))
    judges = [judge for judge in judges if len(judge.rows) >= _ESTABLISHED_FROM]
    if len(judges) < 2:
        return
    baseline = _baseline(fleet, judges)
    for judge in judges:
        if judge is not baseline and judge.rows[-1] > baseline.rows[0]:
            yield from _compare(fleet, judge, baseline)


@check
def judge_stepped(fleet: Fleet) -> Iterator[Finding]:
    """One judge's scores stepped up or down while the grades stayed level."""
    among = comparable(fleet, "judge_stepped") & ~np.isnan(fleet.score) & ~fleet.score_is_grade
    alerts = fleet.settings.alerts
    for sign, verb in ((1, "fell"), (-1, "rose")):
        for step in falls(fleet, sign * fleet.score, among, FLEET, alerts.evidence, ("judge",)):
            before, after = like_for_like(fleet, fleet.base, step.before, step.rows)
            if step.size >= _UNNAMED_STEP and abs(after - before) < step.size / 3:
                yield Finding(
                    "measurement",
                    step.subject,
                    step.rows,
                    f"The judge's scores {verb} from {sign * step.was:.2f} to "
                    f"{sign * step.now:.2f} over the last {len(step.rows):,} sessions, while "
                    f"grades for the same work stayed near {after:.2f}.",
                    "Check whether the judge's prompt, or the model behind its name, has changed.",
                    set_aside=bool(fleet.score_in_grade[step.rows].mean() > 0.5),
                    voids_scores=True,
                )


def _baseline(fleet: Fleet, judges: list[Slice]) -> Slice:
    """The judge that was accepted last; else the first, or the busiest of those that began so."""
    for acceptance in reversed(fleet.accepted):
        for judge in judges:
            if acceptance.concerns("judge_changed", judge.subject):
                return judge
    established = min(judge.rows[_ESTABLISHED_FROM - 1] for judge in judges)
    return max((j for j in judges if j.rows[0] <= established), key=lambda j: len(j.rows))


def _compare(fleet: Fleet, judge: Slice, baseline: Slice) -> Iterator[Finding]:
    name, old_name = judge.subject["judge"], baseline.subject["judge"]
    rows = judge.rows
    step = _step(fleet, fleet.score, rows, baseline.rows)
    if step:
        grade_step = _step(fleet, fleet.grade, rows, baseline.rows)
        moves_grades = grade_step * step > 0 or fleet.score_in_grade[rows].mean() > 0.5
        yield Finding(
            "measurement",
            judge.subject,
            rows,
            f"Judge {name} averages {fleet.score[rows].mean():.2f} over {len(rows):,} sessions, "
            f"and {old_name} {fleet.score[baseline.rows].mean():.2f} over {len(baseline.rows):,}. "
            "Their scores cannot be pooled" + (", nor can the grades." if moves_grades else "."),
            "Keep to one judge, or score the history again with the new one.",
            set_aside=bool(moves_grades),
            voids_scores=True,
        )
    elif rows[0] > baseline.rows[-1]:
        yield Finding(
            "measurement",
            judge.subject,
            rows[:_ESTABLISHED_FROM],
            f"The judge changed from {old_name} to {name}. So far its scores show no step.",
            "Nothing yet: a step would be reported.",
        )


def _step(fleet: Fleet, values: Values, rows: Rows, baseline: Rows) -> float:
    """How far `rows` lie from `baseline` in the same categories, or 0 if it may be chance."""
    rows, baseline = rows[~np.isnan(values[rows])], baseline[~np.isnan(values[baseline])]
    both = np.r_[rows, baseline]
    codes = fleet.category.codes
    counts = np.bincount(codes[both], minlength=codes.max() + 1)
    means = np.bincount(codes[both], values[both], len(counts)) / np.maximum(counts, 1)
    residuals = values - means[codes]
    alerts = fleet.settings.alerts
    # One comparison for each judge, at a known moment, needs less than a search does.
    if difference_evidence(residuals[rows], residuals[baseline]) < 0.7 * alerts.evidence:
        return 0.0
    step = float(residuals[rows].mean() - residuals[baseline].mean())
    return step if abs(step) >= alerts.min_shift else 0.0
