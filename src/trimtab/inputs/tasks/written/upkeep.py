"""Which files and items are still kept up, by what git and the sessions show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from trimtab.core.text import plural
from trimtab.inputs.finding.lists import (
    is_in_a_task_folder,
    is_named_as_list,
    is_named_as_state,
    is_one_of_a_series,
)
from trimtab.inputs.tasks.written.activity import Activity
from trimtab.inputs.tasks.written.item import Item
from trimtab.inputs.tasks.written.likeness import covers, name_of, terms


class Life(NamedTuple):
    """How long something stays true unchanged. Both have to pass, as fleets differ in pace."""

    days: float
    steps: int
    """Commits or sessions."""


LIST_LIFE = Life(14, 10)
CURRENT_WORK_LIFE = Life(7, 30)
NOTE_LIFE = Life(3, 5)
ENTRY_LIFE = Life(0.5, 3)
_OFTEN = 3
"""Commits to a file that show it to be kept up, and not written once."""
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
    is_named: bool = False
    """By the owner, in a setting."""

    @cached_property
    def is_list(self) -> bool:
        return self.is_named or is_named_as_list(PurePosixPath(self.path))

    @cached_property
    def is_entry(self) -> bool:
        """A session's own account, which the next session's takes the place of."""
        is_dated = is_one_of_a_series(PurePosixPath(self.path)) and self.edits < _OFTEN
        return (self.is_journal or (is_dated and not self.may_be_a_task)) and not self.is_list

    @cached_property
    def may_be_a_task(self) -> bool:
        return is_in_a_task_folder(PurePosixPath(self.path))

    @property
    def is_rewritten(self) -> bool:
        return self.edits >= _OFTEN or is_named_as_state(PurePosixPath(self.path))

    @property
    def life(self) -> Life:
        if self.is_entry:
            return ENTRY_LIFE
        return LIST_LIFE if self.is_list or self.is_rewritten or self.may_be_a_task else NOTE_LIFE


def is_kept_up(source: Source, activity: Activity) -> bool:
    return source.is_named or not activity.has_moved_on(source.changed, *source.life)


def work_in(source: Source, items: Sequence[Item]) -> list[Item]:
    """Outside a list of work, an item needs a label, or a sign that the list is worked through."""
    if source.is_list:
        return list(items)
    is_worked = source.is_rewritten and not source.is_entry
    ticked = {item.form for item in items if is_worked and not item.is_open} & {"checklist"}
    kept = [item for item in items if item.is_labelled or item.form in {*ticked, "page"}]
    if source.is_entry or source.is_rewritten:
        return kept
    return [item for item in kept if source.edits > 1 or item.form == "page"]


def why_stale(item: Item, source: Source, activity: Activity) -> str | None:
    if not (item.is_open and item.written):
        return None
    if subject := next(_commits_that_did(item, item.written, source, activity), None):
        return f"seems done by the commit “{subject}”"
    if source.is_named:
        return None
    if item.form == "next steps" and not source.is_list:
        life = ENTRY_LIFE if source.is_entry else CURRENT_WORK_LIFE
    elif item.is_current:
        life = CURRENT_WORK_LIFE
    elif source.is_list:
        return None
    else:
        life = LIST_LIFE
    if activity.has_moved_on(item.written, *life):
        return f"out of date: {age_of(item.written, activity)}"
    return None


def age_of(time: datetime, activity: Activity) -> str:
    days, sessions = (activity.end - time).days, activity.sessions_after(time)
    return f"unchanged for {plural(days, 'day')} and {plural(sessions, 'session')}"


def _commits_that_did(
    item: Item, written: datetime, source: Source, activity: Activity
) -> Iterator[str]:
    """A commit that changed the list too would have closed the item, had it finished it."""
    name = terms(name_of(item.title))
    for commit in activity.commits_after(written) if len(name) >= 3 else ():
        if covers(terms(commit.subject), name) and source.path not in commit.paths:
            if not _PLANS.search(commit.subject):
                yield commit.subject
