"""Sessions that never got to work. They say nothing about quality."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import BACKENDS, Fleet, Rows
from trimtab.alerts.search import Cluster, clusters
from trimtab.alerts.statistics import known

_MARKED_RATES = (0.02, 0.3)
_UNMARKED_RATES = (0.06, 0.45)
_TOTAL_RATES = (0.1, 0.8)
_ACTION = "Check the provider's status, and the backend's quota and credentials."


@check
def refused_launches(fleet: Fleet) -> Iterator[Finding]:
    """Many launches stood down before starting, as at a concurrency gate."""
    refused = fleet.ungraded_reason.among("refused")
    for cluster in clusters(fleet, refused, fleet.sound, BACKENDS, _MARKED_RATES):
        yield Finding(
            "operational",
            cluster.subject,
            cluster.flagged,
            f"{cluster.tally} were refused at launch ({cluster.share:.0%}). They are not "
            "failures, and have no grade.",
            "Launch less often, or raise the limit that turns them away.",
            set_aside=True,
        )


@check
def outage(fleet: Fleet) -> Iterator[Finding]:
    """A backend reports provider errors, or its sessions keep dying before they start work."""
    marked = fleet.ungraded_reason.among("outage")
    for cluster in clusters(fleet, marked, fleet.sound, BACKENDS, _MARKED_RATES):
        message = f"{cluster.tally} ended in a provider error, and have no grade."
        yield Finding(
            "operational", cluster.subject, cluster.flagged, message, _ACTION, set_aside=True
        )

    limit = fleet.settings.alerts.instant_seconds
    instant = fleet.duration <= np.where(fleet.failed, limit, limit / 3)
    worked = (fleet.deliverables > 0) | (fleet.base > fleet.settings.grading.restraint)
    if (instant & worked).sum() > worked.sum() / 2:
        return  # Real work is as quick here, or durations are not filled in.
    # A backend that hangs takes as long as the timeout to do nothing.
    instant |= fleet.failed & (fleet.column("tool_calls") == 0)
    empty = instant & ~worked & ~marked & ~fleet.ungraded_reason.among("refused", "answered")
    died = empty & (fleet.failed | fleet.kind.among("dead") | ~fleet.may_rest)

    def crosses_lanes(cluster: Cluster) -> bool:
        # An outage does not pick its victims by category.
        lanes = fleet.category.distinct
        return lanes(cluster.flagged) > 1 or (lanes(cluster.span) == 1 and bool(cluster.subject))

    rest = ~marked
    # A quick empty scan may be either, so it is no evidence for or against.
    for cluster in clusters(fleet, died, died | ~empty, BACKENDS, _UNMARKED_RATES, crosses_lanes):
        # An outage that hits only some launches has ragged edges.
        ragged = fleet.failed & fleet.during(cluster.flagged, margin=fleet.settings.steering.window)
        during = fleet.during(cluster.flagged, margin=3) | ragged
        hit = empty & fleet.matching(cluster.subject) & during
        rest[hit] = False
        yield _unmarked(fleet, cluster, np.flatnonzero(hit & fleet.unexplained))

    # A harness may retry for minutes. Then it shows only as one backend failing early at all work.
    usual = known(fleet.duration[worked])
    early = fleet.duration <= (np.median(usual) / 2 if len(usual) else 0)
    gave_up = fleet.failed & early & ~worked & ~(fleet.column("tool_calls") > 0)

    def is_alone(cluster: Cluster) -> bool:
        others = worked[fleet.during(cluster.span) & ~fleet.matching(cluster.subject)]
        is_total = cluster.share >= _TOTAL_RATES[1] and fleet.category.distinct(cluster.flagged) > 2
        return is_total and bool(others.sum() > len(others) / 2)

    for cluster in clusters(fleet, gave_up, rest, BACKENDS, _TOTAL_RATES, is_alone):
        yield _unmarked(fleet, cluster, cluster.flagged)


def _unmarked(fleet: Fleet, cluster: Cluster, rows: Rows) -> Finding:
    durations = known(fleet.duration[cluster.flagged])
    after = f", after a median of {np.median(durations):,.0f} s" if len(durations) else ""
    return Finding(
        "operational",
        cluster.subject,
        rows,
        f"{cluster.tally} ended with nothing done{after}. That looks like an outage, not like "
        "poor work.",
        _ACTION,
        set_aside=True,
    )
