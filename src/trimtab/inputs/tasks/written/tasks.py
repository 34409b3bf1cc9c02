"""Turns the items read from files into tasks, sorted best first and without duplicates."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line, printable
from trimtab.inputs.tasks import fields
from trimtab.inputs.tasks.links import link
from trimtab.inputs.tasks.task import CLOSED, FINISHED, PRIORITIES, Task, TaskReader
from trimtab.inputs.tasks.written.activity import Activity
from trimtab.inputs.tasks.written.handover import Listed
from trimtab.inputs.tasks.written.ids import with_ids
from trimtab.inputs.tasks.written.item import Item
from trimtab.inputs.tasks.written.later import is_for_later
from trimtab.inputs.tasks.written.likeness import SHORTEST_NAME, Titles, terms
from trimtab.inputs.tasks.written.source import NOTE_LIFE, Source
from trimtab.inputs.tasks.written.upkeep import checked

_ONLY_WAITS = re.compile(r"(?i)\W*(?:(?:continue|keep) )?(?:a?wait|monitor|watch for)|等待|待機")


def written_tasks(
    listed: Sequence[Listed],
    root: Path,
    reader: TaskReader,
    activity: Activity,
    in_systems: Sequence[Task],
    earlier: Sequence[Task],
) -> list[Task]:
    """The tasks for the listed items, except those that a task system has (`in_systems`).

    `earlier` are the last run's tasks, whose ids are reused.
    """
    judged = [(source, checked(item, source, activity)) for source, item in listed]
    ordered = _each_once(sorted(judged, key=lambda pair: _order(pair, activity)), in_systems)
    tasks = [
        replace(_task(item, source, root, reader, activity), position=position)
        for position, (source, item) in enumerate(ordered, 1)
    ]
    return _linked(tasks, with_ids(tasks, earlier, {task.id for task in in_systems}), in_systems)


def _order(listed: Listed, activity: Activity) -> tuple[object, ...]:
    """A sort key: work under way first, then recently changed files, then higher priority."""
    source, item = listed
    is_older = activity.has_moved_on(source.changed, *NOTE_LIFE)
    is_an_aside = not (source.is_list or source.is_state or item.form in ("next steps", "page"))
    priority = item.priority or PRIORITIES["medium"]
    kind = 0 if source.is_list else 1 if item.form == "next steps" else 2
    file = kind, -source.changed.timestamp(), source.path
    is_early = is_for_later([item.title, *item.headings[-1:]], activity.end)
    standing = item.has_open_parts, item.state != "active", is_early
    is_up_next = item.is_current or item.form == "next steps"
    return *standing, is_older, is_an_aside, -priority, *file, not is_up_next, item.number


def _each_once(ordered: Sequence[Listed], in_systems: Sequence[Task]) -> list[Listed]:
    """Drop open items that duplicate an item before them, or a task in `in_systems`.

    An item is closed if it has a finished duplicate, unless the item was written after that.
    """
    tracked: Titles[Task] = Titles((task.title, task) for task in in_systems)
    tracked_ids = {task.id for task in in_systems}
    copies: Titles[Listed] = Titles((pair[1].title, pair) for pair in ordered)
    kept: list[Listed] = []
    shown: set[int] = set()
    for source, item in ordered:
        if item.is_open:
            same = [it for it in copies.like(item.title) if _is_a_copy((source, item), it)]
            if any(id(other) in shown for _, other in same):
                continue
            if item.id in tracked_ids or any(tracked.like(item.title)):
                continue
            shown.add(id(item))
            if closers := [pair for pair in same if _closes(pair[1], item)]:
                where, closed = closers[0]
                why = closed.stale or f"closed in {where.path}:{closed.line}"
                item = replace(item, state=closed.state, stale=why)
            elif any(other.for_owner for _, other in same):
                item = replace(item, for_owner=True)
        kept.append((source, item))
    return kept


def _is_a_copy(one: Listed, other: Listed) -> bool:
    """Whether two items with similar titles are the same work.

    A short title such as "Add tests" may mean different things under two headings or in two
    packages.
    """
    (source, item), (other_source, other_item) = one, other
    if item is other_item or (item.id and other_item.id and item.id != other_item.id):
        return False
    if source.file.name == other_source.file.name and source.path != other_source.path:
        return len(terms(item.title)) > SHORTEST_NAME
    if source.path != other_source.path or item.form != other_item.form:
        return True
    return item.title == other_item.title and (
        item.headings == other_item.headings or len(item.title.split()) > 3
    )


def _closes(copy: Item, item: Item) -> bool:
    is_later = bool(copy.written and item.written and copy.written >= item.written)
    return copy.state in FINISHED and is_later


def _task(item: Item, source: Source, root: Path, reader: TaskReader, activity: Activity) -> Task:
    task = Task(
        id=one_line(excerpt(item.id, 200), 80),
        title=item.title,
        state=item.state,
        blocked_by=item.stale and one_line(item.stale, 200),
        priority=item.priority,
        tags=tuple(excerpt(tag, 200) for tag in item.tags),
        requires=tuple(excerpt(name, 200) for name in item.requires),
        file=printable(str(root / source.path)),
        line=item.line,
        heading=one_line(excerpt("".join(item.headings[-1:]), 200), 80),
        system=item.form,
        has_open_parts=item.has_open_parts,
    )
    task = reader.admit(task, item.details, item.category)
    if task.state in CLOSED:
        return task
    if item.is_owners(activity.people):
        return task.for_owner()
    if item.state == "unknown":
        status = fields.quoted(item.status)
        return task.blocked(f"its status, {status}, is not one that Trimtab knows")
    if item.waits_for:
        return task.blocked(f"waiting: {one_line(excerpt(item.waits_for, 200), 60)}")
    if item.state == "someday":
        return task.blocked("put off for now")
    if item.state == "waiting" or (item.form == "next steps" and _ONLY_WAITS.match(item.title)):
        return task.blocked("waiting on something else")
    return task.asleep_until(fields.time(item.not_before, reader.zone), reader.now)


def _linked(as_read: Sequence[Task], tasks: Sequence[Task], others: Sequence[Task]) -> list[Task]:
    """Resolve each task's requirements, and block the tasks that have unfinished ones.

    A requirement is an id or title in the same file, else an id anywhere, else free text.
    """
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for read, task in zip(as_read, tasks, strict=True):
        names[task.file] |= {read.title: task.id, read.id: task.id}
    known = {task.id for task in (*tasks, *others)}

    def resolved(task: Task) -> Task:
        required = [names[task.file].get(name.lstrip("#"), name) for name in task.requires]
        # Finished items get deleted from lists, so an unknown id does not block the task.
        remarks = [name for name in required if name not in known and " " in name]
        task = replace(task, requires=tuple(name for name in required if name in known))
        return task.blocked(f"waiting: {one_line(remarks[0], 60)}") if remarks else task

    return link(map(resolved, tasks), filed=others)
