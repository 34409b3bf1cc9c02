"""Chooses the journals among the candidates, so that no session is told twice."""

import math
import os
import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from trimtab.core.text import plural
from trimtab.inputs.finding.candidates import DatedFiles, logs_in, series_in
from trimtab.inputs.finding.signs import NAMED, STRONG, Sign, days_of, signs_of
from trimtab.inputs.finding.tree import Place, Tree
from trimtab.inputs.finding.words import hint_of
from trimtab.inputs.harnesses import HARNESSES

ENOUGH = 3
CERTAIN = 5
_FEWEST_BESIDES = 5
_AGENT_FILES = (
    "AGENTS.md", ".agents", ".cursor", ".cursorrules",
    *(name for harness in HARNESSES for name in harness.workspace_files),
)  # fmt: skip


class Weighed(NamedTuple):
    candidate: DatedFiles
    signs: list[Sign]

    @property
    def points(self) -> int:
        return sum(sign.points for sign in self.signs)

    @property
    def is_journal(self) -> bool:
        return self.points >= ENOUGH and any(sign.is_telling for sign in self.signs)

    @property
    def is_distinctive(self) -> bool:
        return any(sign.points >= STRONG for sign in self.signs)

    @property
    def standing(self) -> float:
        """Ten times the entries are worth a point, so that a few odd pages oust no journal."""
        it = self.candidate
        # Queues and monitors append far more often than sessions run.
        entries = it.entries if NAMED in self.signs else len(it.files)
        size = math.log10(entries) if self.is_distinctive else 0
        return min(self.points, CERTAIN) + size

    @property
    def place(self) -> Place:
        candidate = self.candidate
        shape = "a running log" if candidate.is_log else plural(len(candidate.files), "file")
        signs = ", ".join(sign.text for sign in self.signs if sign.points > 0)
        return Place(candidate.path, f"{shape}: {signs}")


def find_journals(tree: Tree, task_lists: Collection[str] = ()) -> list[Place]:
    loops = {PurePosixPath(path).parent for path in task_lists if path.endswith(".json")}
    chosen: list[Weighed] = []
    for it in weigh_candidates(tree):
        others = [other.candidate for other in chosen]
        if not it.is_journal or any(_is_a_copy(it.candidate, other, tree) for other in others):
            continue
        file = it.candidate.files[0]
        is_a_loops_log = it.candidate.is_log and file.parent in loops and file.suffix == ".txt"
        if not others or (it.is_distinctive and (is_a_loops_log or _is_new(it.candidate, others))):
            chosen.append(it)
    return [it.place for it in chosen]


def weigh_candidates(tree: Tree) -> list[Weighed]:
    """The likeliest first."""
    has_agent = any(os.path.lexists(tree.root / name) for name in _AGENT_FILES)
    weighed = [Weighed(it, signs_of(it, has_agent)) for it in (*series_in(tree), *logs_in(tree))]
    return sorted(weighed, key=lambda it: (-it.standing, -len(it.candidate.times)))


def _is_new(candidate: DatedFiles, others: Sequence[DatedFiles]) -> bool:
    """An archive, another agent's journal or a later one is. A second account is not."""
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
    """As `a/sessions` and `b/sessions` are, or `logs/daily` and `logs/weekly`."""
    home = PurePosixPath(one.path).parent
    are_shelves = not (one.is_log or other.is_log) and home == PurePosixPath(other.path).parent
    forms = {re.sub(r"\d", "0", it.samples[0].label) for it in (one, other)}
    are_alike = len(forms) == 1 and one.samples[0].when.clock is not None
    is_one_journal = are_shelves and (are_alike or hint_of([home.name]) == "journal")
    return is_one_journal or _kind(one) == _kind(other)


def _kind(candidate: DatedFiles) -> str:
    """The last name in its path that has words, in the singular."""
    names = (re.split(r"[\[*]", name)[0] for name in reversed(candidate.path.split("/")))
    return next(filter(None, names), "").removesuffix("s")


def _is_a_copy(candidate: DatedFiles, other: DatedFiles, tree: Tree) -> bool:
    if candidate.is_log:
        return other.is_log and candidate.samples[0].text == other.samples[0].text
    theirs = {file.name: file for file in other.files}
    pairs = [(file, theirs[file.name]) for file in candidate.files if file.name in theirs]
    return 2 * len(pairs) > len(candidate.files) and (
        tree.opening(pairs[0][0], 1000) == tree.opening(pairs[0][1], 1000)
    )
