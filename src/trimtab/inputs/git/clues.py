"""The views of a commit (`Revision`) and a session (`Clues`) that are used to match the two.

Times are seconds since the epoch, and durations are in seconds.
"""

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
"""The longest gap between two commits of one session."""
SHORT_PAUSE = 30 * MINUTE
"""With no sign of another session, commits this close together belong to the same one."""
LONGEST_SESSION = 6 * HOUR
LONGEST_GROUP = 2 * HOUR
"""Commits with nothing to separate them are still split into sessions of at most this length."""
WRAPPING_UP = 5 * MINUTE
"""How long a session may go on committing after it has committed its journal entry."""
SHORTEST_ID = 7
_PATH = re.compile(r"[\w@+./-]+", re.ASCII)
_Key = TypeVar("_Key", bound=Hashable)

Marks = dict[str, object]
"""Features that one session's commits share, such as `{"id cycle": "12", "job": "scout"}`.

Different values for one key mean different sessions. A missing key means nothing.
"""


@dataclass(eq=False)
class Revision:
    """A commit. `history.LoggedCommit` explains most fields; `habits` and `authors` set others."""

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
    """The run ids in its subject, keyed by the kind of id, such as `{"cycle": "12"}`."""
    template: str | None = field(default=None, init=False)
    """Its subject without numbers, if its author habitually uses that wording once per run."""
    job: str | None = field(default=None, init=False)
    tick: int | None = field(default=None, init=False)
    """The number of the scheduled run that made it, if its author commits on a schedule."""
    branch: str | None = field(default=None, init=False)
    is_automatic: bool = field(default=False, init=False)
    is_unexplained: bool = field(default=False, init=False)
    """Whether its author may be an agent, though the evidence is too weak to be sure."""

    @property
    def counter(self) -> str | None:
        """The session counter in its subject, such as "cycle 12"."""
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
    """The session ran, or its entry was written, between `opens` and `closes`."""
    is_timed: bool = False
    """Whether `opens` and `closes` are the session's real start and end."""
    has_transcript: bool = False
    harness: str | None = None
    names: Sequence[str] = ()
    """The ids by which a commit's trailer could name the session."""
    receipts: Sequence[Commit] = ()
    """The commits that its transcript or record lists."""
    reported: Sequence[Commit] = ()
    """The commits that its journal lists."""
    files: Sequence[str] = ()
    """The files that it is said to have changed."""
    text: str = ""
    entry_commit: str | None = None
    entry_path: str | None = None
    """The path of its journal, as of `entry_commit`."""
    ids: dict[str, str] = field(default_factory=dict)
    """The run ids in its title or its journal's file name, such as `{"cycle": "12"}`."""

    @cached_property
    def _changed(self) -> set[str]:
        return {tail for path in self.files for tail in _tails(path)[:-1]}.union(self.files)

    @cached_property
    def _mentioned(self) -> set[str]:
        return {word.removeprefix("./").rstrip(".") for word in _PATH.findall(self.text)}

    @cached_property
    def listed_ids(self) -> set[tuple[str, str]]:
        """Every id that its journal mentions, as pairs such as `("us", "4")` for `US-004`."""
        return {id for word in self._mentioned for id in ids_in(word).items()}

    def fits_harness(self, commit: Revision) -> bool:
        """Whether the commit's harness could be the session's.

        Only the first word is compared, since a record may say `claude` for `claude-code`.
        """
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
    """Every ending of a path, such as `src/a.py` and `a.py`.

    Paths are compared by these, since journals shorten paths and transcripts lengthen them.
    """
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
