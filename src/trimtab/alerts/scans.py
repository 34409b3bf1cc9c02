"""Sessions that looked, found nothing to do and stopped, graded as if they had failed."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import Fleet, Mask
from trimtab.alerts.search import Cluster, clusters
from trimtab.alerts.statistics import excess_evidence

_RATES = (0.25, 0.9)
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
    short_and_empty = short & ~fleet.failed & ~(fleet.deliverables > 0)
    seen_looking = fleet.kind.among("restraint") & (fleet.column("tool_calls") > 0)
    presumed = short_and_empty & fleet.may_rest & fleet.kind.among("restraint", None)
    judged_poor = (fleet.score <= settings.grading.fruitless) & ~fleet.score_is_grade

    def are_scans(cluster: Cluster) -> bool:
        if seen_looking[cluster.flagged].mean() >= 0.5:
            return True
        # A bare record could be a dead launch, but those are as common in lanes that should ship.
        quick = short_and_empty & low
        others = quick[~fleet.may_rest & fleet.graded]
        if len(others) < 20:
            return True
        lane = quick[_lane_during(fleet, cluster)]
        return excess_evidence(lane, others) >= settings.alerts.evidence

    scans = (seen_looking | presumed) & fleet.recorded & fleet.graded
    for cluster in clusters(fleet, low & ~judged_poor, scans, [("category",)], _RATES, are_scans):
        yield Finding(
            "measurement",
            cluster.subject | _shared_duration(fleet, cluster),
            cluster.span,
            f"{cluster.tally} that ended cleanly with nothing to do are graded like failures. "
            f"They average {fleet.grade[cluster.span].mean():.2f}, where finding nothing earns "
            f"{settings.grading.restraint:.2f}.",
            _ACTION,
            set_aside=True,
        )
        yield from _rest_of_lane(fleet, cluster)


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
            f"{category} sessions {fleet.grade[rows].mean():.2f} on average. None failed, so the "
            "lane is not avoided on that grader's word alone.",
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
