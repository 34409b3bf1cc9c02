"""What git shows of one session."""

from collections.abc import Iterable
from dataclasses import dataclass

from trimtab.core.evidence import MAX_FILES, Commit, Evidence, NetChange


@dataclass(frozen=True, slots=True)
class GitWork:
    commits: tuple[Commit, ...] = ()
    is_complete: bool = False
    """No other commit in the repository can be the session's."""
    harness: str | None = None
    model: str | None = None
    net: tuple[NetChange, ...] = ()
    missing_commits: tuple[str, ...] = ()
    """The ids that its journal gives, if the repository has none of them."""


def commit_evidence(commits: tuple[Commit, ...]) -> Evidence:
    files = dict.fromkeys(path for commit in commits for path in commit.paths)
    return Evidence(commits=commits, files=tuple(files)[:MAX_FILES], active=True)


def headline(commits: tuple[Commit, ...]) -> str:
    """The subject of the largest."""
    largest = max(commits, key=lambda c: (sum(c.lines), len(c.paths)), default=Commit())
    return largest.subject


def commit_ids(verified: tuple[Commit, ...], claimed: Iterable[Commit]) -> tuple[str, ...]:
    """A claim that git does not bear out may be of another repository, so it is kept."""
    others = (
        claim.id
        for claim in claimed
        if claim.id
        and not any(c.id.startswith(claim.id) or c.subject == claim.subject for c in verified)
    )
    return tuple(dict.fromkeys([*(commit.id for commit in verified), *others]))
