"""Gives tasks ids that survive edits to their file, so that an agent's claim on one stays valid."""

import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain, count

from trimtab.inputs.tasks.task import CLOSED, Task
from trimtab.inputs.tasks.written.likeness import Titles, name_of

_CHARS = 32
_LIKENESSES: tuple[Callable[[Task], object], ...] = (
    lambda task: (task.title, task.file, task.heading),
    lambda task: task.title,
    lambda task: None,
)
"""What must be equal to match a similarly titled task of the last run, strictest test first."""


def with_ids(tasks: Sequence[Task], earlier: Sequence[Task], taken: Collection[str]) -> list[Task]:
    """The tasks, each with a unique id that is not in `taken`.

    A task gets the id that its file gives, else its id from the last run (`earlier`), else a new
    one made from its title.
    """
    before: Titles[Task] = Titles((task.title, task) for task in earlier)
    ids: dict[int, str] = {}
    used = set(taken)

    def assign(index: int, names: Iterable[str]) -> None:
        if index not in ids and (name := next((it for it in names if it not in used), None)):
            ids[index] = name
            used.add(name)

    open_first = sorted(enumerate(tasks), key=lambda pair: pair[1].state in CLOSED)
    for index, task in open_first:
        assign(index, filter(None, [task.id]))
    for same in _LIKENESSES:
        for index, task in open_first:
            like = () if index in ids else before.like(task.title)
            assign(index, (it.id for it in like if same(it) == same(task)))
    used |= {task.id for task in earlier}  # So a new task cannot inherit an old task's claim.
    for index, task in open_first:
        name = task.id or _slug(task.title)
        assign(index, chain([name], (f"{name}-{number}" for number in count(2))))
    return [replace(task, id=ids[index]) for index, task in enumerate(tasks)]


def _slug(title: str) -> str:
    words = re.findall(r"[^\W_]+", name_of(title).lower())
    lines = textwrap.wrap(" ".join(words), _CHARS) or ["task"]
    return lines[0].replace(" ", "-")
