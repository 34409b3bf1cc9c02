"""All of a workspace's tasks: those of its task systems, and then those written elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from trimtab.core.reach import root_of
from trimtab.inputs.tasks.systems import read_tasks
from trimtab.inputs.tasks.task import Categorise, Task, TaskReader
from trimtab.inputs.tasks.written.activity import Activity
from trimtab.inputs.tasks.written.named import named_items
from trimtab.inputs.tasks.written.search import found_items
from trimtab.inputs.tasks.written.tasks import written_tasks
from trimtab.inputs.workspace import Workspace


def reader_for(workspace: Workspace, categorise: Categorise) -> TaskReader:
    return TaskReader(workspace.now, workspace.settings.inputs.zone, categorise, workspace.settings)


def tasks_of(
    workspace: Workspace,
    reader: TaskReader,
    activity: Activity,
    earlier: Sequence[Task] = (),
    issues: Sequence[Task] = (),
) -> list[Task]:
    """All of the workspace's tasks. `earlier` holds the last run's tasks, whose ids are kept."""
    sources = workspace.inventory.sources
    with sources.reach.enforced():
        tasks = read_tasks([Path(place) for place in sources.tasks], reader)
        files = {task.file for task in tasks}
        taken = {place for file in files if (place := root_of(file, sources.tasks))}
        if "tasks" not in workspace.search.wanted.kinds:
            rest = [Path(place) for place in sources.tasks if place not in taken]
            listed = named_items(rest, workspace, activity, reader)
        elif activity.has_agent:
            listed = found_items(workspace, activity, reader, list(taken))
        else:
            listed = []  # With no agent at work, a to-do list is some person's own.
            reader.left_out["checklists, boards and next steps"] = "no agent's sessions were found"
    tasks += issues
    written = written_tasks(listed, workspace.root, reader, activity, tasks, earlier)
    read = {task.file for task in written}
    faults = (it for it in reader.skipped if it.path not in read or it.reason != "no_state")
    reader.skipped = list(dict.fromkeys(faults))
    return tasks + written
