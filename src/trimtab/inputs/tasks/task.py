"""A task, in the same terms whichever system it came from. A "lane" is a category of work."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Literal

from trimtab.core.errors import InputError, Skipped
from trimtab.core.redaction import excerpt
from trimtab.core.taxonomy import LANES, NOT_LANES, UNKNOWN
from trimtab.core.text import one_line
from trimtab.inputs.names import relative_to
from trimtab.settings import Settings

PRIORITIES = {"low": 1, "medium": 2, "high": 3, "urgent": 4}
UNDER_WAY = frozenset({"active", "ready_for_review"})
FINISHED = frozenset({"done", "cancelled"})
CLOSED = FINISHED | {"expired"}
FROM_A_REVIEW = "review"
"""The `Task.system` of a task that a model found during `trimtab review`."""
TITLE_CHARS = 200
BODY_CHARS = 4000
_OWNERS_TAG = re.compile(r"(?:needs\W*)?(?:human|owner)(?:\W*only)?|needs\W*approval")

Categorise = Callable[[str, str, Sequence[str]], str]
"""A function that returns a task's category, given its title, body and tags."""


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    title: str = ""
    state: str = "backlog"
    """One of the gptodo task system's states, such as `todo` or `done`, or else `unknown`."""
    category: str = UNKNOWN
    category_assumed: bool = False
    ready: bool = False
    blocked_by: str | None = None
    wait_until: datetime | None = None
    """When the task becomes ready. Set only if nothing but the time blocks it."""
    priority: int = 0
    created: datetime | None = None
    tags: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    unblocks: int = 0
    """The number of open tasks that require this one."""
    file: str = ""
    system: str = "gptodo"
    problem: str | None = None
    """What is wrong with the task's definition, for the owner to fix."""
    rank: int = 0
    """The task's position, from 1, in a list that must be done in order."""
    has_open_parts: bool = False
    line: int | None = None
    """The task's line number in `file`, from 1."""
    needs: str = "agent"
    """`agent`, or `owner` if only a person can do the task. No agent is given an `owner` task."""
    heading: str = ""
    """The heading above the task, which distinguishes two tasks with the same title."""
    position: int = 0
    """The task's position, from 1, among all the tasks found outside a task system."""

    @property
    def reason(self) -> str:
        """Why the task is ready or not, followed by any problems with its definition."""
        if self.state in CLOSED:
            return self.blocked_by or ("finished" if self.state == "done" else self.state)
        standing = self.blocked_by or ("under way" if self.state in UNDER_WAY else "ready")
        return "; ".join(dict.fromkeys([standing, *self._problems]))

    @property
    def found_by(self) -> Literal["rule", "model"]:
        return "model" if self.system == FROM_A_REVIEW else "rule"

    @property
    def _problems(self) -> list[str]:
        return self.problem.split("; ") if self.problem else []

    def path_in(self, root: Path | None) -> str | None:
        """The path of the task's file, relative to `root` if it is inside that folder."""
        return (relative_to(str(root), self.file) if root else self.file) or None

    def blocked(self, cause: str) -> "Task":
        """A copy blocked by `cause`. An earlier cause is kept, unless it was a timed wait."""
        if not (self.ready or self.wait_until):
            return self
        return replace(self, ready=False, blocked_by=cause, wait_until=None)

    def for_owner(self) -> "Task":
        if self.state in CLOSED:
            return self
        return replace(self.blocked("waits on the owner"), needs="owner")

    def asleep_until(self, moment: datetime | None, now: datetime) -> "Task":
        if moment is None or moment <= (self.wait_until or now) or self.state in CLOSED:
            return self
        until = f"until {moment:%Y-%m-%d %H:%M} UTC"
        if not (self.ready or self.wait_until):
            return replace(self, blocked_by=f"{self.blocked_by}, and waits {until}")
        return replace(self, ready=False, blocked_by=f"waits {until}", wait_until=moment)

    def noting(self, problem: str | None) -> "Task":
        if not problem or self.state in CLOSED:
            return self
        return replace(self, problem="; ".join([*self._problems, problem]))

    def faulty(self, problem: str) -> "Task":
        return self.blocked(problem).noting(problem)


@dataclass
class TaskReader:
    """What a task system needs to read its tasks, and the list of what it could not read."""

    now: datetime
    zone: tzinfo
    categorise: Categorise
    settings: Settings
    skipped: list[Skipped] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Maps the path of each stale list that still has open items to why it was left out."""

    def skip(self, path: Path, error: InputError) -> None:
        self.skipped.append(error.skipped(path))

    def admit(self, task: Task, body: str, declared_category: str = "") -> Task:
        """Return the task with its title redacted and shortened, and its tags normalised.

        An open task also gets a category, and is marked ready unless a tag assigns it to the owner.
        """
        task = replace(
            task,
            title=one_line(excerpt(task.title or task.id, 400), TITLE_CHARS),
            tags=tuple(one_line(tag, 40).lower() for tag in task.tags),
        )
        if task.state in CLOSED:
            return task
        category = self._named_lane(declared_category, task.tags) or self.categorise(
            task.title, body[:BODY_CHARS], task.tags
        )
        assumed = category in NOT_LANES
        lane = self.settings.selector.default_task_category if assumed else category
        task = replace(task, category=lane, category_assumed=assumed, ready=True)
        return task.for_owner() if any(map(_OWNERS_TAG.fullmatch, task.tags)) else task

    def _named_lane(self, declared: str, tags: Sequence[str]) -> str | None:
        categories, shares = self.settings.categories, self.settings.selector.target_shares
        own = (*categories.lanes, *categories.aliases.values(), *shares)
        known = {*LANES, *map(categories.canonical, own)} - {None}
        tagged = (lane for lane in map(categories.canonical, tags) if lane in known)
        return categories.canonical(declared) or next(tagged, None)
