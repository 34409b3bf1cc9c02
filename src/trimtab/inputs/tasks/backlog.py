"""Backlog.md: one Markdown file for each task, with an `id` and a `status`."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from trimtab.core.errors import InputError
from trimtab.core.text import printable
from trimtab.inputs.finding.tree import Place, Tree
from trimtab.inputs.tasks import fields
from trimtab.inputs.tasks.config_files import read_config
from trimtab.inputs.tasks.links import link, with_open_parts
from trimtab.inputs.tasks.pages import Page, page_files, read_page, read_pages
from trimtab.inputs.tasks.task import PRIORITIES, Task, TaskReader

NAME = "Backlog.md"
_PAGES_SAMPLED = 5
_DEEPEST_HOME = 5
_ROOT_CONFIG = "backlog.config.yml"
_SETTINGS = ("statuses", "priorities", "task_prefix", "backlog_directory", "backlogdirectory")
_ID = re.compile(r"(?:([^\W\d_]+)-)?([\d.]+)")
# Statuses that are recognised by name. Backlog.md itself treats only its last status as finished,
# and would offer tasks that are, say, cancelled or blocked.
_STATES = {
    "done": "done", "completed": "done", "cancelled": "cancelled", "canceled": "cancelled",
    "won't do": "cancelled", "blocked": "waiting", "on hold": "waiting", "draft": "draft",
    "in progress": "active",
}  # fmt: skip


class _Config(NamedTuple):
    statuses: Sequence[str] = ("to do", "in progress", "done")
    priorities: Sequence[str] = ("high", "medium", "low")
    """The names of the priorities, highest first."""
    prefix: str = "task"

    def canonical(self, id: str) -> str:
        """The id in a normal form, in which `7`, `task-7` and `TASK-007` are equal."""
        if not (found := _ID.fullmatch(id)):
            return id.lower()
        numbers = ".".join(number.lstrip("0") for number in found[2].split("."))
        return f"{found[1] or self.prefix}-{numbers}".lower()


def find(tree: Tree, folders: Sequence[PurePosixPath]) -> Iterator[Place]:
    """Yields the Backlog.md task folders.

    Pages with a `status` are common in abandoned plans too, so the parent folder must also be named
    `backlog`, or there must be a config file.
    """
    for folder in folders:
        home = folder.parent
        if folder.name != "tasks" or not home.parts:
            continue
        has_config = "config.yml" in tree.files[home] or _ROOT_CONFIG in tree.files[PurePosixPath()]
        if (home.name.lstrip(".") == "backlog" or has_config) and owns(tree.root / folder):
            yield Place(str(folder), NAME)


def owns(place: Path) -> bool:
    with suppress(OSError):
        for path in page_files(_task_folder(place))[:_PAGES_SAMPLED]:
            with suppress(InputError):
                if written := read_page(path).fields:
                    return {"id", "status"} <= written.keys() and "state" not in written
    return (_task_folder(place).parent / "completed").is_dir()


def companions(place: Path) -> list[Path]:
    home = _task_folder(place).parent
    return [home / "completed", *_config_files(home)]


def read(places: Sequence[Path], reader: TaskReader) -> list[Task]:
    folders = dict.fromkeys(map(_task_folder, places))
    return [task for folder in folders for task in _read_folder(folder, reader)]


def _task_folder(place: Path) -> Path:
    return place / "tasks" if (place / "tasks").is_dir() else place


def _roots(home: Path) -> Iterator[Path]:
    """The folders above `home` that may be the project's root, nearest first."""
    for folder in home.parents[:_DEEPEST_HOME]:
        yield folder
        if any(os.path.exists(folder / mark) for mark in (".git", "trimtab.toml")):
            return


def _config_files(home: Path) -> list[Path]:
    in_roots = (root / _ROOT_CONFIG for root in _roots(home))
    return [*in_roots, home / "config.yml", home / "config.yaml"]


def _read_config(home: Path, reader: TaskReader) -> _Config | None:
    """The settings for this backlog folder, or None if the project now uses another folder."""
    default = _Config()
    for file in filter(os.path.exists, _config_files(home)):
        written = read_config(file, _SETTINGS, reader.skipped)
        if file.name == _ROOT_CONFIG:
            named = fields.text(written.get("backlog_directory") or written.get("backlogdirectory"))
            if file.parent / (named or home.name) != home:
                if home in (file.parent / "backlog", file.parent / ".backlog"):
                    return None
                continue
        return _Config(
            [name.lower() for name in fields.items(written.get("statuses"))] or default.statuses,
            [n.lower() for n in fields.items(written.get("priorities"))] or default.priorities,
            fields.text(written.get("task_prefix")) or default.prefix,
        )
    return default


def _read_folder(folder: Path, reader: TaskReader) -> list[Task]:
    if (config := _read_config(folder.parent, reader)) is None:
        reader.skip(folder, InputError("not_in_use", f"{_ROOT_CONFIG} names another folder"))
        return []
    pages = [*read_pages(folder, reader), *read_pages(folder.parent / "completed", reader)]
    pages = [page for page in pages if _status(page) or fields.is_given(page.fields.get("id"))]
    claims = Counter(config.canonical(_id(page)) for page in pages)
    ids = {config.canonical(_id(page)): _id(page) for page in pages}
    tasks, parents = [], []
    for page in pages:
        task = _task(page, page.path.parent != folder, config, ids, reader)
        for name in (task.id, *task.requires):
            if claims[config.canonical(name)] > 1:
                task = task.faulty(f"more than one task has the id {name}")
        tasks.append(task)
        parent = config.canonical(fields.text(page.fields.get("parent_task_id")))
        parents.append((task.id, ids.get(parent, "")))
    unfinished = {
        _id(page)
        for page in pages
        if page.path.parent == folder and _status(page) != config.statuses[-1]
    }
    return with_open_parts(link(tasks, holding=unfinished), parents)


def _status(page: Page) -> str:
    return fields.text(page.fields.get("status")).lower()


def _id(page: Page) -> str:
    return fields.text(page.fields.get("id")) or printable(page.path.stem.partition(" - ")[0])


def _task(
    page: Page, is_completed: bool, config: _Config, ids: Mapping[str, str], reader: TaskReader
) -> Task:
    written = page.fields
    status = _status(page)
    priority = fields.text(written.get("priority")).lower()
    required = fields.items(written.get("dependencies"))
    task = Task(
        id=_id(page),
        system=NAME,
        file=printable(str(page.path)),
        line=1,
        title=page.title,
        state="done" if is_completed else _state(status, config),
        priority=_priority(priority, config),
        created=fields.time(written.get("created_date"), reader.zone),
        tags=fields.items(written.get("labels")),
        requires=tuple(ids.get(config.canonical(name), name) for name in required),
    )
    task = reader.admit(task, page.body)
    if task.state == "unknown":
        task = task.faulty(fields.not_one_of("status", written["status"], config.statuses))
    elif task.state in ("waiting", "draft"):
        task = task.blocked(f"status is {status}")
    if priority and not task.priority:
        task = task.noting(fields.not_one_of("priority", priority, config.priorities))
    return task


def _state(status: str, config: _Config) -> str:
    if status == config.statuses[-1]:
        return "done"
    return _STATES.get(status, "todo" if status in (*config.statuses, "") else "unknown")


def _priority(name: str, config: _Config) -> int:
    """Maps a priority to Trimtab's scale, spreading the project's list from high to low."""
    if name not in config.priorities:
        return 0
    levels = PRIORITIES["high"]
    return levels - levels * config.priorities.index(name) // len(config.priorities)
