"""Checks for scans that are graded as if they had failed.

A scan is a session that looks for something to do. It is clean if it finds nothing and stops
without errors. In names here, a lane is a category.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trimtab.alerts.check import Confirm, Effect, Hit, Layer, Rule, Specificity, WarningCheck
from trimtab.alerts.detectors.clusters import Clusters
from trimtab.alerts.fleet import Fleet
from trimtab.alerts.statistics import Mask, Rows, excess_evidence, mean, modal_share
from trimtab.core.taxonomy import CATEGORIES, NOOP
from trimtab.core.text import plural

_PENALISED = (0.25, 0.9)
_ONE_RULE = 0.8
"""If this share of sessions has the same grade, a fixed rule for no output probably gave it.

Work that is really poor spreads over the low grades.
"""
_FEWEST_ELSEWHERE, _TAINTS_LANE_FROM, _TAINTING_SHARE = 20, 20, 0.15
_WORK_FELL = 0.1


def _quiet(fleet: Fleet) -> Mask:
    """The sessions that ran briefly, had no errors and produced nothing."""
    untroubled = fleet.restraint | ~(fleet.column("tool_failures") > 0)
    empty = fleet.has("kind", "restraint", "fruitless", None) & ~fleet.shipped & (fleet.calls != 0)
    return np.asarray(
        empty & untroubled & ~fleet.failed & ~(fleet.duration > fleet.limits.long_scan_seconds)
    )


def _scans(fleet: Fleet) -> Mask:
    """The clean scans that have a recorded grade.

    A session needs more evidence if it was long, or is outside `restraint_categories`.
    """
    seconds, noop, looked = fleet.duration, fleet.has("recorded_outcome", NOOP), fleet.calls > 0
    brief = (seconds > 0) & (seconds < fleet.limits.scan_seconds)
    clean_noop = noop & ((fleet.column("exit_code") == 0) | fleet.has("category", "monitoring"))
    in_own_lane = (brief & noop) | (looked & (seconds <= fleet.grading.scan_seconds))
    in_own_lane &= ~fleet.has("category", *CATEGORIES)
    shown = in_own_lane | (fleet.may_rest & (brief | looked | clean_noop))
    return np.asarray(fleet.recorded & _quiet(fleet) & shown)


def _penalised(fleet: Fleet) -> Mask:
    # A custom category may be meant to produce output. The `fruitless` grade is then fair, so only
    # a grade at the floor counts as a penalty.
    low = fleet.base <= np.where(fleet.may_rest, fleet.grading.fruitless, fleet.limits.floor)
    return low & ~(fleet.witness <= fleet.grading.fruitless)


def _lane(fleet: Fleet, hit: Hit) -> Mask:
    during = fleet.during(hit.span, fleet.settings.steering.lane_window)
    during[: max(hit.span[0] - fleet.settings.steering.window, 0)] = False
    return fleet.in_lanes_of(hit.span) & during & fleet.graded


def _are_scans(fleet: Fleet, hit: Hit) -> bool:
    rows, brief = hit.flagged, ~(fleet.duration >= fleet.limits.scan_seconds)
    # A record with no details could be a failed launch instead of a scan. But failed launches would
    # be just as common in the categories that should produce output, so compare with those.
    alike = _quiet(fleet) & _penalised(fleet)
    others = alike[fleet.has("category", *CATEGORIES) & ~fleet.may_rest & fleet.graded]
    return mean(fleet.calls[rows] > 0) >= 0.5 or (
        (mean(brief[rows]) >= 0.5 or modal_share(fleet.base[rows]) >= _ONE_RULE)
        and (
            len(others) < _FEWEST_ELSEWHERE
            or excess_evidence(alike[_lane(fleet, hit)], others) >= fleet.limits.evidence
        )
    )


def _fell_alone(fleet: Fleet, hit: Hit) -> bool:
    """Whether grades for work with output held up. If they fell too, the fall may be real."""
    work = np.where(fleet.shipped, fleet.base, np.nan)
    before, since = np.arange(hit.span[0]), fleet.during(hit.span)
    return len(before) < fleet.settings.steering.lane_window or not any(
        fleet.compare(work, before, np.flatnonzero(rows)).fall >= _WORK_FELL
        for rows in (since, since & _lane(fleet, hit))
    )


def _rest_of_lane(fleet: Fleet, hit: Hit) -> Rows:
    """The category's other sessions whose grades should be withheld along with the scans.

    There are none unless the grader misread much of the category, and nothing confirms that the
    other low grades are deserved.
    """
    lane, drag = _lane(fleet, hit), fleet.settings.steering.drag_floor
    rest = lane & fleet.recorded & ~fleet.restraint & ~fleet.mask(hit.span)
    rows, failures = np.flatnonzero(rest), np.flatnonzero(rest & fleet.failed)
    halves = np.array_split(rows, 2)
    is_tainted = (
        len(hit.flagged) >= max(_TAINTS_LANE_FROM, _TAINTING_SHARE * lane.sum())
        and len(failures) <= _TAINTING_SHARE * lane.sum()
        and mean(fleet.grade[rows]) <= drag
        and not mean(fleet.witness[rows]) <= drag
        and not fleet.compare(fleet.grade, *halves).fell_by(_WORK_FELL)
    )
    return rows if is_tainted else rows[:0]


def _facts(fleet: Fleet, hit: Hit) -> dict[str, object]:
    rest = len(_rest_of_lane(fleet, hit))
    also = f" This also affects the category's {plural(rest, 'other session')}." if rest else ""
    listing = (
        " If finding nothing is normal in this category, list it in `grading.restraint_categories`."
    )
    own_lane = "" if fleet.may_rest[hit.span[0]] else listing
    return {"restraint": fleet.grading.restraint, "also": also, "own_lane": own_lane}


def _lanes_of_scans(fleet: Fleet, among: Mask, confirm: Confirm) -> Iterator[Hit]:
    by = [("category",), ("category", "duration")]
    for hit in Clusters(_penalised, [_PENALISED], by)(fleet, among, confirm):
        name = fleet.shared_label("duration", hit.flagged)
        yield replace(hit, subject=hit.subject | ({"duration": name} if name else {}))


CHECKS = (
    WarningCheck("penalised_scans",
        "Alerts if sessions that looked and found nothing to do are graded like failures.",
        Layer.GRADER, specificity=Specificity.CAUSE, rules=(Rule(
            _scans, _lanes_of_scans,
            "The grader gives {grade} to {tally} that ended cleanly with nothing to do, where "
            "finding nothing earns {restraint:.2f}.{also}",
            "Make the grader tell finding nothing from failing, or set "
            "`grading.use_recorded_grades = false` to use Trimtab's grades.{own_lane}",
            Effect.WITHHOLD, lambda f, hit: _are_scans(f, hit) and _fell_alone(f, hit),
            lambda f, hit: np.union1d(hit.span, _rest_of_lane(f, hit)), _facts),)),
)  # fmt: skip
