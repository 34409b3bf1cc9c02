"""Tells which commits are an agent's, though they bear no mark and perhaps a person's name."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from statistics import median

from trimtab.inputs.git.clues import DAY, HOUR, Clues, Revision, index
from trimtab.inputs.git.habits import HABIT_FROM, SAYS_AGENT
from trimtab.inputs.git.rhythm import sleepless
from trimtab.inputs.git.subjects import prefix_of
from trimtab.inputs.harnesses import AGENT_FILES
from trimtab.settings.inputs import InputSettings

AROUND = 3.5 * DAY
"""Signs count for the commits this near to them, since people and agents take turns."""
SIGNS_NEEDED, SIGNS_NEEDED_WITH_AGENT_FILES = 15, 5
SIGNS_SHARE = 0.1
USUAL_SHARE = 0.25
PROLIFIC_FROM = 70
"""Commits in a week, which few people reach."""
SLOWEST_LOOP = 12 * HOUR
"""A course numbers its sessions too, but holds them further apart."""

_MACHINE = re.compile(r"(?i)\b(?:bot|agent|actions?)\b.* <")
_OWNER = re.compile(r"(?i)\[?(?:operator|owner|human|manual)[\]:]")


def note_authors(
    work: Sequence[Revision], sessions: Sequence[Clues], settings: InputSettings
) -> None:
    """Sets `by_agent`, or `is_unexplained` where the signs are too few to tell."""
    paths = {path for commit in work for path in commit.paths}
    has_agent_files = any(path.partition("/")[0] in AGENT_FILES for path in paths)
    has_agents = has_agent_files or bool(sessions) or any(commit.is_agents for commit in work)
    writing_up = _writing_up(work, sessions)
    for author, commits in index((commit.author, commit) for commit in work).items():
        commits = [commit for commit in commits if not _OWNER.match(commit.subject)]
        if _is_among(author, settings.git_authors) or _signs_as_a_machine(author, commits):
            for commit in commits:
                commit.by_agent = True
        elif not _is_among(author, settings.git_people):
            manual = [commit for commit in commits if not commit.is_automatic]
            signs = set(_signs(manual, writing_up, has_agent_files))
            _weigh_signs(manual, signs, has_agent_files, has_agents)


def has_machine_name(author: str) -> bool:
    return bool(_MACHINE.search(author))


def _is_among(author: str, names: Collection[str]) -> bool:
    known_as = {author.casefold(), *author.casefold().removesuffix(">").split(" <")}
    return any(name.casefold() in known_as for name in names)


def _signs_as_a_machine(author: str, commits: Sequence[Revision]) -> bool:
    """A "Ralph Agent" whose commits often carry a harness's mark."""
    signed = sum(bool(commit.harness) for commit in commits)
    return has_machine_name(author) and signed >= USUAL_SHARE * len(commits)


def _writing_up(work: Sequence[Revision], sessions: Sequence[Clues]) -> set[Revision]:
    """The commits to a journal by those who usually write it. Its owner corrects it too."""
    # Where a harness logs every session, a commit that none of them made is a person's.
    journals = {it.entry_path for it in sessions if not (it.has_transcript or it.receipts)}
    commits = [commit for commit in work if not journals.isdisjoint(commit.paths)]
    by_author = index((commit.author, commit) for commit in commits).values()
    return {c for own in by_author if len(own) >= USUAL_SHARE * len(commits) for c in own}


def _signs(
    commits: Sequence[Revision], writing_up: Collection[Revision], has_agent_files: bool
) -> Iterator[Revision]:
    """The commits that a person would hardly have made."""
    awake = set(sleepless(commits))
    for commit in commits:
        prefix = " ".join(filter(None, prefix_of(commit.subject)[:2])) if commit.ids else ""
        says_agent = SAYS_AGENT.search(f"{commit.author.partition(' <')[0]} {prefix}")
        is_machine = has_machine_name(commit.author)
        if commit.template:  # A script keeps a schedule too.
            may_be_a_job = SAYS_AGENT.search(commit.template) or (
                has_agent_files and not is_machine
            )
            is_unattended = may_be_a_job and (commit.tick is not None or commit in awake)
        else:
            is_named_so = has_agent_files and is_machine
            is_unattended = commit.tick is not None or commit in awake or is_named_so
        if is_unattended or says_agent or commit.counter or commit in writing_up:
            yield commit


def _weigh_signs(
    commits: Sequence[Revision], signs: set[Revision], has_agent_files: bool, has_agents: bool
) -> None:
    times = [commit.time for commit in commits]
    sign_times = [commit.time for commit in commits if commit in signs]
    signed = [commit.time for commit in commits if commit.harness and commit not in signs]
    is_sure = has_agent_files or _is_a_fast_loop(commits)
    needed = SIGNS_NEEDED_WITH_AGENT_FILES if is_sure else SIGNS_NEEDED
    for commit in commits:
        middle = min(max(commit.time, times[0] + AROUND), times[-1] - AROUND)  # A whole week.
        near, signs_near = _count_near(times, middle), _count_near(sign_times, middle)
        if near >= PROLIFIC_FROM:
            signs_near += _count_near(signed, middle)
        commit.by_agent |= signs_near >= max(needed, SIGNS_SHARE * near)
        commit.is_unexplained = (
            signs_near >= HABIT_FROM
            or (has_agents and near >= PROLIFIC_FROM)
            or has_machine_name(commit.author)
        )


def _is_a_fast_loop(commits: Sequence[Revision]) -> bool:
    starts = [run[0].time for run in index((c.counter, c) for c in commits if c.counter).values()]
    gaps = [later - earlier for earlier, later in pairwise(starts)]
    return bool(gaps) and median(gaps) <= SLOWEST_LOOP


def _count_near(times: list[float], time: float) -> int:
    return bisect_right(times, time + AROUND) - bisect_left(times, time - AROUND)
