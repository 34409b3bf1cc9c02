"""Gives each session its commits, and makes sessions of the agents' commits that are left."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from trimtab.core.evidence import MAX_COMMITS, MAX_FILES, Commit
from trimtab.core.versions import digest
from trimtab.inputs.git.attribution import (
    LONGEST_PAUSE,
    LONGEST_SESSION,
    SHORT_PAUSE,
    WRAPPING_UP,
    Attribution,
)
from trimtab.inputs.git.clues import HOUR, Clues, Revision
from trimtab.inputs.git.work import GitWork

ID_PREFIX = "git-"
LONGEST_GROUP = 2 * HOUR
"""An agent that never pauses is still cut into sessions."""
USUAL_SHARE = 0.25
_MACHINE_NAME = re.compile(r"(?i)\b(?:bot|agent)\b.* <")


class Found(NamedTuple):
    id: str
    work: GitWork
    time: float | None = None
    """Given only for a session that is known by its commits alone."""
    is_assisted: bool = False
    """A person made it with an agent's help, beside a fleet that does most of the work."""


def sessions_in_git(
    history: Sequence[Revision], sessions: Sequence[Clues], authors: Collection[str] = ()
) -> list[Found]:
    """`history` is oldest first. `authors` are the names or addresses of further agents."""
    agents = _agent_authors(history, authors)
    for commit in history:
        commit.by_agent = commit.by_agent or commit.author in agents
    attribution = Attribution(history, sessions)
    return [*_known_sessions(attribution), *_new_sessions(attribution)]


def _agent_authors(history: Sequence[Revision], named: Collection[str]) -> set[str]:
    """Those named, and any "Ralph Agent" whose commits often carry an agent's mark."""
    wanted = {name.casefold() for name in named}
    commits = Counter(commit.author for commit in history)
    signed = Counter(commit.author for commit in history if commit.harness)
    return {
        author
        for author, count in commits.items()
        if wanted & {author.casefold(), *author.casefold().removesuffix(">").split(" <")}
        or (_MACHINE_NAME.search(author) and signed[author] >= USUAL_SHARE * count)
    }


def _known_sessions(attribution: Attribution) -> Iterator[Found]:
    owned: defaultdict[Clues, list[Revision]] = defaultdict(list)
    for commit in attribution.work:
        for session in attribution.owners.get(commit, ()):
            owned[session].append(commit)
    for session, commits in owned.items():
        shared = {commit for commit in commits if len(attribution.owners[commit]) > 1}
        parts = [_as_commit(c, session if c in shared else None) for c in commits]
        is_complete = not shared and _has_all(attribution, session, commits)
        yield Found(session.id, _work(commits, parts, is_complete))


def _has_all(attribution: Attribution, session: Clues, commits: list[Revision]) -> bool:
    """Its entry is committed, and what its author did just before is known to be another's."""
    entry = attribution.entries.get(session)
    if entry not in commits or entry is None:
        return False
    if entry.squashed:
        return True
    first = commits[0]
    for commit in reversed(attribution.between(first.time - LONGEST_SESSION, entry.time)):
        owners = attribution.owners.get(commit)
        if not owners and (commit.author == entry.author or commit.is_agents):
            return False
        if owners and commit.time < first.time - WRAPPING_UP:
            break
    return True


def _new_sessions(attribution: Attribution) -> Iterator[Found]:
    doubles = {*_doubtful(attribution), *_repeats(attribution)}
    left = [
        commit
        for commit in attribution.work
        if commit.is_agents and commit not in attribution.owners and commit not in doubles
    ]
    fleet = _fleet_authors(attribution)
    of_fleet = sum(commit.author in fleet for commit in attribution.work)
    fleet_leads = of_fleet > sum(commit.author not in fleet for commit in left)
    for group in _groups(left):
        first = group[0]
        # Not the hash: a rebase changes that, and ratings and labels go by the id.
        moment = f"{datetime.fromtimestamp(first.time, UTC):%Y%m%d-%H%M%S}"
        name = f"{ID_PREFIX}{moment}-{digest(first.author, first.subject)[:4]}"
        work = _work(group, [_as_commit(commit) for commit in group], is_complete=True)
        yield Found(name, work, first.time, fleet_leads and first.author not in fleet)


def _fleet_authors(attribution: Attribution) -> set[str]:
    """Agents, and the people in whose name the known sessions often commit."""
    owned = Counter(commit.author for commit in attribution.owners)
    usual = {author for author, count in owned.items() if count >= USUAL_SHARE * owned.total()}
    return usual | {commit.author for commit in attribution.work if commit.by_agent}


def _doubtful(attribution: Attribution) -> Iterator[Revision]:
    """Commits that may be a known session's, so that a session made of them could be a double."""
    # Some trailers give the id that the records use, and some an id of their own.
    trailers_tell = any(n in attribution.named for c in attribution.owners for n in c.session_ids)
    for session in attribution.sessions:
        for commit in attribution.unowned(*_around(attribution, session)):
            # A model may sign as co-author under any harness. An author's name is surer.
            is_anothers = commit.by_agent and not session.fits_harness(commit)
            if not is_anothers and not (trailers_tell and commit.session_ids):
                yield commit


def _repeats(attribution: Attribution) -> Iterator[Revision]:
    """Of work that the history holds twice, the side that would make a second session."""
    for copy, originals in attribution.rewrites.copies():
        if copy in attribution.owners:
            yield from originals
        elif any(it.is_agents or it in attribution.owners for it in originals):
            yield copy


def _around(attribution: Attribution, session: Clues) -> tuple[float, float]:
    entry = attribution.entries.get(session)
    if session.has_transcript:
        return session.opens - WRAPPING_UP, session.closes + WRAPPING_UP
    if entry and not session.is_timed and attribution.owners.get(entry) == [session]:
        return entry.time - LONGEST_PAUSE, entry.time + WRAPPING_UP
    return session.opens - LONGEST_PAUSE, session.closes + LONGEST_PAUSE


def _groups(commits: Iterable[Revision]) -> list[list[Revision]]:
    """By session trailer, else by pull request, else by author and pause."""
    groups: list[list[Revision]] = []
    latest: dict[tuple[str | None, ...], list[Revision]] = {}
    for commit in commits:
        if commit.session_ids:
            key: tuple[str | None, ...] = (commit.session_ids[0],)
        else:
            harness = None if commit.by_agent else commit.harness
            key = (commit.author, harness, commit.id if commit.squashed else None)
        group = latest.get(key)
        if not group or not (commit.session_ids or _goes_on(group, commit)):
            groups.append(group := [])
            latest[key] = group
        group.append(commit)
    return groups


def _goes_on(group: list[Revision], commit: Revision) -> bool:
    return (
        commit.time - group[-1].time <= SHORT_PAUSE
        and commit.time - group[0].time <= LONGEST_GROUP
        and len(group) < MAX_COMMITS
    )


def _work(changes: list[Revision], commits: list[Commit], is_complete: bool) -> GitWork:
    is_whole = len(commits) <= MAX_COMMITS and not any(
        change.is_opaque or len(change.paths) > MAX_FILES for change in changes
    )
    return GitWork(
        tuple(commits[:MAX_COMMITS]),
        is_complete and is_whole,
        next((change.harness for change in changes if change.harness), None),
        next((change.model for change in changes if change.model), None),
    )


def _as_commit(change: Revision, sharer: Clues | None = None) -> Commit:
    """Of too many files, those that changed most."""
    kept = [n for n, path in enumerate(change.paths) if not sharer or sharer.mentions(path)]
    if len(kept) > MAX_FILES and change.lines:
        kept.sort(key=lambda n: -change.lines[n])
    kept = sorted(kept[:MAX_FILES])
    lines = tuple(change.lines[n] for n in kept) if change.lines else ()
    return Commit(change.subject, tuple(change.paths[n] for n in kept), change.id, lines)
