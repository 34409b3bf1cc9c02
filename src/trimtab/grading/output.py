"""A session's real output: the files that it changed and what it shipped, less bookkeeping."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from math import log10

from trimtab.core.evidence import Commit, Evidence
from trimtab.core.text import one_line, plural
from trimtab.inputs.bookkeeping import (
    Material,
    Role,
    commit_role,
    is_named_as_work,
    material_of,
    path_role,
)
from trimtab.settings.grading import GradingSettings

LINES_ASSUMED = 10
"""For a file whose change nothing has counted. This many lines of source are one unit."""
LINE_WORTH: dict[Material, float] = {"source": 1.0, "prose": 0.25, "data": 0.1}
_MOST_NAMED = 2

CLAIMED_UNITS = 1.5
"""The most that a journal's claims earn without other evidence."""


@dataclass(frozen=True, slots=True)
class ChangedFiles:
    commits: tuple[Commit, ...]
    """Those that hold work."""
    files: dict[str, int | None]
    """The files of work, each with its changed lines where git has counted them."""
    notes: dict[str, Role]
    """Its other files, and the subjects of commits that are known only to be upkeep."""

    @property
    def is_counted(self) -> bool:
        return any(lines is not None for lines in self.files.values())

    @property
    def has_source(self) -> bool:
        return any(material_of(path) == "source" for path in self.files)

    @property
    def size(self) -> float:
        """A unit for each tenfold in lines, however many commits they were split into."""
        if not self.is_counted:
            return log10(LINES_ASSUMED * max(len(self.files), 1))
        return log10(1 + sum(map(self._worth, self.files)))

    def _worth(self, path: str) -> float:
        # Git counts no lines in a picture or a recording.
        return (self.files[path] or LINES_ASSUMED) * LINE_WORTH[material_of(path)]

    def describe(self) -> str:
        """Names the commits, and the files that weigh most."""
        ids = [commit.id[:7] for commit in self.commits if commit.id]
        commits = plural(len(self.commits), "commit") + (f" ({some_of(ids)})" if ids else "")
        names = some_of(sorted(self.files, key=self._worth, reverse=True))
        lines = sum(filter(None, self.files.values()))
        files = f"{plural(lines, 'line')} in {names}" if lines else f"changes to {names}"
        return " with ".join([commits] * bool(self.commits) + [files] * bool(self.files))


def changed_files(
    evidence: Evidence, ledgers: Collection[str], settings: GradingSettings
) -> ChangedFiles:
    def role_of(path: str) -> Role:
        if is_named_as_work(path, settings):
            return "output"
        role = "journal" if path in evidence.journal_files else path_role(path, settings)
        return "state" if role == "output" and path in ledgers else role

    paths = [*(path for commit in evidence.commits for path in commit.paths), *evidence.files]
    roles = {path: role_of(path) for path in dict.fromkeys(paths)}
    notes: dict[str, Role] = {path: role for path, role in roles.items() if role != "output"}
    commits, counted = [], Counter[str]()
    for commit in evidence.commits:
        counted.update(dict(zip(commit.paths, commit.lines, strict=False)))
        if not commit.paths and (role := commit_role(commit, settings)) != "output":
            notes[f"“{one_line(commit.subject, 60)}”"] = role
        elif not commit.paths or any(path not in notes for path in commit.paths):
            commits.append(commit)
    if evidence.only_bookkeeping:
        return ChangedFiles((), {}, notes)
    return ChangedFiles(tuple(commits), {p: counted.get(p) for p in roles if p not in notes}, notes)


def some_of(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


@dataclass(frozen=True, slots=True)
class Output:
    changes: ChangedFiles
    units: float
    """Shipped work, weighted. A change whose tests pass has shipped, committed or not."""
    activity: int
    """Files, comments and other work that has not shipped."""
    pieces: int
    description: str


def measure_output(
    evidence: Evidence, settings: GradingSettings, ledgers: Collection[str] = ()
) -> Output:
    changes, worth = changed_files(evidence, ledgers, settings), settings.units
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
