"""Finds the commit that added each journal, and each entry of a running log."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from trimtab.core.redaction import redact
from trimtab.core.repository import Repository
from trimtab.inputs.git.command import DIFF_TREE, git, with_content
from trimtab.inputs.journals.boilerplate import line_hash
from trimtab.inputs.journals.markdown import plain

_TITLE_LETTERS = 100
_NO_LETTER = re.compile(r"[\W_]+")
_PROSE = re.compile(r"[-*+] (?!\W{0,3}\d)|\s|$")

Titles = list[int] | None
"""The hashes of the titles that a commit added, or None if a partial clone cannot show them."""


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
    """A hash of a title's letters and digits, equal for a raw heading and its parsed title."""
    letters = _NO_LETTER.sub("", redact(plain(line)).lower())
    return line_hash(letters[:_TITLE_LETTERS], exact=True)


def titles_added(repository: Repository, path: str, commits: Sequence[str]) -> dict[str, Titles]:
    """By commit, the hashes of the possible titles that it added to the file, not just moved."""
    path = repository.prefix + path
    readable = with_content(repository, commits, path)
    options = ("--always", "--patch", "--unified=0", "--text", "--format=%x00%H")
    log = git(repository, *DIFF_TREE, *options, "--", path, commits=readable)
    found: dict[str, Titles] = dict.fromkeys(commits)
    for patch in f"\n{log}".split("\n\0")[1:]:
        commit, *lines = patch.split("\n")
        net = Counter(_titles(lines, "+")) - Counter(_titles(lines, "-"))
        found[commit] = list(net.elements())
    return found


def _titles(patch: list[str], sign: str) -> Iterator[int]:
    changed = (line[1:] for line in patch if line.startswith(sign))
    return (title_hash(line) for line in changed if not _PROSE.match(line))


def entry_origins(
    titles: Sequence[int], changes: Sequence[tuple[Touch, Titles]]
) -> Iterator[tuple[int, Touch, bool]]:
    """Yield each entry's index in its log, the change that added it, and whether that is certain.

    Both arguments are oldest first. Entries with the same title are matched to the last changes
    that added it. Entries found in no diff are matched to the changes whose diff is unavailable,
    one each, counting back from the newest.
    """
    added_by: defaultdict[int, list[Touch]] = defaultdict(list)
    for touch, added in changes:
        for title in added or ():
            added_by[title].append(touch)
    unseen = [touch for touch, added in changes if added is None]
    for place in reversed(range(len(titles))):
        if touches := added_by[titles[place]]:
            yield place, touches.pop(), True
        elif unseen:
            yield place, unseen.pop() if len(unseen) > 1 else unseen[0], False
