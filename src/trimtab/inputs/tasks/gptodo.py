"""gptodo task files, read with gptodo's rules for ready and blocked."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

from trimtab.core.errors import InputError, Skipped
from trimtab.core.redaction import excerpt
from trimtab.core.taxonomy import LANES, NOT_LANES, UNKNOWN
from trimtab.core.text import one_line, printable
from trimtab.core.text_files import read_text
from trimtab.core.times import parse_time
from trimtab.inputs.front_matter import load_yaml, split_front_matter
from trimtab.settings import Settings
from trimtab.state import read_document

PRIORITIES = {"low": 1, "medium": 2, "high": 3, "urgent": 4}
UNDER_WAY = frozenset({"active", "ready_for_review"})
CLOSED = frozenset({"done", "cancelled", "expired"})
_FINISHED = frozenset({"done", "cancelled"})
_PARKED = frozenset({"waiting", "someday"})
_STATES = {"backlog", "todo", *UNDER_WAY, *_PARKED, *CLOSED}
_STATE_ALIASES = {
    "": "backlog", "new": "backlog", "paused": "backlog", "blocked": "waiting",
    "canceled": "cancelled",
}  # fmt: skip
_EMPTY = frozenset({"", "~", "null", "none", "false"})
_NOT_TASKS = frozenset({"readme", "template", "_template"})
_CODE_BLOCK = re.compile(r"^(```|~~~).*?(?:^\1|\Z)", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"^ {0,3}#[ \t\xa0]+(\S.*)|^(\S.*)\n==+[ \t]*$", re.MULTILINE)
_BODY_CHARS = 4000

Categorise = Callable[[str, str, Sequence[str]], str]
"""The category of a task with this title, body and tags."""


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    title: str = ""
    state: str = "backlog"
    category: str = UNKNOWN
    category_assumed: bool = False
    ready: bool = False
    blocked_by: str | None = None
    wait_until: datetime | None = None
    """When it becomes ready by the clock alone."""
    priority: int = 0
    created: datetime | None = None
    tags: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    unblocks: int = 0
    """Open tasks that require it."""
    file: str = ""


def read_tasks(
    folders: Sequence[Path],
    now: datetime,
    zone: tzinfo,
    categorise: Categorise,
    settings: Settings,
) -> tuple[list[Task], list[Skipped]]:
    tasks: dict[str, Task] = {}
    skipped: list[Skipped] = []
    open_urls: set[str] = set()
    for folder in dict.fromkeys(folders):
        try:
            paths = _task_files(folder)
        except OSError as error:
            skipped.append(Skipped(str(folder), None, "unreadable", error.strerror or str(error)))
            continue
        if settings.selector.issue_cache:
            open_urls |= _open_urls(folder.parent / "state" / "issue-cache.json")
        for path in paths:
            try:
                task = _read_task(path, now, zone, categorise, settings)
                if tasks.setdefault(task.id, task) is not task:
                    raise InputError("duplicate", f"another task already has the id {task.id}")
            except InputError as error:
                skipped.append(error.skipped(path))
    return _link(tasks, open_urls), skipped


def _task_files(folder: Path) -> list[Path]:
    if not folder.exists():
        return []
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() == ".md"
        and not path.name.startswith(".")
        and path.stem.lower() not in _NOT_TASKS
    )


def _open_urls(cache: Path) -> set[str]:
    issues = read_document(cache) or {}
    return {url for url, it in issues.items() if isinstance(it, dict) and it.get("state") == "OPEN"}


def _read_task(
    path: Path,
    now: datetime,
    zone: tzinfo,
    categorise: Categorise,
    settings: Settings,
) -> Task:
    """A task as its own file describes it. What it requires is settled by `_link`."""
    source, body = split_front_matter(read_text(path))
    if not source and (not body.strip() or body.lstrip().startswith("---")):
        # Read as a bare note, a half-written `state: done` would come back as ready work.
        raise InputError("bad_task", "the file is empty, or its front matter is empty or unclosed")
    fields = load_yaml(source)
    name = printable(path.stem)
    state = _state(fields)
    tags = tuple(one_line(tag, 40).lower() for tag in _items(fields.get("tags")))
    title = _text(fields.get("title")) or _top_heading(body) or _text(fields.get("name"))
    task = Task(
        id=name,
        file=printable(str(path)),
        title=one_line(excerpt(title or name, 400), 100),
        state=state,
        priority=PRIORITIES.get(_text(fields.get("priority")).lower(), 0),
        created=_time(fields.get("created"), zone),
        tags=tags,
        requires=_items(fields.get("requires")) or _items(fields.get("depends")),
    )
    if state in CLOSED:
        return task

    category = _declared_category(fields, tags, settings) or categorise(
        task.title, body[:_BODY_CHARS], tags
    )
    blocker, wait = _blocker(task, fields), _time(fields.get("wait"), zone)
    if blocker or state == "ready_for_review" or wait is None or wait <= now:
        wait = None
    else:
        blocker = f"waits until {wait:%Y-%m-%d %H:%M} UTC"
    assumed = category in NOT_LANES
    return replace(
        task,
        category=settings.selector.default_task_category if assumed else category,
        category_assumed=assumed,
        ready=blocker is None,
        blocked_by=blocker,
        wait_until=wait,
    )


def _top_heading(body: str) -> str:
    heading = _HEADING.search(_CODE_BLOCK.sub("", printable(body[:_BODY_CHARS])))
    return re.sub(r" #+$", "", (heading[1] or heading[2]).strip()) if heading else ""


def _state(fields: Mapping[str, Any]) -> str:
    written = fields.get("state", "")
    name = re.sub(r"[ -]", "_", _text(written).lower())
    state = _STATE_ALIASES.get(name, name)
    if state not in _STATES or not isinstance(written, str):
        known = ", ".join(sorted(_STATES))
        raise InputError("bad_task", f"state `{one_line(str(written), 40)}` is not one of {known}")
    return state


def _declared_category(
    fields: Mapping[str, Any], tags: Sequence[str], settings: Settings
) -> str | None:
    categories = settings.categories
    own = (*categories.lanes, *categories.aliases.values(), *settings.selector.target_shares)
    known = {*LANES, *map(categories.canonical, own)} - {None}
    tagged = (lane for lane in map(categories.canonical, tags) if lane in known)
    return categories.canonical(_text(fields.get("category"))) or next(tagged, None)


def _blocker(task: Task, fields: Mapping[str, Any]) -> str | None:
    if task.state in _PARKED:
        return f"state is {task.state}"
    waiting_for = fields.get("waiting_for")
    if isinstance(waiting_for, list | dict) and waiting_for:
        return "waiting for a condition"
    if who := _text(waiting_for):
        return f"waiting for {one_line(excerpt(who, 200), 60)}"
    pool = _text(fields.get("pool")).lower()
    frontier = "frontier" in task.tags or task.id.startswith("frontier-")
    if task.state != "ready_for_review" and (pool == "frontier" if pool else frontier):
        return "in the frontier pool"
    return None


def _link(tasks: Mapping[str, Task], open_urls: set[str]) -> list[Task]:
    def is_met(requirement: str) -> bool:
        if requirement.startswith(("http://", "https://")):
            return requirement not in open_urls
        return requirement in tasks and tasks[requirement].state in _FINISHED

    waiting = Counter(n for t in tasks.values() if t.state not in CLOSED for n in set(t.requires))
    linked = []
    for task in tasks.values():
        unmet = next((name for name in task.requires if not is_met(name)), None)
        if unmet and task.state != "ready_for_review" and (task.ready or task.wait_until):
            reason = f"requires {one_line(unmet, 80)}"
            task = replace(task, ready=False, blocked_by=reason, wait_until=None)
        linked.append(replace(task, unblocks=waiting[task.id]))
    return linked


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) and value.strip().lower() not in _EMPTY else ""


def _items(value: object) -> tuple[str, ...]:
    """A YAML list, or one line with commas. An entry that is not text stays, and so blocks."""
    entries = value.split(",") if isinstance(value, str) else value or []
    listed = entries if isinstance(entries, list) else [entries]
    texts = (_text(entry) if isinstance(entry, str) else "(not a name)" for entry in listed)
    return tuple(printable(text) for text in texts if text)


def _time(value: object, zone: tzinfo) -> datetime | None:
    try:
        return parse_time(text, zone) if (text := _text(value)) else None
    except ValueError:
        return None
