"""Decides which session made each commit.

The rules run from the most reliable to the least, and the first to claim a commit wins. Most rules
skip a commit that fits several sessions. A session's *entry* is the commit that added its journal
entry, and its *receipts* are the commits that its transcript or record lists. *Marks* (see `clues`)
are features such as "cycle 12" that the commits of one session share.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from trimtab.core.evidence import Commit
from trimtab.inputs.bookkeeping import material_of
from trimtab.inputs.git.branches import written_up_on_head
from trimtab.inputs.git.clues import (
    DAY,
    LONGEST_PAUSE,
    LONGEST_SESSION,
    MINUTE,
    SHORT_PAUSE,
    SHORTEST_ID,
    WRAPPING_UP,
    Clues,
    Marks,
    Revision,
    differ,
    index,
)
from trimtab.inputs.git.rewrites import Rewrites
from trimtab.inputs.git.subjects import LONG_IDS

NEW_IN_A_MOVE = 0.25
"""A commit that moves text to an archive may add this share of new lines, such as a heading."""
_ISSUE = re.compile(r"#\d+")


class Attribution:
    def __init__(self, history: Sequence[Revision], sessions: Sequence[Clues]) -> None:
        """`history` is oldest first."""
        self.sessions = sessions
        self.by_id = {commit.id: commit for commit in history}
        self.work = [commit for commit in history if commit.is_work]
        self._times = [commit.time for commit in self.work]
        self.owners: dict[Revision, list[Clues]] = {}
        """The sessions that made each commit. If several, each gets only the files it names."""
        self.entries: dict[Clues, Revision] = {
            session: commit
            for session in sessions
            if (commit := self.by_id.get(session.entry_commit or "")) and commit.paths
            if not (_is_another_runs(commit, session) or self._archives(commit, session))
        }
        self.running = self._running_at_each_commit()
        self.named = {name: session for session in sessions for name in session.names}
        self.rewrites = Rewrites(history, sessions)
        self._receipts = [
            (commit, session)
            for session in sessions
            for claim in session.receipts
            for commit in self._find(claim, session)
        ]
        for rule in (
            self._by_trailer_or_entry,
            self._by_receipt,
            self._by_report,
            self._by_rewrite,
            self._by_same_id,
            self._by_files,
            self._by_run,
            self._by_same_trailer,
            self._by_same_id,
            self._by_same_files,
            self._by_time,
            self._by_going_on,
            self._by_same_issue,
            lambda: written_up_on_head(self.work, self.entries),
        ):
            claims: defaultdict[Revision, dict[Clues, None]] = defaultdict(dict)
            for commit, session in rule():
                if commit not in self.owners:
                    claims[commit][session] = None
            self.owners |= {commit: list(rivals) for commit, rivals in claims.items()}

    def between(self, start: float, end: float) -> list[Revision]:
        return self.work[bisect_left(self._times, start) : bisect_right(self._times, end)]

    def unowned(self, start: float, end: float) -> list[Revision]:
        return [commit for commit in self.between(start, end) if commit not in self.owners]

    def is_anothers(self, commit: Revision, session: Clues, beside: Marks | None = None) -> bool:
        """Whether the commit's time or marks show that it is not this session's.

        `beside` holds further marks to treat as the session's own.
        """
        entry = self.entries.get(session)
        if session.is_timed and commit is not entry and commit.time < session.opens - WRAPPING_UP:
            return True
        ticks = commit.tick, entry.tick if entry else None
        # An entry may be committed one scheduled run (tick) after the work that it reports.
        if ticks[0] is not None and ticks[1] is not None and abs(ticks[0] - ticks[1]) > 1:
            return True
        if entry and commit.template and commit.job and commit.job != entry.job:
            return abs(commit.time - entry.time) > WRAPPING_UP  # A whole run of another job.
        own: Marks = {f"id {series}": value for series, value in session.ids.items()}
        own |= (entry.marks if entry else {}) | (beside or {})
        # One session may finish several tickets, and then its journal lists them.
        has_tickets = bool(commit.ids) and not commit.counter
        listed = has_tickets and session.listed_ids.issuperset(commit.ids.items())
        return differ(commit.marks, own) and not listed

    def _archives(self, commit: Revision, session: Clues) -> bool:
        """Whether the commit is a later run's, which only moved the session's entry.

        Being late is not enough to show that, because agents get dates wrong.
        """
        start, end = session.opens - LONGEST_SESSION, session.closes + LONGEST_SESSION
        if commit.time <= end or not commit.ids.items().isdisjoint(session.ids.items()):
            return False
        # Allow a day, since an entry with no time zone may be off by some hours.
        is_a_later_run = commit.counter and commit.time > session.closes + DAY
        has_own_commits = self._bearing(session.ids, start, end)
        return bool(is_a_later_run or has_own_commits) or _only_moves_text(commit)

    def _running_at_each_commit(self) -> dict[Revision, list[Clues]]:
        running = defaultdict(list)
        for session in self.sessions:
            if session.is_timed:
                for commit in self.between(session.opens - MINUTE, session.closes + MINUTE):
                    running[commit].append(session)
        return dict(running)

    def _by_trailer_or_entry(self) -> Iterator[tuple[Revision, Clues]]:
        named = self.named
        signed = [(c, named[name]) for c in self.work for name in c.session_ids if name in named]
        signed += self._with_id_in_title()
        yield from signed
        # If a session commits an entry that another left behind, the commit stays the committer's.
        taken = {commit for commit, _ in signed + self._receipts}
        yield from ((commit, s) for s, commit in self.entries.items() if commit not in taken)

    def _with_id_in_title(self) -> Iterator[tuple[Revision, Clues]]:
        rivals: defaultdict[Revision, list[Clues]] = defaultdict(list)
        for session in self.sessions:
            for commit in self._bearing(session.ids, *self._reach(session)):
                rivals[commit].append(session)
        return _unrivalled(rivals)

    def _by_same_id(self) -> Iterator[tuple[Revision, Clues]]:
        rivals: defaultdict[Revision, set[Clues]] = defaultdict(set)
        for owned, owners in self.owners.items():
            span = owned.time - LONGEST_SESSION, owned.time + LONGEST_SESSION
            for commit in self._bearing(owned.ids, *span):
                is_whole = commit.squashed and not commit.counter
                if commit.author == owned.author and not (
                    is_whole or differ(commit.marks, owned.marks)
                ):
                    rivals[commit].update(owners)
        return _unrivalled(rivals)

    def _bearing(self, ids: dict[str, str], start: float, end: float) -> set[Revision]:
        bearers = (commit for id in ids.items() for commit in self._by_run_id.get(id, ()))
        return {commit for commit in bearers if start <= commit.time <= end}

    @cached_property
    def _by_run_id(self) -> dict[tuple[str, str], list[Revision]]:
        return index((id, commit) for commit in self.work for id in commit.ids.items())

    def _by_receipt(self) -> Iterator[tuple[Revision, Clues]]:
        return iter(self._receipts)

    def _by_report(self) -> Iterator[tuple[Revision, Clues]]:
        """Match the commits that a journal cites.

        They must fall in the session's time, because a journal also cites commits that it only
        read.
        """
        for session in self.sessions:
            start, end = self._reach(session)
            for claim in session.reported:
                found = self._find(claim, session)
                yield from ((commit, session) for commit in found if start <= commit.time <= end)

    def _by_rewrite(self) -> Iterator[tuple[Revision, Clues]]:
        for session in self.sessions:
            if lost := self._lost(session):
                later = self.rewrites.replacing(session, lost, self._reach(session)[1])
                yield from ((commit, session) for commit in later)

    def _lost(self, session: Clues) -> list[Commit]:
        """The commits that the session lists, but that have no match in the history."""
        claims = (*session.receipts, *session.reported)
        distinct = {claim.id[:SHORTEST_ID] or claim.subject: claim for claim in reversed(claims)}
        return [claim for claim in distinct.values() if not self._candidates(claim, session)]

    def _find(self, claim: Commit, session: Clues) -> list[Revision]:
        found = self._candidates(claim, session)
        return found if len(found) == 1 else []

    def _candidates(self, claim: Commit, session: Clues) -> list[Revision]:
        """The commits that match a claim by id, or by subject and time, which a rebase keeps."""
        same_start = self._by_short_id.get(claim.id[:SHORTEST_ID], ())
        found = [commit for commit in same_start if commit.id.startswith(claim.id)]
        return found or self.rewrites.with_subject(claim.subject, *self._reach(session))

    @cached_property
    def _by_short_id(self) -> dict[str, list[Revision]]:
        return index((commit.id[:SHORTEST_ID], commit) for commit in self.work)

    def _reach(self, session: Clues) -> tuple[float, float]:
        """The earliest and latest time at which the session can have committed."""
        if session.is_timed:
            return session.opens - MINUTE, session.closes + WRAPPING_UP
        entry = self.entries.get(session)
        if entry and entry.time <= session.closes + LONGEST_SESSION:
            return min(entry.time, session.opens) - LONGEST_SESSION, entry.time + WRAPPING_UP
        return session.opens - LONGEST_SESSION, session.closes + LONGEST_PAUSE

    def _by_files(self) -> Iterator[tuple[Revision, Clues]]:
        """Match a commit to the one session of that time that says it changed those files."""
        rivals: defaultdict[Revision, list[Clues]] = defaultdict(list)
        for session in self.sessions:
            entry = self.entries.get(session)
            for commit in self.unowned(*self._reach(session)) if session.files else ():
                is_akin = commit.author == entry.author if entry else could_be(session, commit)
                if (
                    is_akin
                    and _is_mostly_named(commit, session)
                    and not self.is_anothers(commit, session)
                ):
                    rivals[commit].append(session)
        return _unrivalled(rivals)

    def _by_run(self) -> Iterator[tuple[Revision, Clues]]:
        """Match an author's commits that lead up to an entry, or follow it immediately."""
        turns: defaultdict[str, list[tuple[Revision, Clues]]] = defaultdict(list)
        for session, entry in sorted(self.entries.items(), key=lambda item: item[1].time):
            if self.owners.get(entry) == [session]:
                turns[entry.author].append((entry, session))
        for entries in turns.values():
            after = {s: self._wrapping_up(entry, s) for entry, s in entries}
            taken = {commit for run in after.values() for commit in run}
            before = {s: list(self._leading_to(entry, s, taken)) for entry, s in entries}
            # In the order work, work, entry, entry, the two sessions ran side by side. Either may
            # have done the work, so neither gets it.
            for (entry, session), (later, rival) in pairwise(entries):
                if later.time - entry.time <= WRAPPING_UP and self._wrote_only(rival, before):
                    before[session] = []
            for _, session in entries:
                for commit in before[session] + after[session]:
                    if self.running.get(commit, [session]) == [session]:
                        yield commit, session

    def _wrote_only(self, session: Clues, runs: dict[Clues, list[Revision]]) -> bool:
        entry = self.entries[session]
        follows_own_work = self.owners.get(self.by_id.get(entry.parent or "", entry)) == [session]
        return len(entry.paths) == 1 and not runs[session] and not follows_own_work

    def _leading_to(
        self, entry: Revision, session: Clues, taken: set[Revision]
    ) -> Iterator[Revision]:
        """Yield the commits that lead up to the entry, newest first.

        It follows first parents, so that simultaneous work on another branch is left out.
        """
        commit, reached, marks = entry, entry.time, Marks()
        while parent := self.by_id.get(commit.parent or ""):
            commit = parent
            if reached - commit.time > LONGEST_PAUSE or entry.time - commit.time > LONGEST_SESSION:
                return
            if commit.author != entry.author or not commit.is_work:
                continue
            is_taken = commit in taken or self.owners.get(commit, [session]) != [session]
            if is_taken or commit.is_opaque or self._is_apart(commit, session, marks):
                return
            reached, marks = commit.time, marks | commit.marks
            yield commit

    def _wrapping_up(self, entry: Revision, session: Clues) -> list[Revision]:
        """The author's commits just after the entry, up to the longest pause before new work."""
        run = [entry]
        while following := self._next_by_author.get(run[-1]):
            run.append(following)
            is_late = following.time - entry.time > WRAPPING_UP
            if is_late or following in self.owners or self._is_apart(following, session):
                break
        else:
            return run[1:]
        pauses = [later.time - earlier.time for earlier, later in pairwise(run)]
        return run[1 : 1 + pauses.index(max(pauses))]

    @cached_property
    def _next_by_author(self) -> dict[Revision, Revision]:
        pairs = ((self.by_id.get(commit.parent or ""), commit) for commit in self.work)
        return {old: new for old, new in pairs if old and old.author == new.author}

    def _by_same_trailer(self) -> Iterator[tuple[Revision, Clues]]:
        bearers: defaultdict[str, set[Clues]] = defaultdict(set)
        for commit, owners in self.owners.items():
            for name in commit.session_ids:
                bearers[name].update(owners)
        for commit in self.work:
            found = {session for name in commit.session_ids for session in bearers[name]}
            if len(found) == 1:
                yield commit, found.pop()

    def _by_same_files(self) -> Iterator[tuple[Revision, Clues]]:
        """Match a session with no commit yet to a later squash of its files, unless two fit."""
        served = {session for owners in self.owners.values() for session in owners}
        rivals: defaultdict[Revision, list[Clues]] = defaultdict(list)
        for session in self.sessions:
            if session not in served:
                lost, end = self._lost(session), self._reach(session)[1]
                for commit in self.rewrites.with_same_files(session, lost, end):
                    if could_be(session, commit):
                        rivals[commit].append(session)
        return _unrivalled(rivals)

    def _by_time(self) -> Iterator[tuple[Revision, Clues]]:
        """Match a commit to the only session that was running at the time.

        A session with a transcript is skipped, because the transcript would have shown the commit.
        """
        for commit, [session, *others] in self.running.items():
            if not others and not session.has_transcript and could_be(session, commit):
                yield commit, session

    def _by_going_on(self) -> Iterator[tuple[Revision, Clues]]:
        """Match an agent's commits that follow its entry with no pause and no other owner."""
        for session, entry in self.entries.items():
            if self.owners.get(entry) != [session]:
                continue
            last, marks = entry, Marks()
            for commit in self.between(entry.time, entry.time + LONGEST_PAUSE):
                if commit.author != entry.author or not (
                    commit.is_merged or commit.parent == last.id
                ):
                    continue
                is_own = self.owners.get(commit, [session]) == [session]
                is_apart = commit is not entry and self._is_apart(commit, session, marks)
                if not is_own or is_apart or commit.time - last.time > SHORT_PAUSE:
                    break
                last, marks = commit, marks | commit.marks
                if commit.is_agents and commit not in self.running:
                    yield commit, session

    def _by_same_issue(self) -> Iterator[tuple[Revision, Clues]]:
        """Match a commit near an entry that cites the same `#number`.

        A host such as GitHub may merge the session's pull request under another author's name.
        """
        rivals: defaultdict[Revision, list[Clues]] = defaultdict(list)
        for session, entry in self.entries.items():
            if issues := set(_ISSUE.findall(entry.subject)):
                for commit in self.unowned(entry.time - WRAPPING_UP, entry.time + SHORT_PAUSE):
                    if could_be(session, commit) and issues & set(_ISSUE.findall(commit.subject)):
                        rivals[commit].append(session)
        return _unrivalled(rivals)

    def _is_apart(self, commit: Revision, session: Clues, beside: Marks | None = None) -> bool:
        """Whether the commit is separate work from the session's entry.

        It is if their marks or trailers conflict, or if either is a squash, which is complete
        alone.
        """
        entry = self.entries[session]
        if commit.squashed or entry.squashed or self.is_anothers(commit, session, beside):
            return True
        return (
            bool(commit.session_ids and entry.session_ids)
            and commit.session_ids != entry.session_ids
        )


def _unrivalled(claims: Mapping[Revision, Collection[Clues]]) -> Iterator[tuple[Revision, Clues]]:
    """Each commit that just one session claims, with that session."""
    return ((commit, it) for commit, rivals in claims.items() if len(rivals) == 1 for it in rivals)


def could_be(session: Clues, commit: Revision) -> bool:
    """Whether the commit is an agent's, and no trailer or harness rules out the session."""
    names_another = bool(commit.session_ids and session.names)
    return commit.is_agents and not names_another and session.fits_harness(commit)


def _is_mostly_named(commit: Revision, session: Clues) -> bool:
    return 2 * sum(map(session.changed, commit.paths)) >= max(1, len(commit.paths))


def _is_another_runs(commit: Revision, session: Clues) -> bool:
    """Whether the commit that added the session's entry has another run's id.

    A run may commit the entry of an earlier one, or of a worker that shares its checkout.
    """
    pairs = ((name, id, commit.ids.get(name, id)) for name, id in session.ids.items())
    # Long ids of different lengths are not comparable: one may be a run's and one a commit's.
    return any(a != b and (name != LONG_IDS or len(a) == len(b)) for name, a, b in pairs)


def _only_moves_text(commit: Revision) -> bool:
    """Whether the commit only moves prose: some pages gain about as many lines as others lose."""
    changes = zip(commit.lines, commit.deleted_lines or (), strict=False)
    growth = [lines - 2 * gone for lines, gone in changes]
    is_prose = all(material_of(path) == "prose" for path in commit.paths)
    return is_prose and abs(sum(growth)) < NEW_IN_A_MOVE * max(growth, default=0)
