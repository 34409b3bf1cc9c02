"""Which lanes to avoid and prefer. Only drift steers."""

from collections.abc import Mapping
from dataclasses import dataclass

from trimtab.core.taxonomy import NOT_LANES
from trimtab.recommendation import Heartbeat, Lane
from trimtab.settings.steering import SteeringSettings


@dataclass(frozen=True, slots=True)
class Steering:
    heartbeat: Heartbeat
    lanes: dict[str, Lane]
    avoid: list[str]
    """The heaviest drag first."""
    prefer: list[str]
    """The best mean first."""


def steer(heartbeat: Heartbeat, lanes: Mapping[str, Lane], settings: SteeringSettings) -> Steering:
    if heartbeat.status != "drift":
        return Steering(heartbeat, dict(lanes), [], [])
    steerable = {name: lane for name, lane in lanes.items() if name not in NOT_LANES}
    prefer = [n for n, lane in steerable.items() if lane.state == "healthy" or lane.recovering]
    prefer.sort(key=lambda name: (-(lanes[name].mean or 0), name))
    avoid = [n for n, lane in steerable.items() if lane.state == "drag" and not lane.recovering]
    weights = dict.fromkeys(avoid, settings.avoid_weight)
    weights |= dict.fromkeys(prefer, settings.prefer_weight)
    weighted = {
        name: lane.model_copy(update={"weight": weights[name]}) if name in weights else lane
        for name, lane in lanes.items()
    }
    return Steering(heartbeat, weighted, avoid, prefer)
