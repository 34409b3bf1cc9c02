"""Tells which commits are an agent's, though they bear no mark and perhaps a person's name."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from trimtab.inputs.git.clues import DAY, HOUR, Clues, Revision, index
from trimtab.inputs.git.habits import HABIT_FROM, SAYS_AGENT
from trimtab.inputs.git.rhythm import sleepless
from trimtab.inputs.harnesses import AGENT_FILES
from trimtab.settings.inputs import InputSettings

AROUND = 3.5 * DAY
"""Signs count for the commits this near to them, since people and agents take turns."""
SIGNS_NEEDED, SIGNS_NEEDED_WITH_AGENT_FILES = 15, 5
SIGNS_SHARE = 0.1
LONG_ID = 6
"""Characters. People number their tickets and exercises, but do not make up ids."""
DAILY_AT_MOST = 8
USUAL_SHARE = 0.25
PROLIFIC_FROM = 70
"""Commits in a week, which few people reach."""
SLOWEST_LOOP = 12 * HOUR
"""A course numbers its sessions too, but holds them further apart."""

_MACHINE = re.compile(r"(?i)\b(?:bot|agent|actions?)\b.* <")
_OWNER = re.compile(r"(?i)\[?(?:operator|owner|human|manual)[\]:]")


class _Surroundings(NamedTuple):
    has_agent_files: bool
    writing_up: set[Revision]
    commits: int


def note_named_authors(work: Sequence[Revision], settings: InputSettings) -> None:
    """Those that a setting names, and any "Ralph Agent" whose commits often carry a mark."""
    for author, commits in _by_author(work).items():
        signed = sum(bool(commit.harness) for commit in commits)
        is_marked = has_machine_name(author) and signed >= USUAL_SHARE * len(commits)
        if is_marked or _is_among(author, settings.git_authors):
            for commit in commits:
                commit.by_agent = True


def note_unnamed_authors(
    work: Sequence[Revision], sessions: Sequence[Clues], settings: InputSettings
) -> None:
    """Sets `by_agent`, or `is_unexplained` where the signs are too few to tell."""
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
    """The commits to a journal by those who usually write it. Its owner corrects it too."""
    # Where a harness logs every session, a commit that none of them made is a person's.
    journals = {it.entry_path for it in sessions if not (it.has_transcript or it.receipts)}
    commits = [commit for commit in work if not journals.isdisjoint(commit.paths)]
    by_author = _by_author(commits).values()
    return {c for own in by_author if len(own) >= USUAL_SHARE * len(commits) for c in own}


def _weigh_signs(author: str, commits: Sequence[Revision], around: _Surroundings) -> None:
    signs = set(_signs(author, commits, around))
    # An owner who works beside a fleet may be just as busy, with an agent's help.
    co_signed = {c for c in commits if c.harness} if 2 * len(commits) > around.commits else set()
    times, sign_times, busy_sign_times = (
        [commit.time for commit in commits if commit in among]
        for among in (set(commits), signs, signs | co_signed)
    )
    is_likely = around.has_agent_files or _is_a_fast_loop(commits)
    needed = SIGNS_NEEDED_WITH_AGENT_FILES if is_likely else SIGNS_NEEDED
    is_machine = has_machine_name(author)
    for commit in commits:
        middle = min(max(commit.time, times[0] + AROUND), times[-1] - AROUND)  # Of a whole week.
        is_prolific = (made := _count_near(times, middle)) >= PROLIFIC_FROM
        found = _count_near(busy_sign_times if is_prolific else sign_times, middle)
        commit.by_agent |= found >= max(needed, SIGNS_SHARE * made)
        commit.is_unexplained = is_machine or is_prolific or found >= HABIT_FROM


def _signs(author: str, commits: Sequence[Revision], around: _Surroundings) -> Iterator[Revision]:
    """The commits that a person would hardly have made."""
    is_machine = has_machine_name(author)
    # Ai and Claude are people's names too.
    is_named = is_machine and SAYS_AGENT.search(author.split(" <")[0])
    awake = set(sleepless(commits))
    ticks = [commit.time for commit in commits if commit.tick is not None]
    for commit in commits:
        # A person may commit at the same hour each day, but not under a job's name.
        is_a_job = commit.job or commit.template or _count_near(ticks, commit.time) > DAILY_AT_MOST
        is_unattended = (commit.tick is not None and bool(is_a_job)) or commit in awake
        if commit.template:  # A script keeps a schedule too.
            may_be_a_job = around.has_agent_files and not is_machine
            is_unattended &= may_be_a_job or bool(SAYS_AGENT.search(commit.template))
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
