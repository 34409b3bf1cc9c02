"""Checks that compare grades with what the sessions produced.

Most can only dispute grades. Withholding them needs a judge whose score is separate from the grade.
The floor is the grade for doing nothing. `fleet.base` is the grade without the judge's part, and
`fleet.witness` is the judge's separate score. In names here, a lane is a category.
"""

from dataclasses import replace

import numpy as np

from trimtab.alerts.check import Effect, Hit, Layer, Rule, Specificity, WarningCheck, span
from trimtab.alerts.detectors.clusters import Bunches, Clusters, Jumps
from trimtab.alerts.detectors.shifts import Shifts
from trimtab.alerts.fleet import EVERY_SLICE, WORK, Fleet
from trimtab.alerts.statistics import SURE, Mask, Values, compare, mean, modal_share, spread
from trimtab.alerts.witnesses import (
    SEEN_FROM,
    change,
    is_corroborated,
    spans_lanes,
    stretch,
    stretch_if_most,
)
from trimtab.core.taxonomy import NOOP

_THROUGHOUT, _PATCHY, _SCATTERED = (0.15, 0.75), (0.03, 0.25), (0.004, 0.15)
_UNLISTED, _BLANK, _CONTRARY = (0.03, 0.4), (0.25, 0.85), (0.25, 0.75)
_SHOULDER, _TIGHT, _ONE_VALUE, _PILE, _PILE_ON_ONE_VALUE = 0.2, 0.045, 0.8, 4.0, 1.5
"""Limits for detecting a pile: many grades at the floor, and few just above it (the shoulder).

Real failures spread over the low grades. A grader that misses output puts them all at the floor.
"""
_FAR_BELOW = 3.3
"""How far below the other sessions with output an outlier is graded, in standard deviations."""
_FEWEST = 15
_GRADE_STEP, _LONE_RISE, _STANDING_GAP, _INVERTED_GAP = 0.1, 0.18, 0.25, 0.2
_TRACKS = 0.15
"""The lowest correlation at which a fleet's grades are taken to follow its amount of output."""
_FINER, _MORE_EFFORT = 0.3, 0.25
"""Rises on a log scale: about a third more deliverables, and about a quarter more effort."""
_REGRADE = "Read a few with `trimtab explain ID`, and fix what the grader misses."
_READ_BOTH = "Read the judge's reasons with `trimtab explain ID`, and fix whichever is wrong."
_ATTRIBUTE = "Check how output is credited to a session, especially when sessions overlap."


def _gap(fleet: Fleet) -> Values:
    return fleet.witness - fleet.base


def _twice_measured(fleet: Fleet) -> Mask:
    return (
        ~np.isnan(_gap(fleet)) & ~fleet.rested & ~fleet.has("kind", "bookkeeping") & ~fleet.failed
    )


def _undergraded(fleet: Fleet) -> Mask:
    return (_gap(fleet) >= fleet.limits.judge_gap) & (fleet.base <= fleet.grading.small_output)


def _underscored(fleet: Fleet) -> Mask:
    return (-_gap(fleet) >= fleet.limits.judge_gap) & (fleet.score <= fleet.grading.restraint)


def _is_wide(fleet: Fleet, hit: Hit) -> bool:
    return abs(mean(_gap(fleet)[hit.span])) >= fleet.limits.judge_gap


def _judge_saw_none_of_it(fleet: Fleet, hit: Hit) -> bool:
    """Whether the judge's scores show no real part of the drop in these sessions' grades.

    A lenient judge also scores far above the grades in a real fall, but then its scores drop too.
    """
    others = np.flatnonzero(_twice_measured(fleet) & ~_undergraded(fleet))
    apart = replace(hit, span=hit.flagged, control=others)
    gap = change(fleet, fleet.base, apart).fall
    return not change(fleet, fleet.witness, apart).fell_by(SEEN_FROM * gap)


def _stands_apart(fleet: Fleet, hit: Hit) -> bool:
    """Whether the grader and judge agree on the group's other sessions.

    If they do, the flagged sessions are not just the extremes of a generally weak agreement.
    """
    rest = np.setdiff1d(hit.span, hit.flagged)
    return (
        min(len(hit.flagged), len(rest)) >= _FEWEST
        and hit.share >= _ONE_VALUE * _PATCHY[1]
        and mean(_gap(fleet)[rest]) < SEEN_FROM * fleet.limits.judge_gap
        and mean(fleet.base[rest]) >= fleet.settings.steering.threshold
        and _judge_saw_none_of_it(fleet, hit)
    )


def _withheld_unless_output_fell(fleet: Fleet, hit: Hit) -> Effect:
    """Withhold the grades, or only dispute them if output fell too, as the judge may be wrong."""
    before = np.flatnonzero((_twice_measured(fleet) & fleet.matching(hit.subject))[: hit.span[0]])
    listed = np.where(fleet.shipped, fleet.deliverables, np.nan)
    output = fleet.compare(listed, before, hit.flagged)
    return Effect.DISPUTE if output.fell_by(SEEN_FROM * output.was) else Effect.WITHHOLD


def _unopposed(fleet: Fleet) -> Mask:
    """The sessions in which neither a failure nor the judge's score confirms a low grade."""
    return ~fleet.failed & ~(fleet.score - fleet.base < fleet.limits.judge_gap)


def _at_floor(fleet: Fleet) -> Mask:
    low = (fleet.base <= fleet.limits.floor) | np.isclose(fleet.base, fleet.grading.fruitless)
    return low & _unopposed(fleet)


def _is_pile(fleet: Fleet, hit: Hit) -> bool:
    near = fleet.matching(hit.subject) & fleet.during(hit.span, fleet.settings.steering.lane_window)
    rows, level = hit.flagged, mean(fleet.base[hit.flagged])
    shoulder = near & fleet.may_have_shipped & ~_at_floor(fleet) & (fleet.base <= level + _SHOULDER)
    ratio = _PILE_ON_ONE_VALUE if modal_share(fleet.base[rows]) >= _ONE_VALUE else _PILE
    # The grade for fruitless work is just above the floor, and a few poor sessions earn it.
    is_tail = level > fleet.limits.floor and (len(rows) < _FEWEST / 2 or hit.share < _PATCHY[1])
    return bool(len(rows) >= ratio * max(shoulder.sum(), 1)) and not is_tail


def _are_outliers(fleet: Fleet, hit: Hit) -> bool:
    """Whether the flagged sessions all share one grade, far below other sessions with output."""
    rows = hit.flagged
    usual = fleet.base[fleet.recorded & fleet.shipped & ~fleet.mask(rows)]
    return (
        len(usual) >= max(_FEWEST, _PILE * len(rows))
        and modal_share(fleet.base[rows]) == 1
        and mean(usual) - mean(fleet.base[rows]) >= _FAR_BELOW * max(spread(usual), _TIGHT)
        and _is_pile(fleet, hit)
    )


def _unlisted(fleet: Fleet) -> Mask:
    # An empty list of deliverables means little if no session in the fleet lists any.
    low = fleet.base <= (fleet.grading.fruitless if fleet.shipped.any() else fleet.grading.dead)
    return np.asarray(low & _at_floor(fleet) & (fleet.deliverables == 0) & fleet.has("kind", None))


def _blank(fleet: Fleet) -> Mask:
    ceiling = np.where(
        fleet.has("recorded_outcome", NOOP), fleet.grading.restraint, fleet.grading.fruitless
    )
    return (fleet.base <= ceiling) & _unopposed(fleet) & ~fleet.shipped


def _is_unreadable_harness(fleet: Fleet, hit: Hit) -> bool:
    peers = _should_ship(fleet) & fleet.in_lanes_of(hit.flagged) & ~fleet.matching(hit.subject)
    peers &= fleet.during(hit.span, fleet.settings.steering.window)
    # A model that fails at one kind of work may just be too weak for it.
    is_broad = "model" not in hit.subject or fleet.count_lanes(hit.flagged) > 2
    return (
        is_broad and peers.sum() >= _FEWEST and mean(_blank(fleet)[peers]) < SEEN_FROM * hit.share
    )


def _should_ship(fleet: Fleet) -> Mask:
    return ~np.isnan(fleet.base) & ~fleet.rested & ~fleet.has("kind", "bookkeeping", "ci_watch")


def _noop(fleet: Fleet) -> Mask:
    return fleet.has("recorded_outcome", NOOP) | fleet.has("category", NOOP)


def _unearned(fleet: Fleet) -> Mask:
    return fleet.empty & (fleet.base >= fleet.settings.steering.threshold)


def _contrary(fleet: Fleet) -> Mask:
    return _unearned(fleet) | (fleet.shipped & (fleet.base < fleet.settings.steering.threshold))


def _is_inverted(fleet: Fleet, hit: Hit) -> bool:
    empty, shipped = (hit.span[sign[hit.span]] for sign in (fleet.empty, fleet.shipped))
    gap = compare(fleet.base, np.zeros_like(fleet.lane), shipped, empty)
    return len(empty) >= 3 and gap.rose_by(_INVERTED_GAP)


def _is_lone_fall(fleet: Fleet, hit: Hit) -> bool:
    """Whether grades clearly fell by a large step that no other measure confirms.

    Smaller falls are left to the `quality_fall` check.
    """
    grades = change(fleet, fleet.base, hit)
    return grades.fall - SURE * grades.error >= _GRADE_STEP and not is_corroborated(fleet, hit)


def _is_lone_rise(fleet: Fleet, hit: Hit) -> bool:
    """Whether a rise in grades is suspect, and not confirmed by any other measure.

    Work can really improve, so a rise is suspect only if the judge saw little of it, or if it is
    large and appears in nearly every category.
    """
    rise, judge = -change(fleet, fleet.base, hit).fall, change(fleet, fleet.witness, hit)
    is_denied = SURE * judge.error - judge.fall < SEEN_FROM * rise
    is_everywhere = not hit.subject and rise >= _LONE_RISE and spans_lanes(fleet, fleet.base, hit)
    return (is_denied or is_everywhere) and not is_corroborated(fleet, hit)


def _is_far_below_its_output(fleet: Fleet, hit: Hit) -> bool:
    """Whether the group is graded far below other sessions that have as much output.

    This applies only if grades follow output elsewhere, as a grader may value other things.
    """
    grades, output = fleet.base[hit.control], fleet.deliverables[hit.control]
    return bool(
        change(fleet, fleet.base, hit).fell_by(_STANDING_GAP)
        and mean(fleet.base[hit.span]) <= fleet.grading.small_output
        and not ("category" in hit.subject and fleet.may_rest[hit.span[0]])
        and min(np.ptp(grades), np.ptp(output)) > 0
        and np.corrcoef(grades, output)[0, 1] >= max(_TRACKS, SURE / np.sqrt(len(grades)))
        and not is_corroborated(fleet, hit)
    )


def _is_only_finer(fleet: Fleet, hit: Hit) -> bool:
    grades = change(fleet, fleet.grade, hit)
    efforts = (fleet.column("tokens"), fleet.calls, fleet.duration)
    growth = [-change(fleet, np.log1p(effort.clip(0)), hit).fall for effort in efforts]
    return (
        grades.rose_by(fleet.limits.min_shift)
        and mean(np.array(growth)) < _MORE_EFFORT
        and not change(fleet, fleet.witness, hit).rose_by(-SEEN_FROM * grades.fall)
    )


def _recorded_output(fleet: Fleet) -> Mask:
    return fleet.recorded & fleet.shipped & ~fleet.failed


def _solid_output(fleet: Fleet) -> Mask:
    """The sessions with a recorded grade and more than minor output, such as a commit.

    Minor output, such as a stray file or comment, may deserve a low grade.
    """
    return _recorded_output(fleet) & ~(fleet.column("evidence_grade") <= fleet.grading.small_output)


def _recorded_work(fleet: Fleet) -> Mask:
    return fleet.recorded & fleet.may_have_shipped


_STEPPED = "Grades went from {was:.2f} to {now:.2f} over {span}, though the work looks the same."
_FIND_CHANGE = "Read a few with `trimtab explain ID`: either the work or the grader has changed."
_AS_IF_IDLE = (
    "with real output are graded as if they did nothing: {grade}, for {deliverables} deliverables "
    "on average."
)
_MISSED = (
    "{tally} are graded {grade}, where the judge gives {score}. The grader may miss their work."
)

CHECKS = (
    WarningCheck("judge_disagrees",
        "Alerts if the grade and the judge's score disagree sharply on a group of sessions.",
        Layer.GRADER, rules=(
            Rule(_twice_measured, Clusters(_undergraded, [_THROUGHOUT], EVERY_SLICE), _MISSED,
                _READ_BOTH, _withheld_unless_output_fell,
                lambda f, hit: _is_wide(f, hit) and _judge_saw_none_of_it(f, hit), stretch),
            Rule(lambda f: _twice_measured(f) & f.shipped,
                Clusters(_undergraded, [_PATCHY], EVERY_SLICE), _MISSED,
                _READ_BOTH, Effect.DISPUTE, _stands_apart),
            Rule(_twice_measured, Clusters(_underscored, [_THROUGHOUT], EVERY_SLICE),
                "{tally} are graded {grade}, where the judge gives {score}. Either the judge is "
                "failing, or the grader rewards busywork.",
                _READ_BOTH, Effect.DISPUTE, _is_wide, span))),
    WarningCheck("output_at_floor",
        "Alerts if sessions with real output get the grade for doing nothing.",
        Layer.GRADER, rules=(
            Rule(_recorded_output, Clusters(_at_floor, [_SCATTERED], EVERY_SLICE),
                "{tally} " + _AS_IF_IDLE, _REGRADE, Effect.DISPUTE, _is_pile, stretch_if_most),
            Rule(_solid_output, Bunches(_at_floor, fewest=2), "{flagged} " + _AS_IF_IDLE,
                _REGRADE, Effect.DISPUTE, _are_outliers),
            Rule(lambda f: f.recorded & f.has("recorded_outcome", "productive"),
                Clusters(_unlisted, [_UNLISTED], EVERY_SLICE),
                "{tally} recorded as productive list no deliverables, and average {grade}. Their "
                "output may not have been recognised.",
                _REGRADE, Effect.DISPUTE, _is_pile, stretch_if_most))),
    WarningCheck("harness_at_floor",
        "Alerts if one harness seems to do nothing at work that others do well.",
        Layer.GRADER, rules=(Rule(
            lambda f: _should_ship(f) & ~f.has("harness", None),
            Clusters(_blank, [_BLANK], [("harness",), ("harness", "model")]),
            "{tally} did not fail, yet are graded as having done nothing ({grade}), while the same "
            "work goes well elsewhere. Either it has stopped producing, or Trimtab cannot see its "
            "output.",
            _REGRADE, Effect.DISPUTE, _is_unreadable_harness),)),
    WarningCheck("false_noops",
        "Alerts if sessions recorded as `noop` (nothing done) list deliverables, or grade as work.",
        Layer.GRADER, specificity=Specificity.CAUSE, rules=(
            Rule(lambda f: f.flag("has_record") | _noop(f),
                Clusters(lambda f: _noop(f) & f.shipped, [_PATCHY], EVERY_SLICE),
                "{tally} are labelled noop, yet list deliverables.", _ATTRIBUTE, Effect.DISPUTE),
            # Skip sessions in which finding nothing is a valid result, and may be graded well.
            Rule(lambda f: f.recorded & ~f.may_rest & ~f.has("kind", "restraint", "bookkeeping"),
                Clusters(lambda f: _noop(f) & (f.base > f.grading.small_output), [_PATCHY]),
                "{tally} that should produce something are labelled noop, yet graded as work "
                "({grade}).",
                _ATTRIBUTE, Effect.DISPUTE))),
    WarningCheck("inverted_grades",
        "Alerts if sessions with no output are graded above sessions with output.",
        Layer.GRADER, specificity=Specificity.CAUSE, rules=(Rule(
            lambda f: f.recorded & (f.empty | f.shipped), Clusters(_contrary, [_CONTRARY], WORK),
            "Grades run the wrong way in {tally}: no output is graded high, and output low.",
            "Check whether a penalty, in which high is bad, is being saved as the grade.",
            Effect.DISPUTE, _is_inverted, stretch),)),
    WarningCheck("unearned_grades",
        "Alerts if failing, or only updating notes, is graded as good work.",
        Layer.GRADER, rules=(Rule(
            lambda f: f.recorded & ~f.has("kind", None),
            Clusters(_unearned, [_PATCHY], EVERY_SLICE),
            "{tally} changed nothing but notes and status files, yet average {grade}.",
            "Check that the grader sees failures, and ignores journal and state commits.",
            Effect.DISPUTE),)),
    WarningCheck("grades_stepped",
        "Alerts if recorded grades suddenly move while the work looks the same.",
        Layer.GRADER, specificity=Specificity.SYMPTOM, fewest=20, rules=(
            Rule(_recorded_work, Shifts(lambda f: f.base, _GRADE_STEP, even_if_over=True), _STEPPED,
                _FIND_CHANGE, Effect.DISPUTE, _is_lone_fall, stretch),
            Rule(_recorded_work, Shifts(lambda f: f.base, _GRADE_STEP, rises=True), _STEPPED,
                _FIND_CHANGE, Effect.DISPUTE, _is_lone_rise, stretch))),
    WarningCheck("undergraded_output",
        "Alerts if one group of sessions is graded far below the rest for as much output.",
        Layer.GRADER, specificity=Specificity.STATE, fewest=2 * _FEWEST, rules=(Rule(
            # A judge may rightly find some output worthless, however much there is.
            lambda f: _recorded_output(f) & ~f.score_is_grade,
            Jumps(lambda f: f.base <= f.grading.small_output + _TIGHT, against=("elsewhere",),
                fewest=_FEWEST),
            "{tally} with output are graded about {grade}, against {usual}, for as much output.",
            _REGRADE, Effect.DISPUTE, _is_far_below_its_output, stretch),)),
    WarningCheck("split_output",
        "Alerts if grades rose only because the same work is split into more commits.",
        Layer.GRADER, specificity=Specificity.CAUSE, fewest=20, rules=(Rule(
            lambda f: f.shipped & ~np.isnan(f.base) & ~f.score_is_grade,
            Shifts(lambda f: np.log1p(f.deliverables), _FINER, rises=True),
            "Over {span}, grades rose from {grades.was:.2f} to {grades.now:.2f} as deliverables "
            "went from {output.was:.1f} to {output.now:.1f}, with no more time or tokens spent.",
            "Check whether the same work is being split into more commits.",
            Effect.DISPUTE, _is_only_finer, stretch),)),
)  # fmt: skip
