"""One session, combined from all of its transcript files."""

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
    """Every file that contains part of the session, including sub-agents' logs and copies."""
    start: datetime
    end: datetime
    duration_seconds: float | None = None
    """The session's length, without the time spent waiting for the next turn."""
    at_work: list[Stretch] = field(default_factory=list)
    """The periods in which the agent was working, not waiting. Empty if the log has no times."""
    model: str | None = None
    cwd: str | None = None
    tokens: int | None = None
    """The total of input tokens (cached or not) and output tokens."""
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
    """A few of the failed tool calls, the most repeated first."""
    evidence: Evidence = field(default_factory=Evidence)
    signals: Signals = field(default_factory=Signals)
    unknown_events: dict[str, int] = field(default_factory=dict)
