"""Recognises the same work after a squash, a rebase or a cherry-pick has committed it again.

Subjects and sets of files recur, so a match counts only if it is specific enough and rare.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter

from trimtab.core.evidence import MAX_FILES, Commit
from trimtab.inputs.git.clues import DAY, MINUTE, SHORTEST_ID, Clues, Revision, index

MERGED_WITHIN = 14 * DAY
ROUTINE_MERGED_WITHIN = DAY
"""The shorter time limit for a pull request whose title is short or recurs."""
TELLING_WORDS = 3
TELLING_FILES, TELLING_FILES_OF_A_SQUASH = 3, 2

_KIND_OF_CHANGE = re.compile(r"^\w+(?:\([^)]*\))?!?: ")
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\W\d\u3040-\u9fff][^\s\u3040-\u9fff]*")
_TIME = attrgetter("time")


class Rewrites:
    def __init__(self, history: Sequence[Revision], sessions: Sequence[Clues]) -> None:
        """`history` is oldest first."""
        self._history, self._sessions = history, sessions
        self._by_id = {commit.id: commit for commit in history}
        self._work = [commit for commit in history if commit.is_work]
        self._routine_taken: set[Revision] = set()

    def with_subject(self, subject: str, start: float, end: float) -> list[Revision]:
        """The commits in this period that have the subject, or squashed a commit that had it."""
        return _within(self._by_subject.get(subject, []), start, end)

    def replacing(self, session: Clues, lost: Sequence[Commit], after: float) -> Iterator[Revision]:
        """Yield the later commits that replaced a session's `lost` ones, which the history lacks.

        Call this for the oldest session first, since squashes with a recurring title are taken in
        turn.
        """
        for claim in lost:
            yield from self._by_replaced_id.get(claim.id[:SHORTEST_ID], ())
        files = {path for claim in lost for path in claim.paths} or session.files
        subjects: defaultdict[Revision, list[str]] = defaultdict(list)
        for subject, count in Counter(claim.subject for claim in lost).items():
            for commit in self.with_subject(subject, after, after + MERGED_WITHIN)[:count]:
                subjects[commit].append(subject)
            routine = self._routine_squash(subject, after)
            if routine and _may_have_made(session, files, [routine]):
                self._routine_taken.add(routine)
                yield routine
        for run in _runs(subjects):
            new = [it for c in run for it in subjects[c] if self._is_new(it, c, run)]
            is_squash = any(map(self._is_squash, run))
            if _says_enough(new) and (is_squash or _may_have_made(session, files, run)):
                yield from run

    def with_same_files(
        self, session: Clues, lost: Sequence[Commit], after: float
    ) -> list[Revision]:
        """The one later commit that changes exactly the session's files, as a squash would."""
        if lost and all(claim.paths for claim in lost):
            files = frozenset(path for claim in lost for path in claim.paths)
        else:
            files = frozenset(path for path in session.files if not path.startswith(("/", "~")))
        if len(files) < TELLING_FILES_OF_A_SQUASH:
            return []
        near = _within(self._by_files.get(files, []), after - MERGED_WITHIN, after + MERGED_WITHIN)
        if len(near) != 1 or near[0].time <= after:
            return []
        return near if self._is_squash(near[0]) or (lost and len(files) >= TELLING_FILES) else []

    def copies(self) -> Iterator[tuple[Revision, list[Revision]]]:
        """Each commit whose originals are in the history too, as when both branches were merged."""
        uses = Counter(commit.subject for commit in self._work)
        latest: dict[str, Revision] = {}
        for commit in self._work:
            if originals := self._cited(commit) or self._repeated(commit, latest, uses):
                yield commit, originals
            else:
                latest[commit.subject] = commit

    def _cited(self, commit: Revision) -> list[Revision]:
        ids = commit.replaces or ()
        return [self._by_id[id] for id in ids] if all(id in self._by_id for id in ids) else []

    def _repeated(
        self, commit: Revision, latest: Mapping[str, Revision], uses: Counter[str]
    ) -> list[Revision]:
        """The commits on another branch that have this commit's subjects and all its changes."""
        named = filter(None, map(latest.get, {commit.subject, *commit.squashed}))
        alike = [other for other in named if commit.time - other.time <= MERGED_WITHIN]
        if not (alike and _adds_nothing(commit, alike)):
            return []
        # A rebase and a cherry-pick keep the author and the author's time.
        is_twin = all((it.author, it.time) == (commit.author, commit.time) for it in alike)
        rare = (
            it.subject for it in alike if uses[it.subject] == 1 + (it.subject == commit.subject)
        )
        is_same = (is_twin or _says_enough(rare)) and not self._builds_on(commit, alike)
        return alike if is_same else []

    def _routine_squash(self, subject: str, after: float) -> Revision | None:
        """The next unclaimed squash with this title, for a job that always uses one title."""
        soon = self.with_subject(subject, after, after + ROUTINE_MERGED_WITHIN)
        titled = [c for c in soon if self._is_squash(c) and (*c.squashed, c.subject)[0] == subject]
        free = (commit for commit in titled if commit not in self._routine_taken)
        return next(free, None) if len(titled) <= self._claimants[subject] else None

    def _is_new(self, subject: str, commit: Revision, run: Collection[Revision]) -> bool:
        """Whether the subject identifies `commit`, or its run of rebased commits, and no other.

        Among squashes only the first counts: later ones list the subject again if they branched off
        it.
        """
        bearers = self._by_subject[subject]
        if self._is_squash(commit):
            return bearers[0] is commit
        return self._claimants[subject] == 1 and all(other in run for other in bearers)

    def _is_squash(self, commit: Revision) -> bool:
        return bool(commit.squashed) or commit.id in self._made_at_a_merge

    def _builds_on(self, commit: Revision, others: Collection[Revision]) -> bool:
        lowest = min(other.depth for other in others)
        waiting, seen = [commit], set()
        while waiting:
            current = waiting.pop()
            for parent in map(self._by_id.get, (current.parent or "", current.merged or "")):
                if parent in others:
                    return True
                if parent and parent.depth > lowest and parent not in seen:
                    seen.add(parent)
                    waiting.append(parent)
        return False

    @cached_property
    def _made_at_a_merge(self) -> set[str]:
        """The ids of GitLab's unmarked squashes, found by the merge commit above each one."""
        return {
            merged.id
            for merge in self._history
            if merge.squashed
            and (merged := self._by_id.get(merge.merged or ""))
            and abs(merge.time - merged.time) <= MINUTE
        }

    @cached_property
    def _claimants(self) -> Counter[str]:
        claimed = ({c.subject for c in (*it.receipts, *it.reported)} for it in self._sessions)
        return Counter(subject for subjects in claimed for subject in subjects)

    @cached_property
    def _by_subject(self) -> dict[str, list[Revision]]:
        return index(
            (subject, c) for c in self._work for subject in {c.subject, *c.squashed} - {""}
        )

    @cached_property
    def _by_replaced_id(self) -> dict[str, list[Revision]]:
        return index((id[:SHORTEST_ID], c) for c in self._work for id in c.replaces or ())

    @cached_property
    def _by_files(self) -> dict[frozenset[str], list[Revision]]:
        return index((frozenset(c.paths), c) for c in self._work if 1 < len(c.paths) <= MAX_FILES)


def _within(commits: list[Revision], start: float, end: float) -> list[Revision]:
    return commits[bisect_left(commits, start, key=_TIME) : bisect_right(commits, end, key=_TIME)]


def _runs(commits: Iterable[Revision]) -> list[list[Revision]]:
    """Split the commits into chains of parent and child, as a rebase leaves them."""
    by_last: dict[str | None, list[Revision]] = {}
    for commit in sorted(commits, key=attrgetter("depth")):
        by_last[commit.id] = [*by_last.pop(commit.parent, []), commit]
    return list(by_last.values())


def _says_enough(subjects: Iterable[str]) -> bool:
    words = (_WORD.findall(_KIND_OF_CHANGE.sub("", subject)) for subject in set(subjects))
    return sum(map(len, words)) >= TELLING_WORDS


def _may_have_made(session: Clues, files: Collection[str], run: list[Revision]) -> bool:
    """Whether the session could have made these commits, judging by their author and files."""
    if any(commit.by_agent and not session.fits_harness(commit) for commit in run):
        return False
    names = {path.rpartition("/")[2] for commit in run for path in commit.paths}
    return not (files and names) or any(path.rpartition("/")[2] in names for path in files)


def _adds_nothing(commit: Revision, originals: list[Revision]) -> bool:
    """Whether all of the commit's changes fit within the originals'.

    A squash may be smaller than its parts, since one can undo another.
    """
    if len(originals) == 1:
        return (commit.paths, commit.lines) == (originals[0].paths, originals[0].lines)
    lines: Counter[str] = Counter()
    for original in originals:
        lines.update(dict(zip(original.paths, original.lines, strict=False)))
    paths = {path for original in originals for path in original.paths}
    own = zip(commit.paths, commit.lines, strict=False)
    return paths.issuperset(commit.paths) and all(count <= lines[path] for path, count in own)
