"""One piece of work as a file gives it, before history has said whether it is still open."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from trimtab.inputs.tasks.owner import is_a_person, waits_on_owner
from trimtab.inputs.tasks.task import CLOSED

Form = Literal["checklist", "board", "queue", "next steps", "page"]


@dataclass(frozen=True, slots=True)
class Item:
    title: str
    line: int
    form: Form
    state: str = "todo"
    id: str = ""
    """Only if the file gives one."""
    priority: int = 0
    number: int = 0
    """Orders one file's items of the same priority, the lowest first."""
    tags: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    category: str = ""
    details: str = ""
    status: str = ""
    """In the file's own words."""
    next_action: str = ""
    waits_for: str = ""
    for_owner: bool = False
    """Its heading, its state or its file says so."""
    assignee: str = ""
    not_before: str = ""
    is_current: bool = False
    """It is listed as the work of the moment, so it goes out of date sooner."""
    is_labelled: bool = True
    """A label such as "To do" marks it as work. A bare box or an "active" row could be anything."""
    has_open_parts: bool = False
    headings: tuple[str, ...] = ()
    """What it stands under, outermost first."""
    list_line: int = 0
    """Where the innermost of those is."""
    written: datetime | None = None
    stale: str | None = None
    """Why history says that it is no longer open."""
    tended: datetime | None = None
    """When any line of its section last changed."""

    @property
    def is_open(self) -> bool:
        return self.state not in CLOSED

    def is_owners(self, people: frozenset[str]) -> bool:
        """`people` are names that may stand for "the owner"."""
        own = self.title, self.status, self.next_action, *self.tags, *self.headings[-1:]
        causes = (f"blocked by {cause}" for cause in (self.waits_for, *self.requires))
        is_assigned = self.for_owner or is_a_person(self.assignee, people)
        return is_assigned or waits_on_owner([*own, *causes], people)
