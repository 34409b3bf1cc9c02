"""Finds the work on unmerged branches that HEAD already has, and the sessions that did the rest."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from operator import attrgetter

from trimtab.core.evidence import MAX_FILES
from trimtab.inputs.bookkeeping import material_of
from trimtab.inputs.git.clues import HOUR, Clues, Revision, index
from trimtab.inputs.git.rewrites import MERGED_WITHIN

WRITTEN_UP_WITHIN = HOUR
TELLING_LINES = 20
"""The fewest lines for which equal size is evidence of a copy. Smaller changes match by chance."""
_TIME = attrgetter("time")


def duplicates(
    history: Sequence[Revision], same_content: Mapping[str, str], entries: Collection[str]
) -> set[Revision]:
    """The commits to leave out because the history has their work twice.

    `history` is oldest first. `same_content` maps a commit's id to a merged commit that left the
    same files. `entries` are the ids of the commits that added journal entries.
    """
    by_id = {commit.id: commit for commit in history}
    left_out = set(_twins(history, by_id))
    unmerged = [c for c in history if not c.is_merged and c not in left_out]
    written_up = index((c.author, c) for c in history if c.id in entries)
    for copy, originals in _squashes(history, unmerged, by_id, same_content).items():
        paths = {path for commit in originals for path in commit.paths}
        is_only_a_copy = copy.id not in entries and paths.issuperset(copy.paths)
        if is_only_a_copy and any(_says_more(it, copy, written_up) for it in originals):
            left_out.add(copy)
        else:
            left_out.update(originals)
    return left_out


def _twins(history: Sequence[Revision], by_id: Mapping[str, Revision]) -> Iterator[Revision]:
    """Yield unmerged copies from a rebase, amend or cherry-pick, which keep the author and time."""
    for alike in index(((c.author, c.time), c) for c in history if c.is_work).values():
        kept: list[Revision] = []
        for commit in sorted(alike, key=lambda c: (not c.is_merged, -c.depth)):
            twins = (it for it in kept if _is_twin(commit, it) and not _in_a_row(commit, it, by_id))
            if not commit.is_merged and any(twins):
                yield commit
            else:
                kept.append(commit)


def _is_twin(one: Revision, other: Revision) -> bool:
    if one.subject == other.subject:
        return not set(one.paths).isdisjoint(other.paths)
    return (one.paths, one.lines) == (other.paths, other.lines) and other.is_merged


def _in_a_row(one: Revision, other: Revision, by_id: Mapping[str, Revision]) -> bool:
    """Whether one commit descends from the other within one second, as a script's commits may."""
    first, last = sorted((one, other), key=attrgetter("depth"))
    while (parent := by_id.get(last.parent or "")) and parent.time == first.time and last != first:
        last = parent
    return last == first


def _squashes(
    history: Sequence[Revision],
    unmerged: Sequence[Revision],
    by_id: Mapping[str, Revision],
    same_content: Mapping[str, str],
) -> dict[Revision, list[Revision]]:
    """Map each merged squash or copy of some `unmerged` commits to those commits."""
    merged = [commit for commit in history if commit.is_merged and commit.is_work]
    citing = {id: commit for commit in merged for id in commit.replaces or ()}
    by_subject = index((subject, c) for c in merged for subject in {c.subject, *c.squashed})
    by_files = index((frozenset(c.paths), c) for c in merged)
    in_order = sorted(unmerged, key=attrgetter("depth"))
    totals: dict[str | None, Counter[str]] = {}
    copies: dict[str | None, Revision] = {}
    for commit in in_order:
        total = totals.get(commit.parent, Counter())
        if len(total) <= MAX_FILES:
            total = total.copy()
            total.update(_lines(commit))
        totals[commit.id] = total
        titled = _soon_after(commit, by_subject.get(commit.subject, []))
        alike = _soon_after(commit, by_files.get(frozenset(total), []))
        signs = (
            citing.get(commit.id),
            by_id.get(same_content.get(commit.id, "")),
            *(it for it in titled if _stands_for(it, commit)),
            *(it for it in alike if _sums_up(it, commit, total)),
        )
        if copy := next(filter(None, signs), None):
            copies[commit.id] = copy
    found = defaultdict(list)
    for commit in reversed(in_order):
        if copy := copies.get(commit.id):
            found[copy].append(commit)
            if copy.squashed or _lines(copy) != _lines(commit):
                copies.setdefault(commit.parent, copy)  # A squash holds all that led up to it.
    return found


def _lines(commit: Revision) -> dict[str, int]:
    return dict(zip(commit.paths, commit.lines or repeat(0), strict=False))


def _stands_for(namesake: Revision, commit: Revision) -> bool:
    if namesake.squashed:
        return not set(namesake.paths).isdisjoint(commit.paths)
    return _lines(namesake) == _lines(commit)


def _sums_up(later: Revision, commit: Revision, total: Counter[str]) -> bool:
    """Whether `later`, which changes the same files as the branch up to `commit`, is its squash."""
    if later.squashed and len(total) > 1:
        return True
    is_telling = later.squashed or later.author == commit.author or total.total() >= TELLING_LINES
    return bool(is_telling) and _lines(later) == total


def _soon_after(commit: Revision, others: list[Revision]) -> list[Revision]:
    start = bisect_left(others, commit.time, key=_TIME)
    return others[start : bisect_left(others, commit.time + MERGED_WITHIN, key=_TIME)]


def _says_more(
    original: Revision, copy: Revision, written_up: Mapping[str, list[Revision]]
) -> bool:
    """Whether the original shows who did the work, and the squashed copy does not."""
    if original.is_agents and not copy.is_agents:
        return True
    entry = _entry_after(original, written_up.get(original.author, []))
    return entry is not None and entry.time < copy.time


def _entry_after(commit: Revision, entries: list[Revision]) -> Revision | None:
    place = bisect_left(entries, commit.time, key=_TIME)
    is_soon = place < len(entries) and entries[place].time - commit.time <= WRITTEN_UP_WITHIN
    return entries[place] if is_soon else None


def written_up_on_head(
    work: Iterable[Revision], entries: Mapping[Clues, Revision]
) -> Iterator[tuple[Revision, Clues]]:
    """Match each unmerged commit to the next entry that its author commits within an hour."""
    sessions: defaultdict[Revision, list[Clues]] = defaultdict(list)
    for session, entry in entries.items():
        sessions[entry].append(session)
    by_author = index((entry.author, entry) for entry in sorted(sessions, key=_TIME))
    for commit in work:
        later = None if commit.is_merged else _entry_after(commit, by_author.get(commit.author, []))
        if later and len(sessions[later]) == 1 and not _are_rivals(commit, later):
            yield commit, sessions[later][0]


def _are_rivals(commit: Revision, entry: Revision) -> bool:
    """Whether the entry is another session's: it has a different trailer, or changes source itself.

    That happens where one account runs many sessions at once.
    """
    signed_apart = (
        commit.session_ids and entry.session_ids and commit.session_ids != entry.session_ids
    )
    return bool(signed_apart) or any(material_of(path) == "source" for path in entry.paths)
