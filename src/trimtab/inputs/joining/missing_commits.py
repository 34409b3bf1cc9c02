"""Finds the journal entries that cite commit ids, none of which exist in the repository."""

import re
from collections.abc import Sequence
from dataclasses import replace
from posixpath import basename

from trimtab.core.errors import InputError
from trimtab.core.repository import Repository
from trimtab.inputs.git.clues import SHORTEST_ID, Clues
from trimtab.inputs.git.command import git
from trimtab.inputs.git.grouping import Found
from trimtab.inputs.git.work import GitWork
from trimtab.inputs.workspace import Workspace

_COMMITTED_AS = re.compile(r"[Cc]ommit(?:ted)?(?: as| in)?\W{1,4}([0-9a-f]{7,40})\b")
_REPOSITORY = re.compile(
    r"\b[\w.-]{1,100}/([\w.-]{1,100})(?:#\d|@[0-9a-f]{7}|(?:/-)?/(?:pull|commit|merge_requests)/)"
    r"|\bgit(?:hub|lab)\.com/[\w.-]+/([\w-]+)"
    r"|\b(?:in|to|on|of) `?[\w-]+/([\w-]+)(?![\w/-]|\.\w)"
    r"|\b(?!(?:the|this|our|my|to|in) )([\w/-]{1,100})`? repo(?:sitory)?\b|\b(upstream)\b",
    re.IGNORECASE,
)


def with_missing_commits(
    workspace: Workspace, found: Sequence[Found], sessions: Sequence[Clues]
) -> list[Found]:
    """Adds `missing_commits` to each session whose journal cites only commits that do not exist.

    Shallow clones and journals that name another repository are exempt, since the commits may exist
    elsewhere.
    """
    repository = workspace.inventory.repository
    if not repository or repository.cut_off():
        return list(found)
    cited = {session: ids for session in sessions if (ids := _cited(session))}
    unknown = _unknown(repository, sorted({id for ids in cited.values() for id in ids}))
    missing = {
        session.id: tuple(ids)
        for session, ids in cited.items()
        if unknown.issuperset(ids) and not _names_another(session.text, repository)
    }
    marked = [
        each._replace(work=replace(each.work, missing_commits=missing.pop(each.id, ())))
        for each in found
    ]
    return marked + [Found(name, GitWork(missing_commits=ids)) for name, ids in missing.items()]


def _cited(session: Clues) -> list[str]:
    ids = {commit.id for commit in session.reported if commit.id}
    return sorted(ids or {id[:SHORTEST_ID] for id in _COMMITTED_AS.findall(session.text)})


def _unknown(repository: Repository, ids: Sequence[str]) -> set[str]:
    try:
        listing = git(repository, "cat-file", "--batch-check", commits=ids) if ids else ""
    except InputError:  # The `commits` asset reports a git that does not work.
        return set()
    return {line.split()[0] for line in listing.splitlines() if line.endswith(" missing")}


def _names_another(text: str, repository: Repository) -> bool:
    names = (next(filter(None, groups)) for groups in _REPOSITORY.findall(text))
    return any(basename(name).lower() != basename(repository.root).lower() for name in names)
