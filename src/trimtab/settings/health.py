"""The `[health]` table."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from trimtab.settings.base import SettingsTable, Share


class Penalties(SettingsTable):
    errored: NonNegativeInt = 30
    """Points lost for an errored outcome."""
    abandoned: NonNegativeInt = 15
    """For an abandoned outcome."""
    failure: NonNegativeInt = 3
    """For each failed tool call."""
    failure_cap: NonNegativeInt = 30
    """The most that failed calls cost."""
    retry: NonNegativeInt = 5
    """For each retry of an identical call."""
    retry_cap: NonNegativeInt = 25
    """The most that retries cost."""
    churn: NonNegativeInt = 4
    """For each file edited three times in quick succession."""
    churn_cap: NonNegativeInt = 20
    """The most that edit churn costs."""
    streak: NonNegativeInt = 10
    """For three or more failures in a row."""
    compaction: NonNegativeInt = 5
    """For each compaction after the first."""
    compaction_cap: NonNegativeInt = 15
    """The most that extra compactions cost."""
    mid_task: NonNegativeInt = 8
    """For each compaction that cut into work."""
    mid_task_cap: NonNegativeInt = 18
    """The most that mid-task compactions cost."""
    pressure: NonNegativeInt = 10
    """For high context pressure."""


class HealthSettings(SettingsTable):
    settle_minutes: NonNegativeFloat = 10
    """How long a transcript with no explicit end must be quiet before it is graded."""
    high_pressure: Share = 0.9
    """The share of the context window above which pressure is penalised."""
    automated_prompts: tuple[str, ...] = ("Warmup",)
    """How the prompts of housekeeping sessions begin. Their outcome is unknown."""
    context_windows: dict[str, PositiveInt] = {}
    """Tokens by model name, or part of one, for transcripts that state no window."""
    penalties: Penalties = Penalties()
