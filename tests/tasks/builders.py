from datetime import UTC

from tests.selector.builders import NOW
from trimtab.inputs.tasks.systems import read_tasks
from trimtab.inputs.tasks.task import TaskReader
from trimtab.settings import Settings


def write(folder, name, fields, body="# A title\n"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.md").write_text(f"---\n{fields}\n---\n{body}", encoding="utf-8")


def read(*places, zone=UTC, category="content", **settings):
    reader = TaskReader(NOW, zone, lambda *_: category, Settings(**settings))
    return {task.id: task for task in read_tasks(places, reader)}, reader.skipped


def ready(place):
    return {id for id, task in read(place)[0].items() if task.ready}
