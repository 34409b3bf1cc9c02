"""One graded session: a row of the snapshot, and what steering, alerts and reports read."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

WorkKind = Literal["dead", "ci_watch", "bookkeeping", "fruitless", "restraint", "output"]

DURATION_BUCKETS = {"<60s": 60, "60-120s": 120, "120-300s": 300, "300-600s": 600, ">600s": None}
"""Each bucket's name and the number of seconds that it stays under."""


@dataclass(frozen=True, slots=True)
class Session:
    """Each field's docstring describes its column, in the Dagster UI and in the docs."""

    id: str
    """The record's or transcript's id, else the journal's path."""
    time: datetime
    """When it started, as nearly as is known, in UTC."""
    time_source: str = "record"
    """record, transcript, or where a journal's date was found."""
    title: str = ""
    """From its journal, its transcript or its record."""
    agent: str | None = None
    """The persona, worker or job that did it, as the workspace spells it. Null if unknown."""
    harness: str | None = None
    """The program that ran the agent, such as `codex`."""
    model: str | None = None
    """The language model that did the work."""
    project: str | None = None
    """The name of the folder that it worked in."""
    duration_seconds: float | None = None
    """How long it ran, less any long waits for the next turn."""
    tokens: int | None = None
    """Input, cached or not, and output."""
    cost_usd: float | None = None
    """What it cost at list prices, sub-agents included. Null if that is not known."""
    cost_source: str | None = None
    """logged, list (prices), setting (`cost.prices`), or partial if some tokens have no price."""
    cost_by_model: dict[str, float] = field(default_factory=dict)
    """Its cost, shared among the models that it used."""
    cost_timeline: dict[str, dict[str, float]] = field(default_factory=dict)
    """When it was spent: dollars by model, then by UTC time, with at most one entry a minute."""
    tokens_by_kind: dict[str, int] = field(default_factory=dict)
    """input, output, cache_read, cache_write, and other where the log does not say."""
    unpriced_tokens: int = 0
    """Those that `cost_usd` leaves out, for want of a price."""
    commit_ids: tuple[str, ...] = ()
    """The commits that it made."""
    commit_subjects: tuple[str, ...] = ()
    """The subjects of those that git shows, oldest first."""
    git_lines: int | None = None
    """Their net, authored lines, notes and ledgers aside. Null unless git shows all of them."""
    main_files: tuple[str, ...] = ()
    """The five files in which its commits did most work."""
    main_subjects: tuple[str, ...] = ()
    """The subjects of the ten commits that did most, unless a template wrote them all."""
    journal_path: str | None = None
    """Its journal, with `#anchor` where the file holds many sessions."""
    journal_digest: str | None = None
    """Changes when that entry does."""
    transcript_path: str | None = None
    """Its main transcript, which may since have been deleted."""
    has_record: bool = False
    """Whether a session record describes it."""
    not_steering: str | None = None
    """Why it is listed but does not steer: `interactive` or `other_project`."""

    category: str = "unknown"
    """The kind of work. `unknown` if nothing shows it."""
    secondary: str | None = None
    """A second kind, for a mixed session."""
    category_source: str = "none"
    """label, declared, intent (what it was sent to do), judge, model, rules or none."""
    confidence: float = 0.0
    """How sure the category is, from 0 to 1."""
    category_reasons: tuple[str, ...] = ()
    """The phrases, paths or declaration behind the category."""
    recommended_category: str | None = None
    """What its record says that it was sent to do."""

    grade: float | None = None
    """Its value, from 0 to 1."""
    grade_source: str | None = None
    """rating, recorded (the fleet's own grade), judge, or the input that Trimtab graded."""
    grade_parts: dict[str, float] = field(default_factory=dict)
    """productivity, alignment and harm, where present."""
    grade_reasons: tuple[str, ...] = ()
    """How the grade was reached."""
    grader_version: str = ""
    """A digest of the grader's code and settings."""
    ungraded_reason: str | None = None
    """unreadable, unsettled, outage, refused, answered, bad_grade or no_evidence."""
    kind: WorkKind | None = None
    """What the evidence shows, whoever graded it. Null where there is no evidence."""
    evidence_grade: float | None = None
    """Trimtab's grade from the evidence alone: the cross-check on a recorded grade."""
    correction: float = 0.0
    """What the ratings and verdicts of similar sessions added to that, to make `grade`."""
    rating: str | None = None
    """The operator's word: high, medium, restraint, churn or failed."""
    unrated_grade: float | None = None
    """The grade that its rating replaced."""
    recorded_grade: float | None = None
    """The record's `trajectory_grade` as written, even if out of range."""
    recorded_parts: dict[str, float] = field(default_factory=dict)
    """The record's `grades` as written."""
    recorded_outcome: str | None = None
    """productive, noop, failed or violated_policy."""
    exit_code: int | None = None
    """The harness's exit status, from the record."""
    deliverables: int | None = None
    """Pieces of real output, bookkeeping aside. Null where the inputs do not say."""
    blocked: bool = False
    """Whether it says that it was held up."""
    blockers: tuple[str, ...] = ()
    """What it says is blocked, in its own words."""
    failed: bool = False
    """Whether it ended in failure."""
    judge: str | None = None
    """The model and rubric behind `judge_score`."""
    judge_score: float | None = None
    """The judge's score, from 0 to 1."""
    judge_reason: str | None = None
    """The judge's explanation."""
    judge_failure: str | None = None
    """Why the judge gave no score."""
    judge_category: str | None = None
    """The category that the judge gave."""
    own_verdict: bool = False
    """Whether `judge_score` is from Trimtab's judge, and not from the record."""

    outcome: str | None = None
    """completed, abandoned, errored or unknown, from the transcript."""
    outcome_confidence: str | None = None
    """high, medium or low."""
    tool_calls: int | None = None
    """Those of its sub-agents included."""
    tool_failures: int | None = None
    """Failed calls. A refusal, or a search with no match, is none."""
    retries: int | None = None
    """Repeats in runs of three or more identical calls."""
    edit_churn: int | None = None
    """Files edited three times within ten steps."""
    max_failure_streak: int | None = None
    """The most failed calls in a row."""
    compactions: int | None = None
    """Times that its context was summarised."""
    mid_task_compactions: int | None = None
    """Those that cut into a task."""
    context_pressure_max: float | None = None
    """Its largest input, as a share of the context window."""
    health_score: int | None = None
    """100 less the penalties."""
    health_grade: str | None = None
    """The health score as a letter: A, B, C, D or F."""
    penalties: dict[str, int] = field(default_factory=dict)
    """Points taken from the health score, by cause."""
    basis: tuple[str, ...] = ()
    """The kinds of signal that the health score rests on."""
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
