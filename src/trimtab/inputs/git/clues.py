"""A commit and a session, as attribution sees them. Times are seconds since the epoch."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from trimtab.core.evidence import Commit
from trimtab.inputs.git.subjects import RUN_WORDS, ids_in

MINUTE, HOUR, DAY = 60, 3600, 86400
LONGEST_PAUSE = HOUR
"""Between two commits of one session."""
SHORT_PAUSE = 30 * MINUTE
"""With no sign of another session, commits this close are taken for one."""
LONGEST_SESSION = 6 * HOUR
LONGEST_GROUP = 2 * HOUR
"""Commits that nothing tells apart are still cut into sessions this long."""
WRAPPING_UP = 5 * MINUTE
"""How long a session may go on committing once its entry is in."""
SHORTEST_ID = 7
_PATH = re.compile(r"[\w@+./-]+", re.ASCII)
_Key = TypeVar("_Key", bound=Hashable)

Marks = dict[str, object]
"""What all the commits of one session have alike, if they have it at all."""


@dataclass(eq=False)
class Revision:
    """`history.LoggedCommit` explains the stored fields. `habits` and `authors` set the others."""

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
    deleted_lines: Sequence[int] | None
    is_merged: bool

    ids: dict[str, str] = field(default_factory=dict, init=False)
    """By series, the ids of runs that its subject gives, such as `{"cycle": "12"}`."""
    template: str | None = field(default=None, init=False)
    """Its wording without figures, if its author uses that once in session after session."""
    job: str | None = field(default=None, init=False)
    tick: int | None = field(default=None, init=False)
    """Which run of a schedule made it."""
    branch: str | None = field(default=None, init=False)
    is_automatic: bool = field(default=False, init=False)
    is_unexplained: bool = field(default=False, init=False)
    """Its author may be an agent, though too little shows it."""

    @property
    def counter(self) -> str | None:
        """Such as "cycle 12"."""
        return next((f"{name} {n}" for name, n in self.ids.items() if name in RUN_WORDS), None)

    @property
    def marks(self) -> Marks:
        ids = {n: id for n, id in self.ids.items() if n in RUN_WORDS} or self.ids
        marks: Marks = {f"id {series}": value for series, value in ids.items()}
        if self.job:
            marks["job"] = self.job
        if self.template and not ids:
            marks[f"template {self.template}"] = self.id
        return marks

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
    ids: dict[str, str] = field(default_factory=dict)
    """Those in its title, or its journal's name."""

    @cached_property
    def _changed(self) -> set[str]:
        return {tail for path in self.files for tail in _tails(path)[:-1]}.union(self.files)

    @cached_property
    def _mentioned(self) -> set[str]:
        return {word.removeprefix("./").rstrip(".") for word in _PATH.findall(self.text)}

    @cached_property
    def listed_ids(self) -> set[tuple[str, str]]:
        """Each series and id that its journal mentions."""
        return {id for word in self._mentioned for id in ids_in(word).items()}

    def fits_harness(self, commit: Revision) -> bool:
        """By the first word, since a record may say `claude` for `claude-code`."""
        if not (self.harness and commit.harness):
            return True
        return commit.harness.partition("-")[0] in self.harness.lower()

    def changed(self, path: str) -> bool:
        return not self._changed.isdisjoint(_tails(path)) or path == self.entry_path

    def mentions(self, path: str) -> bool:
        return self.changed(path) or not self._mentioned.isdisjoint(_tails(path))


def differ(one: Marks, other: Marks) -> bool:
    return any(other.get(name, value) != value for name, value in one.items())


def index(pairs: Iterable[tuple[_Key, Revision]]) -> dict[_Key, list[Revision]]:
    found = defaultdict(list)
    for key, commit in pairs:
        found[key].append(commit)
    return dict(found)


def _tails(path: str) -> list[str]:
    """`src/a.py` and `a.py`: a journal shortens paths, and a transcript lengthens them."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
