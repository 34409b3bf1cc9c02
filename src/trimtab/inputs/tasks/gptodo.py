"""gptodo: one Markdown file for each task, with a `state`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from trimtab.core.errors import InputError
from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line, printable
from trimtab.inputs.finding.tree import Place, Tree
from trimtab.inputs.tasks import fields
from trimtab.inputs.tasks.links import link
from trimtab.inputs.tasks.owner import is_a_person, waits_on_owner
from trimtab.inputs.tasks.pages import Page, read_pages
from trimtab.inputs.tasks.task import CLOSED, PRIORITIES, UNDER_WAY, Task, TaskReader
from trimtab.state import read_document

NAME = "gptodo"
_PARKED = frozenset({"waiting", "someday", "draft"})
_STATES = sorted({"backlog", "todo", *UNDER_WAY, *_PARKED, *CLOSED})
_ALIASES = {"new": "backlog", "paused": "backlog", "blocked": "waiting", "canceled": "cancelled"}


def find(tree: Tree, folders: Sequence[PurePosixPath]) -> list[Place]:
    """Finds nothing, because gptodo's usual folder, `tasks`, is read by default."""
    return []


def owns(place: Path) -> bool:
    return not place.is_file()


def companions(place: Path) -> list[Path]:
    return [_issue_cache(place)]


def read(places: Sequence[Path], reader: TaskReader) -> list[Task]:
    tasks: dict[str, Task] = {}
    for folder in places:
        open_urls = _open_urls(folder) if reader.settings.selector.issue_cache else set()
        for page in read_pages(folder, reader):
            if not fields.is_given(page.fields.get("state")):
                reader.skip(page.path, InputError("no_state", "has no `state`, so is not a task"))
            elif (name := printable(page.path.stem)) in tasks:
                reader.skip(page.path, InputError("duplicate", f"another task has the id {name}"))
            else:
                tasks[name] = _without_urls(_task(name, page, reader), open_urls)
    return link(tasks.values(), filed=(task for f in places for task in _archived(f, reader)))


def _archived(folder: Path, reader: TaskReader) -> Iterator[Task]:
    """The id and state of each archived task, for checking other tasks' requirements.

    Read errors are not reported here. They show up on any task that requires the unreadable one.
    """
    archive = folder / "archive"
    for shelf in (archive, *sorted(archive.glob("*/**/"))):
        for page in read_pages(shelf, replace(reader, skipped=[])):
            yield Task(printable(page.path.stem), state=_state(page))


def _issue_cache(folder: Path) -> Path:
    return folder.parent / "state" / "issue-cache.json"


def _open_urls(folder: Path) -> set[str]:
    issues = read_document(_issue_cache(folder)) or {}
    return {url for url, it in issues.items() if isinstance(it, dict) and it.get("state") == "OPEN"}


def _without_urls(task: Task, open_urls: set[str]) -> Task:
    for url in sorted(open_urls.intersection(task.requires)):
        task = task.blocked(f"requires {one_line(url, 80)}")
    names = tuple(name for name in task.requires if not name.startswith(("http://", "https://")))
    return replace(task, requires=names)


def _task(name: str, page: Page, reader: TaskReader) -> Task:
    written = page.fields
    priority = PRIORITIES.get(fields.text(written.get("priority")).lower(), 0)
    task = Task(
        id=name,
        file=printable(str(page.path)),
        line=1,
        title=page.title,
        state=_state(page),
        priority=priority,
        created=fields.time(written.get("created"), reader.zone),
        tags=fields.items(written.get("tags")),
        requires=fields.items(written.get("requires")) or fields.items(written.get("depends")),
    )
    task = reader.admit(task, page.body, fields.text(written.get("category")))
    if task.state == "unknown":
        task = task.faulty(fields.not_one_of("state", written["state"], _STATES))
    if not priority and fields.is_given(written.get("priority")):
        task = task.noting(fields.not_one_of("priority", written["priority"], PRIORITIES))
    if blocker := _blocker(task, page):
        task = task.blocked(blocker)
    if waits_on_owner([blocker or ""]) or is_a_person(fields.text(written.get("assigned_to"))):
        task = task.for_owner()
    wait = fields.time(written.get("wait"), reader.zone)
    if not wait and fields.is_given(written.get("wait")):
        task = task.noting(fields.not_a_time("wait", written["wait"]))
    return task if task.state == "ready_for_review" else task.asleep_until(wait, reader.now)


def _state(page: Page) -> str:
    name = re.sub(r"[ -]", "_", fields.text(page.fields.get("state")).lower())
    state = _ALIASES.get(name, name)
    return state if state in _STATES else "unknown"


def _blocker(task: Task, page: Page) -> str | None:
    waiting_for = page.fields.get("waiting_for")
    if who := fields.text(waiting_for):
        return f"waiting for {one_line(excerpt(who, 200), 60)}"
    if fields.is_given(waiting_for):
        return "waiting for a condition"
    if task.state in _PARKED:
        return f"state is {task.state}"
    pool = fields.text(page.fields.get("pool")).lower()
    frontier = "frontier" in task.tags or task.id.startswith("frontier-")
    if task.state != "ready_for_review" and (pool == "frontier" if pool else frontier):
        return "in the frontier pool"
    return None
