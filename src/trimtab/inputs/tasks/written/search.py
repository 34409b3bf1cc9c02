"""Looks through a workspace for the work that is written down and still open."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

from trimtab.core.errors import InputError
from trimtab.core.limits import MAX_LIST_BYTES, MAX_LISTS_SEARCHED
from trimtab.core.reach import root_of
from trimtab.inputs.finding.lists import may_hold_work
from trimtab.inputs.tasks.task import TaskReader
from trimtab.inputs.tasks.written.activity import Activity
from trimtab.inputs.tasks.written.dating import has_uncommitted, with_times
from trimtab.inputs.tasks.written.files import read_items
from trimtab.inputs.tasks.written.handover import Listed, latest_entries, newest_notes
from trimtab.inputs.tasks.written.source import Source
from trimtab.inputs.tasks.written.upkeep import age_of, is_kept_up, work_in
from trimtab.inputs.workspace import Workspace


def found_items(
    workspace: Workspace, activity: Activity, reader: TaskReader, taken: Sequence[str]
) -> list[Listed]:
    """The items found by searching the workspace, except in `taken`, which task systems read."""
    paths = dict.fromkeys([*workspace.search.lists, *activity.journals, *activity.edits])
    free = (
        it for it in paths if may_hold_work(it) and not root_of(str(workspace.root / it), taken)
    )
    sources = (_source(path, workspace, activity) for path in free)
    silent = replace(reader, skipped=[])  # Drops the errors of files that are not lists.
    listed: list[Listed] = []
    for source in _worth_reading([it for it in sources if it], activity):
        file = workspace.root / source.path
        report = partial((reader if source.is_list else silent).skip, file)
        try:
            items = work_in(source, read_items(file, report), activity.people)
        except InputError as error:
            report(error)
            continue
        if not is_kept_up(source, activity) and has_uncommitted(source, items, workspace):
            source = replace(source, changed=activity.end)
        if is_kept_up(source, activity):
            listed += with_times(source, items, workspace, activity.end)
        elif any(item.is_open for item in items):
            reader.left_out[source.path] = age_of(source.changed, activity)
    return newest_notes(listed)


def _source(path: str, workspace: Workspace, activity: Activity) -> Source | None:
    try:
        status = os.lstat(workspace.root / path)
    except OSError:
        return None
    # A checkout resets modification times, so they are used only for files with no commits.
    saved = min(datetime.fromtimestamp(status.st_mtime, UTC), activity.end)
    count, changed = activity.edits.get(path, (0, saved))
    entry = activity.journals.get(path)
    source = Source(path, changed, count, is_journal=entry is not None)
    if entry and source.is_entry:  # Old entries may be committed, or tidied, much later.
        source = replace(source, changed=min(changed, entry + timedelta(days=1)))
    return source if status.st_size <= MAX_LIST_BYTES or source.is_list else None


def _worth_reading(sources: Sequence[Source], activity: Activity) -> list[Source]:
    """The files to read, the likeliest to hold open work first.

    A stale list is read too, so that the owner can be told that it was left out.
    """
    wanted = (it for it in _with_folders_times(sources) if it.is_list or is_kept_up(it, activity))
    newest = sorted(
        wanted,
        key=lambda it: (it.changed, activity.journals.get(it.path, it.changed), it.path),
        reverse=True,
    )
    likeliest = sorted(
        latest_entries(newest), key=lambda it: not (it.is_list and is_kept_up(it, activity))
    )
    return likeliest[:MAX_LISTS_SEARCHED]


def _with_folders_times(sources: Sequence[Source]) -> Iterator[Source]:
    """The sources with `folder_changed` set.

    In a folder with a file for each task, a change to any file shows that all are still in use.
    """
    pages = sorted((it for it in sources if it.may_be_a_task), key=lambda it: it.changed)
    newest = {os.path.dirname(page.path): page.changed for page in pages}
    for source in sources:
        yield replace(source, folder_changed=newest.get(os.path.dirname(source.path)))
