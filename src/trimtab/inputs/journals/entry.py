"""`Entry`, the parsed and stored form of one session's journal."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from trimtab.core.versions import digest

Role = Literal["goal", "outcome", "deliverables", "execution", "body"]
DeedKind = Literal[
    "commit", "file", "pr_opened", "pr_merged", "ci_fix", "issue_closed", "published",
    "pr_linked", "issue_filed", "interaction", "result", "item", "finding", "verified", "upkeep",
]  # fmt: skip
"""The kinds of thing that a journal can say its session did.

A `result` is finished work that names no artefact. An `item` is weaker evidence, such as a line in
a list of finished work. `upkeep` is the agent maintaining its own notes. `pr_linked` is a bare `PR:
#7`, which may or may not be the session's own.
"""
Stance = Literal[
    "idle", "found_nothing", "watched_ci", "blocked", "failed", "dead", "looked",
    "rechecked", "notice", "outage",
]  # fmt: skip
"""What a journal can say about how its session went.

`idle` is a stronger `found_nothing`: the title or opening lines give it as the conclusion.
`rechecked` means that the session set out to verify something already verified or finished.
`notice` means that the title is only an acknowledgement or a status update. `outage` means that the
entry reports a model provider's error and no work.
"""

SUPPORTING = ("item", "finding", "verified", "pr_linked")
"""Deeds that add to other output, or count only in a session that ran to its end."""
STATE_FILE = "state"
"""The `Deed.name` of an `upkeep` deed that wrote a file other than the journal."""
BUILT = "built"
"""The `Deed.name` of a `result` that was implemented, fixed or written, rather than updated."""


@dataclass(frozen=True, slots=True)
class Section:
    role: Role
    text: str
    """Plain statements, one a line, from every heading that plays this role."""


@dataclass(frozen=True, slots=True)
class Deed:
    """One thing that the journal says this session did."""

    kind: DeedKind
    name: str = ""
    """The path, number or hash that identifies it, so that two mentions count once."""
    subject: str = ""
    """A commit's subject."""
    line: int = 0
    """The hash of the statement that reports it, or 0 if that is never treated as boilerplate."""


@dataclass(frozen=True, slots=True)
class Entry:
    anchor: str = ""
    """Identifies the entry within its file. Empty if it is the only one."""
    title: str = ""
    under: str = ""
    """The parent of the entry's heading, in a file with several entries."""
    topic: str = ""
    """The words of the file's name, where they add to the title."""
    time: datetime | None = None
    time_source: str | None = None
    """Where `time` came from: `name` (the file's), `folder` or `header`."""
    has_clock_time: bool = False
    is_zone_assumed: bool = False
    """Whether its time of day was read as UTC only because no zone was given."""
    position: int = 0
    """Its place in its file, oldest first, for ordering entries that have no date."""
    session_id: str | None = None
    category: str | None = None
    agent: str | None = None
    """The agent's name, as the entry's header declares it."""
    harness: str | None = None
    model: str | None = None
    duration_seconds: float | None = None
    sections: tuple[Section, ...] = ()
    text: str = ""
    """The entry's full text, redacted, with one paragraph per line. Only searches read it."""
    deeds: tuple[Deed, ...] = ()
    stances: tuple[Stance, ...] = ()
    """How it says the session went."""
    blockers: tuple[str, ...] = ()
    """Its sentences that say that work is held up."""
    line_hashes: tuple[int, ...] = ()
    warning: str | None = None
    """Something in the file that could not be read, such as an ambiguous date."""

    @property
    def digest(self) -> str:
        """A hash of the entry's content, which does not depend on its position in the file."""
        return digest(repr((self.title, self.category, self.sections, self.deeds, self.stances)))

    def text_of(self, role: Role) -> str:
        return next((section.text for section in self.sections if section.role == role), "")
