"""The task systems. A new one is a module like these, and its name in `SYSTEMS`."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Protocol

from trimtab.core.errors import Skipped
from trimtab.inputs.tasks import backlog, beads, gptodo, stories
from trimtab.inputs.tasks.task import CLOSED, Categorise, Reader, Task
from trimtab.settings import Settings


class System(Protocol):
    NAME: str

    def owns(self, place: Path) -> bool: ...

    def companions(self, place: Path) -> list[Path]:
        """What it reads besides the place itself and the Markdown files in it."""

    def read(self, places: Sequence[Path], reader: Reader, /) -> list[Task]: ...


SYSTEMS: list[System] = [beads, stories, backlog, gptodo]
"""The first that owns a place reads it."""


def system_of(place: Path) -> System:
    return next(system for system in SYSTEMS if system.owns(place))


def read_tasks(
    places: Sequence[Path], now: datetime, zone: tzinfo, categorise: Categorise, settings: Settings
) -> tuple[list[Task], list[Skipped]]:
    reader = Reader(now, zone, categorise, settings)
    owners = {place: system_of(place) for place in places}
    tasks = []
    for system in SYSTEMS:
        tasks += system.read([place for place in owners if owners[place] is system], reader)
    return _one_for_each_id(tasks), reader.skipped


def _one_for_each_id(tasks: Sequence[Task]) -> list[Task]:
    """Picks and claims go by id, and two story lists both count from US-001."""
    chosen: dict[str, Task] = {}
    for task in sorted(tasks, key=lambda task: task.state in CLOSED):
        first = chosen.setdefault(task.id, task)
        if first is not task and task.state not in CLOSED:
            chosen[task.id] = first.noting(f"hides an open task of the same id in {task.file}")
    return list(chosen.values())
