"""What git shows of one session."""

from dataclasses import dataclass

from trimtab.core.evidence import MAX_FILES, Commit, Evidence


@dataclass(frozen=True, slots=True)
class GitWork:
    commits: tuple[Commit, ...] = ()
    is_complete: bool = False
    """No other commit in the repository can be the session's."""
    harness: str | None = None
    model: str | None = None


def commit_evidence(commits: tuple[Commit, ...]) -> Evidence:
    files = dict.fromkeys(path for commit in commits for path in commit.paths)
    return Evidence(commits=commits, files=tuple(files)[:MAX_FILES], active=True)
