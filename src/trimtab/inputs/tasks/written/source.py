"""A source is a file that may hold open work. Its kind decides how soon it goes stale."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from trimtab.inputs.finding.lists import (
    is_in_a_task_folder,
    is_named_as_a_report,
    is_named_as_list,
    is_named_as_state,
    is_named_for_the_owner,
    is_one_of_a_series,
)


class Life(NamedTuple):
    """How long something may go unchanged before it is stale.

    Both limits must be passed, because some fleets work much faster than others.
    """

    days: float
    steps: int
    """A number of commits or sessions."""


REQUESTS_LIFE = Life(60, 10)
"""Long, because agents cannot update a list that waits on the owner."""
LIST_LIFE = Life(14, 10)
NEXT_STEPS_LIFE = Life(7, 10)
CURRENT_WORK_LIFE = Life(3, 50)
NOTE_LIFE = Life(3, 5)
ENTRY_LIFE = Life(0.5, 3)
_OFTEN = 3
"""A file with this many commits counts as maintained, and not as written once and left."""


@dataclass(frozen=True)
class Source:
    path: str
    """Relative to the workspace."""
    changed: datetime
    edits: int = 0
    is_journal: bool = False
    folder_changed: datetime | None = None
    """When the file's folder last changed, if that folder has a file for each task."""
    is_named: bool = False
    """Whether the owner named the file, or its folder, in a setting."""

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
        """Whether the file is one session's write-up, which the next session's replaces."""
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
