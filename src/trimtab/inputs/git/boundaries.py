"""Groups commits into sessions: the closest in time are joined first, unless their marks differ.

*Marks* are features that the commits of one session share, such as "cycle 12" or a job's name.
"""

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
"""A gap after a commit with a run's id is multiplied by this, as it is usually the run's last."""
SHORT_GAP = 1 / 3
"""In a loop that never pauses, a gap within one run is at most this share of the average gap."""
SHORTEST_RUN = MINUTE
"""A counter that rises more often than this is not counting runs."""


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
    """The commit's marks. A session trailer or a counter is decisive, and drops weaker marks."""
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
    """Yield an author's consecutive commits that are close enough in time to be joined.

    Pairs are also formed within each job and branch, whose commits may alternate with others.
    """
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
    """Yield a shorter pause limit for the commits of a loop, whose runs follow each other at once.

    A loop is a stretch of commits that goes on for longer than any session.
    """
    for own in index((commit.author, commit) for commit in commits).values():
        for stretch in split_at_pauses(own, SHORT_PAUSE):
            if (span := stretch[-1].time - stretch[0].time) > LONGEST_SESSION:
                yield from ((commit, span / len(stretch) * SHORT_GAP) for commit in stretch)


def _pauses_where_a_counter_skips(commits: Sequence[Revision]) -> Iterator[tuple[Revision, float]]:
    """Yield a pause limit for the commits where a counter skips, to split them into enough runs.

    For example, seven runs lie between cycle 12 and cycle 20.
    """
    for own in index((commit.author, commit) for commit in commits).values():
        numbered = [place for place, commit in enumerate(own) if commit.counter]
        for start, end in pairwise(numbered):
            runs, span = _runs_apart(own[start], own[end]), own[end].time - own[start].time
            if runs > 1 and span >= runs * SHORTEST_RUN:
                stretch = own[start : end + 1]
                gaps = sorted((b.time - a.time for a, b in pairwise(stretch)), reverse=True)
                # Some runs commit nothing, so never split at a short gap just to reach the count.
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
