"""Blocks the tasks of a story list, such as `prd.json`, that has not kept up with the commits."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import NamedTuple

from trimtab.inputs.tasks import stories
from trimtab.inputs.tasks.task import Task

_MOST_COMMITS = 30
"""An agent loop ticks off a story every few commits, so more than this suggests a stale list."""
_LONGEST_STORY = timedelta(days=2)


class WorkSince(NamedTuple):
    """What was committed after a file's last change."""

    commits: int
    span: timedelta


def hold_neglected(tasks: Sequence[Task], since: Callable[[str], WorkSince]) -> list[Task]:
    """The tasks, with those of stale lists blocked. One in each list reports it to the owner."""
    first = {it.file: it for it in reversed(tasks) if it.ready and it.system == stories.NAME}
    causes = {
        file: f"its list has not changed in {work.commits} commits, so it may be built already: "
        "commit an update to the list"
        for file in first
        if (work := since(file)).commits > _MOST_COMMITS and work.span > _LONGEST_STORY
    }

    def held(task: Task, cause: str) -> Task:
        return task.faulty(cause) if task is first[task.file] else task.blocked(cause)

    return [held(it, causes[it.file]) if it.file in causes else it for it in tasks]
