"""The health score: 100, minus a penalty for each sign of trouble."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from trimtab.inputs.transcripts.health.context import max_pressure
from trimtab.inputs.transcripts.health.signals import Signals
from trimtab.inputs.transcripts.health.tools import FAILURE_STREAK
from trimtab.inputs.transcripts.transcript import Transcript
from trimtab.settings.health import HealthSettings

GRADES = {"A": 90, "B": 75, "C": 60, "D": 40, "F": 0}
"""Each letter and the lowest score that earns it."""

FEWEST_MESSAGES = 3
LONG_SESSION_MESSAGES = 10


@dataclass(frozen=True, slots=True)
class Health:
    outcome: str
    outcome_confidence: str
    tool_calls: int
    tool_failures: int
    retries: int
    edit_churn: int
    max_failure_streak: int
    compactions: int
    mid_task_compactions: int
    context_pressure_max: float | None
    health_score: int | None
    """None if the session has no known outcome, no tool calls and no context data."""
    health_grade: str | None
    penalties: dict[str, int]
    basis: tuple[str, ...]


def last_active(transcript: Transcript, modified: datetime) -> datetime:
    """When the session was last active: its end, but no later than its file was modified.

    A log with no time zone, written east of UTC, can seem to end in the future.
    """
    return min(transcript.end, modified)


def is_settled(
    transcript: Transcript, modified: datetime, now: datetime, settings: HealthSettings
) -> bool:
    quiet = now - last_active(transcript, modified)
    return transcript.finished or quiet >= timedelta(minutes=settings.settle_minutes)


def assess(transcript: Transcript, settings: HealthSettings, *, settled: bool) -> Health:
    signals = transcript.signals
    automated = not transcript.interactive and transcript.prompt.startswith(
        settings.automated_prompts
    )
    outcome, confidence = _outcome(
        signals, settled=settled, finished=transcript.finished, automated=automated
    )
    pressure = max_pressure(signals.peaks, settings.context_windows)
    basis = ["outcome"]
    if signals.tool_calls:
        basis.append("tool_health")
    if signals.compactions or pressure is not None:
        basis.append("context_pressure")
    is_scored = outcome != "unknown" or len(basis) > 1
    penalties = _penalties(outcome, signals, pressure, settings)
    score = max(100 - sum(penalties.values()), 0)
    return Health(
        outcome=outcome,
        outcome_confidence=confidence,
        tool_calls=signals.tool_calls,
        tool_failures=signals.tool_failures,
        retries=signals.retries,
        edit_churn=signals.edit_churn,
        max_failure_streak=signals.max_failure_streak,
        compactions=signals.compactions,
        mid_task_compactions=signals.mid_task_compactions,
        context_pressure_max=pressure,
        health_score=score if is_scored else None,
        health_grade=letter_for(score) if is_scored else None,
        penalties=penalties,
        basis=tuple(basis) if is_scored else (),
    )


def letter_for(score: int) -> str:
    return next(letter for letter, lowest in GRADES.items() if score >= lowest)


def _penalties(
    outcome: str, signals: Signals, pressure: float | None, settings: HealthSettings
) -> dict[str, int]:
    cost = settings.penalties
    extra_compactions = max(signals.compactions - 1, 0)
    mid_task = signals.mid_task_compactions
    penalties = {
        "outcome_errored": cost.errored * (outcome == "errored"),
        "outcome_abandoned": cost.abandoned * (outcome == "abandoned"),
        "tool_failure_signals": min(cost.failure * signals.tool_failures, cost.failure_cap),
        "tool_retries": min(cost.retry * signals.retries, cost.retry_cap),
        "edit_churn": min(cost.churn * signals.edit_churn, cost.churn_cap),
        "consecutive_failures": cost.streak * (signals.max_failure_streak >= FAILURE_STREAK),
        "compactions": min(cost.compaction * extra_compactions, cost.compaction_cap),
        "mid_task_compactions": min(cost.mid_task * mid_task, cost.mid_task_cap),
        "context_pressure_high": cost.pressure * ((pressure or 0) > settings.high_pressure),
    }
    return {name: points for name, points in penalties.items() if points}


def _outcome(
    signals: Signals, *, settled: bool, finished: bool, automated: bool
) -> tuple[str, str]:
    """The outcome and its confidence. The first rule that fits decides."""
    if automated or not settled:
        return "unknown", "low"
    if signals.ending in ("outage", "error"):
        return "errored", "high"
    if signals.ending != "reply" and not finished and signals.messages < FEWEST_MESSAGES:
        return "unknown", "low"
    if signals.ending in ("prompt", "interrupt"):
        return "abandoned", "high" if signals.messages >= LONG_SESSION_MESSAGES else "medium"
    if signals.final_failure_streak >= FAILURE_STREAK:
        return "errored", "medium"
    if signals.ending == "nothing":
        return "unknown", "low"
    if signals.gave_up or signals.ending != "reply":
        return "completed", "low"
    return "completed", "high" if finished else "medium"
