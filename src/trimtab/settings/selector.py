"""The `[selector]` table."""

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
    """For each task that waits on it, up to three."""
    order: NonNegativeFloat = 0.5
    """Taken from a listed task for each ready one that is listed above it."""
    quality: NonNegativeFloat = 10.0
    """Times the distance of the lane's expected grade from the drift threshold."""
    weight: NonNegativeFloat = 4.0
    """Times the distance of the lane's steering weight from 1."""
    idle: NonNegativeFloat = 3.5
    """Taken from a standing lane, times its idle rate."""
    overused: NonNegativeFloat = 3.5
    """Taken from a lane that is overrepresented or on a streak."""
    crowding: NonNegativeFloat = 10.0
    """The most taken from a standing lane, times its share of the last 20 sessions, squared."""
    rest: NonNegativeFloat = 1.0
    """The most that a standing lane gains by going unvisited, after twice `probe_after`."""
    missing: NonNegativeFloat = 0.2
    """For a lane that is absent from the last few sessions."""
    target: NonNegativeFloat = 4.0
    """Times the part of its target share that a lane lacks; taken away for an excess."""
    yellow_queue: NonNegativeFloat = 1.5
    """Taken from work that opens pull requests while the queue is yellow."""
    red_queue: NonNegativeFloat = 5.0
    """The same, while it is red."""
    internal: NonNegativeFloat = 1.5
    """For internal work while many sessions are blocked or do nothing."""
    failures: NonNegativeFloat = 2.0
    """Taken from a lane while many sessions fail, times its share of the failures."""


class BanditSettings(SettingsTable):
    sharpness: PositiveFloat = 80.0
    """The higher, the closer each lane's random draw stays to its expected grade."""
    decay: Annotated[float, Field(gt=0, le=1)] = 0.98
    """What a grade's weight is multiplied by at each later session of the same lane."""
    memory: PositiveInt = 60
    """The newest grades of a lane that are looked at."""
    change_z: PositiveFloat = 5.0
    """Standard errors between earlier and later grades at which the earlier are dropped."""
    idle_decay: Share = 0.5
    """Like `decay`, for the idle rate. It is low because a supply of work changes fast."""


class FrictionSettings(SettingsTable):
    window: PositiveInt = 20
    """Sessions in the friction rates."""
    noop: Share = 0.15
    """Above this noop rate, internal work is favoured."""
    blocked: Share = 0.30
    """Above this blocked rate, internal work is favoured."""
    failure: Share = 0.15
    """Above this failure rate, the lanes that fail lose points."""


class SelectorSettings(SettingsTable):
    repositories: Paths = ()
    """Repositories, as `owner/name`, whose open pull requests `gh` is asked to count."""
    pr_author: str | None = None
    """Count only this author's pull requests; `@me` is whoever `gh` is logged in as."""
    pr_queue_file: str | None = None
    """A JSON file to read instead: a list of pull requests, or `{"open": 12}`."""
    pr_yellow_from: PositiveInt = 16
    """Open pull requests that make the queue yellow."""
    pr_red_from: PositiveInt = 24
    """Open pull requests that make it red."""
    pr_stale_days: PositiveInt = 7
    """Days after which an open pull request is stale."""
    gh_timeout_seconds: Annotated[float, Field(gt=0, le=3600)] = 10
    """How long `gh` may take before the queue is unknown."""
    pr_lanes: tuple[LaneName, ...] = ("code", "cleanup", "content")
    """Lanes whose work opens pull requests, unless the task is tagged `internal`."""
    internal_lanes: tuple[LaneName, ...] = (
        "infrastructure",
        "strategic",
        "research",
        "self-review",
    )
    """Lanes whose work waits on nobody."""
    default_task_category: LaneName = "code"
    """The lane of a task whose tags and words suggest none."""
    issue_cache: bool = False
    """Let a required URL block a task while gptodo's `state/issue-cache.json` has it open."""
    target_shares: dict[LaneName, Share] = {}
    """Shares of sessions to aim for, such as `{ code = 0.4, content = 0.1 }`."""
    target_window: PositiveInt = 40
    """Sessions over which those shares are measured."""
    probe_after: PositiveInt = 40
    """Sessions without a visit after which a lane is probed; more for a poor one."""
    probe_unsettled_after: PositiveInt = 25
    """The same, for a lane that is avoided or whose grades have just fallen."""
    probe_until: PositiveInt = 50
    """Past this wait the agent is evidently declining, and the probe is offered less often."""
    upkeep_lanes: tuple[LaneName, ...] = ("triage", "cleanup")
    """Lanes that others depend on. Those in use are visited whatever their grades."""
    upkeep_every: PositiveInt = 100
    """The most sessions between such visits. Fewer, until upkeep is seen to help no other lane."""
    model_margin: Share = 0.05
    """How far under the best model's grade a cheaper one is still about as good."""
    wait_after_idle: PositiveInt = 3
    """Idle sessions in a row after which, with no task ready, the advice is to wait."""
    wait_minutes: Minutes = 60
    """The first such wait. It doubles with each further idle session."""
    max_wait_minutes: Minutes = 480
    """The longest wait."""
    blocked_after: PositiveInt = 3
    """Sessions that find a task or a kind of work blocked, after which it is held back."""
    blocked_retry_days: Annotated[float, Field(gt=0, le=365)] = 7
    """Days from the last such report until it is tried again."""
    daily_budget_usd: NonNegativeFloat | None = None
    """Once this much has been spent in the last 24 hours, the advice is to wait."""
    claim_minutes: Minutes = 60
    """How long a session's claim on a pick lasts."""
    max_task_picks: PositiveInt = 50
    """Ready tasks that are published, and so can be claimed at one time."""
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
