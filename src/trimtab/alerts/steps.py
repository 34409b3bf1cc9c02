"""Grades, output and a judge's scores measure the same work. When only one moves, it is suspect."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import FLEET, WORK, Fleet, Mask, Values
from trimtab.alerts.levels import Fall, comparable, falls, like_for_like
from trimtab.alerts.search import sessions_in, sharpen
from trimtab.alerts.witnesses import LEAST_GAP, output_contradicts, shipped, spans_lanes

_SCORE_STEP = 0.08
_GRADE_STEP = 0.12
"""Larger, since a judge can overlook a small fall that is real."""
_DIRECTIONS = ((1, "fell"), (-1, "rose"))
_CHECK_GRADER = "Check whether the grader, or the format that it reads, has changed."


@check
def grades_stepped(fleet: Fleet) -> Iterator[Finding]:
    """Grades stepped up or down, while the judge's scores and the deliverables stayed level."""
    seen = np.zeros(fleet.size, dtype=bool)
    for finding in _stepped_past_judge(fleet):
        seen[finding.rows] = True
        yield finding
    yield from _stepped_past_output(fleet, shipped(fleet) & ~seen)


def _stepped_past_output(fleet: Fleet, among: Mask) -> Iterator[Finding]:
    among = among & comparable(fleet, "grades_stepped")
    evidence = fleet.settings.alerts.evidence
    for sign, verb in _DIRECTIONS:
        for step in falls(fleet, sign * fleet.base, among, WORK, evidence, even_if_over=True):
            lower, higher = (step.rows, step.before)[::sign]
            usual = np.flatnonzero(among[: step.rows[0]])
            # A judge may rightly find one lane's output worthless, however much there is.
            by_judge = fleet.score_is_grade[step.rows].mean() > 0.5
            if (
                step.size < LEAST_GAP
                or not output_contradicts(fleet, lower, higher, usual)
                or (by_judge and not spans_lanes(fleet, fleet.base, lower, higher))
            ):
                continue
            subject = sharpen(fleet, step.subject, step.rows)
            during = fleet.matching(step.subject) & fleet.during(step.rows) & among
            yield Finding(
                "measurement",
                subject,
                np.flatnonzero(during),
                f"Grades {verb} from {sign * step.was:.2f} to {sign * step.now:.2f} over "
                f"{len(step.rows):,} {sessions_in(subject)} with output. Grades used to follow "
                f"the deliverables, but those were {fleet.deliverables[step.before].mean():.1f} "
                f"a session and are {fleet.deliverables[step.rows].mean():.1f}.",
                _CHECK_GRADER,
                set_aside=True,
            )


def _stepped_past_judge(fleet: Fleet) -> Iterator[Finding]:
    among = _twice_measured(fleet, "grades_stepped")
    evidence = fleet.settings.alerts.evidence
    for sign, verb in _DIRECTIONS:
        for step in falls(fleet, sign * fleet.base, among, WORK, evidence, even_if_over=True):
            was, now = like_for_like(fleet, fleet.deliverables, step.before, step.rows)
            output_agrees = sign * (was - now) > 0.2 * was
            if (
                step.size < _GRADE_STEP
                or output_agrees
                or _follows(fleet, sign * fleet.score, step)
            ):
                continue
            subject = sharpen(fleet, step.subject, step.rows)
            in_slice = fleet.matching(step.subject) & fleet.during(step.rows)
            yield Finding(
                "measurement",
                subject,
                np.flatnonzero(
                    in_slice & fleet.graded & fleet.unexplained & ~fleet.failed
                    | fleet.mask(step.rows)
                ),
                f"Grades {verb} from {sign * step.was:.2f} to {sign * step.now:.2f} over "
                f"{len(step.rows):,} {sessions_in(subject)}, but the judge, at "
                f"{fleet.score[step.rows].mean():.2f}, saw no such change in the work.",
                _CHECK_GRADER,
                set_aside=True,
            )


@check
def judge_stepped(fleet: Fleet) -> Iterator[Finding]:
    """One judge's scores stepped up or down, while the grades stayed level."""
    among = _twice_measured(fleet, "judge_stepped")
    evidence = fleet.settings.alerts.evidence
    for sign, verb in _DIRECTIONS:
        scores = sign * fleet.score
        for step in falls(fleet, scores, among, FLEET, evidence, ("judge",), even_if_over=True):
            was, now = like_for_like(fleet, fleet.base, step.before, step.rows)
            if step.size >= _SCORE_STEP and abs(now - was) < min(step.size / 4, _SCORE_STEP / 2):
                # Only the judge can see a lane turn to busywork, so such a fall must steer.
                is_rescaled = sign < 0 or spans_lanes(fleet, scores, step.rows, step.before)
                yield Finding(
                    "measurement",
                    {},
                    step.rows,
                    f"The judge's scores {verb} from {sign * step.was:.2f} to "
                    f"{sign * step.now:.2f} over {len(step.rows):,} sessions, while grades for "
                    f"the same work stayed near {now:.2f}.",
                    "Check whether the judge's prompt, or the model behind its name, has changed.",
                    set_aside=is_rescaled and bool(fleet.score_in_grade[step.rows].mean() > 0.5),
                    voids_scores=True,
                )


def _twice_measured(fleet: Fleet, check: str) -> Mask:
    judged = ~np.isnan(fleet.score) & ~fleet.score_is_grade
    return comparable(fleet, check) & fleet.unexplained & judged


def _follows(fleet: Fleet, values: Values, step: Fall) -> bool:
    """Whether `values` may have fallen by even a third as much."""
    was, now = like_for_like(fleet, values, step.before, step.rows)
    error = values[step.rows].std() / np.sqrt(len(step.rows))
    return bool(was - now + 2 * error >= step.size / 3) or bool(
        fleet.failed[step.rows].mean() > 0.3
    )
