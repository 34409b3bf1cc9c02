"""`tasks`: the work that is waiting."""

from collections.abc import Sequence
from pathlib import Path

from trimtab.grading.categories.classifier import Classifier
from trimtab.grading.categories.document import Document
from trimtab.inputs.tasks.gptodo import Task, read_tasks
from trimtab.pipeline.ingest import record_skipped
from trimtab.pipeline.learning import stored_model
from trimtab.pipeline.run import Facts, Run
from trimtab.pipeline.stage import Stage
from trimtab.storage.rows import columns_of
from trimtab.storage.schema import Table
from trimtab.storage.warehouse import Warehouse

NAME = "tasks"


def load_tasks(warehouse: Warehouse, run: Run) -> Facts:
    classifier = Classifier(run.settings, stored_model(warehouse))

    def categorise(title: str, body: str, tags: Sequence[str]) -> str:
        return classifier.classify(Document(title, " ".join(tags), execution=body)).category

    tasks, skipped = read_tasks(
        [Path(folder) for folder in run.inventory.sources.tasks],
        run.now,
        run.settings.inputs.zone,
        categorise,
        run.settings,
    )
    for task in tasks:
        run.refresh_by(task.wait_until)
    warehouse.replace("tasks", tasks)
    with warehouse.transaction():
        warehouse.execute("DELETE FROM skipped WHERE stage = 'tasks'")
        record_skipped(warehouse, "tasks", [(None, item) for item in skipped])
    return {"ready": sum(task.ready for task in tasks), "skipped": len(skipped)}


STAGE = Stage(
    name=NAME,
    description="Tasks, ready or blocked, categorised by the same classifier as sessions.",
    group="steering",
    work=load_tasks,
    deps=("classifications",),
    tables={NAME: Table(columns_of(Task))},
    preview="SELECT id, state, category, ready FROM tasks ORDER BY ready DESC, id LIMIT 10",
)
