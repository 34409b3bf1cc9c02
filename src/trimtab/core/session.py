"""`Session`: one graded run of an agent. Advice, alerts and reports are all built from these."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

WorkKind = Literal["dead", "ci_watch", "bookkeeping", "fruitless", "restraint", "output"]

DURATION_BUCKETS = {"<60s": 60, "60-120s": 120, "120-300s": 300, "300-600s": 600, ">600s": None}
"""Each bucket's name and its exclusive upper limit in seconds."""


@dataclass(frozen=True, slots=True)
class Session:
    """A row of the sessions table. The Dagster UI and the docs show each field's docstring."""

    id: str
    """The id in the session's record or transcript, or else its journal's path."""
    time: datetime
    """When the session started, as nearly as is known, in UTC."""
    time_source: str = "record"
    """Where `time` came from: record, transcript, git, or where a journal's date was found."""
    title: str = ""
    """The session's title, from its journal, transcript, record or commits."""
    agent: str | None = None
    """The persona, worker or job that ran the session, as the workspace spells it."""
    harness: str | None = None
    """The program that ran the agent, such as `codex`."""
    model: str | None = None
    """The language model that did the work."""
    project: str | None = None
    """The name of the folder that the session worked in."""
    duration_seconds: float | None = None
    """How long the session ran, not counting long waits for the next turn."""
    tokens: int | None = None
    """The total of input tokens, cached or not, and output tokens."""
    cost_usd: float | None = None
    """The session's cost in US dollars at list prices, including sub-agents. Null if unknown."""
    cost_source: str | None = None
    """The cost's source: logged, list (prices), setting (`cost.prices`) or partial (incomplete)."""
    cost_by_model: dict[str, float] = field(default_factory=dict)
    """The cost in dollars of each model that the session used."""
    cost_timeline: dict[str, dict[str, float]] = field(default_factory=dict)
    """Dollars spent by model and then by UTC time, with at most one entry a minute."""
    tokens_by_kind: dict[str, int] = field(default_factory=dict)
    """Token counts by kind: input, output, cache_read, cache_write, or other if not logged."""
    unpriced_tokens: int = 0
    """The tokens that `cost_usd` leaves out because their price is not known."""
    commit_ids: tuple[str, ...] = ()
    """The ids of the commits that the session made."""
    commit_subjects: tuple[str, ...] = ()
    """The subjects of the session's commits that were found in git, oldest first."""
    git_lines: int | None = None
    """Net lines written, except in notes and running logs. Null unless git has all the commits."""
    main_files: tuple[str, ...] = ()
    """The five files in which the session's commits did the most work."""
    main_subjects: tuple[str, ...] = ()
    """The subjects of the ten commits that did the most work. Empty if all follow a template."""
    journal_path: str | None = None
    """The path of the session's journal, with `#anchor` if the file holds several sessions."""
    journal_digest: str | None = None
    """A hash of the session's journal entry, which changes when the entry does."""
    transcript_path: str | None = None
    """The path of the session's main transcript, which may since have been deleted."""
    has_record: bool = False
    """Whether the session has an entry in a session records file."""
    not_steering: str | None = None
    """Why the session does not count towards the advice: `interactive` or `other_project`."""

    category: str = "unknown"
    """The kind of work that the session did, or `unknown` if nothing shows it."""
    secondary: str | None = None
    """A second category, for a session that mixed two kinds of work."""
    category_source: str = "none"
    """The category's source: label, declared, intent (as assigned), judge, model, rules or none."""
    confidence: float = 0.0
    """The confidence in the category, from 0 to 1."""
    category_reasons: tuple[str, ...] = ()
    """The phrases, paths or declaration behind the category."""
    recommended_category: str | None = None
    """The category of work that the session was asked to do, according to its record."""

    grade: float | None = None
    """What the session's work was worth, from 0 to 1."""
    grade_source: str | None = None
    """The grade's source: rating, recorded (in the record), judge, or the input Trimtab graded."""
    grade_parts: dict[str, float] = field(default_factory=dict)
    """The parts of the grade, where present: productivity, alignment and harm."""
    grade_reasons: tuple[str, ...] = ()
    """How the grade was reached."""
    grader_version: str = ""
    """A hash of the grader's code and settings."""
    ungraded_reason: str | None = None
    """Why ungraded: unreadable, unsettled, outage, refused, answered, bad_grade or no_evidence."""
    kind: WorkKind | None = None
    """What the evidence shows, such as `output` or `restraint`. Null if there is no evidence."""
    evidence_grade: float | None = None
    """Trimtab's own grade from the evidence alone, used to cross-check a recorded grade."""
    correction: float = 0.0
    """The amount added to Trimtab's own grade, from similar sessions' ratings and judge scores."""
    rating: str | None = None
    """Your rating of the session: high, medium, restraint, churn or failed."""
    unrated_grade: float | None = None
    """The grade that your rating replaced."""
    recorded_grade: float | None = None
    """The record's `trajectory_grade` as written, even if out of range."""
    recorded_parts: dict[str, float] = field(default_factory=dict)
    """The record's `grades` as written."""
    recorded_outcome: str | None = None
    """The outcome in the session's record: productive, noop, failed or violated_policy."""
    exit_code: int | None = None
    """The harness's exit status, from the record."""
    deliverables: int | None = None
    """The number of pieces of real output, without bookkeeping. Null if the inputs do not say."""
    blocked: bool = False
    """Whether the session says that it was blocked."""
    blockers: tuple[str, ...] = ()
    """What the session says is blocked, in its own words."""
    failed: bool = False
    """Whether the session ended in failure."""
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
    """How the transcript ended: completed, abandoned, errored or unknown."""
    outcome_confidence: str | None = None
    """The confidence in `outcome`: high, medium or low."""
    tool_calls: int | None = None
    """The number of tool calls, including those of sub-agents."""
    tool_failures: int | None = None
    """The number of failed tool calls. Refused calls and searches with no match do not count."""
    retries: int | None = None
    """The number of repeated tool calls, in runs of three or more identical calls."""
    edit_churn: int | None = None
    """The number of files that were edited three times within ten steps."""
    max_failure_streak: int | None = None
    """The largest number of failed tool calls in a row."""
    compactions: int | None = None
    """How many times the session's context was summarised to make room."""
    mid_task_compactions: int | None = None
    """The number of context compactions that interrupted a task."""
    context_pressure_max: float | None = None
    """The session's largest input to the model, as a share of the context window."""
    health_score: int | None = None
    """How smoothly the session ran, from 0 to 100: 100 minus the `penalties`."""
    health_grade: str | None = None
    """The health score as a letter: A, B, C, D or F."""
    penalties: dict[str, int] = field(default_factory=dict)
    """Points taken from the health score, by cause."""
    basis: tuple[str, ...] = ()
    """The signals behind the health score: outcome, tool_health and context_pressure."""
    unknown_events: dict[str, int] = field(default_factory=dict)
    """Counts of the event types in the transcript that Trimtab does not recognise."""

    @property
    def duration_bucket(self) -> str | None:
        if (seconds := self.duration_seconds) is None:
            return None
        return next(name for name, top in DURATION_BUCKETS.items() if top is None or seconds < top)


def fields_of(value: Any) -> dict[str, Any]:
    """A slotted dataclass as a dict. `asdict` copies each value deeply, which is far slower."""
    return {name: getattr(value, name) for name in value.__slots__}
