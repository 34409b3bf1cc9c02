"""A session's real output, with bookkeeping taken out."""

from collections import Counter
from dataclasses import dataclass

from trimtab.core.evidence import Evidence
from trimtab.core.text import plural
from trimtab.inputs.bookkeeping import commit_role, path_role
from trimtab.settings.grading import GradingSettings


@dataclass(frozen=True, slots=True)
class Output:
    units: float
    """Shipped work, weighted."""
    activity: int
    """Files, comments and other work that has not shipped."""
    pieces: int
    description: str
    touched_state: bool
    wrote_journal: bool


def measure_output(evidence: Evidence, settings: GradingSettings) -> Output:
    commits = Counter(commit_role(commit, settings) for commit in evidence.commits)
    files = Counter(path_role(path, settings) for path in evidence.files)
    if evidence.only_bookkeeping:
        commits["output"] = files["output"] = 0
    worth = settings.units
    shipped = [
        (commits["output"], worth.commit, "commit", ""),
        (evidence.prs_merged, worth.pr_merged, "PR merged", "PRs merged"),
        (evidence.prs_opened, worth.pr_opened, "PR opened", "PRs opened"),
        (evidence.published, worth.published, "piece published", "pieces published"),
        (evidence.ci_fixes, worth.ci_fix, "CI fix", "CI fixes"),
        (evidence.issues_closed, worth.issue_closed, "issue closed", "issues closed"),
    ]
    unshipped = [
        (files["output"], 0.0, "file written", "files written"),
        (evidence.interactions, 0.0, "review or comment", "reviews or comments"),
        (evidence.other_output, 0.0, "other reported result", ""),
    ]
    found = [piece for piece in shipped + unshipped if piece[0]]
    return Output(
        units=round(sum(count * units for count, units, *_ in shipped), 6),
        activity=sum(count for count, *_ in unshipped),
        pieces=sum(count for count, *_ in found),
        description=", ".join(plural(count, one, many) for count, _, one, many in found),
        touched_state=bool(commits["state"] or files["state"] or evidence.only_bookkeeping),
        wrote_journal=bool(commits["journal"] or files["journal"]),
    )
