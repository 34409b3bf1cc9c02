"""Finds new files, other than notes, that are nearly identical to each other."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from trimtab.inputs.bookkeeping import material_of
from trimtab.inputs.tasks.written.likeness import terms
from trimtab.insights.recurring.added_lines import AddedLine
from trimtab.insights.recurring.evidence import History
from trimtab.insights.recurring.grouping import Wording, group_similar
from trimtab.insights.recurring.recurrence import Occurrence, Recurrence, recurs

FEWEST_FILES = 8
LEAST_SHARE, MANY_FILES = 0.25, 24
"""A group needs this share of the new files, or this many, since a few are alike by chance."""
SAME_FILE = 0.85
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+Z?)?")
_ACTION = (
    "Read a few of them. If they are placeholders, tell the agent what counts as finished, and "
    "have a test check it."
)


class _NewFile(NamedTuple):
    occurrence: Occurrence
    words: Wording


def find_copies(history: History) -> Iterator[Recurrence]:
    files = list(_new_files(history))
    fewest = max(FEWEST_FILES, min(LEAST_SHARE * len(files), MANY_FILES))
    for group in group_similar(files, lambda file: file.words, SAME_FILE):
        occurrences = [file.occurrence for file in group]
        paths = list(dict.fromkeys(each.file for each in occurrences))
        if len(paths) >= fewest and recurs(occurrences):
            title = f"New files are nearly identical: {paths[0]} and {len(paths) - 1} more"
            yield Recurrence("copies", title, occurrences, _ACTION)


def _is_a_record(path: str) -> bool:
    """Whether the file is data or a dated page. A job is meant to write similar ones each run."""
    material = material_of(path)
    return material == "data" or (material == "prose" and _DATE.search(path) is not None)


def _new_files(history: History) -> Iterator[_NewFile]:
    for commit in history.commits:
        new = set(commit.added).intersection(commit.work)
        lines: dict[str, list[str]] = defaultdict(list)
        for line in commit.lines:
            if line.path in new and not _is_a_record(line.path):
                lines[line.path].append(line.text)
        for path, own in lines.items():
            # Numbers are compared, since daily reports differ in little else. Dates and the words
            # of the file's path are not.
            words = terms(_DATE.sub("", "\n".join(own))) - terms(path)
            yield _NewFile(Occurrence.in_commit(commit, AddedLine(path, max(own, key=len))), words)
