"""`recommendation.json`. These models are the source of its published JSON Schema."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Status = Literal["healthy", "drift", "insufficient_data"]
LaneState = Literal["healthy", "subcritical", "drag", "insufficient_data"]
AlertKind = Literal["measurement", "quality", "mix", "operational", "waste"]


class Published(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


class Heartbeat(Published):
    status: Status
    mean: float | None = Field(ge=0, le=1)
    """Mean grade of the sessions in the window."""
    n: int
    w7: float | None = Field(ge=0, le=1)
    """Mean grade of the last seven."""
    low: int
    high: int
    threshold: float
    stale: bool = False
    """No recent session: the figures describe the past, and do not steer."""
    last_session: datetime | None = None
    session_ids: list[str] = []
    """The window's members, oldest first."""


class Lane(Published):
    n: int
    """Graded sessions in the window, restraint aside."""
    mean: float | None = Field(ge=0, le=1)
    w7: float | None = Field(ge=0, le=1)
    state: LaneState
    recovering: bool
    total_drag: float
    """n × (threshold − mean). Negative for a lane that lifts the fleet."""
    weight: float = 1.0
    low: int = 0
    standard_error: float | None = None
    idle: int = 0
    """Sessions that looked, found nothing to do and stopped."""
    idle_rate: float = Field(0.0, ge=0, le=1)


class Streak(Published):
    category: str
    length: int


class Diversity(Published):
    overrepresented: list[str] = []
    missing: list[str] = []
    streak: Streak | None = None
    counts: dict[str, int] = {}
    """Appearances in the window, secondary categories included."""
    window: int = 0


class Friction(Published):
    """Shares of recent sessions, from 0 to 1."""

    noop_rate: float = Field(0.0, ge=0, le=1)
    blocked_rate: float = Field(0.0, ge=0, le=1)
    failure_rate: float = Field(0.0, ge=0, le=1)
    idle_rate: float = Field(0.0, ge=0, le=1)


class Pick(Published):
    tier: Literal[1, 2, 3]
    """1 an active task, 2 a ready backlog task, 3 a standing lane."""
    task: str | None
    category: str
    score: float
    probe: bool = False
    """A deliberate visit to an avoided or neglected lane, to see whether it has recovered."""
    reasons: list[str]


class Alert(Published):
    kind: AlertKind
    check: str
    subject: dict[str, str] = {}
    """The slice, by category, harness, model, duration or judge. Empty for the whole fleet."""
    message: str
    """What is suspect, and the evidence."""
    action: str = ""
    """What to do about it."""
    session_ids: list[str] = []


class Coverage(Published):
    sessions: int = 0
    graded: int = 0
    ungraded: dict[str, int] = {}
    skipped: dict[str, int] = {}
    """Input files and lines left out, by reason."""
    not_steering: dict[str, int] = {}
    """Sessions that are listed but do not steer, by reason."""
    set_aside: int = 0
    """Graded sessions that an alert keeps out of the heartbeat and the lanes."""
    unknown_events: dict[str, dict[str, int]] = {}
    """By harness, transcript event types that its reader does not know."""


class Recommendation(Published):
    schema_version: Literal[1] = 1
    as_of: datetime
    valid_until: datetime
    heartbeat: Heartbeat
    categories: dict[str, Lane]
    """Lanes, by total drag, the heaviest first."""
    avoid: list[str]
    prefer: list[str]
    diversity: Diversity
    friction: Friction
    picks: list[Pick]
    alerts: list[Alert]
    coverage: Coverage
