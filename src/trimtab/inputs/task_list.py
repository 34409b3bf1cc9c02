"""`tasks.json`: the tasks as the last run saw them, readable while another holds the warehouse."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from trimtab.core.errors import Skipped
from trimtab.core.taxonomy import UNKNOWN
from trimtab.inputs.tasks.systems import read_tasks
from trimtab.inputs.tasks.task import CLOSED, Categorise, Task
from trimtab.inputs.workspace import Workspace
from trimtab.request import Request
from trimtab.state import StateDir, read_document, write_document


def tasks_of(workspace: Workspace, categorise: Categorise) -> tuple[list[Task], list[Skipped]]:
    places = [Path(place) for place in workspace.inventory.sources.tasks]
    with workspace.inventory.sources.reach.enforced():
        return read_tasks(
            places, workspace.now, workspace.settings.inputs.zone, categorise, workspace.settings
        )


def write_task_list(state: StateDir, tasks: Iterable[Task]) -> None:
    write_document(state.tasks, {"tasks": _rows(tasks)})


def task_list(workspace: Path, state: StateDir) -> list[dict[str, Any]]:
    """Before the first run, they come straight from their files."""
    if stored := read_document(state.tasks):
        return list(stored["tasks"])
    tasks, _ = tasks_of(Workspace.load(Request(workspace, state, {})), lambda *_: UNKNOWN)
    return _rows(tasks)


def _rows(tasks: Iterable[Task]) -> list[dict[str, Any]]:
    def order(task: Task) -> tuple[bool, bool, int, int, str]:
        return (not task.ready, task.state in CLOSED, -task.priority, task.rank, task.id)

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
        }
        for task in sorted(tasks, key=order)
    ]
