"""A session's real output, with bookkeeping taken out."""

from collections.abc import Collection
from dataclasses import dataclass

from trimtab.core.evidence import Evidence
from trimtab.core.text import plural
from trimtab.grading.changes import Changes, find_changes
from trimtab.settings.grading import GradingSettings

CLAIMED_UNITS = 1.5
"""The most that a journal earns on its own word."""


@dataclass(frozen=True, slots=True)
class Output:
    changes: Changes
    units: float
    """Shipped work, weighted. A change whose tests pass has shipped, committed or not."""
    activity: int
    """Files, comments and other work that has not shipped."""
    pieces: int
    description: str


def measure_output(
    evidence: Evidence, settings: GradingSettings, ledgers: Collection[str] = ()
) -> Output:
    changes, worth = find_changes(evidence, ledgers, settings), settings.units
    is_verified = evidence.verified and bool(changes.files or evidence.other_output)
    shipped = [
        (evidence.prs_merged, worth.pr_merged, "PR merged", "PRs merged"),
        (evidence.prs_opened, worth.pr_opened, "PR opened", "PRs opened"),
        (evidence.published, worth.published, "piece published", "pieces published"),
        (evidence.ci_fixes, worth.ci_fix, "CI fix", "CI fixes"),
        (evidence.issues_closed, worth.issue_closed, "issue closed", "issues closed"),
    ]
    unshipped = [
        (evidence.findings, 0.0, "finding", ""),
        (evidence.interactions, 0.0, "review or comment", "reviews or comments"),
        (evidence.other_output, 0.0, "other reported result", ""),
    ]
    changed = worth.commit * changes.size if changes.commits or is_verified else 0.0
    units = changed + worth.verified * is_verified + sum(n * each for n, each, *_ in shipped)
    if evidence.is_account:
        units = max(changed * evidence.shown, min(units, CLAIMED_UNITS))
    activity = len(changes.files) + sum(count for count, *_ in unshipped)
    parts = [
        changes.describe(),
        "tests passing" * is_verified,
        *(plural(count, one, many) for count, _, one, many in shipped + unshipped if count),
    ]
    return Output(
        changes=changes,
        units=round(units, 6),
        activity=activity,
        pieces=activity + len(changes.commits) + sum(count for count, *_ in shipped),
        description="; ".join(filter(None, parts)),
    )
