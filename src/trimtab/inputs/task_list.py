"""`tasks.json`: the last run's tasks, which can be read while a run has the warehouse locked."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from trimtab.core.taxonomy import UNKNOWN
from trimtab.inputs.tasks.gathering import reader_for, tasks_of
from trimtab.inputs.tasks.task import CLOSED, Task, TaskReader
from trimtab.inputs.tasks.written.activity import Activity
from trimtab.inputs.workspace import Workspace
from trimtab.request import Request
from trimtab.state import StateDir, read_document, write_document


class TaskList(NamedTuple):
    tasks: list[dict[str, Any]]
    """The tasks, with those that should be done next at the top."""
    notes: list[str]
    """What could not be read, and what was left out."""


def write_task_list(workspace: Workspace, tasks: Iterable[Task], reader: TaskReader) -> None:
    write_document(workspace.state.tasks, TaskList(_rows(tasks), _notes(reader))._asdict())


def task_list(root: Path, state: StateDir) -> TaskList:
    """The tasks that the last run stored. Before the first run, they are read from their files."""
    if stored := read_document(state.tasks):
        advice = read_document(state.recommendation) or {}
        return TaskList(_as_advised(stored["tasks"], advice), stored.get("notes", []))
    workspace = Workspace.load(Request(root, state, {}))
    reader = reader_for(workspace, lambda *_: UNKNOWN)
    tasks = tasks_of(workspace, reader, Activity(workspace.now))
    reader.left_out = dict.fromkeys(reader.left_out, "`trimtab run` looks for those")
    return TaskList(_rows(tasks), _notes(reader))


def _as_advised(rows: list[dict[str, Any]], advice: dict[str, Any]) -> list[dict[str, Any]]:
    """Put the tasks that `trimtab next` suggests first, and mark those that it holds back."""
    picked = [pick["task"] for pick in advice.get("picks", []) if pick["task"]]
    places = {task: place for place, task in enumerate(picked)}
    stopped = {task for blocker in advice.get("blockers", []) for task in blocker["tasks"]}
    for row in rows:
        if row["ready"] and row["id"] in stopped:
            row["reason"] = "ready, but a recurring error stops such work"
    ready = sorted(
        (row for row in rows if row["ready"]),
        key=lambda row: (row["id"] in stopped, places.get(row["id"], len(places))),
    )
    return [*ready, *(row for row in rows if not row["ready"])]


def _notes(reader: TaskReader) -> list[str]:
    left_out = (f"Left out {path}: {why}." for path, why in reader.left_out.items())
    return [*(f"Not read: {skipped}" for skipped in reader.skipped), *left_out]


def _rows(tasks: Iterable[Task]) -> list[dict[str, Any]]:
    def order(task: Task) -> tuple[object, ...]:
        standing = not task.ready, task.state in CLOSED, task.needs != "owner"
        return *standing, task.position, -task.priority, task.rank, task.id

    return [
        {
            "id": task.id,
            "title": task.title,
            "ready": task.ready,
            "reason": task.reason,
            "wakes": to_jsonable_python(task.wait_until),
            "closed": task.state in CLOSED,
            "system": task.system,
            "file": task.file,
            "line": task.line,
            "needs": task.needs,
            "found_by": task.found_by,
        }
        for task in sorted(tasks, key=order)
    ]
