"""The `[health]` table."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from trimtab.settings.base import SettingsTable, Share


class Penalties(SettingsTable):
    errored: NonNegativeInt = 30
    """Health points lost when a session ends in an error."""
    abandoned: NonNegativeInt = 15
    """Points lost when a session is abandoned."""
    failure: NonNegativeInt = 3
    """Points lost for each failed tool call."""
    failure_cap: NonNegativeInt = 30
    """The most points that failed tool calls can cost."""
    retry: NonNegativeInt = 5
    """Points lost for each retry of an identical tool call."""
    retry_cap: NonNegativeInt = 25
    """The most points that retries can cost."""
    churn: NonNegativeInt = 4
    """Points lost for each file edited three times in quick succession (churn)."""
    churn_cap: NonNegativeInt = 20
    """The most points that repeated edits (churn) can cost."""
    streak: NonNegativeInt = 10
    """Points lost for three or more failed tool calls in a row."""
    compaction: NonNegativeInt = 5
    """Points lost for each compaction of the context after the first."""
    compaction_cap: NonNegativeInt = 15
    """The most points that compactions after the first can cost."""
    mid_task: NonNegativeInt = 8
    """Points lost for each compaction in the middle of a task."""
    mid_task_cap: NonNegativeInt = 18
    """The most points that compactions in the middle of a task can cost."""
    pressure: NonNegativeInt = 10
    """Points lost for using more of the context window than `health.high_pressure`."""


class HealthSettings(SettingsTable):
    settle_minutes: NonNegativeFloat = 10
    """How long a transcript with no explicit end must be quiet before it is graded."""
    high_pressure: Share = 0.9
    """A session that uses more than this share of its context window loses health points."""
    automated_prompts: tuple[str, ...] = ("Warmup",)
    """A session whose prompt starts with one of these is housekeeping, with an unknown outcome."""
    context_windows: dict[str, PositiveInt] = {}
    """Context window in tokens, by model name or part of one, for transcripts that give none."""
    penalties: Penalties = Penalties()
