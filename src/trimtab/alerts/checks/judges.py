"""Checks on whether the judge (a model that scores sessions) can be trusted.

Its scores may be part of the grades, and other checks use them as a second opinion. A step is a
sudden change in the average score. In names here, a lane is a category.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from trimtab.alerts.check import Confirm, Effect, Hit, Layer, Rule, Specificity, WarningCheck, span
from trimtab.alerts.detectors.clusters import Bunches, Clusters, OneValue, Runs
from trimtab.alerts.detectors.shifts import Shifts
from trimtab.alerts.fleet import FLEET, LIKE_WORK, UNNAMED, Fleet, Slice
from trimtab.alerts.statistics import Comparison, Mask, Rows, Values, compare, known, mean
from trimtab.alerts.witnesses import SEEN_FROM, spans_lanes, stretch, work_varies

_SAME_SCORE = 0.025
_ESTABLISHED_FROM, _LEAST_SHARE_OF_BUSIEST = 8, 0.1
_SURE_OF_STEP, _FOLLOWS_FROM = 3.75, 0.25
"""A step between two judges' scores must be `_SURE_OF_STEP` standard errors.

The grades follow the step if they move by at least the share `_FOLLOWS_FROM` of it.
"""
_GLOWING, _GLOWING_SPREADS, _USUAL_KNOWN_FROM = 0.9, 3.5, 5
_SCORE_STEP = 0.1
_CITED, _LEAST_COST, _FEWEST_CITING = (0.2, 0.6), 0.1, 12
_PURPOSE = re.compile(
    r"\b(?:revenue|goal|priorit|strateg|mission|objective|business|roadmap|moneti|user-facing)\w*",
    re.IGNORECASE,
)


def _scored(fleet: Fleet) -> Mask:
    return ~np.isnan(fleet.score)


def _disputed_if_it_steers(fleet: Fleet, hit: Hit) -> Effect:
    return Effect.DISPUTE if fleet.score_in_grade[hit.flagged].mean() > 0.5 else Effect.NOTE


def _other_judges(fleet: Fleet, among: Mask, _: Confirm) -> Iterator[Hit]:
    judges = [j for j in fleet.slices([("judge",)], among) if len(j.rows) >= _ESTABLISHED_FROM]
    if len(judges) < 2:
        return
    # If a judge is named in records but has no scores there, compare grades instead.
    values = fleet.score if all(_scored(fleet)[j.rows].any() for j in judges) else fleet.grade
    old = _baseline(fleet, judges, values)
    for new in (j for j in judges if j is not old and j.rows[-1] > old.rows[0]):
        name, was = new.subject["judge"], old.subject["judge"]
        if step := _step(fleet, values, old.rows, new.rows):
            news = (
                f"gives {step.now:.2f} where {was} gave {step.was:.2f}, so their scores cannot be "
                "compared"
            )
            yield Hit(new.subject, new.rows, new.rows, old.rows, {"news": news})
        elif new.rows[0] > old.rows[-1] and UNNAMED not in (name, was):
            first = new.rows[:_ESTABLISHED_FROM]
            yield Hit(
                new.subject,
                first,
                first,
                facts={"news": f"follows {was}, and its scores are about the same so far"},
            )


def _step(fleet: Fleet, values: Values, old: Rows, new: Rows) -> Comparison | None:
    """The difference between the old and new judges' values, if it is clear from the start.

    A difference that appears only later is a change in the work, so the result is then None.
    """
    window = fleet.settings.steering.lane_window
    for rows in (new[:window], new):
        step = fleet.compare(values, old[old <= rows[-1]], rows)
        if not abs(step.fall) >= max(fleet.limits.min_shift, _SURE_OF_STEP * step.error):
            return None
    return step


def _baseline(fleet: Fleet, judges: list[Slice], values: Values) -> Slice:
    """The judge to compare the others with: the earliest judges' median by score.

    A later judge replaces it once the owner has accepted the change.
    """
    steering = fleet.settings.steering
    established = min(judge.rows[_ESTABLISHED_FROM - 1] for judge in judges)
    busiest = max((j.rows for j in judges if j.rows[0] <= established), key=len)
    alongside = [
        judge
        for judge in judges
        if judge.rows[0] <= min(established + steering.lane_window, busiest[-1])
        and judge.rows[-1] >= np.median(busiest)
        and len(judge.rows) >= _LEAST_SHARE_OF_BUSIEST * len(busiest)
    ]
    alongside.sort(key=lambda j: -fleet.compare(values, busiest, j.rows).fall)
    middle = alongside[(len(alongside) - 1) // 2 : len(alongside) // 2 + 1]
    # Of two middle judges, take the busier, unless it alone averages under the drift threshold.
    baseline = max(middle, key=lambda j: (mean(values[j.rows]) >= steering.threshold, len(j.rows)))
    for answer in fleet.accepted:
        for judge in judges:
            took_over = np.median(judge.rows) > baseline.rows[-1] and not answer.sets_aside
            if took_over and answer.concerns("judge_changed", judge.subject):
                baseline = judge
    return baseline


def _withheld_if_grades_follow(fleet: Fleet, hit: Hit) -> Effect:
    """Withhold grades that include the new judge's score.

    Other grades that moved with the scores are only disputed, as the work may have changed too.
    """
    rows = hit.flagged
    if len(hit.control) and (fleet.score_in_grade | ~_scored(fleet))[rows].mean() > 0.5:
        return Effect.WITHHOLD
    grades = _step(fleet, fleet.grade, hit.control, rows)
    scores = fleet.compare(fleet.score, hit.control, rows)
    return Effect.DISPUTE if grades and grades.fall / scores.fall >= _FOLLOWS_FROM else Effect.NOTE


def _named(own: bool, fleet: Fleet) -> Mask:
    """The sessions judged by Trimtab's judge if `own`, or else by the fleet's own judges.

    The two are checked separately, because their scores are not meant to match.
    """
    judges = fleet.labels("judge")
    only_named = (
        fleet.recorded & ~judges.isna() & ~np.isin(judges.codes, judges.codes[_scored(fleet)])
    )
    return np.asarray((_scored(fleet) | only_named) & (fleet.own_verdict == own))


def _glowing(fleet: Fleet) -> Mask:
    others = known(fleet.score[fleet.empty & ~(fleet.score >= _GLOWING)])
    if len(others) < _USUAL_KNOWN_FROM:
        return fleet.score >= _GLOWING
    far_above = min(others.mean() + _GLOWING_SPREADS * others.std(), 1.0)
    is_kind_to_all = others.mean() >= fleet.settings.steering.threshold
    return (fleet.score >= max(_GLOWING, far_above)) & (not is_kind_to_all)


def _only_scores_moved(fleet: Fleet, hit: Hit) -> bool:
    scores = fleet.compare(fleet.score, hit.control, hit.span)
    grades = fleet.compare(fleet.base, hit.control, hit.span)
    return abs(grades.fall) < SEEN_FROM * abs(scores.fall) and spans_lanes(fleet, fleet.score, hit)


def _cited(fleet: Fleet, rows: Rows) -> list[str]:
    found = (_PURPOSE.search(fleet.sessions[row].judge_reason or "") for row in rows.tolist())
    return [word[0].lower() if word else "" for word in found]


def _marked_down(fleet: Fleet) -> Mask:
    return fleet.may_have_shipped & (fleet.score < fleet.settings.steering.threshold)


def _cites_purpose(fleet: Fleet) -> Mask:
    rows = np.flatnonzero(_marked_down(fleet))
    return fleet.mask(rows[np.array(_cited(fleet, rows)) != ""]) if len(rows) else fleet.mask(rows)


def _is_otherwise_as_good(fleet: Fleet, hit: Hit) -> bool:
    others = np.flatnonzero(fleet.may_have_shipped & _scored(fleet) & ~fleet.mask(hit.flagged))
    separate = np.where(fleet.score_is_grade, np.nan, fleet.base)
    # Compare across categories: a marked-down category has only its best sessions among `others`.
    scores, grades, output = (
        compare(values, np.zeros_like(fleet.lane), others, hit.flagged)
        for values in (fleet.score, separate, fleet.deliverables)
    )
    return (
        min(len(hit.flagged), len(others)) >= _FEWEST_CITING
        and scores.fall >= _LEAST_COST
        and not grades.fell_by((1 - SEEN_FROM) * scores.fall)
        and not output.fell_by(SEEN_FROM * output.was)
    )


CHECKS = (
    WarningCheck("flat_judge", "Alerts if the judge gives nearly every session the same score.",
        Layer.JUDGE, fewest=15, rules=(Rule(
            _scored,
            OneValue(lambda f: f.score, partial(Runs, by=[("judge",), *FLEET]), _SAME_SCORE),
            "The judge gave the same score, {score}, to {tally}, though their work differs.",
            "Use a stronger judge, check that it is shown the session, or turn it off.",
            _disputed_if_it_steers,
            lambda f, hit: hit.share >= f.limits.flat_share and work_varies(f, f.base, hit.flagged),
            span, voids_scores=True),)),
    WarningCheck("judge_changed",
        "Alerts if the judge's model or instructions changed, which may move its scores.",
        Layer.JUDGE, specificity=Specificity.CAUSE, fewest=2 * _ESTABLISHED_FROM, rules=tuple(Rule(
            partial(_named, own), _other_judges, "For similar work, judge {judge} {news}.",
            "Keep to one judge, or score the history again with the new one.",
            _withheld_if_grades_follow, voids_scores=True) for own in (False, True))),
    WarningCheck("unfounded_verdict",
        "Alerts if the judge gives top marks to a session that produced nothing.",
        Layer.JUDGE, fewest=1, rules=(Rule(
            lambda f: _scored(f) & f.empty, Bunches(_glowing),
            "The judge gave {score} to {flagged} with no output.",
            "Read each with `trimtab explain ID`: its text may be instructing the judge.",
            _disputed_if_it_steers, voids_scores=True),)),
    WarningCheck("judge_stepped",
        "Alerts if the judge's scores suddenly move in every category while the grades do not.",
        Layer.GRADER, specificity=Specificity.SYMPTOM, fewest=20, rules=tuple(Rule(
            lambda f: ~np.isnan(f.witness) & ~f.rested & ~f.own_verdict,
            Shifts(lambda f: f.score, _SCORE_STEP, rises, FLEET, (*LIKE_WORK, "judge"), True),
            "The judge's scores went from {was:.2f} to {now:.2f} over {span}, while the grades "
            "for the same work stayed level.",
            "Check whether the judge's prompt, or the model behind its name, has changed.",
            _disputed_if_it_steers, _only_scores_moved, stretch) for rises in (False, True))),
    WarningCheck("recurring_reason",
        "Alerts if the judge keeps marking finished work down as not worth doing.",
        Layer.GRADER, specificity=Specificity.CAUSE, fewest=_FEWEST_CITING, rules=(Rule(
            # Skip Trimtab's own judge, which is asked to consider the workspace's goals.
            lambda f: _marked_down(f) & f.flag("judge_reason") & ~f.own_verdict,
            Clusters(_cites_purpose, [_CITED]),
            "For {tally} that scored low without failing, the judge doubts that the work was worth "
            "doing (“{word}”). They average {score}, and are like the others in every other way.",
            "Check that the judge's goals include maintenance work, and that it scores quality "
            "separately.",
            _disputed_if_it_steers, _is_otherwise_as_good,
            facts=lambda f, hit: {"word": Counter(_cited(f, hit.flagged)).most_common(1)[0][0]}),)),
)  # fmt: skip
