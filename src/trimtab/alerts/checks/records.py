"""Checks for grades that are missing, look like defaults, or contradict their own record.

The floor is the grade for doing nothing. In names here, a lane is a category.
"""

from collections import Counter
from functools import partial

import numpy as np

from trimtab.alerts.check import Effect, Hit, Layer, Rule, Specificity, WarningCheck, span
from trimtab.alerts.detectors.clusters import Bunches, Clusters, Jumps, OneValue, Runs
from trimtab.alerts.fleet import BACKENDS, HOUR, Fleet
from trimtab.alerts.statistics import Mask, excess_evidence, known, mean, modal_share
from trimtab.alerts.witnesses import work_varies
from trimtab.core.taxonomy import NOOP
from trimtab.core.text import one_line

_OUT_OF_RANGE, _HARMFUL, _AT_ODDS, _UNREAD = (0.0005, 0.1), (0.1, 0.8), (0.05, 0.5), (0.3, 0.9)
_LOW_HARM_GRADE, _PARTS_TOLERANCE = 0.35, 0.1
_ALWAYS_AWAITED = 0.25
"""The share of `grade_delay_hours` to wait for a grade when most later sessions have theirs."""
_USUALLY_JUDGED, _MOSTLY_UNJUDGED = 0.8, 2 / 3
_FLAT_FROM, _SATURATED_SHARE, _SOME_FAIL = 40, 0.75, 0.02
_SPIKE_FROM, _FINE_SCALE, _NEARBY, _MANY_LANES = 12, 0.15, 0.1, 3
_LEAST_WORK = 0.1
"""A session was busy if its tokens reach this quantile of the sessions with output."""


def _is_due(fleet: Fleet, lacking: Mask) -> Mask:
    """The sessions that should have their grade by now.

    Grades often arrive late in a batch, so recent sessions get time while the newest lack theirs.
    """
    later_lacking = np.cumsum(lacking[::-1])[::-1] / np.arange(fleet.size, 0, -1)
    patience = fleet.limits.grade_delay_hours * np.where(later_lacking > 0.5, 1, _ALWAYS_AWAITED)
    is_batched = (lacking & (fleet.time > fleet.time[~lacking].max(initial=0))).any()
    return np.asarray((fleet.latest - fleet.time >= patience * HOUR) | (not is_batched))


def _lacks_grade(fleet: Fleet) -> Mask:
    if not fleet.recorded.any():
        return ~fleet.graded
    # A grade that Trimtab filled in counts as missing, since it is not on the fleet's own scale.
    filled_in = fleet.flag("has_record") & ~fleet.has("grade_source", "recorded", "rating")
    return ~fleet.graded | filled_in


def _owes_grade(fleet: Fleet) -> Mask:
    excused = fleet.has(
        "ungraded_reason", "outage", "refused", "answered", "unsettled", "bad_grade"
    )
    # Many fleets do not grade sessions that did nothing.
    return ~excused & ~fleet.has("category", NOOP) & _is_due(fleet, _lacks_grade(fleet))


def _fleet_scored(fleet: Fleet) -> Mask:
    return ~np.isnan(fleet.score) & ~fleet.own_verdict


def _lacks_score(fleet: Fleet) -> Mask:
    """The sessions on which a judge failed, or that the fleet's own judge left unscored.

    Trimtab's judge skips sessions to stay within its budget, so only its failures count.
    """
    unscored = np.isnan(fleet.score) & fleet.recorded & _fleet_scored(fleet).any()
    return np.asarray(fleet.flag("judge_failure") | unscored)


def _owes_score(fleet: Fleet) -> Mask:
    lacking = _lacks_score(fleet)
    is_due = _is_due(fleet, lacking) | fleet.flag("judge_failure")
    return (lacking | ~np.isnan(fleet.score)) & is_due


def _last_failure(fleet: Fleet, hit: Hit) -> dict[str, str]:
    failure = fleet.sessions[hit.flagged[-1]].judge_failure
    return {"why": f" For the latest: {one_line(failure, 120).rstrip('.')}." if failure else ""}


def _recorded_work(fleet: Fleet) -> Mask:
    return fleet.recorded & fleet.may_have_shipped & ~fleet.failed


def _unjudged(at_floor: bool, fleet: Fleet) -> Mask:
    in_band = (fleet.base <= fleet.limits.floor) == at_floor
    return np.asarray(_recorded_work(fleet) & _lacks_score(fleet) & ~fleet.own_verdict & in_band)


def _is_default(fleet: Fleet, hit: Hit) -> bool:
    """Whether the grade that these unjudged sessions share looks like a fallback value.

    At the floor, two sessions are enough. A higher grade needs more evidence, because it may be
    shared by chance or belong to a category that is never judged.
    """
    work, value = _recorded_work(fleet) & ~fleet.own_verdict, fleet.base[hit.flagged[0]]
    unjudged, alike = np.isnan(fleet.score), work & np.isclose(fleet.base, value)
    if not (
        mean(~unjudged[work & ~alike]) >= _USUALLY_JUDGED
        and mean(unjudged[alike]) >= _MOSTLY_UNJUDGED
    ):
        return False
    if value <= fleet.limits.floor:
        # If quality had really collapsed, the judge would have scored most sessions at the floor.
        near = work & fleet.during(hit.span, fleet.settings.steering.window)
        return mean(unjudged[near & (fleet.base <= fleet.limits.floor)]) >= _MOSTLY_UNJUDGED
    return (
        mean(alike[work & unjudged & fleet.during(hit.span)]) >= _MOSTLY_UNJUDGED
        and not fleet.may_rest[hit.flagged].all()
        and excess_evidence(unjudged[alike], unjudged[work & ~alike]) >= fleet.limits.evidence
    )


def _unread_names(fleet: Fleet, hit: Hit) -> list[str]:
    events = Counter(name for row in hit.flagged for name in fleet.sessions[row].unknown_events)
    return [name for name, _ in events.most_common(3)]


def _withheld_unless_harmless(fleet: Fleet, hit: Hit) -> Effect:
    """Withhold the grades, or only dispute them if the unread events may be harmless.

    They may be harmless if most of the group's sessions with visible output have them too.
    """
    names, seen = set(_unread_names(fleet, hit)), fleet.shipped & fleet.matching(hit.subject)
    had = [
        names <= fleet.sessions[row].unknown_events.keys() for row in np.flatnonzero(seen).tolist()
    ]
    return Effect.DISPUTE if mean(np.array(had)) > 0.5 else Effect.WITHHOLD


def _should_vary(fleet: Fleet) -> Mask:
    """The sessions whose recorded grades should differ from one another.

    Sessions with no output rightly share a low grade. They are left out, unless they have the
    lowest grade despite using as many tokens as real work.
    """
    rightly_low = ~fleet.has("kind", "output", None) & (fleet.grade < fleet.grading.small_output)
    tokens = fleet.column("tokens")
    usual = known(tokens[fleet.shipped])
    busy = tokens >= (np.quantile(usual, _LEAST_WORK) if len(usual) else np.inf)
    misread = np.asarray(busy & (fleet.base <= fleet.grading.dead))
    return fleet.recorded & ~fleet.failed & (~rightly_low | misread)


def _is_stuck(fleet: Fleet, hit: Hit) -> bool:
    rows, value = hit.flagged, fleet.grade[hit.flagged[0]]
    too_low = value < fleet.grading.small_output and fleet.count_lanes(rows) >= _MANY_LANES
    return (
        len(rows) >= _FLAT_FROM
        and hit.share >= (_SATURATED_SHARE if value == 1 else fleet.limits.flat_share)
        and bool(too_low or value == 1 or work_varies(fleet, fleet.score, rows))
    )


def _disputed_unless_coarse(fleet: Fleet, hit: Hit) -> Effect:
    """Dispute the grades, unless they are pass-or-fail or all from one category.

    Pass-or-fail grades are coarse but true, and one category's work can be uniform by nature.
    """
    alongside = fleet.grade[fleet.matching(hit.subject) & fleet.during(hit.span)]
    pass_or_fail = fleet.grade[hit.flagged[0]] == 1 and mean(alongside < 1) > _SOME_FAIL
    is_coarse = pass_or_fail or fleet.count_lanes(hit.flagged) == 1
    return Effect.NOTE if is_coarse else Effect.DISPUTE


def _is_spike(fleet: Fleet, hit: Hit) -> bool:
    """Whether work in several categories shares one exact grade, though grades usually vary."""
    rows, value = hit.flagged, fleet.base[hit.flagged[0]]
    beside = (np.abs(fleet.base[hit.span] - value) <= _NEARBY / 2).sum() - len(rows)
    return bool(
        modal_share(fleet.base[hit.control]) <= _FINE_SCALE
        and beside <= len(rows) / _MANY_LANES
        and fleet.count_lanes(rows) >= _MANY_LANES
        and not abs(mean(fleet.witness[rows]) - value) < _NEARBY
    )


CHECKS = (
    WarningCheck("grade_out_of_range", "Alerts if a record's grade is outside 0 to 1.",
        Layer.JUDGE, rules=(Rule(
        lambda f: f.recorded | f.has("ungraded_reason", "bad_grade"),
        Clusters(lambda f: f.has("ungraded_reason", "bad_grade"), [_OUT_OF_RANGE]),
        "{tally} have a grade that is not between 0 and 1. {example}.",
        "Check whether the grader has changed its scale.", Effect.WITHHOLD,
        facts=lambda f, hit: {"example": next(iter(f.sessions[hit.flagged[-1]].grade_reasons),
            f"One is {f.sessions[hit.flagged[-1]].recorded_grade}")}),)),
    WarningCheck("inconsistent_parts",
        "Alerts if a record's overall grade contradicts its part grades, or its harm grade is "
        "inverted.",
        Layer.GRADER, specificity=Specificity.CAUSE, rules=(
            Rule(lambda f: ~np.isnan(f.column("harm"))
                    & ~f.has("recorded_outcome", "violated_policy"),
                Clusters(lambda f: f.column("harm") < _LOW_HARM_GRADE, [_HARMFUL]),
                "{tally} broke no policy, yet their harm grade is near 0, where 1 is harmless. "
                "It looks like a penalty saved as a grade.",
                "Store 1 minus the penalty, and correct these records.",
                Effect.WITHHOLD, concerns=span),
            Rule(lambda f: f.recorded & f.flag("recorded_parts"),
                Clusters(lambda f: np.abs(f.column("recorded_grade") - f.grade) > _PARTS_TOLERANCE,
                    [_AT_ODDS]),
                "{tally} have a recorded grade far from the weighted mean of its parts. The advice "
                "uses the weighted mean.",
                "Recompute the recorded grades, or set `grading.weights` to the weights that your "
                "grader uses."))),
    WarningCheck("missing_grades",
        "Alerts if a group of sessions stops getting grades, or scores from the judge.",
        Layer.JUDGE, specificity=Specificity.SYMPTOM, fewest=8, rules=(
            Rule(_owes_grade, Jumps(_lacks_grade, against=("before", "elsewhere")),
                "{tally} came without a usable grade, against {usual}.",
                "Check that their transcripts are linked and readable, and that the grader runs.",
                # Only dispute grades that Trimtab filled in, as they may show a real fall.
                lambda f, hit: Effect.DISPUTE if f.graded[hit.flagged].any() else Effect.WITHHOLD),
            Rule(_owes_score, Jumps(_lacks_score, by=BACKENDS, ceiling=0.5),
                "{tally} have no usable score from the judge, against {usual}.{why}",
                "Check the judge's quota, credentials and replies.", facts=_last_failure))),
    WarningCheck("default_grades",
        "Alerts if sessions with no score from the judge all get the same grade.",
        Layer.JUDGE, specificity=Specificity.CAUSE, fewest=2, rules=tuple(Rule(
            partial(_unjudged, at_floor), OneValue(lambda f: f.base, partial(Bunches, fewest=2)),
            "{flagged} got {grade} and no score from the judge, though most sessions have one. "
            "That looks "
            "like a default for a judge that failed.",
            "Check the judge's quota, record no grade when it fails, and regrade these.",
            Effect.WITHHOLD, _is_default) for at_floor in (True, False))),
    WarningCheck("unread_events",
        "Alerts if transcripts with no visible output hold events that Trimtab cannot read.",
        Layer.GRADER, specificity=Specificity.CAUSE, rules=(Rule(
            lambda f: f.has("grade_source", "transcript") & ~f.restraint,
            Clusters(lambda f: f.flag("unknown_events") & ~f.shipped, [_UNREAD], BACKENDS[:2]),
            "{tally} show no output, but hold events that could not be read ({names}).",
            "The harness may have a new format: upgrade Trimtab, or report these event types.",
            _withheld_unless_harmless,
            facts=lambda f, hit: {"names": one_line(", ".join(_unread_names(f, hit)), 120)}),)),
    WarningCheck("flat_grades",
        "Alerts if recorded grades are stuck on one value.",
        Layer.GRADER, fewest=_FLAT_FROM, rules=(
            Rule(_should_vary, OneValue(lambda f: f.grade, Runs),
                "{tally} are graded exactly {grade}. Such grades cannot tell good work from poor.",
                "Check that the grader is given the deliverables, and uses its whole scale.",
                _disputed_unless_coarse, _is_stuck, span),
            Rule(_should_vary,
                OneValue(lambda f: f.base,
                    partial(Jumps, by=BACKENDS, ceiling=_FINE_SCALE, fewest=_SPIKE_FROM)),
                "{tally} are graded exactly {grade}, against {usual}. That looks like a default.",
                "Check that the grader can read these sessions, and gives no grade if not.",
                Effect.DISPUTE, _is_spike))),
)  # fmt: skip
