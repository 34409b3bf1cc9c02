"""The `[selector]` table, for choosing what to work on next. In names, a "lane" is a category."""

import re
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from trimtab.core.taxonomy import NOT_LANES, canonical
from trimtab.settings.base import SettingsTable, Share
from trimtab.settings.inputs import Paths

_REPOSITORY = re.compile(r"(?:\w[\w.:-]*/)?\w[\w.-]*/[\w.-]+")
_A_YEAR_OF_MINUTES = 365 * 24 * 60


def _lane(name: str) -> str:
    if (lane := canonical(name, {})) is None or lane in NOT_LANES:
        raise ValueError(f"{name!r} is not a category that can be picked")
    return lane


LaneName = Annotated[str, AfterValidator(_lane)]
Minutes = Annotated[float, Field(gt=0, le=_A_YEAR_OF_MINUTES)]


class Points(SettingsTable):
    priority: NonNegativeFloat = 3.0
    """Points for each level of a task's priority, from low (1) to urgent (4)."""
    unblocks: NonNegativeFloat = 0.5
    """Points for each task that is waiting on this task, up to three."""
    order: NonNegativeFloat = 0.5
    """Points that a task in a list loses for each ready task listed above it."""
    quality: NonNegativeFloat = 10.0
    """Points for a category's expected grade: this times (the grade - `steering.threshold`)."""
    weight: NonNegativeFloat = 4.0
    """Points for a preferred or avoided category: this times (its weight - 1)."""
    idle: NonNegativeFloat = 3.5
    """Points that a pick with no task loses, times the share of its category's recent sessions that
    found nothing to do."""
    overused: NonNegativeFloat = 3.5
    """Points that a category loses when it is overrepresented in recent sessions or on a streak."""
    crowding: NonNegativeFloat = 10.0
    """The most points that a pick with no task loses for heavy recent use. It is multiplied by the
    square of the category's share of the last 20 sessions."""
    rest: NonNegativeFloat = 1.0
    """The most points that a pick with no task gains while its category goes unused. The most is
    reached after twice `selector.probe_after` sessions."""
    missing: NonNegativeFloat = 0.2
    """Points for a category that is absent from the last few sessions."""
    target: NonNegativeFloat = 4.0
    """Points for a category below its target share, times the fraction of the target that it lacks.
    A category above its target loses points in the same way."""
    yellow_queue: NonNegativeFloat = 1.5
    """Points that work which opens pull requests loses while the review queue is yellow (long)."""
    red_queue: NonNegativeFloat = 5.0
    """Points that work which opens pull requests loses while the review queue is red (very
    long)."""
    internal: NonNegativeFloat = 1.5
    """Points for internal work (which waits on nobody) while many sessions are blocked or do
    nothing."""
    failures: NonNegativeFloat = 2.0
    """Points that a category loses while many sessions fail, times its share of the failures."""


class BanditSettings(SettingsTable):
    sharpness: PositiveFloat = 80.0
    """The higher this is, the closer each category's random draw stays to its expected grade."""
    decay: Annotated[float, Field(gt=0, le=1)] = 0.98
    """A grade's weight is multiplied by this at each later session in the same category."""
    memory: PositiveInt = 60
    """How many of a category's newest grades are used to estimate its expected grade."""
    change_z: PositiveFloat = 5.0
    """Drop a category's earlier grades when its later ones differ by this many standard errors."""
    idle_decay: Share = 0.5
    """Like `decay`, but for the share of sessions that found nothing to do. It is low because the
    supply of work changes fast."""


class FrictionSettings(SettingsTable):
    window: PositiveInt = 20
    """How many recent sessions the no-op, blocked and failure rates are measured over."""
    noop: Share = 0.15
    """Favour internal work when more than this share of sessions do nothing."""
    blocked: Share = 0.30
    """Favour internal work when more than this share of sessions are blocked."""
    failure: Share = 0.15
    """When more than this share of sessions fail, the categories with failures lose points."""


class SelectorSettings(SettingsTable):
    repositories: Paths = ()
    """Repositories, as `owner/name`, whose open pull requests `gh` is asked to count."""
    pr_author: str | None = None
    """Count only this author's pull requests; `@me` is whoever `gh` is logged in as."""
    pr_queue_file: str | None = None
    """A JSON file to read instead of asking `gh`: a list of pull requests, or `{"open": 12}`."""
    pr_yellow_from: PositiveInt = 16
    """With this many open pull requests, the review queue is yellow (long)."""
    pr_red_from: PositiveInt = 24
    """With this many open pull requests, the review queue is red (very long)."""
    pr_stale_days: PositiveInt = 7
    """Days after which an open pull request is stale."""
    gh_timeout_seconds: Annotated[float, Field(gt=0, le=3600)] = 10
    """How long to wait for `gh` before reporting the review queue as unknown."""
    pr_lanes: tuple[LaneName, ...] = ("code", "cleanup", "content")
    """Categories whose work opens pull requests, unless the task is tagged `internal`."""
    internal_lanes: tuple[LaneName, ...] = (
        "infrastructure",
        "strategic",
        "research",
        "self-review",
    )
    """Categories of internal work, which needs no review or outside help."""
    default_task_category: LaneName = "code"
    """The category for a task whose tags and text suggest none."""
    issue_cache: bool = False
    """Block a task that requires a URL while gptodo's `state/issue-cache.json` lists it as open."""
    target_shares: dict[LaneName, Share] = {}
    """The share of sessions to aim for, by category, such as `{ code = 0.4, content = 0.1 }`."""
    target_window: PositiveInt = 40
    """How many recent sessions are compared with `target_shares`."""
    probe_after: PositiveInt = 40
    """Suggest a trial (a probe) of a category that has gone unused for this many sessions. A
    category with poor grades waits longer."""
    probe_unsettled_after: PositiveInt = 25
    """Replaces `probe_after` for a category that is avoided or whose grades have just fallen."""
    probe_until: PositiveInt = 50
    """If a category is still unused after this many sessions, the agent is assumed to be declining
    the probe, which is then offered less often."""
    upkeep_lanes: tuple[LaneName, ...] = ("triage", "cleanup")
    """Maintenance categories that other work depends on. Those in use are suggested regularly,
    whatever their grades."""
    upkeep_every: PositiveInt = 100
    """The most sessions between suggestions of each maintenance category. The interval is shorter
    until the grades show that maintenance does not help other work."""
    model_margin: Share = 0.05
    """Suggest a cheaper model if its grade is within this much of the best model's."""
    wait_after_idle: PositiveInt = 3
    """Advise waiting after this many sessions in a row did nothing, if no task is ready."""
    wait_minutes: Minutes = 60
    """The first wait after `wait_after_idle` sessions. It doubles with each further idle
    session."""
    max_wait_minutes: Minutes = 480
    """The longest wait that idle sessions can cause."""
    blocked_after: PositiveInt = 3
    """Stop suggesting a task or category once this many sessions have found it blocked."""
    blocked_retry_days: Annotated[float, Field(gt=0, le=365)] = 7
    """Suggest blocked work again this many days after it was last reported as blocked."""
    daily_budget_usd: NonNegativeFloat | None = None
    """Once this much has been spent in the last 24 hours, the advice is to wait."""
    claim_minutes: Minutes = 60
    """How long a session's claim on a pick lasts."""
    max_task_picks: PositiveInt = 50
    """The most ready tasks that are published as picks, and so can be claimed at one time."""
    points: Points = Points()
    bandit: BanditSettings = BanditSettings()
    friction: FrictionSettings = FrictionSettings()

    @field_validator("repositories")
    @classmethod
    def _owner_and_name(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        bare = [n.removeprefix("https://").rstrip("/").removesuffix(".git") for n in names]
        if wrong := [name for name in bare if not _REPOSITORY.fullmatch(name)]:
            raise ValueError(f"{wrong[0]!r} is not of the form owner/name")
        return tuple(dict.fromkeys(name.removeprefix("github.com/") for name in bare))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if round(sum(self.target_shares.values()), 6) > 1:
            raise ValueError("target_shares add up to more than 1")
        return self
