"""What git shows of one session."""

from collections.abc import Iterable
from dataclasses import dataclass

from trimtab.core.evidence import MAX_FILES, Commit, Evidence, NetChange
from trimtab.core.text import some_of
from trimtab.inputs.bookkeeping import material_of
from trimtab.inputs.git.subjects import without_run_tag
from trimtab.inputs.journals.entry import Entry


@dataclass(frozen=True, slots=True)
class GitWork:
    commits: tuple[Commit, ...] = ()
    is_complete: bool = False
    """Whether `commits` is complete: no other commit in the repository can be the session's."""
    harness: str | None = None
    model: str | None = None
    net: tuple[NetChange, ...] = ()
    missing_commits: tuple[str, ...] = ()
    """The commit ids that its journal cites, if the repository has none of them."""
    account: Entry | None = None
    """The text that it added to a page shared by several sessions, used as its journal entry."""
    journal_files: tuple[str, ...] = ()


def commit_evidence(commits: tuple[Commit, ...]) -> Evidence:
    files = dict.fromkeys(path for commit in commits for path in commit.paths)
    return Evidence(commits=commits, files=tuple(files)[:MAX_FILES], active=True)


def commits_title(commits: tuple[Commit, ...]) -> str:
    """A title for commits with vague subjects: the largest one's subject, plus its main files."""
    largest = max(commits, key=lambda c: (sum(c.lines), len(c.paths)), default=Commit())
    lines = dict(zip(largest.paths, largest.lines, strict=False))
    files = sorted(largest.paths, key=lambda it: (material_of(it) == "data", -lines.get(it, 0)))
    subject = without_run_tag(largest.subject)
    return f"{subject} ({some_of(files)})" if files else subject


def commit_ids(verified: tuple[Commit, ...], claimed: Iterable[Commit]) -> tuple[str, ...]:
    """The ids of the verified commits, then of the other claimed ones.

    A claim that git does not confirm is kept, since it may refer to another repository.
    """
    others = (
        claim.id
        for claim in claimed
        if claim.id
        and not any(c.id.startswith(claim.id) or c.subject == claim.subject for c in verified)
    )
    return tuple(dict.fromkeys([*(commit.id for commit in verified), *others]))
