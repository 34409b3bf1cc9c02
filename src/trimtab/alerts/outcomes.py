"""Sessions that seem to have done nothing, by one account but not by another."""

from collections.abc import Iterator

from trimtab.alerts.finding import Finding, check
from trimtab.alerts.fleet import EVERY_SLICE, Fleet
from trimtab.alerts.search import clusters
from trimtab.taxonomy import NOOP

_RATES = (0.03, 0.25)


@check
def false_noops(fleet: Fleet) -> Iterator[Finding]:
    """Sessions labelled as doing nothing list deliverables, or are graded as real work."""
    noop = fleet.outcome.among(NOOP) | fleet.category.among(NOOP)
    listed = fleet.deliverables > 0
    # Where finding nothing is a sound result, a good grade for it is no contradiction.
    graded_as_work = (fleet.base > fleet.settings.grading.small_output) & ~fleet.may_rest
    flags = noop & (listed | graded_as_work & ~fleet.kind.among("restraint", "bookkeeping"))
    for cluster in clusters(fleet, flags, fleet.sound, EVERY_SLICE, _RATES):
        rows = cluster.flagged
        signs = []
        if count := listed[rows].sum():
            signs.append(f"{count:,} list deliverables")
        if len(high := rows[graded_as_work[rows]]):
            signs.append(f"{len(high):,} are graded as work (up to {fleet.base[high].max():.2f})")
        yield Finding(
            "measurement",
            cluster.subject,
            rows,
            f"{cluster.tally} are labelled noop, yet {' and '.join(signs)}.",
            "Check how output is attributed to a session, above all when sessions overlap.",
            set_aside=True,
        )


@check
def unearned_grades(fleet: Fleet) -> Iterator[Finding]:
    """Sessions that failed, or only kept their own books, are graded as good work."""
    empty = fleet.kind.among("dead", "ci_watch", "bookkeeping", "fruitless")
    flags = empty & fleet.recorded & (fleet.base >= fleet.settings.steering.threshold)
    for cluster in clusters(fleet, flags, fleet.graded, EVERY_SLICE, (0.05, 0.4)):
        rows = cluster.flagged
        books = int(fleet.kind.among("bookkeeping")[rows].sum())
        what = "only bookkeeping" if books > len(rows) / 2 else "no output"
        yield Finding(
            "measurement",
            cluster.subject,
            rows,
            f"{cluster.tally} show {what}, yet average {fleet.base[rows].mean():.2f}.",
            "Check that the grader runs the right way up, and ignores journal and state commits.",
            set_aside=True,
        )
