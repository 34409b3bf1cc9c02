"""The `[steering]` table."""

from typing import Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from trimtab.settings.base import SettingsTable, Share


class SteeringSettings(SettingsTable):
    window: PositiveInt = 20
    """How many of the newest grades the heartbeat averages."""
    trend_window: PositiveInt = 7
    """How many of the newest grades the short-term average, `w7`, covers."""
    min_sessions: PositiveInt = 5
    """With fewer graded sessions than this, the heartbeat's status is `insufficient_data`."""
    threshold: Share = 0.55
    """A grade below this counts as low, and drift starts when the heartbeat falls below it."""
    recovery_margin: Share = 0.02
    """Drift ends when the heartbeat is this far above `threshold`."""
    high: Share = 0.70
    """A grade at or above this counts as high."""
    lane_window: PositiveInt = 100
    """How many of the newest graded sessions the categories are measured over."""
    lane_min_sessions: PositiveInt = 3
    """How many graded sessions a category needs before it is rated healthy or poor."""
    drag_floor: Share = 0.50
    """A category whose average is at or below this is poor (its state is `drag`)."""
    recovering_gain: Share = 0.05
    """How far a category's short-term average (`w7`) must be above its average to count as
    recovering, or below it to count as falling."""
    avoid_weight: NonNegativeFloat = 0.4
    """Weight of an avoided category during drift. A weight of 1 is neutral."""
    prefer_weight: NonNegativeFloat = 1.25
    """Weight of a preferred category during drift. A weight of 1 is neutral."""
    diversity_window: PositiveInt = 5
    """How many of the newest sessions are checked for variety."""
    overrepresented_from: PositiveInt = 3
    """A category is overrepresented if it appears this often within `diversity_window`."""
    streak_from: PositiveInt = 3
    """How many sessions in a row in one category count as a streak."""
    valid_hours: PositiveFloat = 24
    """How long a recommendation is valid. After that, the advice does not use grades."""
    stale_days: PositiveFloat = 14
    """Days without a session after which the figures are stale."""
    history: PositiveInt = 5000
    """How many of the newest sessions the advice and the alerts are based on."""
    include_interactive: bool = False
    """Count interactive sessions, which a person drove turn by turn, towards the advice."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_sessions > self.window:
            raise ValueError("min_sessions is above window, so there could never be a heartbeat")
        return self
