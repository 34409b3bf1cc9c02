"""Detects commits that an agent made with no signature, perhaps under a person's name.

A *sign* is a commit that a person is unlikely to have made, such as one with a session counter. All
of an author's commits count as an agent's in the weeks that have enough signs.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import compress, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from trimtab.core.evidence import MAX_FILES
from trimtab.inputs.bookkeeping import is_upkeep_file, material_of
from trimtab.inputs.git.clues import DAY, HOUR, WRAPPING_UP, Clues, Revision, index
from trimtab.inputs.git.habits import HABIT_FROM, SAYS_AGENT
from trimtab.inputs.git.rhythm import round_the_clock, sleepless
from trimtab.inputs.harnesses import AGENT_FILES
from trimtab.settings.inputs import InputSettings

AROUND = 3.5 * DAY
"""Signs count only for commits this close in time, since a person and an agent may share a name."""
REMEMBERED = 28 * DAY
"""For this long, an author who was an agent is not taken for a person. Schedules change."""
SIGNS_NEEDED, SIGNS_NEEDED_WITH_AGENT_FILES = 15, 5
SIGNS_SHARE = 0.1
LONG_ID = 6
"""The fewest characters in a run's id. People number their tickets, but do not make up long ids."""
DAILY_AT_MOST = 8
USUAL_SHARE = 0.25
PROLIFIC_FROM = 70
"""An author with this many commits in a week may be an agent, since few people make so many."""
SLOWEST_LOOP = 12 * HOUR
"""The longest median gap between an agent loop's numbered runs. A course's are further apart."""

_MACHINE = re.compile(r"(?i)\b(?:bot|agent|actions?)\b.* <")
_OWNER = re.compile(r"(?i)\[?(?:operator|owner|human|manual)[\]:]")


class _Surroundings(NamedTuple):
    has_agent_files: bool
    writing_up: set[Revision]
    commits: int


class _Habit(NamedTuple):
    weeks: set[Revision]
    """All of the author's commits in the weeks that show the habit."""
    own: list[Revision]
    """The commits in those weeks that show the habit themselves, oldest first."""


def note_named_authors(work: Sequence[Revision], settings: InputSettings) -> None:
    """Set `by_agent` for `git_authors`, and for bot-like names often signed by a harness."""
    for author, commits in _by_author(work).items():
        signed = sum(bool(commit.harness) for commit in commits)
        is_marked = has_machine_name(author) and signed >= USUAL_SHARE * len(commits)
        if is_marked or _is_among(author, settings.git_authors):
            for commit in commits:
                commit.by_agent = True


def note_unnamed_authors(
    work: Sequence[Revision], sessions: Sequence[Clues], settings: InputSettings
) -> None:
    """Set `by_agent` where an author shows enough signs, or `is_unexplained` where only some."""
    has_files = any(path.partition("/")[0] in AGENT_FILES for c in work for path in c.paths)
    around = _Surroundings(has_files, _writing_up(work, sessions), len(work))
    for author, commits in _by_author(work).items():
        if not _is_among(author, settings.git_people):
            _weigh_signs(author, [commit for commit in commits if not commit.is_automatic], around)


def _by_author(work: Sequence[Revision]) -> dict[str, list[Revision]]:
    return index((commit.author, commit) for commit in work if not _OWNER.match(commit.subject))


def has_machine_name(author: str) -> bool:
    return bool(_MACHINE.search(author))


def _is_among(author: str, names: Collection[str]) -> bool:
    known_as = {author.casefold(), *author.casefold().removesuffix(">").split(" <")}
    return any(name.casefold() in known_as for name in names)


def _writing_up(work: Sequence[Revision], sessions: Sequence[Clues]) -> set[Revision]:
    """The commits to a journal by its usual authors, so not the owner's occasional corrections."""
    # Where a harness logs every session, a commit that none of them made is a person's.
    journals = {it.entry_path for it in sessions if not (it.has_transcript or it.receipts)}
    commits = [commit for commit in work if not journals.isdisjoint(commit.paths)]
    by_author = _by_author(commits).values()
    return {c for own in by_author if len(own) >= USUAL_SHARE * len(commits) for c in own}


def _weigh_signs(author: str, commits: Sequence[Revision], around: _Surroundings) -> None:
    is_likely = around.has_agent_files or _is_a_fast_loop(commits)
    needed = SIGNS_NEEDED_WITH_AGENT_FILES if is_likely else SIGNS_NEEDED
    signs = set(_signs(author, commits, around))
    others = set(commits) - _often(commits, signs, needed).weeks
    # People keep task lists too, so that is a sign only if the author works round the clock or was
    # recently an agent.
    signs.update(_keeping_notes(commits, others.intersection(round_the_clock(commits)), needed))
    lately = set(_soon_after(_often(commits, signs, needed).own, commits))
    signs.update(_keeping_notes(commits, others & lately, needed))
    of_an_agent = _often(commits, signs, needed).weeks
    prolific = _often(commits, set(commits), PROLIFIC_FROM).weeks
    # An owner who works beside a fleet may be just as busy, with an agent's help.
    if prolific and 2 * len(commits) > around.commits:
        co_signed = {commit for commit in commits if commit.harness}
        of_an_agent |= prolific & _often(commits, signs | co_signed, needed).weeks
    in_doubt = prolific | lately | _often(commits, signs, HABIT_FROM, share=0).weeks
    is_machine = has_machine_name(author)
    for commit in commits:
        commit.by_agent |= commit in of_an_agent
        commit.is_unexplained = is_machine or commit in in_doubt


def _often(
    commits: Sequence[Revision], some: set[Revision], fewest: int, share: float = SIGNS_SHARE
) -> _Habit:
    """Find the weeks in which `some` has at least `fewest` commits, and `share` of the total."""
    if len(some) < fewest:
        return _Habit(set(), [])
    times, is_some = np.array([c.time for c in commits]), np.array([c in some for c in commits])
    # Near either end of the history, shift the window so that it still covers a whole week.
    middles = times.clip(times[0] + AROUND, times[-1] - AROUND)
    starts, ends = (
        times.searchsorted(middles - AROUND),
        times.searchsorted(middles + AROUND, "right"),
    )
    before = np.append(0, is_some.cumsum())
    is_often = before[ends] - before[starts] >= np.maximum(fewest, share * (ends - starts))
    return _Habit(set(compress(commits, is_often)), list(compress(commits, is_often & is_some)))


def _keeping_notes(
    commits: Sequence[Revision], among: set[Revision], fewest: int
) -> list[Revision]:
    """The commits that habitually update a task list or state file, with or just after work."""
    keeping, worked = set(), float("-inf")
    for commit in (commit for commit in commits if commit in among):
        are_notes = set(map(is_upkeep_file, commit.paths[:MAX_FILES]))
        if not all(are_notes):
            worked = commit.time
        if any(are_notes) and commit.time - worked <= WRAPPING_UP and not commit.template:
            keeping.add(commit)
    return _often(commits, keeping, fewest, USUAL_SHARE).own


def _soon_after(some: Sequence[Revision], commits: Sequence[Revision]) -> Iterator[Revision]:
    times = [commit.time for commit in some]
    for commit in commits if some else ():
        if bisect_right(times, commit.time) > bisect_left(times, commit.time - REMEMBERED):
            yield commit


def _signs(author: str, commits: Sequence[Revision], around: _Surroundings) -> Iterator[Revision]:
    """Yield the commits that a person is unlikely to have made."""
    is_machine = has_machine_name(author)
    # Require a bot-like name as well, since Ai and Claude are people's names too.
    is_named = is_machine and SAYS_AGENT.search(author.split(" <")[0])
    awake = set(sleepless(commits))
    ticks = [commit.time for commit in commits if commit.tick is not None]
    for commit in commits:
        # A person may commit at the same hour each day, but not under a job's name.
        is_a_job = commit.job or commit.template or _count_near(ticks, commit.time) > DAILY_AT_MOST
        is_unattended = (commit.tick is not None and bool(is_a_job)) or commit in awake
        if commit.template:  # A script keeps a schedule too.
            may_be_a_job = around.has_agent_files and not is_machine
            says_agent = bool(SAYS_AGENT.search(commit.template))
            is_unattended &= may_be_a_job or says_agent
            # A workflow that says so, and writes source, runs an agent however irregularly.
            is_unattended |= (
                is_machine and says_agent and "source" in map(material_of, commit.paths)
            )
        else:
            is_unattended |= is_machine and around.has_agent_files
        has_run_id = not commit.template and any(len(id) >= LONG_ID for id in commit.ids.values())
        is_a_workers = has_run_id or (commit.ids and SAYS_AGENT.search(commit.job or ""))
        is_of_a_run = commit.counter or is_a_workers or commit in around.writing_up
        if is_named or is_unattended or is_of_a_run:
            yield commit


def _is_a_fast_loop(commits: Sequence[Revision]) -> bool:
    starts = [run[0].time for run in index((c.counter, c) for c in commits if c.counter).values()]
    gaps = [later - earlier for earlier, later in pairwise(starts)]
    return bool(gaps) and median(gaps) <= SLOWEST_LOOP


def _count_near(times: list[float], time: float) -> int:
    return bisect_right(times, time + AROUND) - bisect_left(times, time - AROUND)
