"""Sessions that looked, found nothing to do and stopped, graded as if they had failed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trimtab.alerts.check import Check, Confirm, Effect, Hit, Layer, Names, Rule
from trimtab.alerts.detectors.clusters import Clusters
from trimtab.alerts.fleet import Fleet, Mask, Rows
from trimtab.alerts.statistics import compare, excess_evidence, mean, modal_share
from trimtab.core.taxonomy import CATEGORIES, NOOP
from trimtab.core.text import plural

_PENALISED = (0.25, 0.9)
_ONE_RULE = 0.8
"""Poor work spreads over the low grades. A rule for no output puts this share on one."""
_FEWEST_ELSEWHERE, _TAINTS_LANE_FROM, _TAINTING_SHARE = 20, 20, 0.15
_WORK_FELL, _IDLING_ROSE = 0.1, 0.3


def _quiet(fleet: Fleet) -> Mask:
    """Ran, met no trouble and made nothing."""
    troubled = fleet.column("tool_failures") > np.where(fleet.kind.among("restraint"), np.inf, 0)
    empty = fleet.kind.among("restraint", "fruitless", None) & ~fleet.shipped
    return np.asarray(empty & ~fleet.failed & ~troubled & (fleet.calls != 0))


def _scans(fleet: Fleet) -> Mask:
    """The longer it ran, and the less its lane is for scans, the more it must show."""
    limits, seconds, noop = fleet.limits, fleet.duration, fleet.outcome.among(NOOP)
    brief, looked = (seconds > 0) & (seconds < limits.scan_seconds), fleet.calls > 0
    exited_well = noop & (fleet.column("exit_code") == 0) & (seconds <= limits.long_scan_seconds)
    untimed_watch = np.isnan(seconds) & noop & fleet.category.among("monitoring")
    in_scan_lane = brief | exited_well | untimed_watch | (looked & fleet.kind.among("restraint"))
    in_own_lane = (brief & noop) | (looked & (seconds <= fleet.rungs.scan_seconds))
    in_own_lane &= ~fleet.category.among(*CATEGORIES)
    shown = np.where(fleet.may_rest, in_scan_lane, in_own_lane)
    return fleet.recorded & _quiet(fleet) & np.asarray(shown)


def _penalised(fleet: Fleet) -> Mask:
    # The user's own lane may be one that should ship, and there no output earns `fruitless`.
    low = fleet.base <= np.where(fleet.may_rest, fleet.rungs.fruitless, fleet.limits.floor)
    return low & ~(fleet.witness <= fleet.rungs.fruitless)


def _lane(fleet: Fleet, hit: Hit) -> Mask:
    during = fleet.during(hit.span, fleet.settings.steering.lane_window)
    during[: max(hit.span[0] - fleet.settings.steering.window, 0)] = False
    return fleet.category.like(hit.span) & during & fleet.graded


def _are_scans(fleet: Fleet, hit: Hit) -> bool:
    rows, brief = hit.flagged, ~(fleet.duration >= fleet.limits.scan_seconds)
    if mean(fleet.calls[rows] > 0) >= 0.5:
        return True
    # A bare record could be a dead launch, but those are as common in lanes that should ship.
    alike = _quiet(fleet) & _penalised(fleet) & ~(fleet.duration > fleet.limits.long_scan_seconds)
    others = alike[fleet.category.among(*CATEGORIES) & ~fleet.may_rest & fleet.graded]
    return (mean(brief[rows]) >= 0.5 or modal_share(fleet.base[rows]) >= _ONE_RULE) and (
        len(others) < _FEWEST_ELSEWHERE
        or excess_evidence(alike[_lane(fleet, hit)], others) >= fleet.limits.evidence
    )


def _effect(fleet: Fleet, hit: Hit) -> Effect:
    """A lane that took to doing nothing, or fell with all else, may be rightly marked down."""
    scans, codes, lane = _scans(fleet), fleet.category.codes, _lane(fleet, hit)
    before, during = np.flatnonzero(fleet.graded[: hit.span[0]]), fleet.during(hit.span)
    work = np.where(scans | fleet.rested, np.nan, fleet.base)
    in_lane = before[fleet.category.like(hit.span)[before]], np.flatnonzero(lane & during)
    is_doubtful = (
        mean(fleet.duration[hit.flagged] > fleet.limits.long_scan_seconds) > 0.5
        or compare(work, codes, before, np.flatnonzero(during)).fell_by(_WORK_FELL)
        or (
            len(in_lane[0]) >= _FEWEST_ELSEWHERE / 2
            and (
                compare(work, codes, *in_lane).fell_by(_WORK_FELL)
                or compare(scans.astype(float), codes, *in_lane).rose_by(_IDLING_ROSE)
            )
        )
    )
    return Effect.DISPUTE if is_doubtful else Effect.WITHHOLD


def _rest_of_lane(fleet: Fleet, hit: Hit) -> Rows:
    """A grader that misreads much of a lane cannot be the only witness against the rest of it."""
    lane, drag = _lane(fleet, hit), fleet.settings.steering.drag_floor
    rest = lane & fleet.recorded & ~fleet.kind.among("restraint") & ~fleet.mask(hit.span)
    rows, failures = np.flatnonzero(rest), np.flatnonzero(rest & fleet.failed)
    halves = np.array_split(rows, 2)
    is_tainted = (
        len(hit.flagged) >= max(_TAINTS_LANE_FROM, _TAINTING_SHARE * lane.sum())
        and len(failures) <= _TAINTING_SHARE * lane.sum()
        and mean(fleet.grade[rows]) <= drag
        and not mean(fleet.witness[rows]) <= drag
        and not compare(fleet.grade, fleet.category.codes, *halves).fell_by(_WORK_FELL)
    )
    return rows if is_tainted else rows[:0]


def _facts(fleet: Fleet, hit: Hit) -> dict[str, object]:
    rest = len(_rest_of_lane(fleet, hit))
    also = f" Nor is its word taken on the lane's {plural(rest, 'other session')}." if rest else ""
    listing = " If it is a lane for scans, list it in `grading.restraint_categories`."
    own_lane = "" if fleet.may_rest[hit.span[0]] else listing
    return {"restraint": fleet.rungs.restraint, "also": also, "own_lane": own_lane}


def _lanes_of_scans(fleet: Fleet, among: Mask, confirm: Confirm) -> Iterator[Hit]:
    durations = fleet.dimensions["duration"]
    by = [("category",), ("category", "duration")]
    for hit in Clusters(_penalised, [_PENALISED], by)(fleet, among, confirm):
        if (name := durations.name_at(hit.flagged[0])) and durations.distinct(hit.flagged) == 1:
            yield replace(hit, subject=hit.subject | {"duration": name})
        else:
            yield hit


CHECKS = (
    Check("penalised_scans", "Clean scans that found nothing to do are graded like failures.",
        Layer.GRADER, names=Names.CAUSE, rules=(Rule(
            _scans, _lanes_of_scans,
            "The grader gives {grade} to {tally} that ended cleanly with nothing to do, where "
            "finding nothing earns {restraint:.2f}.{also}",
            "Make the grader tell a clean scan from a failure, or set "
            "`grading.use_recorded_grades = false` to use Trimtab's grades.{own_lane}",
            _effect, _are_scans, lambda f, hit: np.union1d(hit.span, _rest_of_lane(f, hit)),
            _facts),)),
)  # fmt: skip
