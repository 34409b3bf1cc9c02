"""`recommendation.json`. These models are the source of its published JSON Schema."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from trimtab.core.redaction import redact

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
    low_in_a_row: int = 0
    """How many of the newest grades in the window are all under the threshold."""
    stale: bool = False
    """No recent session: the figures describe the past, and do not steer."""
    idle: bool = False
    """The newest sessions all did nothing, whatever `status` makes of their grades."""
    last_session: datetime | None = None
    session_ids: list[str] = []
    """The window's members, oldest first."""
    disputed: bool = False
    """Some of these grades may be a grader's fault. They steer until that is settled."""
    mean_without_disputed: float | None = Field(None, ge=0, le=1)
    """The mean if they were set aside."""
    incomplete: str | None = None
    """Set if much recent work is in no session, so there is no verdict. It gives the remedy."""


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
    no_output: int = 0
    """Those of its `n` sessions that changed nothing but notes and status files."""
    falling: bool = False
    """Its mean is no drag, but `w7` is. It is not preferred, whatever its `state`."""
    unsure: bool = False
    """It is a drag mainly by sessions whose category rests on one word, so it is not avoided."""

    @property
    def level(self) -> float | None:
        """How it grades now: `w7` if it is recovering or falling, else `mean`."""
        return self.w7 if self.recovering or self.falling else self.mean


class Blocker(Published):
    """A recurring problem that stopped all the newest sessions of some kind of work."""

    title: str
    action: str
    """What to try."""
    session_ids: list[str]
    """The sessions that it stopped, oldest first."""
    last_seen: datetime
    until: datetime
    """When the work is offered again at the latest."""
    categories: list[str] = []
    """Lanes that are neither preferred nor offered without a task."""
    tasks: list[str] = []
    """Ready tasks that are not offered."""


class OwnerTask(Published):
    """Work that waits on a person: an approval, a key, a decision. It is never a pick."""

    id: str
    title: str
    file: str | None = None
    line: int | None = None
    found_by: Literal["rule", "model"] = "rule"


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
    """Sessions that looked and rightly did nothing. They are never counted as noops."""
    n: int = 0
    """Sessions behind the noop, blocked and failure rates, which leave monitoring out."""
    failures: dict[str, int] = {}
    """Those that failed, by category."""
    warnings: list[str] = []


class PrQueue(Published):
    status: Literal["green", "yellow", "red", "unknown"] = "unknown"
    open: int | None = None
    """Open pull requests."""
    stale: int | None = None
    """Those that have been open for long, where the source gives their dates."""
    repositories: dict[str, int] = {}
    reason: str | None = None
    """Why a configured queue could not be read."""


class Estimate(Published):
    """What the selector expects of a lane. It is derived from the sessions on every run."""

    mean: float | None = Field(ge=0, le=1)
    """The posterior mean grade of a session that finds work. None without a grade."""
    observed_mean: float | None = Field(ge=0, le=1)
    """The plain mean of the same grades."""
    n: int
    """Grades in use: the lane's newest, since its last change of level, restraint aside."""
    effective_n: float
    """What they weigh, once the older ones are discounted."""
    previous_mean: float | None = Field(None, ge=0, le=1)
    """The level before a sudden change, if one was found."""
    age_sessions: int | None = None
    """Sessions since the newest of those grades."""
    last_graded: datetime | None = None
    last_grade: float | None = None
    stale: bool = False
    """The evidence is old. It still stands: age never improves a lane."""
    idle_rate: float = Field(0.0, ge=0, le=1)
    """The share of visits that found nothing to do, weighted to the newest."""
    empty_visits: int = 0
    """How many of its latest visits in a row produced nothing."""


class Wait(Published):
    until: datetime
    reason: str


class FollowThrough(Published):
    """An observation, not an effect: agents choose when to follow advice."""

    advised: int = 0
    """Sessions of a known category that started under advice."""
    followed: int = 0
    """Those that worked in the advised category."""
    follow_rate: float | None = Field(None, ge=0, le=1)
    mean_grade_followed: float | None = Field(None, ge=0, le=1)
    mean_grade_not_followed: float | None = Field(None, ge=0, le=1)


class Pick(Published):
    tier: Literal[1, 2, 3]
    """1 an active task, 2 a ready backlog task, 3 a standing lane."""
    task: str | None
    category: str
    score: float
    probe: bool = False
    """A deliberate visit to an avoided or neglected lane, to see whether it has recovered."""
    reasons: list[str]
    title: str = ""
    """The task's title, or the kind of work: one line of plain text."""
    terms: dict[str, float] = {}
    """The points that add up to `score`."""
    override: str | None = None
    """Why it is offered although its lane is avoided or overused."""
    model: str | None = None
    """The cheapest model in use that is about as good at this work. Null without grounds."""
    harness: str | None = None
    """The harness that runs that model."""
    file: str | None = None
    """Where the task is written, relative to the workspace if it is inside."""
    line: int | None = None
    spread: float = 0.0
    """The standard deviation, in points, of each claim's own draw. 0 if claims make none."""
    found_by: Literal["rule", "model"] = "rule"
    """`model` if the task comes from a review, and so its title is a model's words."""


class Alert(Published):
    kind: AlertKind
    check: str
    subject: dict[str, str] = {}
    """The slice, by category, harness, model, agent, duration or judge. Empty for the fleet."""
    message: Annotated[str, AfterValidator(redact)]
    """What is suspect, and the evidence."""
    action: str = ""
    """What to do about it."""
    session_ids: list[str] = []
    """The sessions concerned, oldest first: the newest 1,000 at most."""
    session_count: int = 0
    """How many there are in all."""
    first_seen: datetime | None = None
    last_seen: datetime | None = None
    set_aside: bool = False
    """Whether these sessions are kept out of the heartbeat and the lanes."""
    disputed: bool = False
    """Both a broken grader and a real change fit, so the grades steer until that is settled."""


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
    recent_commits: int = 0
    """Those of the last 7 days, on any branch."""
    recent_commits_left_out: dict[str, int] = {}
    """Those in no session: merge, empty, duplicate, automatic, person, doubtful or unexplained."""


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
    blockers: list[Blocker] = []
    """What keeps work out of the picks, the worst first."""
    wait: Wait | None = None
    """Set when nothing is worth running now."""
    fallback_picks: list[Pick] = []
    """The ranking without regard to grades, for use after `valid_until`."""
    estimates: dict[str, Estimate] = {}
    pr_queue: PrQueue = PrQueue()
    tasks: dict[str, int] = {}
    """How many tasks are `ready`, `blocked` and `closed`."""
    waiting_on_owner: list[OwnerTask] = []
    """The first 100."""
    next_task_wakes: datetime | None = None
    """When the first task that only waits for the clock becomes ready."""
    notes: list[str] = []
    """What the ranking leaves out, and reasons to trust it less."""
    follow_through: FollowThrough = FollowThrough()
    claim_minutes: float = 60
    """How long a session's claim on a pick lasts."""
