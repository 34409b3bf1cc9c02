"""Tries out *proposals*: inputs, such as a journal folder, that a review says Trimtab missed.

A trial only reports what the input would add. The owner decides whether to change the settings.
"""

import glob
import os
import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from trimtab.core.errors import InputError
from trimtab.core.reach import root_of
from trimtab.core.redaction import excerpt
from trimtab.core.taxonomy import UNKNOWN
from trimtab.core.text import plural, printable, quoted
from trimtab.inputs.inventory import Inventory, Sources
from trimtab.inputs.loading.parsers import input_files, parse_journal_file
from trimtab.inputs.names import relative_to
from trimtab.inputs.records.parse import numbered_lines, parse_record
from trimtab.inputs.task_list import task_list
from trimtab.inputs.tasks.gathering import reader_for, tasks_of
from trimtab.inputs.tasks.task import CLOSED, FROM_A_REVIEW, Task
from trimtab.inputs.tasks.written.activity import Activity
from trimtab.inputs.workspace import Workspace
from trimtab.review.files import ReviewableFiles
from trimtab.review.log import InputSetting, Proposal
from trimtab.storage.warehouse import Warehouse

MOST_TRIED = 500
"""The most journal files, or lines of each records file, that one trial reads."""
_NOUNS = {
    "journals": ("more journal entry", "more journal entries"),
    "records": ("more record",),
    "tasks": ("more open task",),
    "git_authors": ("more commit",),
}
_LEFT_OUT = """
    SELECT subject FROM commits JOIN commits_left_out USING (id)
    WHERE lower(split_part(author, ' <', 1)) = lower(?) AND reason IN ('person', 'unexplained')
    ORDER BY time DESC, id"""


def try_proposals(
    proposed: Iterable[tuple[InputSetting, str]],
    warehouse: Warehouse,
    workspace: Workspace,
    tasks: Sequence[Task],
) -> list[Proposal]:
    """Report what each proposed input would add. `tasks` are the tasks already known."""
    reviewable = ReviewableFiles(workspace)
    trials: dict[str, Callable[[str], Iterable[str]]] = {
        "journals": lambda path: _entries(path, workspace),
        "records": lambda path: _records(path, workspace),
        "tasks": lambda path: _tasks(path, workspace, tasks),
        "git_authors": lambda name: warehouse.column(_LEFT_OUT, name),
    }

    def tried(setting: InputSetting, value: str) -> Proposal:
        is_a_path = setting != "git_authors"
        value = posixpath.normpath(value) if is_a_path else value
        refusal = _refusal(value, workspace.root, reviewable) if is_a_path else None
        titles = [] if refusal else list(trials[setting](value))
        outcome = refusal or "it adds nothing that Trimtab can read"
        if titles:
            count = plural(len(titles), *_NOUNS[setting])
            outcome = f"it would add {count}, such as {quoted(titles[0], 80)}"
        return Proposal(setting=setting, value=value, outcome=outcome, is_usable=bool(titles))

    return [tried(setting, value) for setting, value in proposed]


def settings_with(proposals: Iterable[Proposal], workspace: Workspace) -> dict[str, list[str]]:
    """The `[inputs]` values that add the usable proposals to what a run already reads.

    Setting an input turns off the automatic search, so the paths that it found are included.
    """
    reviewable, root, inputs = ReviewableFiles(workspace), workspace.root, workspace.settings.inputs
    added: dict[str, list[str]] = {}
    for each in proposals:
        # The workspace may have changed since the trial.
        is_refused = each.setting != "git_authors" and _refusal(each.value, root, reviewable)
        if each.is_usable and not is_refused and each.value not in getattr(inputs, each.setting):
            added.setdefault(each.setting, []).append(each.value)
    searched = workspace.search.wanted.kinds
    if {"journals", "records"} & added.keys():
        added = {kind: [] for kind in searched if kind != "tasks"} | added
    if "tasks" in added and "tasks" in searched:
        listed = task_list(root, workspace.state).tasks
        files = (it["file"] for it in listed if not it["closed"] and it["system"] != FROM_A_REVIEW)
        places = workspace.inventory.sources.tasks
        added["tasks"] += (file for file in files if file and not root_of(file, places))

    def now(setting: str) -> Iterator[str]:
        for value in getattr(inputs, setting):
            if setting not in searched or glob.glob(value, root_dir=root):
                yield value

    settings = {
        setting: list(dict.fromkeys(relative_to(str(root), it) for it in [*now(setting), *values]))
        for setting, values in added.items()
    }
    return {setting: values for setting, values in settings.items() if values}


def _refusal(path: str, root: Path, reviewable: ReviewableFiles) -> str | None:
    """Why the proposed path may not be read, or None if it may. No file there is opened."""
    if os.path.isabs(path) or path.startswith("~") or ".." in path.split("/"):
        return "it is not inside the workspace"
    if path == "." or glob.has_magic(path) or printable(path) != path:
        return "it does not name one file or folder"
    if reviewable.is_private(path):
        return "it is ignored by git, private, or a link"
    return None if os.path.exists(root / path) else "it does not exist"


def _inventory(workspace: Workspace, journals: list[str], records: list[str]) -> Inventory:
    sources = workspace.inventory.sources
    return Inventory(
        Sources(journals, records, [], [], [], [], sources.state_dir, reach=sources.reach)
    )


def _entries(path: str, workspace: Workspace) -> Iterator[str]:
    stamps = _inventory(workspace, [str(workspace.root / path)], []).journals.stamps
    new = {
        file: it for file, it in stamps.items() if file not in workspace.inventory.journals.stamps
    }
    for file in input_files(workspace, new)[::-1][:MOST_TRIED]:
        yield from (row["title"] for row in parse_journal_file(file).rows)


def _records(path: str, workspace: Workspace) -> Iterator[str]:
    stamps = _inventory(workspace, [], [str(workspace.root / path)]).records.stamps
    for file in sorted(stamps.keys() - workspace.inventory.records.stamps.keys()):
        with suppress(InputError):
            for _, line in islice(numbered_lines(Path(file)), MOST_TRIED):
                with suppress(InputError):
                    record = parse_record(line, workspace.settings.inputs.zone)
                    yield excerpt(record.account or line, 200)


def _tasks(path: str, workspace: Workspace, known: Sequence[Task]) -> Iterator[str]:
    request = workspace.request
    trial = Workspace.load(request._replace(inputs=request.inputs | {"tasks": [path]}))
    found = tasks_of(trial, reader_for(trial, lambda *_: UNKNOWN), Activity(workspace.now))
    titles = {task.title for task in known if task.state not in CLOSED}
    return (task.title for task in found if task.state not in CLOSED and task.title not in titles)
