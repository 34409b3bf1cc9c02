"""Holds what an input says against what git shows."""

from dataclasses import replace
from posixpath import dirname

from trimtab.core.evidence import Commit, Evidence
from trimtab.grading.output import changed_files
from trimtab.grading.session_inputs import SessionInputs
from trimtab.inputs.bookkeeping import material_of


def corroborated(session: SessionInputs, source: str) -> Evidence:
    """Git cannot see a comment, a post, a finding or another repository, so those claims stand."""
    said = session.evidence[source]
    if source == "git":
        return replace(said, shown=True)
    journal_files = _journal_files(session, said)
    shown = Evidence(session.commits, journal_files=journal_files)
    said = replace(said, journal_files=journal_files, shown=source == "transcript")
    if not session.commits:
        return said
    worked = bool(changed_files(shown, session.novelty.ledgers, session.grading).commits)
    if source == "journal" and session.git_covers:
        # Noting down that there was nothing to do is part of looking.
        commits = session.commits if worked or not said.stood_down else ()
        said = replace(said, commits=commits, files=(), prs_merged=0, other_output=0)
        said = replace(said, verified=False, shown=True)
    elif source == "journal" and worked:
        said = replace(said, commits=session.commits, files=())
    else:
        elsewhere = (claim for claim in said.commits if not _is_among(claim, session.commits))
        files = (path for path in said.files if not _is_changed(path, session.commits))
        said = replace(said, commits=(*session.commits, *elsewhere), files=tuple(files))
    return replace(said, only_bookkeeping=False, shown=True) if worked else said


def git_lines(session: SessionInputs) -> int | None:
    """Lines of work in its commits. None unless git shows them all, and has counted them."""
    if not (session.git_covers and any(commit.lines for commit in session.commits)):
        return None
    shown = Evidence(session.commits, journal_files=_journal_files(session, Evidence()))
    files = changed_files(shown, session.novelty.ledgers, session.grading).files
    return sum(lines or 1 for lines in files.values())


def _journal_files(session: SessionInputs, said: Evidence) -> tuple[str, ...]:
    """Its journal, and the notes beside it if it lies in a folder of entries."""
    if not session.journal_path:
        return ()
    own, _, anchor = session.journal_path.partition("#")
    folder = "" if anchor else dirname(own)
    paths = [*said.files, *(path for commit in session.commits for path in commit.paths)]
    beside = (p for p in paths if folder and dirname(p) == folder and material_of(p) != "source")
    return own, *beside


def _is_among(claim: Commit, commits: tuple[Commit, ...]) -> bool:
    return any(
        (claim.id and commit.id.startswith(claim.id)) or commit.subject == claim.subject
        for commit in commits
    )


def _is_changed(path: str, commits: tuple[Commit, ...]) -> bool:
    return any(f"/{own}".endswith(f"/{path}") for commit in commits for own in commit.paths)
