"""Finds the commit that added each journal, and each entry of a running log."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from trimtab.core.redaction import redact
from trimtab.inputs.git.command import DIFF_TREE, git
from trimtab.inputs.git.repository import Repository
from trimtab.inputs.journals.boilerplate import line_hash
from trimtab.inputs.journals.markdown import plain

_TITLE_LETTERS = 100
_NO_LETTER = re.compile(r"[\W_]+")
_PROSE = re.compile(r"[-*+] |\s|$")


class Touch(NamedTuple):
    """One commit's change to one file."""

    commit: str
    path: str
    is_new: bool = False
    moved_from: str | None = None


def file_histories(touches: Iterable[Touch]) -> dict[str, list[Touch]]:
    """Each file's changes since it was added, under whatever name. `touches` are oldest first."""
    histories: defaultdict[str, list[Touch]] = defaultdict(list)
    for touch in touches:
        if touch.moved_from:
            histories[touch.path] = histories[touch.moved_from][:] or [touch]
        elif touch.is_new:
            histories[touch.path] = [touch]
        else:
            histories[touch.path].append(touch)
    return histories


def title_hash(line: str) -> int:
    """The same for a heading as it was written, and for the title that was made of it."""
    letters = _NO_LETTER.sub("", redact(plain(line)).lower())
    return line_hash(letters[:_TITLE_LETTERS], exact=True)


def titles_added(repository: Repository, path: str, commits: Sequence[str]) -> dict[str, list[int]]:
    """By commit, the lines that could be titles and that it added to the file, not just moved."""
    options = ("--patch", "--unified=0", "--text", "--format=%x00%H")
    log = git(repository, *DIFF_TREE, *options, "--", repository.prefix + path, commits=commits)
    found: dict[str, list[int]] = {commit: [] for commit in commits}
    for patch in log.removeprefix("\0").split("\n\0"):
        commit, *lines = patch.split("\n")
        net = Counter(_titles(lines, "+")) - Counter(_titles(lines, "-"))
        found[commit] = list(net.elements())
    return found


def _titles(patch: list[str], sign: str) -> Iterator[int]:
    changed = (line[1:] for line in patch if line.startswith(sign))
    return (title_hash(line) for line in changed if not _PROSE.match(line))


def entry_origins(
    titles: Sequence[int], additions: Iterable[tuple[str, Sequence[int]]]
) -> list[str | None]:
    """The commit behind each of a log's titles. Both arguments are oldest first.

    Entries with the same title take the last commits that added it, in order.
    """
    added_by: defaultdict[int, list[str]] = defaultdict(list)
    for commit, added in additions:
        for title in added:
            added_by[title].append(commit)
    newest_first = [added_by[t].pop() if added_by[t] else None for t in reversed(titles)]
    return newest_first[::-1]


def guessed_origins(entries: int, history: Sequence[Touch]) -> list[str | None]:
    """Where no diff can be had: counting back from the newest, one change for each entry."""
    return [history[max(0, len(history) - entries + n)].commit for n in range(entries)]
