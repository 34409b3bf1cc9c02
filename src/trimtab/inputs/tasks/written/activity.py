"""What the sessions and git know that shows whether written work is still open."""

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
    """The commits to one file."""

    commits: int
    last: datetime


@dataclass(frozen=True)
class Activity:
    """Paths are relative to the workspace. Lists run from the oldest to the newest."""

    end: datetime
    """Of the last work. Ages are measured to here, so nothing goes stale while the agents rest."""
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
        """Whether so many days, and so many commits or sessions, have passed since.

        A fleet that is far faster than that leaves things behind in a part of the days.
        """
        since = max(len(self.commits_after(time)), self.sessions_after(time))
        limit = timedelta(days) / (_SOONER if since > _FAR_FASTER * steps else 1)
        return self.end - time > limit and since > steps
