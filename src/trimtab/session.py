"""One graded session: a row of the snapshot, and what steering, alerts and reports read."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

WorkKind = Literal["dead", "ci_watch", "bookkeeping", "fruitless", "restraint", "output"]

DURATION_BUCKETS = {"<60s": 60, "60-120s": 120, "120-300s": 300, "300-600s": 600, ">600s": None}
"""Each bucket's name and the number of seconds that it stays under."""


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    time: datetime
    time_source: str = "record"
    """record, transcript, or where a journal's date was found."""
    title: str = ""
    harness: str | None = None
    model: str | None = None
    project: str | None = None
    duration_seconds: float | None = None
    tokens: int | None = None
    journal_path: str | None = None
    transcript_path: str | None = None
    has_record: bool = False
    not_steering: str | None = None
    """Why it is listed but does not steer: `interactive` or `other_project`."""

    category: str = "unknown"
    secondary: str | None = None
    category_source: str = "none"
    """label, declared, intent (what it was sent to do), model, rules or none."""
    confidence: float = 0.0
    category_reasons: tuple[str, ...] = ()
    recommended_category: str | None = None

    grade: float | None = None
    grade_source: str | None = None
    """recorded (the fleet's own grade), transcript, journal or record."""
    grade_parts: dict[str, float] = field(default_factory=dict)
    """productivity, alignment and harm, where present."""
    grade_reasons: tuple[str, ...] = ()
    grader_version: str = ""
    ungraded_reason: str | None = None
    """unreadable, unsettled, outage, refused, answered, bad_grade or no_evidence."""
    kind: WorkKind | None = None
    """What the evidence shows, whoever graded it. None where there is no evidence."""
    evidence_grade: float | None = None
    """Trimtab's grade from the evidence alone: the cross-check on a recorded grade."""
    recorded_grade: float | None = None
    """The record's `trajectory_grade` as written, even if out of range."""
    recorded_parts: dict[str, float] = field(default_factory=dict)
    recorded_outcome: str | None = None
    """productive, noop, failed or violated_policy."""
    exit_code: int | None = None
    deliverables: int | None = None
    """Pieces of real output, bookkeeping aside. None where the inputs do not say."""
    blocked: bool = False
    failed: bool = False
    judge: str | None = None
    """The model and rubric behind `judge_score`."""
    judge_score: float | None = None
    judge_reason: str | None = None
    judge_failure: str | None = None

    outcome: str | None = None
    outcome_confidence: str | None = None
    tool_calls: int | None = None
    tool_failures: int | None = None
    retries: int | None = None
    edit_churn: int | None = None
    max_failure_streak: int | None = None
    compactions: int | None = None
    mid_task_compactions: int | None = None
    context_pressure_max: float | None = None
    health_score: int | None = None
    health_grade: str | None = None
    penalties: dict[str, int] = field(default_factory=dict)
    basis: tuple[str, ...] = ()
    unknown_events: dict[str, int] = field(default_factory=dict)
    """Event types in its transcript that the reader does not know."""

    @property
    def duration_bucket(self) -> str | None:
        if (seconds := self.duration_seconds) is None:
            return None
        return next(name for name, top in DURATION_BUCKETS.items() if top is None or seconds < top)


def fields_of(value: Any) -> dict[str, Any]:
    """A slotted dataclass as a dict. `asdict` copies each value deeply, which is far slower."""
    return {name: getattr(value, name) for name in value.__slots__}
