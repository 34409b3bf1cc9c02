"""Which files and items are still kept up, by what git and the sessions show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from trimtab.core.text import plural
from trimtab.inputs.finding.lists import (
    is_in_a_task_folder,
    is_named_as_a_report,
    is_named_as_list,
    is_named_as_state,
    is_named_for_the_owner,
    is_one_of_a_series,
)
from trimtab.inputs.tasks.written.activity import Activity
from trimtab.inputs.tasks.written.item import Item
from trimtab.inputs.tasks.written.likeness import SHORTEST_NAME, covers, name_of, terms


class Life(NamedTuple):
    """How long something stays true unchanged. Both have to pass, as fleets differ in pace."""

    days: float
    steps: int
    """Commits or sessions."""


REQUESTS_LIFE = Life(60, 10)
"""Agents cannot tend a list that waits on its owner."""
LIST_LIFE = Life(14, 10)
NEXT_STEPS_LIFE = Life(7, 10)
CURRENT_WORK_LIFE = Life(3, 50)
NOTE_LIFE = Life(3, 5)
ENTRY_LIFE = Life(0.5, 3)
_OFTEN = 3
"""Commits to a file that show it to be kept up, and not written once."""
_SHORTEST_ID = 4
_TO_CREATE = re.compile(r"(?i)(?:create|scaffold|创建|新建) *([\w.-]+(?:/[\w.-]+)+|\w+\.\w+)")
_PLANS = re.compile(
    r"(?i)\b(?:plan(?:s|ned|ning)?|queue[ds]?|to-?do|backlog|claim\w*|start\w*|wip|propos\w+|draft\w*"
    r"|revert\w*|attempt\w*|investigat\w+|block\w+|partial\w*|prepar\w+|defer\w*|next|tasks|part)\b"
)


@dataclass(frozen=True)
class Source:
    """A file that may hold open work."""

    path: str
    """Relative to the workspace."""
    changed: datetime
    edits: int = 0
    is_journal: bool = False
    folder_changed: datetime | None = None
    """Of a folder that has a file for each task."""
    is_named: bool = False
    """By the owner, in a setting."""

    @cached_property
    def file(self) -> PurePosixPath:
        return PurePosixPath(self.path)

    @cached_property
    def is_list(self) -> bool:
        return self.is_named or (is_named_as_list(self.file) and not self._is_a_report)

    @property
    def _is_a_report(self) -> bool:
        return self.edits < _OFTEN and is_named_as_a_report(self.file)

    @cached_property
    def is_entry(self) -> bool:
        """A session's own account, which the next session's takes the place of."""
        is_dated = is_one_of_a_series(self.file) and self.edits < _OFTEN and not self.may_be_a_task
        return (self.is_journal or is_dated or self._is_a_report) and not self.is_list

    @cached_property
    def may_be_a_task(self) -> bool:
        return is_in_a_task_folder(self.file)

    @cached_property
    def is_state(self) -> bool:
        return is_named_as_state(self.file) and not self._is_a_report

    @property
    def is_rewritten(self) -> bool:
        return self.edits >= _OFTEN or self.is_state

    @property
    def life(self) -> Life:
        if self.is_entry:
            return ENTRY_LIFE
        if self.is_list and is_named_for_the_owner(self.file):
            return REQUESTS_LIFE
        is_lasting = self.is_rewritten and not is_one_of_a_series(self.file)
        return LIST_LIFE if self.is_list or is_lasting or self.may_be_a_task else NOTE_LIFE


def is_kept_up(source: Source, activity: Activity) -> bool:
    changed = source.changed if source.is_list or source.is_entry else source.folder_changed
    return not activity.has_moved_on(changed or source.changed, *source.life)


def work_in(source: Source, items: Sequence[Item], people: frozenset[str]) -> list[Item]:
    """Outside a list of work, an item needs a label, or a sign that the list is worked through."""
    if source.is_list:
        return list(items)
    if not (source.is_entry or source.is_rewritten or source.edits > 1):
        return [item for item in items if item.form == "page"]
    is_worked = source.is_rewritten and not source.is_entry
    ticked = {item.form for item in items if is_worked and not item.is_open} & {"checklist"}
    marked = (item for item in items if item.is_labelled or item.form in {*ticked, "page"})
    kept = (item for item in marked if not _is_a_remark(item, source, people))
    # Only a list of work keeps track of what has been started.
    return [replace(it, state="todo") if it.state == "active" else it for it in kept]


def _is_a_remark(item: Item, source: Source, people: frozenset[str]) -> bool:
    """A blocker that is not the owner's to clear, or the status of something in a report."""
    if item.form != "board" or item.is_owners(people):
        return False
    return source.is_entry if item.status else item.state == "waiting"


def checked(item: Item, source: Source, activity: Activity) -> Item:
    """The item, closed if a later commit did it or if nobody tends it any more."""
    if not (item.is_open and item.written and item.tended):
        return item
    if subject := next(_commits_that_did(item, item.written, source, activity), None):
        return replace(item, state="done", stale=f"seems done by the commit “{subject}”")
    life = None if source.is_named else _life_of(item, source)
    if life and activity.has_moved_on(item.tended, *life):
        return replace(item, state="expired", stale=f"out of date: {age_of(item.tended, activity)}")
    return item


def _life_of(item: Item, source: Source) -> Life | None:
    """None for the backlog of a list that is kept up, which may wait for as long as it likes."""
    if source.is_entry:
        return ENTRY_LIFE
    if item.is_current:
        return CURRENT_WORK_LIFE
    if source.is_list or item.form == "page":
        return None
    if item.form == "next steps":
        return NEXT_STEPS_LIFE if source.is_state else NOTE_LIFE
    return source.life


def age_of(time: datetime, activity: Activity) -> str:
    days, commits = (activity.end - time).days, len(activity.commits_after(time))
    return f"unchanged for {plural(days, 'day')}" + f" and {plural(commits, 'commit')}" * (
        commits > 0
    )


def _commits_that_did(
    item: Item, written: datetime, source: Source, activity: Activity
) -> Iterator[str]:
    """A commit that changed the list too would have closed the item, had it finished it."""
    name = terms(name_of(item.title))
    new_path = _TO_CREATE.match(item.title)
    for commit in activity.commits_after(written) if item.state == "todo" else ():
        if source.path in commit.paths:
            continue
        if (
            new_path and any(f"{path}/".startswith(f"{new_path[1]}/") for path in commit.paths)
        ) or (_is_about(commit.subject, name, item.id) and not _PLANS.search(commit.subject)):
            yield commit.subject


def _is_about(subject: str, name: frozenset[str], id: str) -> bool:
    if len(id) >= _SHORTEST_ID and id in subject:
        return bool(re.search(rf"(?<![\w-]){re.escape(id)}(?![\w-]|\.\d)", subject))
    return len(name) >= SHORTEST_NAME and covers(terms(subject), name)
