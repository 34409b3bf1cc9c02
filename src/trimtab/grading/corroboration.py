"""Checks what a session's inputs claim against what git shows."""

from dataclasses import replace
from posixpath import dirname

from trimtab.core.evidence import Commit, Evidence
from trimtab.grading.output import ChangedFiles, changed_files
from trimtab.grading.session_inputs import SessionInputs
from trimtab.inputs.bookkeeping import material_of
from trimtab.inputs.journals.unseen_work import unseen_work


def corroborated(session: SessionInputs, source: str) -> Evidence:
    """The evidence from `source`, corrected by the session's commits.

    Claims that git cannot check are kept: comments, posts, findings and work in other repositories.
    """
    said = session.evidence[source]
    journal_files = _journal_files(session, said)
    worked = shows_work(session)
    if not worked and source in ("git", "journal"):
        said = _with_unseen_work(said, session)
    said = replace(said, journal_files=journal_files, shown=source in ("git", "transcript"))
    if not session.commits:
        return said
    said = replace(said, net=(*said.net, *session.net))
    if source == "journal" and session.git_covers:
        # A commit that only notes that there was nothing to do does not count as work.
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


def shows_work(session: SessionInputs) -> bool:
    """Whether the session's commits change more than notes, even if those lines earn nothing."""
    shown = shown_by_git(session)
    return bool(shown.commits) or shown.is_hollow


def shown_by_git(session: SessionInputs) -> ChangedFiles:
    journal_files = _journal_files(session, Evidence())
    shown = Evidence(session.commits, net=session.net, journal_files=journal_files)
    return changed_files(shown, session.novelty.ledgers, session.grading)


def _with_unseen_work(said: Evidence, session: SessionInputs) -> Evidence:
    """Add the work outside git, such as a review, that the commit subjects or journal mention."""
    if said.stood_down or said.watched_ci or said.failed:
        return said
    headlines, text = [commit.subject for commit in session.commits], ""
    if journal := session.journal:
        headlines.append(journal.title)
        text = "\n".join(section.text for section in journal.sections)
    told = unseen_work(headlines, text)
    if told == Evidence():
        return said
    return replace(
        said,
        prs_opened=said.prs_opened or told.prs_opened,
        published=said.published or told.published,
        interactions=said.interactions or told.interactions,
        findings=said.findings or told.findings,
        only_bookkeeping=False,
    )


def _journal_files(session: SessionInputs, said: Evidence) -> tuple[str, ...]:
    """The session's journal file, and the notes beside it if each entry has its own file."""
    if not session.journal_path:
        return session.journal_files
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
    """Whether a commit changed `path`, which a journal may shorten or a transcript lengthen."""
    changed = (f"/{own}" for commit in commits for own in commit.paths)
    return any(own.endswith(f"/{path}") or path.endswith(own) for own in changed)
