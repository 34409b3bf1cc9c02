"""Decides which categories to avoid and prefer. That happens only in drift (a low heartbeat).

In names, a "lane" is a category, and a *drag* is a category with a poor average.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from trimtab.core.taxonomy import NOT_LANES
from trimtab.recommendation import Blocker, Heartbeat, Lane
from trimtab.settings.steering import SteeringSettings

_MOSTLY_IDLE = 0.5


@dataclass(frozen=True, slots=True)
class Steering:
    heartbeat: Heartbeat
    lanes: dict[str, Lane]
    avoid: list[str]
    """Categories to avoid, starting with the one that lowers the average most."""
    prefer: list[str]
    """Categories to prefer, highest average first."""
    blockers: Sequence[Blocker] = ()


def steer(
    heartbeat: Heartbeat,
    lanes: Mapping[str, Lane],
    settings: SteeringSettings,
    standing: Collection[str] | None = None,
    with_tasks: Collection[str] = (),
    blockers: Sequence[Blocker] = (),
) -> Steering:
    """Choose the categories to avoid and prefer, and set their weights.

    `standing` are the categories that can be suggested without a task (by default, all).
    `with_tasks` are those that have a ready task.
    """
    if heartbeat.status != "drift":
        return Steering(heartbeat, dict(lanes), [], [], blockers)
    steerable = {name: lane for name, lane in lanes.items() if name not in NOT_LANES}
    blocked = {lane for blocker in blockers for lane in blocker.categories}
    usable = {name: lane for name, lane in steerable.items() if name not in blocked}
    prefer = [name for name, lane in usable.items() if _is_sound(lane)]
    prefer.sort(key=lambda name: (-(lanes[name].mean or 0), name))
    open_lanes = [
        name
        for name, lane in usable.items()
        if (standing is None or name in standing) and lane.idle_rate < _MOSTLY_IDLE
    ]
    avoid = [
        name
        for name, lane in steerable.items()
        if lane.state == "drag"
        and not (lane.recovering or lane.unsure)
        and _has_an_alternative(name, steerable, open_lanes, {*with_tasks} - blocked)
    ]
    weights = dict.fromkeys(avoid, settings.avoid_weight)
    weights |= dict.fromkeys(prefer, settings.prefer_weight)
    weighted = {
        name: lane.model_copy(update={"weight": weights[name]}) if name in weights else lane
        for name, lane in lanes.items()
    }
    return Steering(heartbeat, weighted, avoid, prefer, blockers)


def _is_sound(lane: Lane) -> bool:
    return (lane.state == "healthy" and not lane.falling) or lane.recovering


def _drags(lane: Lane) -> bool:
    return (lane.state == "drag" and not lane.recovering) or lane.falling


def _has_an_alternative(
    name: str, lanes: Mapping[str, Lane], open_lanes: Collection[str], with_tasks: Collection[str]
) -> bool:
    """Whether a category with better grades has work to do.

    The busiest category is the workspace's main work, so its alternative must not be a drag too. If
    the busiest has a ready task, its alternative must also have one.
    """
    own = lanes[name]
    is_main = all(own.n > lane.n for other, lane in lanes.items() if other != name)
    with_work = {*with_tasks, *(() if is_main and name in with_tasks else open_lanes)}
    return any(
        (lane.level or 0) > (own.level or 0) and not (is_main and _drags(lane))
        for other, lane in lanes.items()
        if other in with_work and lane.state != "insufficient_data"
    )
