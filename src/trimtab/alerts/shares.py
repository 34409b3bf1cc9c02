"""A share that jumps in one slice, or stands far above the rest of the fleet's."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import WORK, Fleet, Grouping, Mask, Rows, Slice
from trimtab.alerts.search import Cluster, Rates, clusters
from trimtab.alerts.statistics import commonest, excess_evidence
from trimtab.core.taxonomy import NOOP, UNKNOWN
from trimtab.core.text import one_line

_LEAST_JUMP = 0.2
_FEWEST = 8
_NOT_BY_CATEGORY = tuple(grouping for grouping in WORK if "category" not in grouping)


@check
def missing_grades(fleet: Fleet) -> Iterator[Finding]:
    """One slice has lost its grades or its judge's scores, which a healthy total would hide."""
    excused = fleet.ungraded_reason.among("outage", "refused", "answered", "unsettled", "bad_grade")
    excused |= fleet.category.among(NOOP)  # Many fleets do not grade what did nothing.
    missing = ~fleet.graded
    if fleet.recorded.any():
        # Trimtab's own grade fills the gap, but on a scale that is not the fleet's.
        missing |= (fleet.column("has_record") > 0) & ~fleet.recorded
    reported = excused.copy()
    for cluster, usual in excesses(fleet, missing, ~excused, WORK, against_others=True):
        reported[cluster.flagged] = True
        yield Finding(
            "measurement",
            cluster.subject,
            cluster.flagged,
            f"{cluster.tally} came without a usable grade, against {usual}.",
            "Check that their transcripts are linked and readable, and that the grader runs.",
            set_aside=True,
        )

    unscored = np.isnan(fleet.column("judge_score"))
    failed = np.array([bool(session.judge_failure) for session in fleet.sessions])
    # Trimtab's own judge skips sessions to keep its budget, so only its failures count.
    lost = failed | (unscored & fleet.recorded)
    among = ~reported & (lost | ~unscored)
    for cluster, usual in excesses(fleet, lost, among, _NOT_BY_CATEGORY, ceiling=0.5):
        default = _default_grade(fleet, cluster.flagged)
        fallen_back = "" if default is None else f" They are graded {default:g}, as if by default."
        failure = fleet.sessions[cluster.flagged[-1]].judge_failure
        why = f" For the latest: {one_line(failure, 120).rstrip('.')}." if failure else ""
        yield Finding(
            "measurement",
            cluster.subject,
            cluster.flagged,
            f"{cluster.tally} have no usable score from the judge, against {usual}."
            f"{why}{fallen_back}",
            "Check the judge's quota, credentials and replies.",
            set_aside=default is not None,
        )


@check
def unknown_categories(fleet: Fleet) -> Iterator[Finding]:
    """More sessions have no category than before, or than in the rest of the fleet."""
    unknown = fleet.category.among(UNKNOWN)
    among = ~fleet.ungraded_reason.among("outage", "refused")
    for cluster, usual in excesses(fleet, unknown, among, _NOT_BY_CATEGORY, against_others=True):
        yield Finding(
            "measurement",
            cluster.subject,
            cluster.flagged,
            f"{cluster.tally} have no category, against {usual}. They count in no lane.",
            "Check for a new journal layout or a lost field, or teach a few with `trimtab label`.",
        )


@check
def unread_events(fleet: Fleet) -> Iterator[Finding]:
    """Transcripts that seem to show no output hold events that their reader does not know."""
    unread = np.array([bool(session.unknown_events) for session in fleet.sessions])
    flags = unread & fleet.kind.among("dead", "fruitless", "bookkeeping", None) & ~fleet.recorded
    for cluster in clusters(fleet, flags, ~fleet.kind.among("restraint"), WORK[:2], (0.3, 0.9)):
        events = Counter(name for r in cluster.flagged for name in fleet.sessions[r].unknown_events)
        names = ", ".join(one_line(name, 40) for name, _ in events.most_common(3))
        yield Finding(
            "measurement",
            cluster.subject,
            cluster.flagged,
            f"{cluster.tally} show no output, but hold events that could not be read ({names}).",
            "The harness may have a new format: upgrade Trimtab, or report these event types.",
            set_aside=True,
        )


@check
def noop_jump(fleet: Fleet) -> Iterator[Finding]:
    """The share of sessions that do nothing has jumped, and nothing suggests a misreading."""
    noop = fleet.outcome.among(NOOP) | fleet.kind.among("dead", "restraint")
    for cluster, usual in excesses(fleet, noop, fleet.graded, WORK):
        yield Finding(
            "waste",
            cluster.subject,
            cluster.flagged,
            f"{cluster.tally} did nothing, against {usual}.",
            "Check whether the work has run out or is blocked, and launch less often if so.",
        )


@check
def bookkeeping_only(fleet: Fleet) -> Iterator[Finding]:
    """Many sessions produce nothing but journal entries, state commits or CI status."""
    limit = fleet.settings.alerts.waste_share
    flags = fleet.kind.among("bookkeeping", "ci_watch")
    rates = (limit / 2, (1 + 2 * limit) / 3)
    # Waste is waste even where its grade is already in doubt.
    for cluster in clusters(fleet, flags, ~fleet.kind.among(None), WORK, rates, explained=True):
        if cluster.share >= limit:
            yield Finding(
                "waste",
                cluster.subject,
                cluster.flagged,
                f"{cluster.tally} produced nothing but bookkeeping ({cluster.share:.0%}).",
                "Mark blocked tasks as waiting, and start no session just to record status.",
            )


def _default_grade(fleet: Fleet, rows: Rows) -> float | None:
    """The one recorded grade that these sessions share, though few others like them have it."""
    shipped = fleet.recorded & fleet.graded & fleet.may_have_shipped
    if shipped[rows].mean() <= 0.5:
        return None
    value, share = commonest(fleet.grade[rows[shipped[rows]]])
    others = fleet.grade[shipped & ~fleet.mask(rows)].round(3) == value
    is_default = share >= fleet.settings.alerts.flat_share and others.sum() <= len(others) / 4
    return value if is_default else None


def excesses(
    fleet: Fleet,
    flags: Mask,
    among: Mask,
    groupings: tuple[Grouping, ...],
    *,
    against_others: bool = False,
    ceiling: float = 0.7,
) -> Iterator[tuple[Cluster, str]]:
    """Each cluster with what it stands out from. A usual share above `ceiling` is no baseline."""
    among = among & fleet.unexplained
    total, flagged = int(among.sum()), int((flags & among).sum())

    def rates(part: Slice) -> Rates:
        own = flags[part.rows]
        shares = [own.mean(), own[: max(len(own) // 4, 20)].mean(), own[:20].mean() + 0.15]
        if against_others and total > len(own):
            shares.append((flagged - own.sum()) / (total - len(own)))
        usual = min(max(min(shares), 0.03), ceiling)
        return usual, usual + 0.4 * (1 - usual)

    def contrast(cluster: Cluster) -> str:
        inside = fleet.matching(cluster.subject)
        first = cluster.span[0]
        controls = {"before": flags[:first][(among & inside)[:first]]}
        if against_others:
            controls["elsewhere"] = flags[among & ~inside & fleet.during(cluster.span)]
        # The cluster was picked for being extreme, which also flatters what it leaves out.
        needed = 1.3 * fleet.settings.alerts.evidence
        for where, control in controls.items():
            if (
                len(cluster.flagged) >= _FEWEST
                and excess_evidence(flags[cluster.span], control) >= needed
                and control.mean() <= min(cluster.share - _LEAST_JUMP, ceiling)
            ):
                return f"{control.mean():.0%} {where}"
        return ""

    for cluster in clusters(fleet, flags, among, groupings, rates, lambda c: bool(contrast(c))):
        yield cluster, contrast(cluster) or "few elsewhere"
