"""Resolves the dependencies between tasks."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from trimtab.core.text import one_line
from trimtab.inputs.tasks.task import CLOSED, FINISHED, Task

_LONGEST_SEARCH = 1000


def link(
    tasks: Iterable[Task], filed: Iterable[Task] = (), holding: Collection[str] = ()
) -> list[Task]:
    """Blocks each task until all that it requires is finished.

    `filed` holds archived tasks, which can be required but are not returned. The ids in `holding`
    block other tasks whatever their state, because their tracker does not treat them as finished.
    """
    listed = list(tasks)
    known = {task.id: task for task in (*filed, *listed)}
    waiting = Counter(name for t in listed if t.state not in CLOSED for name in set(t.requires))
    return [replace(_checked(task, known, holding), unblocks=waiting[task.id]) for task in listed]


def _checked(task: Task, known: Mapping[str, Task], holding: Collection[str]) -> Task:
    if task.state in CLOSED or task.state == "ready_for_review":
        return task
    if cycle := _cycle_through(task, known):
        task = task.faulty(f"a cycle of requirements: {one_line(' → '.join(cycle), 200)}")
    for name in task.requires:
        if name not in known:
            task = task.faulty(f"requires {one_line(name, 80)}, which is missing or unreadable")
        elif known[name].state == "expired":
            task = task.faulty(f"requires {one_line(name, 80)}, which has expired")
        elif known[name].state not in FINISHED:
            task = task.blocked(f"requires {one_line(name, 80)}")
        elif name in holding:
            task = task.blocked(f"requires {one_line(name, 80)}, whose status is not the final one")
    return task


def _cycle_through(task: Task, known: Mapping[str, Task]) -> list[str]:
    required_by: dict[str, str] = {}
    queue = deque([task])
    while queue and task.id not in required_by and len(required_by) < _LONGEST_SEARCH:
        current = queue.popleft()
        for name in current.requires:
            if name not in required_by and name in known and known[name].state not in CLOSED:
                required_by[name] = current.id
                queue.append(known[name])
    if task.id not in required_by:
        return []
    cycle = [task.id, required_by[task.id]]
    while cycle[-1] != task.id:
        cycle.append(required_by[cycle[-1]])
    return cycle[::-1]


def with_open_parts(tasks: list[Task], parents: Iterable[tuple[str, str]]) -> list[Task]:
    """Marks the tasks that have open subtasks. `parents` holds (subtask id, parent id) pairs."""
    is_open = {task.id for task in tasks if task.state not in CLOSED}
    wholes = {whole for part, whole in parents if part in is_open}
    return [replace(task, has_open_parts=task.id in wholes) for task in tasks]
