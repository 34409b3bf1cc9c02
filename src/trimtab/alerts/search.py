"""Finds where and when flagged sessions cluster, and names the slice that explains them best."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trimtab.alerts.fleet import Fleet, Grouping, Mask, Rows, Slice
from trimtab.alerts.statistics import episodes, flag_steps
from trimtab.core.text import one_line

NARROWING_COST = 2.0
"""The further evidence that each dimension of a subject must bring."""
MOST_SLICES = 8
"""A check names at most this many slices."""

Rates = tuple[float, float]
"""How often a session is flagged in a sound fleet, and under the fault."""


@dataclass(frozen=True, slots=True)
class Cluster:
    subject: dict[str, str]
    span: Rows
    """The slice's eligible sessions while it lasted."""
    flagged: Rows
    evidence: float

    @property
    def share(self) -> float:
        return len(self.flagged) / len(self.span)

    @property
    def tally(self) -> str:
        return f"{len(self.flagged):,} of {len(self.span):,} {sessions_in(self.subject)}"


def clusters(
    fleet: Fleet,
    flags: Mask,
    among: Mask,
    groupings: Iterable[Grouping],
    rates: Rates | Callable[[Slice], Rates],
    confirm: Callable[[Cluster], bool] = lambda _: True,
    *,
    explained: bool = False,
) -> Iterator[Cluster]:
    """Take the slice with the most evidence, then look again at what it leaves unexplained.

    Sessions that an earlier check set aside are left out, unless `explained` asks for them.
    """
    among = among & (fleet.unexplained | explained)
    if not (flags & among).any():
        return

    def clusters_in(part: Slice) -> list[Cluster]:
        if not flags[part.rows].any():
            return []
        found = _scan(fleet, part, flags, rates(part) if callable(rates) else rates)
        return _joined([cluster for cluster in found if confirm(cluster)], fleet)

    candidates = fleet.slices(groupings, among)
    for _ in range(MOST_SLICES):
        scanned = [(part, found) for part in candidates if (found := clusters_in(part))]
        if not scanned:
            return
        _, best = max(scanned, key=lambda item: _merit(item[1]))
        for cluster in best:
            among[cluster.span] = False
            yield replace(cluster, subject=sharpen(fleet, cluster.subject, cluster.span))
        candidates = [Slice(part.subject, part.rows[among[part.rows]]) for part, _ in scanned]


def reach_of(fleet: Fleet, cluster: Cluster) -> Mask:
    """Every graded session of the cluster's slice while it lasted, eligible or not."""
    in_slice = fleet.matching(cluster.subject) & fleet.during(cluster.span)
    return in_slice & fleet.graded & fleet.unexplained


def bunches(fleet: Fleet, flags: Mask) -> list[Rows]:
    """Flagged sessions that each matter, split wherever a lane window passes without one."""
    rows = np.flatnonzero(flags)
    breaks = np.flatnonzero(np.diff(rows) > fleet.settings.steering.lane_window) + 1
    return np.split(rows, breaks) if len(rows) else []


def sharpen(fleet: Fleet, subject: dict[str, str], rows: Rows) -> dict[str, str]:
    """Add what else these sessions all have in common, where that is no coincidence."""
    sharper = {}
    for dimension, labels in fleet.dimensions.items():
        name = labels.name_at(rows[0])
        if dimension in subject:
            sharper[dimension] = subject[dimension]
        elif name and labels.distinct(rows) == 1:
            share = labels.among(name)[fleet.during(rows, margin=20)].mean()
            if share < 0.9 and share ** len(rows) < 1e-4:
                sharper[dimension] = name
    return sharper


def sessions_in(subject: dict[str, str]) -> str:
    """Such as `sessions (category monitoring, duration <60s)`."""
    named = ", ".join(f"{key} {one_line(name, 60)}" for key, name in subject.items())
    return f"sessions ({named})" if named else "sessions"


def _scan(fleet: Fleet, part: Slice, flags: Mask, rates: Rates) -> Iterator[Cluster]:
    steps = flag_steps(flags[part.rows], *rates)
    threshold = fleet.settings.alerts.evidence
    for number, episode in enumerate(episodes(steps, threshold)):
        # A sound start or end counts only once there is enough of it to show.
        from_outset = steps[: episode.start].sum() > -threshold / 2 and not number
        start = 0 if from_outset else episode.start
        span = part.rows[start : None if episode.ongoing else episode.stop]
        flagged = span[flags[span]]
        span = span[(span >= flagged[0]) & (span <= flagged[-1])]
        yield Cluster(part.subject, span, flagged, episode.evidence)


def _joined(found: Sequence[Cluster], fleet: Fleet) -> list[Cluster]:
    """A fault that comes and goes is one fault."""
    joined = list(found[:1])
    for cluster in found[1:]:
        last = joined[-1]
        if cluster.span[0] - last.span[-1] > fleet.settings.steering.lane_window:
            joined.append(cluster)
            continue
        span, flagged = np.r_[last.span, cluster.span], np.r_[last.flagged, cluster.flagged]
        joined[-1] = Cluster(last.subject, span, flagged, last.evidence + cluster.evidence)
    return joined


def _merit(found: Sequence[Cluster]) -> float:
    return sum(cluster.evidence for cluster in found) - NARROWING_COST * len(found[0].subject)
