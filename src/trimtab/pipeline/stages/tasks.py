"""`tasks`: the work that is waiting."""

import os
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from trimtab.alerts.acceptance import read_acceptances
from trimtab.core.reach import root_of
from trimtab.grading.categories.classifier import Classifier
from trimtab.grading.categories.document import Document
from trimtab.inputs.inventory import is_failed_read
from trimtab.inputs.tasks.neglect import WorkSince, hold_neglected
from trimtab.inputs.tasks.task import Task
from trimtab.pipeline import kept_rows
from trimtab.pipeline.ingest import record_skipped
from trimtab.pipeline.learning import stored_model
from trimtab.pipeline.queries import history, stored_tasks
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.pipeline.task_list import tasks_of, write_task_list
from trimtab.recommendation import Alert
from trimtab.steering.selector.advice_log import read_advice
from trimtab.steering.selector.blocked_tasks import TaskEdit, hold_blocked_tasks
from trimtab.storage.rows import columns_of
from trimtab.storage.schema import Table
from trimtab.storage.warehouse import Warehouse

NAME = "tasks"
PROBLEMS_SHOWN = 5
_EDITS = """
    SELECT path, id, epoch(time) AS time FROM (SELECT id, time, unnest(paths) AS path FROM commits)
    SEMI JOIN task_files USING (path)"""
_WORK_SINCE = """
    WITH work AS (SELECT time, list_contains(paths, $1) AS is_edit FROM commits
                  WHERE time <= $2 AND NOT is_merge),
         edited AS (SELECT max(time) AS last FROM work WHERE is_edit)
    SELECT count(*) AS commits, coalesce(max(epoch(time) - epoch(last)), 0) AS seconds
    FROM work, edited WHERE time > last"""


def load_tasks(warehouse: Warehouse, run: Run) -> Facts:
    classifier = Classifier(run.settings, stored_model(warehouse))

    def categorise(title: str, body: str, tags: Sequence[str]) -> str:
        return classifier.classify(Document(title, " ".join(tags), execution=body)).category

    tasks, skipped = tasks_of(run, categorise)
    tasks = hold_neglected(tasks, lambda file: _work_since(warehouse, run, file))
    tasks, held = hold_blocked_tasks(
        tasks,
        history(warehouse, run),
        read_advice(run.state),
        read_acceptances(run.state),
        run.settings.selector,
        run.now,
        _edits(warehouse, run, tasks),
    )
    for task in tasks:
        run.refresh_by(task.wait_until)
    kept_rows.follow_a_move(warehouse, run, NAME)
    failed = [item.path for item in skipped if is_failed_read(item.detail)]
    run.inventory.unread.update(filter(os.path.isfile, failed))
    places = failed + [place for place in run.inventory.sources.tasks if not os.path.exists(place)]
    stored = warehouse.column(f"SELECT file FROM {NAME} WHERE file IS NOT NULL")
    gone = {file: place for file in stored if (place := root_of(file, places))}
    with warehouse.transaction():
        warehouse.execute(
            f"DELETE FROM {NAME} WHERE list_contains(?::VARCHAR[], file) IS NOT true", list(gone)
        )
        warehouse.insert(NAME, tasks)
        warehouse.put("blocked_tasks", list[Alert], held)
        warehouse.execute("DELETE FROM skipped WHERE stage = 'tasks'")
        record_skipped(warehouse, "tasks", [(None, item) for item in skipped])
    kept_rows.keep_missing(warehouse, run, NAME, "task", gone, "id")
    write_task_list(run.state, stored_tasks(warehouse))
    run.warnings += _problems(tasks)
    return {"ready": sum(task.ready for task in tasks), "skipped": len(skipped)}


def _work_since(warehouse: Warehouse, run: Run, file: str) -> WorkSince:
    [row] = warehouse.rows(_WORK_SINCE, os.path.relpath(file, run.workspace), run.now)
    return WorkSince(row["commits"], timedelta(seconds=row["seconds"]))


def _edits(warehouse: Warehouse, run: Run, tasks: Sequence[Task]) -> list[TaskEdit]:
    """By git, since a checkout resets every file's time."""
    sharing = Counter(task.file for task in tasks)
    alone = (task for task in tasks if task.ready and task.file and sharing[task.file] == 1)
    by_path = {os.path.relpath(task.file, run.workspace): task.id for task in alone}
    if not by_path:
        return []
    warehouse.as_view("task_files", path=set(by_path))
    edits = (
        TaskEdit(by_path[row["path"]], row["id"], datetime.fromtimestamp(row["time"], UTC))
        for row in warehouse.rows(_EDITS)
    )
    return [edit for edit in edits if edit.time <= run.now]


def _problems(tasks: Sequence[Task]) -> list[str]:
    named = [f"Task {task.id}: {task.problem}" for task in tasks if task.problem]
    more = ["More tasks have faults: see `trimtab tasks`"] * (len(named) > PROBLEMS_SHOWN)
    return named[:PROBLEMS_SHOWN] + more


STAGE = Stage(
    name=NAME,
    description="Tasks, ready or blocked, categorised by the same classifier as sessions.",
    group="steering",
    work=load_tasks,
    deps=("classifications", "commits", "grades"),
    documents=("blocked_tasks",),
    tables={NAME: Table(columns_of(Task), retained=True)},
    preview="SELECT id, state, category, ready FROM tasks ORDER BY ready DESC, id LIMIT 10",
)
