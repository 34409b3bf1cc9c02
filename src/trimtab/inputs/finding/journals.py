"""Chooses the journals among the candidates, so that no session is counted twice."""

import math
import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath
from statistics import median_low
from typing import NamedTuple

from trimtab.core.text import plural
from trimtab.inputs.finding.candidates import DatedFiles, folders_in, logs_in, series_in
from trimtab.inputs.finding.run_logs import find_run_logs, place_of, tells_most_runs
from trimtab.inputs.finding.signs import NAMED, STRONG, Sign, days_of, signs_of
from trimtab.inputs.finding.tree import Place, Tree
from trimtab.inputs.finding.words import hint_of

ENOUGH = 3
CERTAIN = 5
_FEWEST_BESIDES = 5


class Weighed(NamedTuple):
    candidate: DatedFiles
    signs: list[Sign]

    @property
    def points(self) -> int:
        return sum(sign.points for sign in self.signs)

    @property
    def is_journal(self) -> bool:
        # Results are often kept in a folder per run too, so folders need a strong sign.
        if self.candidate.pages and not self.is_distinctive:
            return False
        return self.points >= ENOUGH and any(sign.is_telling for sign in self.signs)

    @property
    def is_distinctive(self) -> bool:
        return any(sign.points >= STRONG for sign in self.signs)

    @property
    def standing(self) -> float:
        """The score that ranks candidates: their points, plus one for each tenfold in entries.

        Size counts so that a few stray pages cannot displace a real journal.
        """
        it = self.candidate
        # Queues and monitors append far more often than sessions run.
        entries = it.entries if NAMED in self.signs else len(it.files)
        size = math.log10(entries) if self.is_distinctive else 0
        return min(self.points, CERTAIN) + size

    @property
    def place(self) -> Place:
        candidate = self.candidate
        series = plural(len(candidate.files), "folder" if candidate.pages else "file")
        shape = "a running log" if candidate.is_log else series
        signs = ", ".join(sign.text for sign in self.signs if sign.points > 0)
        return Place(candidate.path, f"{shape}: {signs}")


def find_accounts(
    tree: Tree, usual_pages: Sequence[PurePosixPath], task_lists: Collection[str], with_logs: bool
) -> tuple[list[Place], list[Place]]:
    """The journals and run logs to read. If both cover the same days, the fuller is chosen."""
    journals = [] if usual_pages else _choose_journals(tree, task_lists)
    logs = find_run_logs(tree) if with_logs else []
    accounts = [usual_pages, *(it.candidate.files for it in journals)]
    if not logs or any(tells_most_runs(tree, pages, logs) for pages in accounts):
        return [it.place for it in journals], []
    began = min(time.date() for log in logs for time in log.times)
    older = [it for it in journals if median_low(days_of(it.candidate) or [began]) < began]
    return [it.place for it in older], list(map(place_of, logs))


def _choose_journals(tree: Tree, task_lists: Collection[str]) -> list[Weighed]:
    loops = {PurePosixPath(path).parent for path in task_lists if path.endswith(".json")}
    chosen: list[Weighed] = []
    for it in _weigh_candidates(tree):
        others = [other.candidate for other in chosen]
        if not it.is_journal or any(_is_a_copy(it.candidate, other, tree) for other in others):
            continue
        file = it.candidate.files[0]
        is_a_loops_log = it.candidate.is_log and file.parent in loops and file.suffix == ".txt"
        if not others or (it.is_distinctive and (is_a_loops_log or _is_new(it.candidate, others))):
            chosen.append(it)
    return chosen


def _weigh_candidates(tree: Tree) -> list[Weighed]:
    """Every candidate with its signs, the most likely journal first."""
    candidates = (*series_in(tree), *folders_in(tree), *logs_in(tree))
    weighed = [Weighed(it, signs_of(it, tree.has_agent)) for it in candidates]
    return sorted(weighed, key=lambda it: (-it.standing, -len(it.candidate.times)))


def _is_new(candidate: DatedFiles, others: Sequence[DatedFiles]) -> bool:
    """Whether the candidate adds sessions that the journals already chosen do not cover.

    An archive or another agent's journal does. A second account of the same days does not.
    """
    if any(_are_kin(candidate, other) for other in others):
        return True
    spans = [(days[0], days[-1]) for other in others if (days := days_of(other))]
    days = days_of(candidate)
    told = sum(any(first <= day <= last for first, last in spans) for day in days)
    return (
        len(spans) == len(others)
        and len(candidate.times) >= _FEWEST_BESIDES
        and 2 * told < len(days)
    )


def _are_kin(one: DatedFiles, other: DatedFiles) -> bool:
    """Whether they are sibling journals, such as `a/sessions` and `b/sessions`."""
    home = PurePosixPath(one.path).parent
    are_shelves = not (one.is_log or other.is_log) and home == PurePosixPath(other.path).parent
    forms = {re.sub(r"\d", "0", it.samples[0].label) for it in (one, other)}
    are_alike = len(forms) == 1 and one.samples[0].when.clock is not None
    is_one_journal = are_shelves and (are_alike or hint_of([home.name]) == "journal")
    return is_one_journal or len(one.pages & other.pages) > 1 or _kind(one) == _kind(other)


def _kind(candidate: DatedFiles) -> str:
    """The last name in its path that has words, in the singular."""
    names = (re.split(r"[\[*]", name)[0] for name in reversed(candidate.path.split("/")))
    return next(filter(None, names), "").removesuffix("s")


def _is_a_copy(candidate: DatedFiles, other: DatedFiles, tree: Tree) -> bool:
    if candidate.is_log:
        return other.is_log and candidate.samples[0].text == other.samples[0].text
    if candidate.path == other.path:
        return True
    if candidate.pages:
        return candidate.samples[0].text == other.samples[0].text
    theirs = {file.name: file for file in other.files}
    pairs = [(file, theirs[file.name]) for file in candidate.files if file.name in theirs]
    return 2 * len(pairs) > len(candidate.files) and (
        tree.opening(pairs[0][0], 1000) == tree.opening(pairs[0][1], 1000)
    )
