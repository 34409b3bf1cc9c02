"""The task systems. To add one, write a module that fits `System` and list it in `SYSTEMS`."""

from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Protocol

from trimtab.inputs.finding.tree import Place, Tree
from trimtab.inputs.finding.words import seems_in_use
from trimtab.inputs.tasks import backlog, beads, gptodo, stories
from trimtab.inputs.tasks.task import CLOSED, Task, TaskReader


class System(Protocol):
    NAME: str

    def find(self, tree: Tree, folders: Sequence[PurePosixPath], /) -> Iterable[Place]:
        """The system's files and folders within `folders`. Used when no setting names any."""

    def owns(self, place: Path) -> bool:
        """Whether a file or folder, found or named in a setting, is this system's."""

    def companions(self, place: Path) -> list[Path]:
        """The other files that the system reads, besides `place` and its Markdown files."""

    def read(self, places: Sequence[Path], reader: TaskReader, /) -> list[Task]: ...


SYSTEMS: list[System] = [beads, stories, backlog, gptodo]
"""A path is read by the first system that owns it. gptodo owns every folder, so it stays last."""


def find_tasks(tree: Tree) -> list[Place]:
    """The folders and files of every task system: folders first, shallowest first, then files."""
    folders = [folder for folder in tree.files if seems_in_use(str(folder))]
    order = {str(folder): index for index, folder in enumerate(folders)}
    places = (place for system in SYSTEMS for place in system.find(tree, folders))
    return sorted(places, key=lambda place: order.get(place.path, len(order)))


def companions_of(place: Path) -> list[Path]:
    return system.companions(place) if (system := _system_of(place)) else []


def _system_of(place: Path) -> System | None:
    return next((system for system in SYSTEMS if system.owns(place)), None)


def read_tasks(places: Sequence[Path], reader: TaskReader) -> list[Task]:
    owners = {place: _system_of(place) for place in places}
    tasks = []
    for system in SYSTEMS:
        tasks += system.read([place for place in owners if owners[place] is system], reader)
    return _one_for_each_id(tasks)


def _one_for_each_id(tasks: Sequence[Task]) -> list[Task]:
    """Keep one task for each id, preferring an open one.

    Tasks are picked and claimed by id, but two story lists may both count from US-001.
    """
    chosen: dict[str, Task] = {}
    for task in sorted(tasks, key=lambda task: task.state in CLOSED):
        first = chosen.setdefault(task.id, task)
        if first is not task and task.state not in CLOSED:
            chosen[task.id] = first.noting(f"hides an open task of the same id in {task.file}")
    return list(chosen.values())
