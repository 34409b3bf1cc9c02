"""Reads the items in the files and folders named by `--tasks` or `inputs.tasks`."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from trimtab.core.errors import InputError
from trimtab.core.reach import root_of
from trimtab.inputs.finding.lists import may_hold_work
from trimtab.inputs.tasks.task import TaskReader
from trimtab.inputs.tasks.written.activity import Activity
from trimtab.inputs.tasks.written.dating import with_times
from trimtab.inputs.tasks.written.files import read_items
from trimtab.inputs.tasks.written.handover import Listed, newest_notes
from trimtab.inputs.tasks.written.source import Source
from trimtab.inputs.workspace import Workspace

_NO_TASKS = (
    "holds no tasks: no checkboxes, no items under a state such as “To do”, no next steps, "
    "and no list whose entries have a title and a status"
)


def named_items(
    places: Sequence[Path], workspace: Workspace, activity: Activity, reader: TaskReader
) -> list[Listed]:
    """The items in `places`. The owner chose these, so no file is left out for its age.

    A place that gives no items is reported as an error, unless it is an empty folder.
    """
    listed: list[Listed] = []
    for place in filter(Path.exists, places):
        read = len(listed), len(reader.skipped)
        for file in _files_in(place, workspace):
            path = os.path.relpath(file, workspace.root)
            count, changed = activity.edits.get(path, (0, activity.end))
            source = Source(path, changed, count, is_named=True)
            try:
                items = read_items(file, partial(reader.skip, file), named=place)
                listed += with_times(source, items, workspace, activity.end)
            except InputError as error:
                reader.skip(file, error)
        if read == (len(listed), len(reader.skipped)) and not _is_empty_folder(place):
            reader.skip(place, InputError("no_tasks", _NO_TASKS))
    return newest_notes(listed)


def _is_empty_folder(place: Path) -> bool:
    return place.is_dir() and not any(place.glob("[!.]*"))


def _files_in(place: Path, workspace: Workspace) -> list[Path]:
    if not place.is_dir():
        return [place]
    files = (it for it in workspace.inventory.others.stamps if root_of(it, [str(place)]))
    return [Path(it) for it in sorted(files) if may_hold_work(os.path.relpath(it, place))]
