"""Keeps the warehouse's table of tasks up to date, holding back those that sessions cannot do."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

from trimtab.acceptance import read_acceptances
from trimtab.core.reach import root_of
from trimtab.grading.categories.classifier import Classifier
from trimtab.grading.categories.document import Document
from trimtab.grading.tables.queries import steering_sessions
from trimtab.grading.tables.training import stored_model
from trimtab.inputs.inventory import is_failed_read
from trimtab.inputs.loading import files, kept_rows
from trimtab.inputs.loading.activity import read_activity
from trimtab.inputs.task_list import write_task_list
from trimtab.inputs.tasks.gathering import reader_for, tasks_of
from trimtab.inputs.tasks.github import UNANSWERED, issue_tasks
from trimtab.inputs.tasks.neglect import WorkSince, hold_neglected
from trimtab.inputs.tasks.task import FROM_A_REVIEW, Task, TaskReader
from trimtab.inputs.tasks.written.activity import Activity
from trimtab.inputs.workspace import Workspace
from trimtab.steering.selector.advice_log import read_advice
from trimtab.steering.selector.blocked_tasks import TaskEdit, hold_blocked_tasks
from trimtab.storage.json_values import as_type
from trimtab.storage.warehouse import Warehouse

PROBLEMS_SHOWN = 5
_EDITS = """
    SELECT path, id, epoch(time) AS time
    FROM (SELECT id, time, unnest(paths) AS path FROM commits WHERE is_merged)
    SEMI JOIN task_files USING (path)"""
_WORK_SINCE = """
    WITH work AS (SELECT time, list_contains(paths, $1) AS is_edit FROM commits
                  WHERE time <= $2 AND is_merged AND NOT is_merge),
         edited AS (SELECT max(time) AS last FROM work WHERE is_edit)
    SELECT count(*) AS commits, coalesce(max(epoch(time) - epoch(last)), 0) AS seconds
    FROM work, edited WHERE time > last"""


def load_tasks(
    warehouse: Warehouse,
    workspace: Workspace,
    ask_github: Callable[[str], str],
    amend: Callable[[list[Task], TaskReader, Activity], list[Task]],
) -> None:
    """Read the tasks into the `tasks` table. `amend` may add tasks to those read, or close some."""
    classifier = Classifier(workspace.settings, stored_model(warehouse))

    def categorise(title: str, body: str, tags: Sequence[str]) -> str:
        return classifier.classify(Document(title, " ".join(tags), execution=body)).category

    reader = reader_for(workspace, categorise)
    activity = read_activity(warehouse, workspace)
    earlier = tasks_by_rule(warehouse)
    issues = issue_tasks(ask_github, reader, earlier)
    tasks = tasks_of(workspace, reader, activity, earlier, issues)
    tasks = amend(tasks, reader, activity)
    tasks = hold_neglected(tasks, lambda file: _work_since(warehouse, workspace, file))
    tasks, held = hold_blocked_tasks(
        tasks,
        steering_sessions(warehouse, workspace.settings),
        read_advice(workspace.state),
        read_acceptances(workspace.state),
        workspace.settings.selector,
        workspace.now,
        _edits(warehouse, workspace, tasks),
    )
    for task in tasks:
        warehouse.build.refresh_by(task.wait_until)
    failed = [item.path for item in reader.skipped if is_failed_read(item.detail)]
    places = failed + [
        place for place in workspace.inventory.sources.tasks if not os.path.exists(place)
    ]
    gone = {it.file: place for it in earlier if (place := root_of(it.file, places))}
    with warehouse.transaction():
        warehouse.execute(
            "DELETE FROM tasks WHERE list_contains(?::VARCHAR[], file) IS NOT true OR system = ?",
            list(gone),
            FROM_A_REVIEW,
        )
        warehouse.insert("tasks", tasks)
        warehouse.store("task_alerts", held)
        files.replace_skipped(warehouse, reader.skipped)
    kept_rows.keep_missing(warehouse, workspace, "task", gone, "id")
    write_task_list(workspace, stored_tasks(warehouse), reader)
    unread = (it for it in reader.skipped if it.reason in ("no_tasks", UNANSWERED))
    warehouse.build.warnings += [*map(str, unread), *_problems(tasks)]


def stored_tasks(warehouse: Warehouse) -> list[Task]:
    return [as_type(Task, row) for row in warehouse.rows("FROM tasks ORDER BY id")]


def tasks_by_rule(warehouse: Warehouse) -> list[Task]:
    return [task for task in stored_tasks(warehouse) if task.system != FROM_A_REVIEW]


def _work_since(warehouse: Warehouse, workspace: Workspace, file: str) -> WorkSince:
    [row] = warehouse.rows(_WORK_SINCE, os.path.relpath(file, workspace.root), workspace.now)
    return WorkSince(row["commits"], timedelta(seconds=row["seconds"]))


def _edits(warehouse: Warehouse, workspace: Workspace, tasks: Sequence[Task]) -> list[TaskEdit]:
    """The commits to each ready task's own file. Git is used, as a checkout resets file times."""
    sharing = Counter(task.file for task in tasks)
    alone = (task for task in tasks if task.ready and task.file and sharing[task.file] == 1)
    by_path = {os.path.relpath(task.file, workspace.root): task.id for task in alone}
    if not by_path:
        return []
    warehouse.as_view("task_files", path=set(by_path))
    edits = (
        TaskEdit(by_path[row["path"]], row["id"], datetime.fromtimestamp(row["time"], UTC))
        for row in warehouse.rows(_EDITS)
    )
    return [edit for edit in edits if edit.time <= workspace.now]


def _problems(tasks: Sequence[Task]) -> list[str]:
    named = [f"Task {task.id}: {task.problem}" for task in tasks if task.problem]
    more = ["More tasks have faults: see `trimtab tasks`"] * (len(named) > PROBLEMS_SHOWN)
    return named[:PROBLEMS_SHOWN] + more
