"""Finds work that sessions leave uncommitted, and files moved to folders such as `failed/`.

A *sweep* is a later commit that picks up leftover work, such as "auto-commit uncommitted changes".
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from posixpath import basename, dirname

from trimtab.inputs.bookkeeping import material_of
from trimtab.inputs.tasks.written.labels import words
from trimtab.insights.recurring.added_lines import AddedLine
from trimtab.insights.recurring.evidence import CommitEvidence, History
from trimtab.insights.recurring.grouping import group_similar, wording
from trimtab.insights.recurring.recurrence import Occurrence, Recurrence, in_typical_words, recurs

SAME_SUBJECT = 0.8
LARGEST_SHARE = 0.3
"""If sweeps exceed this share of work commits, they are just how this fleet commits."""
_SWEEPS = words(
    r"uncommitted|left.?over|rescu\w+|salvag\w+|orphan\w*|auto.?(?:commit|save)\w*|wrap.?up|wip",
    "未提交|自动提交|未コミット|自動コミット",
)
_PUT_ASIDE = words(r"^(?:skipped|failed|rejected|dead.?letters?|quarantined?)$", "^(?:失败|失敗)$")
_COMMIT_IT = (
    "Have each session commit its own work before it ends, and find out what stops it: a time "
    "limit, a crash, or a command that it may not run."
)


def find_sweeps(history: History) -> Iterator[Recurrence]:
    of_work = [commit for commit in history.commits if commit.work]
    sweeps = [commit for commit in history.commits if _SWEEPS.search(commit.subject)]
    for family in group_similar(sweeps, lambda commit: wording(commit.subject), SAME_SUBJECT):
        # A file that most of these commits change is their purpose, and was not left behind.
        counts = Counter(path for commit in family for path in commit.paths)
        own = {path for path, count in counts.items() if 2 * count > len(family)}
        occurrences = [Occurrence.in_commit(it) for it in family if _swept_up(it) - own]
        if recurs(occurrences) and len(occurrences) <= LARGEST_SHARE * len(of_work):
            title = (
                "Work is left uncommitted, and a script commits it later: "
                f"{in_typical_words(occurrences)}"
            )
            yield Recurrence("sweep", title, occurrences, _COMMIT_IT)


def _swept_up(commit: CommitEvidence) -> set[str]:
    """The commit's source files and new files. Plans and reports are often left last on purpose."""
    return {path for path in commit.work if material_of(path) == "source" or path in commit.added}


def find_files_put_aside(history: History) -> Iterator[Recurrence]:
    by_folder: dict[str, list[Occurrence]] = defaultdict(list)
    for commit in history.commits:
        for path in commit.moved_to:
            if _PUT_ASIDE.search(basename(folder := dirname(path))):
                by_folder[folder].append(Occurrence.in_commit(commit, AddedLine(path, path)))
    for folder, occurrences in by_folder.items():
        if recurs(occurrences):
            action = "Read a few of them to see why, and have the agent check for that beforehand."
            title = f"Finished work keeps being moved to {folder}/"
            yield Recurrence("sweep", title, occurrences, action)
