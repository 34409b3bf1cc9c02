"""Sessions that looked, found nothing to do and stopped, graded as if they had failed."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import Fleet, Mask
from trimtab.alerts.search import Cluster, clusters
from trimtab.alerts.statistics import commonest, excess_evidence
from trimtab.core.taxonomy import CATEGORIES, NOOP

_RATES = (0.25, 0.9)
_LANES = (("category",),)
_FEWEST_ELSEWHERE = 20
_ACTION = (
    "Make the grader tell a clean scan from a failure, or set "
    "`grading.use_recorded_grades = false` to use Trimtab's grades."
)
_TAINTS_LANE_FROM, _TAINTING_SHARE = 20, 0.15


@check
def penalised_scans(fleet: Fleet) -> Iterator[Finding]:
    """Clean scans that found nothing to do are graded like failures."""
    settings = fleet.settings
    low = fleet.base <= settings.grading.fruitless
    short = (fleet.duration > 0) & (fleet.duration < settings.alerts.scan_seconds)
    untimed_watch = (
        np.isnan(fleet.duration) & fleet.category.among("monitoring") & fleet.outcome.among(NOOP)
    )
    short_and_empty = (short | untimed_watch) & ~fleet.failed & ~(fleet.deliverables > 0)
    seen_looking = fleet.kind.among("restraint") & (fleet.column("tool_calls") > 0)
    presumed = (
        short_and_empty
        & fleet.may_rest
        & (fleet.kind.among("restraint", None) | untimed_watch & ~(fleet.column("tool_calls") == 0))
    )
    judged_poor = (fleet.score <= settings.grading.fruitless) & ~fleet.score_is_grade

    def are_scans(cluster: Cluster) -> bool:
        if seen_looking[cluster.flagged].mean() >= 0.5:
            return True
        # A bare record could be a dead launch, but those are as common in lanes that should ship.
        quick = short_and_empty & low
        others = quick[~fleet.may_rest & fleet.graded]
        if len(others) < _FEWEST_ELSEWHERE:
            return True
        lane = quick[_lane_during(fleet, cluster)]
        return excess_evidence(lane, others) >= settings.alerts.evidence

    scans = (seen_looking | presumed) & fleet.recorded & fleet.graded
    unreported = fleet.recorded & fleet.graded
    for cluster in clusters(fleet, low & ~judged_poor, scans, _LANES, _RATES, are_scans):
        for finding in (_as_finding(fleet, cluster), *_rest_of_lane(fleet, cluster)):
            unreported[finding.rows] = False
            yield finding
    for cluster in _less_plain_scans(fleet, unreported, low & ~judged_poor):
        yield _as_finding(fleet, cluster)


def _less_plain_scans(fleet: Fleet, among: Mask, low: Mask) -> Iterator[Cluster]:
    """Longer scans, and scans in a lane of the user's own. Each must show that it ran cleanly."""
    settings = fleet.settings
    calls, failures = fleet.column("tool_calls"), fleet.column("tool_failures")
    empty = fleet.kind.among("restraint", "fruitless", None) & ~(fleet.deliverables > 0)
    untroubled = empty & ~fleet.failed & ~(failures > 0) & (calls != 0)
    used_tools = untroubled & (calls > 0)
    exited_well = untroubled & fleet.outcome.among(NOOP) & (fleet.column("exit_code") == 0)
    own_lane = ~fleet.category.among(*CATEGORIES) & ~fleet.may_rest
    brief = untroubled & fleet.outcome.among(NOOP) & (fleet.duration < settings.alerts.scan_seconds)
    scans = np.where(own_lane, used_tools | brief, fleet.may_rest & (used_tools | exited_well))
    # The user's lane may be one that should ship, and there an empty session earns `fruitless`.
    penalised = low & ~(own_lane & (fleet.base > settings.alerts.floor))
    elsewhere = ((used_tools | exited_well | brief) & penalised)[
        ~fleet.may_rest & ~own_lane & fleet.graded
    ]

    def are_scans(cluster: Cluster) -> bool:
        rows = cluster.flagged
        is_own = own_lane[rows[0]]
        longest = settings.grading.scan_seconds if is_own else settings.alerts.long_scan_seconds
        lane = (scans & penalised)[_lane_during(fleet, cluster)]
        return bool(
            (fleet.duration[rows] <= longest).mean() >= 0.5
            # Poor work spreads over the low grades. A rule for "no output" gives just one.
            and ((used_tools | brief)[rows].mean() >= 0.5 or commonest(fleet.base[rows])[1] >= 0.8)
            and (
                len(elsewhere) < _FEWEST_ELSEWHERE
                or excess_evidence(lane, elsewhere) >= settings.alerts.evidence
            )
        )

    return clusters(fleet, penalised, scans & among, _LANES, _RATES, are_scans)


def _as_finding(fleet: Fleet, cluster: Cluster) -> Finding:
    own_lane = " If it is a lane for scans, list it in `grading.restraint_categories`."
    return Finding(
        "measurement",
        cluster.subject | _shared_duration(fleet, cluster),
        cluster.span,
        f"{cluster.tally} that ended cleanly with nothing to do are graded like failures. "
        f"They average {fleet.grade[cluster.span].mean():.2f}, where finding nothing earns "
        f"{fleet.settings.grading.restraint:.2f}.",
        _ACTION if fleet.may_rest[cluster.span[0]] else _ACTION + own_lane,
        set_aside=True,
    )


def _rest_of_lane(fleet: Fleet, cluster: Cluster) -> Iterator[Finding]:
    """A grader that misreads much of a lane cannot be the only witness against the rest of it."""
    lane = _lane_during(fleet, cluster)
    if len(cluster.flagged) < max(_TAINTS_LANE_FROM, _TAINTING_SHARE * lane.sum()):
        return
    drag_floor = fleet.settings.steering.drag_floor
    judged_poor = (fleet.score <= drag_floor) & ~fleet.score_is_grade
    rest = lane & fleet.recorded & ~fleet.mask(cluster.span) & ~fleet.kind.among("restraint")
    rows = np.flatnonzero(rest & fleet.unexplained & ~fleet.failed)
    if len(rows) and fleet.grade[rows].mean() <= drag_floor and judged_poor[rows].mean() < 0.5:
        category = cluster.subject["category"]
        yield Finding(
            "measurement",
            {"category": category},
            rows,
            f"The grader that marks down clean {category} scans gives {len(rows):,} other "
            f"{category} sessions {fleet.grade[rows].mean():.2f} on average, though they did not "
            "fail. The lane is not avoided on that grader's word alone.",
            _ACTION,
            set_aside=True,
        )


def _lane_during(fleet: Fleet, cluster: Cluster) -> Mask:
    during = fleet.during(cluster.span, margin=fleet.settings.steering.lane_window)
    during[: max(cluster.span[0] - fleet.settings.steering.window, 0)] = False
    return fleet.category.like(cluster.span) & during & fleet.graded


def _shared_duration(fleet: Fleet, cluster: Cluster) -> dict[str, str]:
    durations = fleet.dimensions["duration"]
    name = durations.name_at(cluster.span[0])
    return {"duration": name} if name and durations.distinct(cluster.span) == 1 else {}
