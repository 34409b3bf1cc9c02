"""The `[steering]` table."""

from typing import Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from trimtab.settings.base import SettingsTable, Share


class SteeringSettings(SettingsTable):
    window: PositiveInt = 20
    """Graded sessions in the heartbeat."""
    trend_window: PositiveInt = 7
    """Sessions in `w7`."""
    min_sessions: PositiveInt = 5
    """With fewer, the status is `insufficient_data`."""
    threshold: Share = 0.55
    """Drift starts below this mean, and a grade below it is low."""
    recovery_margin: Share = 0.02
    """Drift ends this far above the threshold."""
    high: Share = 0.70
    """A grade from here up is high."""
    lane_window: PositiveInt = 100
    """Graded sessions over which lanes are measured."""
    lane_min_sessions: PositiveInt = 3
    """A lane is judged from this many."""
    drag_floor: Share = 0.50
    """A lane with a mean at or under this is a drag."""
    recovering_gain: Share = 0.05
    """How far a lane's `w7` must be above its mean for it to be recovering."""
    avoid_weight: NonNegativeFloat = 0.4
    """Weight of an avoided lane during drift."""
    prefer_weight: NonNegativeFloat = 1.25
    """Weight of a preferred lane during drift."""
    diversity_window: PositiveInt = 5
    """Sessions in which variety is judged."""
    overrepresented_from: PositiveInt = 3
    """Appearances in that window that are too many."""
    streak_from: PositiveInt = 3
    """Sessions in a row that make a streak."""
    valid_hours: PositiveFloat = 24
    """How long a recommendation steers."""
    stale_days: PositiveFloat = 14
    """Days without a session after which the figures are stale."""
    history: PositiveInt = 5000
    """The newest sessions that steering and alerts look at."""
    include_interactive: bool = False
    """Let sessions that a person drove turn by turn steer too."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_sessions > self.window:
            raise ValueError("min_sessions is above window, so there could never be a heartbeat")
        return self
