"""What is kept of one session's journal."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from trimtab.core.versions import digest

Role = Literal["goal", "outcome", "deliverables", "execution", "body"]
DeedKind = Literal[
    "commit", "file", "pr_opened", "pr_merged", "ci_fix", "issue_closed", "published",
    "pr_linked", "issue_filed", "interaction", "result", "item", "finding", "verified", "upkeep",
]  # fmt: skip
"""A `result` is finished work with no artefact named. An `item` only stands in a list of such work.
`upkeep` is the agent's care of its own notes. `pr_linked` is a bare `PR: #7`, perhaps its own."""
Stance = Literal[
    "idle", "found_nothing", "watched_ci", "blocked", "failed", "dead", "looked",
    "rechecked", "notice", "outage",
]  # fmt: skip
"""`idle` is `found_nothing` said in the title or the first words, as the session's conclusion.
One that `rechecked` set out to verify what had been verified or finished before.
A `notice` is titled as no more than an acknowledgement or a status update.
An `outage` reports a provider's error, and no work."""

SUPPORTING = ("item", "finding", "verified", "pr_linked")
"""Deeds that add to other output, or count only in a session that ran to its end."""
STATE_FILE = "state"
"""The name of `upkeep` that wrote a file other than the journal."""
BUILT = "built"
"""The name of a `result` that was implemented, mended or written, rather than updated."""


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
    """The hash of its statement, or 0 where that could not be boilerplate."""


@dataclass(frozen=True, slots=True)
class Entry:
    anchor: str = ""
    """Tells the entry from others in its file. Empty if it is the only one."""
    title: str = ""
    under: str = ""
    """The heading above its own, in a file of many."""
    topic: str = ""
    """The words of the file's name, where they add to the title."""
    time: datetime | None = None
    time_source: str | None = None
    """name, folder or header."""
    has_clock_time: bool = False
    position: int = 0
    """Its place in its file, oldest first, for ordering entries that have no date."""
    session_id: str | None = None
    category: str | None = None
    agent: str | None = None
    """As its header declares it."""
    harness: str | None = None
    model: str | None = None
    duration_seconds: float | None = None
    sections: tuple[Section, ...] = ()
    text: str = ""
    """All that it says, redacted, with a line for each paragraph. Only searches read it."""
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
        """Of what it says, wherever it stands in its file."""
        return digest(repr((self.title, self.category, self.sections, self.deeds, self.stances)))

    def text_of(self, role: Role) -> str:
        return next((section.text for section in self.sections if section.role == role), "")
