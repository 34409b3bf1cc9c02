"""One session, as all of its transcripts show it."""

from dataclasses import dataclass, field
from datetime import datetime

from trimtab.core.evidence import Evidence
from trimtab.core.timeline import Stretch
from trimtab.core.usage import Cost
from trimtab.inputs.transcripts.health.signals import Signals
from trimtab.inputs.transcripts.part import FailedCall


@dataclass(frozen=True, slots=True)
class Transcript:
    id: str
    """The harness's own id for the session."""
    harness: str
    path: str
    paths: tuple[str, ...]
    """Every file that holds some of it, sub-agents and copies included."""
    start: datetime
    end: datetime
    duration_seconds: float | None = None
    """Its waits for the next turn are left out."""
    at_work: list[Stretch] = field(default_factory=list)
    """When it was not waiting. Empty if the log has no times."""
    model: str | None = None
    cwd: str | None = None
    tokens: int | None = None
    """Input, cached or not, and output."""
    cost: Cost = field(default_factory=Cost)
    finished: bool = False
    """The log shows an explicit end."""
    interactive: bool = False
    """A person drove it turn by turn."""
    title: str = ""
    prompt: str = ""
    last_message: str = ""
    commands: tuple[str, ...] = ()
    failures: tuple[FailedCall, ...] = ()
    """A few examples, the most repeated first."""
    evidence: Evidence = field(default_factory=Evidence)
    signals: Signals = field(default_factory=Signals)
    unknown_events: dict[str, int] = field(default_factory=dict)
