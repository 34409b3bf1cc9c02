"""`recommendation.json`. These models are the source of its published JSON Schema."""

from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from trimtab.core.redaction import redact

Status = Literal["healthy", "drift", "insufficient_data"]
LaneState = Literal["healthy", "subcritical", "drag", "insufficient_data"]
AlertKind = Literal["measurement", "quality", "mix", "operational", "waste"]

RECENT = timedelta(days=7)
"""The period whose commits `Coverage` accounts for."""


class Published(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


class Heartbeat(Published):
    status: Status
    mean: float | None = Field(ge=0, le=1)
    """The average grade of the sessions in the window (the last 20 graded, by default)."""
    n: int
    w7: float | None = Field(ge=0, le=1)
    """The average of the newest grades (seven, by default)."""
    low: int
    high: int
    threshold: float
    low_in_a_row: int = 0
    """How many of the newest grades in a row are under the threshold."""
    stale: bool = False
    """True if no session is recent. The figures are then old, and do not affect the advice."""
    idle: bool = False
    """True if the newest sessions all did nothing, whatever `status` says."""
    last_session: datetime | None = None
    session_ids: list[str] = []
    """The sessions in the window, oldest first."""
    disputed: bool = False
    """True if a faulty grader may explain some of the grades. They count until that is settled."""
    mean_without_disputed: float | None = Field(None, ge=0, le=1)
    """The average grade without the disputed sessions."""
    incomplete: str | None = None
    """Set if too much recent work is in no session to give a status. It says how to fix that."""


class Lane(Published):
    n: int
    """The number of this category's graded sessions in the window, except idle ones."""
    mean: float | None = Field(ge=0, le=1)
    w7: float | None = Field(ge=0, le=1)
    state: LaneState
    recovering: bool
    total_drag: float
    """n × (threshold − mean). Negative if the category averages above the threshold."""
    weight: float = 1.0
    low: int = 0
    standard_error: float | None = None
    idle: int = 0
    """Sessions that looked, found nothing to do and stopped."""
    idle_rate: float = Field(0.0, ge=0, le=1)
    no_output: int = 0
    """How many of the `n` sessions changed nothing but notes and status files."""
    falling: bool = False
    """True if `w7` has fallen to the `drag` level but `mean` has not. It is then not preferred."""
    unsure: bool = False
    """True if the `drag` state depends on sessions categorised by one word. It is not avoided."""

    @property
    def level(self) -> float | None:
        """The category's current grade: `w7` if it is recovering or falling, else `mean`."""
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
    """The latest time at which the blocked work is offered again."""
    categories: list[str] = []
    """The blocked categories. They are not preferred, and not offered without a task."""
    tasks: list[str] = []
    """Ready tasks that are not offered."""


class OwnerTask(Published):
    """Work that waits on a person, such as an approval, a key or a decision. It is never picked."""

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
    """How many sessions in the window had each category, as their main or a secondary one."""
    window: int = 0


class Friction(Published):
    """The shares of recent sessions that did nothing, were blocked or failed, each from 0 to 1."""

    noop_rate: float = Field(0.0, ge=0, le=1)
    blocked_rate: float = Field(0.0, ge=0, le=1)
    failure_rate: float = Field(0.0, ge=0, le=1)
    idle_rate: float = Field(0.0, ge=0, le=1)
    """The share of sessions that looked and rightly found nothing to do. They are not noops."""
    n: int = 0
    """How many sessions the noop, blocked and failure rates cover. Monitoring is left out."""
    failures: dict[str, int] = {}
    """The number of failed sessions in each category."""
    warnings: list[str] = []


class PrQueue(Published):
    status: Literal["green", "yellow", "red", "unknown"] = "unknown"
    open: int | None = None
    """Open pull requests."""
    stale: int | None = None
    """How many pull requests have been open for a long time. Null if their dates are unknown."""
    repositories: dict[str, int] = {}
    reason: str | None = None
    """Why a configured queue could not be read."""


class Estimate(Published):
    """The grade that Trimtab expects of a category. Every run derives it from the sessions."""

    mean: float | None = Field(ge=0, le=1)
    """The expected (posterior mean) grade of a session that finds work. Null with no grades."""
    observed_mean: float | None = Field(ge=0, le=1)
    """The unweighted average of the `n` grades."""
    n: int
    """How many grades are used: recent ones since the last sudden change, except idle ones."""
    effective_n: float
    """The total weight of the `n` grades, with older grades counting for less."""
    previous_mean: float | None = Field(None, ge=0, le=1)
    """The average grade before the last sudden change, if there was one."""
    age_sessions: int | None = None
    """How many sessions have run since the newest of the `n` grades."""
    last_graded: datetime | None = None
    last_grade: float | None = None
    stale: bool = False
    """True if the newest grade is old. The estimate still applies: it never improves with age."""
    idle_rate: float = Field(0.0, ge=0, le=1)
    """The share of the category's sessions that found nothing to do. Newer ones count for more."""
    empty_visits: int = 0
    """How many of the category's latest sessions in a row produced nothing."""


class Wait(Published):
    until: datetime
    reason: str


class FollowThrough(Published):
    """How often sessions followed the advice, and how they were graded.

    This does not measure the advice's effect, because agents choose when to follow it.
    """

    advised: int = 0
    """How many sessions with a known category started while there was advice."""
    followed: int = 0
    """How many of the advised sessions worked in the advised category."""
    follow_rate: float | None = Field(None, ge=0, le=1)
    mean_grade_followed: float | None = Field(None, ge=0, le=1)
    mean_grade_not_followed: float | None = Field(None, ge=0, le=1)


class Pick(Published):
    tier: Literal[1, 2, 3]
    """1 for an active task, 2 for a ready backlog task, 3 for a category with no task."""
    task: str | None
    category: str
    score: float
    probe: bool = False
    """True if this pick retries an avoided or neglected category, to see if it has recovered."""
    reasons: list[str]
    title: str = ""
    """The task's title, or the kind of work: one line of plain text."""
    terms: dict[str, float] = {}
    """The points that add up to `score`."""
    override: str | None = None
    """Why this pick is offered although its category is avoided or overused."""
    model: str | None = None
    """The cheapest model in use that is about as good as the best at this work. Null if unknown."""
    harness: str | None = None
    """The harness that runs that model."""
    file: str | None = None
    """Where the task is written, relative to the workspace if it is inside."""
    line: int | None = None
    spread: float = 0.0
    """The standard deviation of the random points drawn for each claim. 0 if claims draw none."""
    found_by: Literal["rule", "model"] = "rule"
    """`model` if the task comes from a review, and so its title is a model's words."""


class Alert(Published):
    kind: AlertKind
    check: str
    subject: dict[str, str] = {}
    """The category, harness, model, agent, duration or judge concerned. Empty for the fleet."""
    message: Annotated[str, AfterValidator(redact)]
    """What is suspect, and the evidence."""
    action: str = ""
    """What to do about it."""
    session_ids: list[str] = []
    """The sessions concerned, oldest first: the newest 1,000 at most."""
    session_count: int = 0
    """The total number of sessions concerned."""
    first_seen: datetime | None = None
    last_seen: datetime | None = None
    set_aside: bool = False
    """Whether these sessions are left out of the heartbeat and the categories' averages."""
    disputed: bool = False
    """True if the cause may be a broken grader or a real change. The grades count until settled."""


class Coverage(Published):
    sessions: int = 0
    graded: int = 0
    ungraded: dict[str, int] = {}
    skipped: dict[str, int] = {}
    """Input files and lines left out, by reason."""
    not_steering: dict[str, int] = {}
    """Sessions that are listed but do not count towards the advice, by reason."""
    set_aside: int = 0
    """Graded sessions that an alert leaves out of the heartbeat and the categories' averages."""
    unknown_events: dict[str, dict[str, int]] = {}
    """For each harness, counts of the transcript event types that Trimtab does not recognise."""
    recent_commits: int = 0
    """The number of commits in the last 7 days, on any branch."""
    recent_commits_left_out: dict[str, int] = {}
    """Recent commits that are in no session, by reason.

    The reasons are merge, empty, duplicate, automatic, person, doubtful and unexplained.
    """


class Recommendation(Published):
    schema_version: Literal[1] = 1
    as_of: datetime
    valid_until: datetime
    heartbeat: Heartbeat
    categories: dict[str, Lane]
    """The figures for each category, the highest `total_drag` first."""
    avoid: list[str]
    prefer: list[str]
    diversity: Diversity
    friction: Friction
    picks: list[Pick]
    alerts: list[Alert]
    coverage: Coverage
    blockers: list[Blocker] = []
    """The recurring problems that keep work out of the picks, worst first."""
    wait: Wait | None = None
    """Set when nothing is worth running now."""
    fallback_picks: list[Pick] = []
    """The ranking without regard to grades, for use after `valid_until`."""
    estimates: dict[str, Estimate] = {}
    pr_queue: PrQueue = PrQueue()
    tasks: dict[str, int] = {}
    """How many tasks are `ready`, `blocked` and `closed`."""
    waiting_on_owner: list[OwnerTask] = []
    """The first 100 tasks that wait on a person."""
    next_task_wakes: datetime | None = None
    """The earliest time at which a task that is only waiting for a set time becomes ready."""
    notes: list[str] = []
    """What the ranking leaves out, and reasons to trust it less."""
    follow_through: FollowThrough = FollowThrough()
    claim_minutes: float = 60
    """How long a session's claim on a pick lasts."""
