"""An item is one piece of work as a file lists it, before it is checked against history."""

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
    """Empty unless the file gives the item an id."""
    priority: int = 0
    number: int = 0
    """Orders one file's items of the same priority, the lowest first."""
    tags: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    category: str = ""
    details: str = ""
    status: str = ""
    """The item's state, in the file's own words."""
    next_action: str = ""
    waits_for: str = ""
    for_owner: bool = False
    """Whether the item's heading, state or file says that it waits on the owner."""
    assignee: str = ""
    not_before: str = ""
    is_current: bool = False
    """Whether the item is listed as current work, as under "Now", and so goes stale sooner."""
    is_labelled: bool = True
    """Whether a label such as "To do" marks the item as work. A bare checkbox could be anything."""
    has_open_parts: bool = False
    headings: tuple[str, ...] = ()
    """The headings above the item, outermost first."""
    list_line: int = 0
    """The line number of the innermost heading."""
    written: datetime | None = None
    stale: str | None = None
    """Why the item counts as closed although its file lists it as open."""
    tended: datetime | None = None
    """When any line of the item's section last changed."""

    @property
    def is_open(self) -> bool:
        return self.state not in CLOSED

    def is_owners(self, people: frozenset[str]) -> bool:
        """Whether the item waits on the owner. Any name in `people` counts as the owner."""
        own = self.title, self.status, self.next_action, *self.tags, *self.headings[-1:]
        causes = (f"blocked by {cause}" for cause in (self.waits_for, *self.requires))
        is_assigned = self.for_owner or is_a_person(self.assignee, people)
        return is_assigned or waits_on_owner([*own, *causes], people)
