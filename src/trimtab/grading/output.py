"""Measures a session's output: the files it changed and what it shipped, without bookkeeping.

Shipped work is measured in *units*: about 10 lines of source are one unit, and 100 are two.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from math import log10

from trimtab.core.evidence import Commit, Evidence, NetChange
from trimtab.core.text import one_line, plural, some_of
from trimtab.grading.uncounted import NotCounted
from trimtab.inputs.bookkeeping import (
    Material,
    Role,
    commit_role,
    is_named_as_generated,
    is_named_as_work,
    material_of,
    path_role,
)
from trimtab.settings.grading import GradingSettings

LINES_ASSUMED = 10
"""The size assumed for a change with no line count. This many lines of source are one unit."""
LINE_WORTH: dict[Material, float] = {"source": 1.0, "prose": 0.25, "data": 0.1}
SMALLEST_FIX = 2
"""In a session padded with uncounted lines, fewer source lines than this do not count either."""

CLAIMED_UNITS = 1.5
"""The most that a journal's claims earn without other evidence."""


@dataclass(frozen=True, slots=True)
class ChangedFiles:
    commits: tuple[Commit, ...]
    """The commits that contain work, and not only bookkeeping."""
    files: dict[str, int | None]
    """The files of real work, each with its net authored lines, or None if git gave no count."""
    notes: dict[str, Role]
    """The role of each bookkeeping file, and of each bookkeeping commit known only by subject."""
    not_counted: NotCounted

    @property
    def is_hollow(self) -> bool:
        """Whether it changed files other than its notes, but none of those changes count."""
        return bool(self.not_counted.changes) and not self.files

    @property
    def is_counted(self) -> bool:
        return any(lines is not None for lines in self.files.values())

    @property
    def has_source(self) -> bool:
        return any(material_of(path) == "source" for path in self.files)

    @property
    def size(self) -> float:
        """The change's size in units: log10 of its weighted lines, over all commits together."""
        if not self.is_counted:
            return log10(LINES_ASSUMED * max(len(self.files), 1))
        return log10(1 + sum(map(self._worth, self.files)))

    def _worth(self, path: str) -> float:
        # Git counts no lines in a picture or a recording.
        return (self.files[path] or LINES_ASSUMED) * LINE_WORTH[material_of(path)]

    def by_worth(self) -> list[str]:
        return sorted(self.files, key=self._worth, reverse=True)

    def commits_by_worth(self) -> list[Commit]:
        def worth(commit: Commit) -> float:
            changed = zip(commit.paths, commit.lines, strict=False)
            return sum(n * LINE_WORTH[material_of(p)] for p, n in changed if p in self.files)

        return sorted(self.commits, key=worth, reverse=True)

    def describe(self) -> str:
        """Names the commits, and the files that weigh most."""
        ids = [commit.id[:7] for commit in self.commits if commit.id]
        commits = plural(len(self.commits), "commit") + (f" ({some_of(ids)})" if ids else "")
        names = some_of(self.by_worth())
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
    paths += (change.path for change in evidence.net)
    roles = {path: role_of(path) for path in dict.fromkeys(paths)}
    notes: dict[str, Role] = {path: role for path, role in roles.items() if role != "output"}
    work = dict.fromkeys(path for path in roles if path not in notes)
    net = _net_by_path(evidence, work, settings)
    not_counted = NotCounted(tuple(change for change in net.values() if change.uncounted))
    authored = {path for path in work if path not in net or net[path].lines}
    if not_counted.is_padding and _is_a_token(authored, net):
        authored = set()
    commits, counted = [], Counter[str]()
    for commit in evidence.commits:
        counted.update(dict(zip(commit.paths, commit.lines, strict=False)))
        if not commit.paths and (role := commit_role(commit, settings)) != "output":
            notes[f"“{one_line(commit.subject, 60)}”"] = role
        elif not authored.isdisjoint(commit.paths) if commit.paths else authored or not net:
            commits.append(commit)
    if evidence.only_bookkeeping:
        return ChangedFiles((), {}, notes, NotCounted())
    files = {p: net[p].lines if p in net else counted.get(p) for p in work if p in authored}
    return ChangedFiles(tuple(commits), files, notes, not_counted)


def _net_by_path(
    evidence: Evidence, paths: Collection[str], settings: GradingSettings
) -> dict[str, NetChange]:
    """The net change to each path. If git gave none, a file named as generated is uncounted."""
    by_name = {
        path: NetChange(path, uncounted={"generated": 0})
        for path in paths
        if is_named_as_generated(path) and not is_named_as_work(path, settings)
    }
    return by_name | {change.path: change for change in evidence.net if change.path in paths}


def _is_a_token(paths: Collection[str], net: dict[str, NetChange]) -> bool:
    if not all(path in net for path in paths):
        return False
    lines = (max(net[p].added, net[p].removed) * LINE_WORTH[material_of(p)] for p in paths)
    return sum(lines) < SMALLEST_FIX


def _without_claims_of_change(evidence: Evidence, not_counted: NotCounted) -> Evidence:
    """The evidence without the claims that depend on changes which did not count, such as PRs.

    If those changes are padding or touch source, a journal's other claims are dropped too.
    """
    rest = replace(
        evidence, prs_opened=0, prs_merged=0, ci_fixes=0, issues_closed=0, other_output=0
    )
    has_source = any(material_of(change.path) == "source" for change in not_counted.changes)
    is_doubted = evidence.is_account and (not_counted.is_padding or has_source)
    return replace(rest, published=0, interactions=0, findings=0) if is_doubted else rest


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
    if changes.is_hollow:
        evidence = _without_claims_of_change(evidence, changes.not_counted)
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
        (
            evidence.other_output,
            0.0,
            "more piece of work that it says it finished",
            "more pieces of work that it says it finished",
        ),
    ]
    changed = worth.commit * changes.size if changes.commits or is_verified else 0.0
    if is_verified and changes.has_source:
        changed = max(changed, worth.commit)  # A small tested fix counts as a full commit.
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
