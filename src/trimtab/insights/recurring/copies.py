"""New files of work that are nearly the same as each other."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from posixpath import commonpath, dirname

from trimtab.inputs.bookkeeping import material_of
from trimtab.insights.recurring.added_lines import AddedLine
from trimtab.insights.recurring.evidence import History
from trimtab.insights.recurring.grouping import Wording, group_similar, wording
from trimtab.insights.recurring.recurrence import Occurrence, Recurrence, recurs

FEWEST_FILES = 8
LEAST_SHARE, MANY_FILES = 0.25, 24
"""Among many new files, a few are bound to follow one pattern."""
SAME_FILE = 0.85
_ACTION = (
    "Read a few of them. If they are placeholders, tell the agent what counts as finished, and "
    "have a test check it."
)


def find_copies(history: History) -> Iterator[Recurrence]:
    files = list(_new_files(history))
    fewest = max(FEWEST_FILES, min(LEAST_SHARE * len(files), MANY_FILES))
    # A file's own name in its text, as in a greeting, does not make it different.
    for group in group_similar(files, lambda file: file[1] - wording(file[0].file), SAME_FILE):
        occurrences = [occurrence for occurrence, _ in group]
        if len({it.file for it in occurrences}) >= fewest and recurs(occurrences):
            folder = commonpath([dirname(each.file) for each in occurrences])
            name = Counter(each.file.rpartition("/")[2] for each in occurrences).most_common(1)[0][
                0
            ]
            title = f"New files are nearly identical: {name} and others in {folder or '.'}/"
            yield Recurrence("copies", title, occurrences, _ACTION)


def _new_files(history: History) -> Iterator[tuple[Occurrence, Wording]]:
    for commit in history.commits:
        new = set(commit.added).intersection(commit.work)
        lines: dict[str, list[str]] = defaultdict(list)
        for line in commit.lines:
            if line.path in new and material_of(line.path) != "data":
                lines[line.path].append(line.text)
        for path, own in lines.items():
            words = frozenset().union(*map(wording, own))
            yield Occurrence.in_commit(commit, AddedLine(path, max(own, key=len))), words
