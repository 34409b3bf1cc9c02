"""Finds the task systems in use."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from trimtab.core.errors import InputError
from trimtab.inputs.finding.tree import Place, Tree
from trimtab.inputs.finding.words import hint_of
from trimtab.inputs.tasks import backlog
from trimtab.inputs.tasks.stories import read_stories

_PUT_AWAY = re.compile(
    r"(?i)archive|backup|example|sample|template|schema|\b(?:old|done|completed)\b"
)
_RALPHS_LIST = "prd.json"
"""The only one in its folder that the loop reads."""
_ROOT = PurePosixPath()
_DEEPEST_TRACKER = 2
_CROWDED = 20
"""A folder of more JSON files than this holds data."""
_OPENING_BYTES = 32_000


def find_tasks(tree: Tree) -> Iterator[Place]:
    in_use = {it: names for it, names in tree.files.items() if not _PUT_AWAY.search(str(it))}
    for folder in in_use:
        if folder.name == ".beads" and len(folder.parts) <= _DEEPEST_TRACKER:
            yield Place(str(folder), "beads")
        elif folder.name == "tasks" and folder.parent.parts and _is_backlog(folder, tree):
            yield Place(str(folder), "Backlog.md")
    lists = [file for folder in in_use for file in _story_lists(folder, tree)]
    # A loop works on the list beside its log. Those kept elsewhere are past or not yet begun.
    worked = [it for it in lists if not it.parent.parts or _has_a_log(in_use[it.parent])]
    for file in worked or lists:
        yield Place(str(file), "stories with a `passes` flag")


def _is_backlog(folder: PurePosixPath, tree: Tree) -> bool:
    """Pages with a `status` lie in many a plan that nobody keeps up. This one has its home."""
    has_home = folder.parent.name.lstrip(".") == "backlog" or (
        "config.yml" in tree.files[folder.parent] or "backlog.config.yml" in tree.files[_ROOT]
    )
    return has_home and backlog.owns(tree.root / folder)


def _story_lists(folder: PurePosixPath, tree: Tree) -> list[PurePosixPath]:
    documents = [folder / name for name in tree.files[folder] if name.endswith(".json")]
    is_data = len(documents) > _CROWDED and folder.parts
    lists = [] if is_data else [file for file in documents if _is_story_list(file, tree)]
    return [file for file in lists if file.name == _RALPHS_LIST] or lists


def _has_a_log(names: list[str]) -> bool:
    return any(hint_of([name]) == "journal" for name in names)


def _is_story_list(file: PurePosixPath, tree: Tree) -> bool:
    if _PUT_AWAY.search(file.stem) or '"passes"' not in tree.opening(file, _OPENING_BYTES):
        return False
    try:
        return bool(read_stories(tree.root / file))
    except InputError:  # Half written or badly merged: its reader will say so.
        return _has_a_log(tree.files[file.parent]) or file.name == _RALPHS_LIST
