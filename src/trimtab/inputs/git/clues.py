"""A commit and a session, as attribution sees them. Times are seconds since the epoch."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from trimtab.core.evidence import Commit

MINUTE, HOUR, DAY = 60, 3600, 86400
SHORTEST_ID = 7
_PATH = re.compile(r"[\w@+./-]+", re.ASCII)


@dataclass(eq=False)
class Revision:
    """`history.LoggedCommit` explains the fields."""

    id: str
    parent: str | None
    depth: int
    is_merge: bool
    merged: str | None
    is_opaque: bool
    time: float
    author: str
    subject: str
    squashed: Sequence[str]
    replaces: Sequence[str] | None
    """None in a row that an earlier release stored."""
    harness: str | None
    model: str | None
    by_agent: bool
    session_ids: Sequence[str]
    paths: Sequence[str]
    lines: Sequence[int]
    is_merged: bool = True

    @property
    def is_work(self) -> bool:
        return not self.is_merge and bool(self.paths or self.is_opaque)

    @property
    def is_agents(self) -> bool:
        return bool(self.by_agent or self.harness or self.session_ids)


@dataclass(eq=False)
class Clues:
    """What a session's record, transcript and journal say about its commits."""

    id: str
    opens: float
    closes: float
    """It is known to have run, or to have been written up, between these two times."""
    is_timed: bool = False
    """They are its real start and end."""
    has_transcript: bool = False
    harness: str | None = None
    names: Sequence[str] = ()
    """What a commit's trailer would call it."""
    receipts: Sequence[Commit] = ()
    """The commits that its transcript or record lists."""
    reported: Sequence[Commit] = ()
    """Those that its journal lists."""
    files: Sequence[str] = ()
    """Those that it is said to have changed."""
    text: str = ""
    entry_commit: str | None = None
    entry_path: str | None = None
    """Its journal, as that commit called it."""

    @cached_property
    def _changed(self) -> set[str]:
        return {tail for path in self.files for tail in _tails(path)[:-1]}.union(self.files)

    @cached_property
    def _mentioned(self) -> set[str]:
        return {word.removeprefix("./").rstrip(".") for word in _PATH.findall(self.text)}

    def fits_harness(self, commit: Revision) -> bool:
        """By the first word, since a record may say `claude` for `claude-code`."""
        if not (self.harness and commit.harness):
            return True
        return commit.harness.partition("-")[0] in self.harness.lower()

    def changed(self, path: str) -> bool:
        return not self._changed.isdisjoint(_tails(path)) or path == self.entry_path

    def mentions(self, path: str) -> bool:
        return self.changed(path) or not self._mentioned.isdisjoint(_tails(path))


def _tails(path: str) -> list[str]:
    """`src/a.py` and `a.py`: a journal shortens paths, and a transcript lengthens them."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
