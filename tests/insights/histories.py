"""Builds short histories of sessions and commits, an hour apart, and finds their problems."""

from datetime import timedelta

from tests.fleet import START
from tests.journals.test_blockers import blockers_said
from trimtab.core.session import Session
from trimtab.grading.novelty import phrases_of
from trimtab.inputs.transcripts.part import FailedCall
from trimtab.insights.recurring.added_lines import AddedLine
from trimtab.insights.recurring.evidence import CommitEvidence, History, SessionEvidence
from trimtab.insights.recurring.ranking import find_problems

TOPICS = ["parser", "cache", "login", "export", "search", "billing"]


def did(*sentences, title="", kind="output", cost=None, category="code", blockers=(), **shown):
    session = {"title": title, "kind": kind, "cost_usd": cost, "category": category}
    lines = ["# Run 1", "Looked around.", *sentences, "## Blockers", *blockers]
    session["blockers"] = blockers_said("\n\n".join(lines), shipped=kind == "output")
    shown["files"] = frozenset(shown.get("files", ()))
    return session, {"sentences": sentences, "phrases": phrases_of(" ".join(sentences)), **shown}


def ran(call, error, recovered=False, **others):
    return did(failures=(FailedCall("Bash", call, error, recovered=recovered),), **others)


def committed(subject, *lines, by_script=False, kind="output", agent=None, **commit):
    """A session with one commit, which added each of `lines`: a path, a text and any heading."""
    commit |= {"subject": subject, "lines": [AddedLine(*line) for line in lines]}
    commit.setdefault("paths", commit.get("work", ()))
    session = {"title": subject, "kind": kind, "agent": agent, "commit_subjects": (subject,)}
    return None if by_script else session, {"commit": commit}


def problems(steps, tasks=(), hours=1):
    sessions, commits = [], []
    for n, (session, shown) in enumerate(steps):
        time, own, by = START + timedelta(hours=n * hours), dict(shown), None
        commit = own.pop("commit", None)
        if session:
            sessions.append(by := SessionEvidence(Session(f"s{n}", time, **session), **own))
        if commit:
            commits.append(CommitEvidence(f"{n:07}", time, by=by, **commit))
    return find_problems(History(sessions, commits, tasks))[0]
