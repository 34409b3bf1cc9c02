"""Sessions that never got to work. They say nothing about quality."""

from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import BACKENDS, Fleet
from trimtab.alerts.search import Cluster, clusters

_MARKED_RATES = (0.02, 0.3)
_UNMARKED_RATES = (0.06, 0.45)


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
    """A backend reports provider errors, or its sessions keep dying within seconds."""
    action = "Check the provider's status, and the backend's quota and credentials."
    marked = fleet.ungraded_reason.among("outage")
    for cluster in clusters(fleet, marked, fleet.sound, BACKENDS, _MARKED_RATES):
        message = f"{cluster.tally} ended in a provider error, and have no grade."
        yield Finding(
            "operational", cluster.subject, cluster.flagged, message, action, set_aside=True
        )

    limit = fleet.settings.alerts.instant_seconds
    instant = fleet.duration <= np.where(fleet.failed, limit, limit / 3)
    worked = (fleet.deliverables > 0) | (fleet.base > fleet.settings.grading.restraint)
    if (instant & worked).sum() > worked.sum() / 2:
        return  # Real work is as quick here, or durations are not filled in.
    empty = instant & ~worked & ~marked & ~fleet.ungraded_reason.among("refused", "answered")
    died = empty & (fleet.failed | fleet.kind.among("dead") | ~fleet.may_rest)

    def crosses_lanes(cluster: Cluster) -> bool:
        # An outage does not pick its victims by category.
        lanes = fleet.category.distinct
        return lanes(cluster.flagged) > 1 or (lanes(cluster.span) == 1 and bool(cluster.subject))

    # A quick empty scan may be either, so it is no evidence for or against.
    for cluster in clusters(fleet, died, died | ~empty, BACKENDS, _UNMARKED_RATES, crosses_lanes):
        # An outage that hits only some launches has ragged edges.
        ragged = fleet.failed & fleet.during(cluster.flagged, margin=fleet.settings.steering.window)
        during = fleet.during(cluster.flagged, margin=3) | ragged
        hit = empty & fleet.matching(cluster.subject) & during
        yield Finding(
            "operational",
            cluster.subject,
            np.flatnonzero(hit & fleet.unexplained),
            f"{cluster.tally} ended with nothing done, after a median of "
            f"{np.median(fleet.duration[cluster.flagged]):.0f} s. That looks like an outage, not "
            "like poor work.",
            action,
            set_aside=True,
        )
