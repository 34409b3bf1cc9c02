"""Cuts commits into sessions: the closest are joined first, unless their marks differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from trimtab.inputs.git.clues import (
    LONGEST_GROUP,
    LONGEST_SESSION,
    MINUTE,
    SHORT_PAUSE,
    Marks,
    Revision,
    differ,
    index,
)
from trimtab.inputs.git.rhythm import split_at_pauses

AFTER_AN_ID = 3
"""The commit that bears a session's id is mostly its last, so a pause after it weighs more."""
SHORT_GAP = 1 / 3
"""In a loop that never pauses, one run's commits are this much closer than the average."""
SHORTEST_RUN = MINUTE
"""A number that rises faster than this counts something else."""


@dataclass(eq=False)
class _Group:
    commits: list[Revision]
    marks: Marks
    start: float
    end: float


def group_commits(commits: Sequence[Revision]) -> list[list[Revision]]:
    """`commits` are oldest first, and so are the groups."""
    groups = {it: _Group([it], _marks_of(it), it.time, it.time) for it in commits}
    for one, other in _with_one_id(commits):
        _join(groups, groups[one], groups[other], longest=float("inf"))
    for one, other in sorted(_neighbours(commits), key=_distance):
        _join(groups, groups[one], groups[other], LONGEST_GROUP)
    by_group = index((groups[commit], commit) for commit in commits)
    return list(by_group.values())


def _marks_of(commit: Revision) -> Marks:
    """A trailer or a counter says which session it is. Other marks only suggest it."""
    if commit.session_ids:
        return {"trailer": commit.session_ids[0]}
    marks = commit.marks
    if not commit.counter:
        marks |= {"branch": commit.branch, "squash": commit.id if commit.squashed else False}
        marks |= {"harness": None if commit.by_agent else commit.harness}
    if not commit.ids:
        marks |= {"tick": commit.tick}
    return {name: value for name, value in marks.items() if value is not None}


def _with_one_id(commits: Sequence[Revision]) -> Iterator[tuple[Revision, Revision]]:
    for signed in index((c.session_ids[0], c) for c in commits if c.session_ids).values():
        yield from pairwise(signed)
    for bearers in index(
        ((c.author, c.job, id), c) for c in commits for id in c.ids.items()
    ).values():
        yield from ((a, b) for a, b in pairwise(bearers) if b.time - a.time <= LONGEST_SESSION)


def _neighbours(commits: Sequence[Revision]) -> Iterator[tuple[Revision, Revision]]:
    """Also within each job and each branch, whose commits may alternate with others'."""
    unsigned = [commit for commit in commits if not commit.session_ids]
    lines = (((c.author, line), c) for c in unsigned for line in {None, c.job, c.branch})
    pairs = {pair: None for line in index(lines).values() for pair in pairwise(line)}
    pauses = dict(_pauses_between_runs(unsigned))
    counted = dict(_pauses_where_a_counter_skips(unsigned))
    for one, other in pairs:
        is_bare = not (one.marks or other.marks)
        pause = pauses.get(other, SHORT_PAUSE) if is_bare else SHORT_PAUSE
        if other.time - one.time <= min(pause, counted.get(other, pause)):
            yield one, other


def _pauses_between_runs(commits: Sequence[Revision]) -> Iterator[tuple[Revision, float]]:
    """Commits that go on for longer than any session are a loop's, whose runs follow at once."""
    for own in index((commit.author, commit) for commit in commits).values():
        for stretch in split_at_pauses(own, SHORT_PAUSE):
            if (span := stretch[-1].time - stretch[0].time) > LONGEST_SESSION:
                yield from ((commit, span / len(stretch) * SHORT_GAP) for commit in stretch)


def _pauses_where_a_counter_skips(commits: Sequence[Revision]) -> Iterator[tuple[Revision, float]]:
    """Seven runs lie between cycle 12 and cycle 20, so the commits between are cut to match."""
    for own in index((commit.author, commit) for commit in commits).values():
        numbered = [place for place, commit in enumerate(own) if commit.counter]
        for start, end in pairwise(numbered):
            runs, span = _runs_apart(own[start], own[end]), own[end].time - own[start].time
            if runs > 1 and span >= runs * SHORTEST_RUN:
                stretch = own[start : end + 1]
                gaps = sorted((b.time - a.time for a, b in pairwise(stretch)), reverse=True)
                # Some runs commit nothing, so a short gap is no boundary even if one is missing.
                pause = max([span / runs * SHORT_GAP, *gaps[runs : runs + 1]])
                yield from ((commit, pause) for commit in stretch[1:])


def _runs_apart(one: Revision, other: Revision) -> int:
    (name, first), (same, last) = ((it.counter or "").split(" ", 1) for it in (one, other))
    return int(last) - int(first) if name == same and (first + last).isdecimal() else 0


def _distance(pair: tuple[Revision, Revision]) -> tuple[float, float, str, str]:
    one, other = pair
    return (other.time - one.time) * (AFTER_AN_ID if one.ids else 1), one.time, one.id, other.id


def _join(groups: dict[Revision, _Group], one: _Group, other: _Group, longest: float) -> None:
    start, end = min(one.start, other.start), max(one.end, other.end)
    if one is other or end - start > longest or differ(one.marks, other.marks):
        return
    small, large = sorted((one, other), key=lambda group: len(group.commits))
    large.commits += small.commits
    large.marks, large.start, large.end = one.marks | other.marks, start, end
    groups.update(dict.fromkeys(small.commits, large))
