"""Accounts for every commit in a repository: each is in a session, or is left out for a reason."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from trimtab.core.evidence import MAX_COMMITS, MAX_FILES, Commit
from trimtab.core.versions import digest
from trimtab.inputs.git.attribution import Attribution
from trimtab.inputs.git.authors import USUAL_SHARE, note_named_authors, note_unnamed_authors
from trimtab.inputs.git.boundaries import group_commits
from trimtab.inputs.git.clues import LONGEST_PAUSE, LONGEST_SESSION, WRAPPING_UP, Clues, Revision
from trimtab.inputs.git.habits import note_habits
from trimtab.inputs.git.naming import Names, names_of, telling_authors
from trimtab.inputs.git.work import GitWork
from trimtab.settings.inputs import InputSettings

ID_PREFIX = "git-"
STRAY_COMMITS = 3

Reason = Literal["merge", "empty", "duplicate", "automatic", "person", "doubtful", "unexplained"]


class Found(NamedTuple):
    id: str
    work: GitWork
    names: Names = Names()
    time: float | None = None
    """The session's start. Set only for a session that is known by its commits alone."""
    is_assisted: bool = False
    """Whether a person did it with an agent's help, in a repository that agents mostly write."""


def sessions_in_git(
    history: Sequence[Revision], sessions: Sequence[Clues], settings: InputSettings
) -> tuple[list[Found], dict[str, Reason]]:
    """The sessions that have commits, and the reason why each other commit (by id) is left out.

    `history` is oldest first.
    """
    work = [commit for commit in history if commit.is_work]
    note_named_authors(work, settings)
    note_habits(history)
    note_unnamed_authors(work, sessions, settings)
    attribution, authors = Attribution(history, sessions), telling_authors(history)
    repeats = set(_repeats(attribution))
    groups = _settle_doubts(attribution, repeats)
    found = [*_known_sessions(attribution, authors), *_new_sessions(attribution, groups, authors)]
    placed = set(attribution.owners).union(*groups)
    return found, {c.id: _reason(c, c in repeats) for c in history if c not in placed}


def _reason(commit: Revision, is_a_repeat: bool) -> Reason:
    if not commit.is_work:
        return "merge" if commit.is_merge else "empty"
    if is_a_repeat:
        return "duplicate"
    if commit.is_automatic or (
        commit.template and commit.tick is not None and not commit.is_agents
    ):
        return "automatic"
    if commit.is_agents:
        return "doubtful"
    return "unexplained" if commit.is_unexplained else "person"


def _known_sessions(attribution: Attribution, authors: set[str]) -> Iterator[Found]:
    owned: defaultdict[Clues, list[Revision]] = defaultdict(list)
    for commit in attribution.work:
        for session in attribution.owners.get(commit, ()):
            owned[session].append(commit)
    for session, commits in owned.items():
        shared = {commit for commit in commits if len(attribution.owners[commit]) > 1}
        parts = [_as_commit(c, session if c in shared else None) for c in commits]
        is_complete = not shared and _has_all(attribution, session, commits)
        own = [commit for commit in commits if commit not in shared]
        work = _work(commits, parts, is_complete)
        yield Found(session.id, work, names_of(own, authors))


def _has_all(attribution: Attribution, session: Clues, commits: list[Revision]) -> bool:
    """Whether `commits` are all that the session made.

    Its journal entry must be among them, and nearby commits by its author or any agent must be
    known to belong to some session.
    """
    entry = attribution.entries.get(session)
    if entry not in commits or entry is None:
        return False
    if entry.squashed:
        return True
    first = commits[0]
    for commit in reversed(attribution.between(first.time - LONGEST_SESSION, entry.time)):
        # A commit is accounted for if a session has it, or if it is from its author's other run.
        # Any other agent's commit could be work that this session handed to a sub-agent.
        is_another_run = commit.author == entry.author and attribution.is_anothers(commit, session)
        is_placed = commit in attribution.owners or is_another_run
        if not is_placed and (commit.author == entry.author or commit.is_agents):
            return False
        if is_placed and commit.time < first.time - WRAPPING_UP:
            break
    return True


def _new_sessions(
    attribution: Attribution, groups: list[list[Revision]], authors: set[str]
) -> Iterator[Found]:
    usual = _usual_authors(attribution)
    of_fleet = {c for c in attribution.work if c.by_agent or c.author in usual}
    fleet_leads = len(of_fleet) > sum(c not in of_fleet for group in groups for c in group)
    for group in groups:
        first = group[0]
        # The id avoids the commit's hash, which a rebase changes, since ratings and labels use it.
        moment = f"{datetime.fromtimestamp(first.time, UTC):%Y%m%d-%H%M%S}"
        name = f"{ID_PREFIX}{moment}-{digest(first.author, first.subject)[:4]}"
        work = _work(group, [_as_commit(commit) for commit in group], is_complete=True)
        is_assisted = fleet_leads and first not in of_fleet
        yield Found(name, work, names_of(group, authors), first.time, is_assisted)


def _usual_authors(attribution: Attribution) -> set[str]:
    """The authors who often commit for the known sessions, or are often identified as agents."""
    owned = Counter(commit.author for commit in attribution.owners)
    made = Counter(commit.author for commit in attribution.work)
    unattended = Counter(commit.author for commit in attribution.work if commit.by_agent)
    usual = {author for author, count in owned.items() if count >= USUAL_SHARE * owned.total()}
    return usual | {author for author, n in unattended.items() if n >= USUAL_SHARE * made[author]}


def _settle_doubts(attribution: Attribution, repeats: set[Revision]) -> list[list[Revision]]:
    """Group the agents' unowned commits, and return the groups that are sessions of their own.

    A group near a known session may be that session's, so returning it could count the session
    twice. A session with no known start and end therefore cancels the nearest group, and becomes
    its owner if it has no commits and the times are close.
    """
    free = {c for c in attribution.work if c.is_agents and not c.is_automatic}
    free -= {*attribution.owners, *repeats}
    near = [(session, commit) for session, commit in _near(attribution) if commit in free]
    free -= {commit for session, commit in near if session.is_timed}
    groups = group_commits([commit for commit in attribution.work if commit in free])
    places = {commit: place for place, group in enumerate(groups) for commit in group}
    served = {session for owners in attribution.owners.values() for session in owners}
    claims: dict[int, Clues] = {}
    settled: set[Clues] = set()
    for session, commit in sorted(near, key=lambda pair: _distance(attribution, *pair)):
        if commit not in free or session in settled or places[commit] in claims:
            continue
        # A session that already has commits may claim a few strays, but not a large group.
        if session not in served or len(groups[places[commit]]) <= STRAY_COMMITS:
            claims[places[commit]] = session
            settled.add(session)
            if session not in served and abs(commit.time - session.opens) <= WRAPPING_UP:
                attribution.owners |= {own: [session] for own in groups[places[commit]]}
    return [group for place, group in enumerate(groups) if place not in claims]


def _near(attribution: Attribution) -> Iterator[tuple[Clues, Revision]]:
    # If this repository's `Session-Id:` trailers name known sessions, a commit whose trailer names
    # none of them cannot belong to one.
    trailers_tell = any(n in attribution.named for c in attribution.owners for n in c.session_ids)
    for session in attribution.sessions:
        for commit in attribution.unowned(*_around(attribution, session)):
            # A commit by one agent program cannot belong to a session of another. A mere
            # co-author line proves less, since it names the model, which any program can use.
            is_anothers = commit.by_agent and not session.fits_harness(commit)
            is_anothers |= trailers_tell and bool(commit.session_ids)
            if not (is_anothers or attribution.is_anothers(commit, session)):
                yield session, commit


def _distance(attribution: Attribution, session: Clues, commit: Revision) -> float:
    entry = attribution.entries.get(session)
    return abs(commit.time - (entry.time if entry else session.opens))


def _repeats(attribution: Attribution) -> Iterator[Revision]:
    """Where the history has the same work twice, yield the side that would add a session."""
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
    """Convert to a `Commit`, keeping the `MAX_FILES` most changed files.

    For a shared commit, only the files that `sharer` mentions are kept.
    """
    kept = [n for n, path in enumerate(change.paths) if not sharer or sharer.mentions(path)]
    if len(kept) > MAX_FILES and change.lines:
        kept.sort(key=lambda n: -change.lines[n])
    kept = sorted(kept[:MAX_FILES])
    lines = tuple(change.lines[n] for n in kept) if change.lines else ()
    return Commit(change.subject, tuple(change.paths[n] for n in kept), change.id, lines)
