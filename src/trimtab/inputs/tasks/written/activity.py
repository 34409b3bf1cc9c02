"""The history of commits and sessions, used to decide whether a listed item is still open."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

_FAR_FASTER = 50
_SOONER = 3


class Commit(NamedTuple):
    time: datetime
    subject: str
    paths: Sequence[str]


class Edits(NamedTuple):
    """How many commits changed one file, and when the last one did."""

    commits: int
    last: datetime


@dataclass(frozen=True)
class Activity:
    """A workspace's history. Paths are relative to the workspace, and lists are oldest first."""

    end: datetime
    """When the last work ended. Ages are measured to here, so nothing ages while no agent runs."""
    commits: Sequence[Commit] = ()
    sessions: Sequence[datetime] = ()
    edits: Mapping[str, Edits] = field(default_factory=dict)
    journals: Mapping[str, datetime] = field(default_factory=dict)
    """The time of each journal file's newest entry."""
    has_agent: bool = False
    people: frozenset[str] = frozenset()
    """The first names of those who commit and are not agents."""

    def commits_after(self, time: datetime) -> Sequence[Commit]:
        return self.commits[bisect_right(self.commits, time, key=lambda commit: commit.time) :]

    def sessions_after(self, time: datetime) -> int:
        return len(self.sessions) - bisect_right(self.sessions, time)

    def has_moved_on(self, time: datetime, days: float, steps: int) -> bool:
        """Whether over `days` days and over `steps` commits or sessions have passed since `time`.

        If there were far more steps than that, a fraction of the days is enough.
        """
        since = max(len(self.commits_after(time)), self.sessions_after(time))
        limit = timedelta(days) / (_SOONER if since > _FAR_FASTER * steps else 1)
        return self.end - time > limit and since > steps
