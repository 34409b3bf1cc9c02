"""Story lists: one JSON file whose stories have a `passes` flag, such as Ralph's `prd.json`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from trimtab.core.errors import InputError
from trimtab.core.text import printable
from trimtab.core.text_files import read_text
from trimtab.inputs.finding.tree import Place, Tree
from trimtab.inputs.finding.words import hint_of, seems_in_use
from trimtab.inputs.tasks import fields
from trimtab.inputs.tasks.links import link
from trimtab.inputs.tasks.task import Task, TaskReader

NAME = "story list"
_STATES = {"true": "done", "false": "todo"}
_NAMED_PRIORITIES = {"critical": 0, "urgent": 0, "high": 1, "medium": 2, "low": 3}
_TITLES = ("title", "name", "description", "story")
_DEEPEST = 4
_RALPHS_LIST = "prd.json"
"""The Ralph agent loop reads only this file, so other lists in its folder are ignored."""
_CROWDED = 20
"""A subfolder with more JSON files than this is taken to hold data, not story lists."""
_OPENING_BYTES = 32_000

Story = dict[str, Any]


def find(tree: Tree, folders: Sequence[PurePosixPath]) -> list[Place]:
    lists = [file for folder in folders for file in _lists_in(folder, tree)]
    # An agent loop works on the list at the root or beside its progress log. Lists kept elsewhere
    # are old or not yet begun.
    worked = [it for it in lists if not it.parent.parts or _has_a_log(tree.files[it.parent])]
    return [Place(str(file), "stories with a `passes` flag") for file in worked or lists]


def owns(place: Path) -> bool:
    if place.suffix.lower() != ".json":
        return False
    try:
        return place.name == _RALPHS_LIST or '"passes"' in read_text(place)
    except InputError:  # Claim the file, so that `read` reports the error.
        return True


def companions(place: Path) -> list[Path]:
    return []


def read(files: Sequence[Path], reader: TaskReader) -> list[Task]:
    tasks = []
    for file in filter(Path.exists, files):
        try:
            tasks += _read_list(file, reader)
        except InputError as error:
            reader.skip(file, error)
    return tasks


def _lists_in(folder: PurePosixPath, tree: Tree) -> list[PurePosixPath]:
    documents = [folder / name for name in tree.files[folder] if name.endswith(".json")]
    is_data = len(documents) > _CROWDED and folder.parts
    lists = [] if is_data else [file for file in documents if _is_story_list(file, tree)]
    return [file for file in lists if file.name == _RALPHS_LIST] or lists


def _has_a_log(names: list[str]) -> bool:
    return any(hint_of([name]) == "journal" for name in names)


def _is_story_list(file: PurePosixPath, tree: Tree) -> bool:
    if not seems_in_use(file.stem) or '"passes"' not in tree.opening(file, _OPENING_BYTES):
        return False
    try:
        return bool(_read_stories(tree.root / file))
    except InputError:  # Half written or badly merged. If it is kept, `read` reports the error.
        return _has_a_log(tree.files[file.parent]) or file.name == _RALPHS_LIST


def _read_stories(file: Path) -> list[Story]:
    try:
        return _stories_in(json.loads(read_text(file)))
    except (ValueError, RecursionError) as error:
        raise InputError("bad_task", "not valid JSON", getattr(error, "lineno", None)) from error


def _stories_in(value: object, depth: int = 0) -> list[Story]:
    """The stories at any depth in a JSON value, since keys vary and some lists have phases."""
    if depth > _DEEPEST or not isinstance(value, list | dict):
        return []
    if isinstance(value, list):
        stories = [entry for entry in value if isinstance(entry, dict) and _title(entry)]
        if any(_state(story) != "unknown" for story in stories):
            return stories
    children = value.values() if isinstance(value, dict) else value
    return [story for child in children for story in _stories_in(child, depth + 1)]


def _read_list(file: Path, reader: TaskReader) -> list[Task]:
    stories = _read_stories(file)
    lines = list(fields.lines_of(map(_title, stories), read_text(file)))
    numbered = sorted(enumerate(stories, 1), key=lambda pair: _order(pair[1]))
    return link(
        replace(
            _task(story, f"{printable(file.stem)}-{number}", file, reader),
            rank=rank,
            line=lines[number - 1],
        )
        for rank, (number, story) in enumerate(numbered, 1)
    )


def _task(story: Story, fallback_id: str, file: Path, reader: TaskReader) -> Task:
    required = (story.get(key) for key in ("dependencies", "dependsOn", "depends_on"))
    task = Task(
        id=fields.text(story.get("id")) or fallback_id,
        system=NAME,
        file=printable(str(file)),
        title=_title(story),
        state=_state(story),
        requires=fields.items(next(filter(None, required), None)),
    )
    task = reader.admit(task, fields.text(story.get("description")))
    if task.state == "unknown":
        task = task.faulty(fields.not_one_of("passes", story.get("passes", ""), _STATES))
    if fields.is_given(story.get("priority")) and _order(story) == float("inf"):
        task = task.noting(f"priority {fields.quoted(story['priority'])} is not a number")
    return task.blocked("marked `blocked`") if story.get("blocked") is True else task


def _title(story: Story) -> str:
    return next(filter(None, (fields.text(story.get(key)) for key in _TITLES)), "")


def _state(story: Story) -> str:
    return _STATES.get(str(story.get("passes")).lower(), "unknown")


def _order(story: Story) -> float:
    written = fields.text(story.get("priority")).lower()
    try:
        return float(written.removeprefix("p"))
    except ValueError:
        return _NAMED_PRIORITIES.get(written, float("inf"))
