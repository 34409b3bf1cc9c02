"""One line of `session-records.jsonl`."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    ValidationInfo,
    model_validator,
)

from trimtab.core.evidence import MAX_FILES
from trimtab.core.redaction import excerpt
from trimtab.core.text import one_line
from trimtab.core.times import parse_time
from trimtab.core.usage import Usage

_BLANKS = frozenset({"", "-", "null", "none", "nan", "n/a", "na", "unknown"})
_DECIMAL_COMMA = re.compile(r"-?\d+,\d{1,2}|0,\d+")
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_NUMERIC = re.compile(r"-?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_OTHER_NAMES = {
    "id": "session_id", "time": "timestamp", "grade": "trajectory_grade",
    "total_cost_usd": "cost_usd", "cost": "cost_usd",
}  # fmt: skip
_LARGEST_COUNT = 2**53
_LONGEST_SESSION = timedelta(days=365).total_seconds()


def _is_blank(value: object) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in _BLANKS
    return value is None or value != value  # NaN, as pandas writes a missing number.


def _text(value: object) -> str | None:
    text = "" if _is_blank(value) or value is False else one_line(excerpt(str(value), 600), 500)
    return None if _is_blank(text) else text


def _number(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.strip()
    if _DECIMAL_COMMA.fullmatch(text):
        return text.replace(",", ".")
    return text.replace(",", "") if _THOUSANDS.fullmatch(text) else text


def _dollars(value: object) -> object:
    return _number(value.strip().removeprefix("$") if isinstance(value, str) else value)


def _count(value: object) -> object:
    if isinstance(value, dict):  # Calls by tool name.
        value = sum(count for count in value.values() if isinstance(count, int))
    number = _number(value)
    if isinstance(number, str | int | float) and not abs(float(number)) < _LARGEST_COUNT:
        raise ValueError("is too large")
    return number


def _time(value: object, info: ValidationInfo) -> datetime:
    moment = parse_time(value, info.context or UTC)
    if not 1990 < moment.year < 9000:
        raise ValueError(f"{str(value)[:40]!r} is not a time at which an agent ran")
    return moment


def _deliverables(value: object) -> list[str]:
    if isinstance(value, int | float) or (isinstance(value, str) and value.strip().isdigit()):
        return [f"result {n + 1}" for n in range(int(max(min(float(value), MAX_FILES), 0)))]
    if isinstance(value, dict):  # Lists by kind, such as {"commits": [], "prs": []}.
        return [item for group in value.values() for item in _deliverables(group)][:MAX_FILES]
    items = value if isinstance(value, list) else [value]
    texts = (_text(str(_without_blanks(item))) for item in items if _is_given(item))
    return list(dict.fromkeys(filter(None, texts)))[:MAX_FILES]


def _without_blanks(item: object) -> object:
    return " ".join(map(str, filter(_is_given, item.values()))) if isinstance(item, dict) else item


def _is_given(value: object) -> bool:
    return bool(value) and not _is_blank(value) and value not in ("[]", "{}")


def _parts(value: object) -> object:
    if not isinstance(value, dict):
        return value
    return {
        one_line(excerpt(name, 80), 40).lower(): _number(part)
        for name, part in value.items()
        if not _is_blank(part) and _NUMERIC.fullmatch(str(_number(part)))
    }


Text = Annotated[str | None, BeforeValidator(_text)]
Name = Annotated[Text, AfterValidator(lambda name: name and name.lower())]
Number = Annotated[float, BeforeValidator(_number)] | None
Count = Annotated[int, BeforeValidator(_count)] | None
Time = Annotated[datetime, BeforeValidator(_time)] | None


class Record(BaseModel):
    """A session record. Only a time is required.

    Pass the time zone for naive times as the validation context.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    session_id: Text = None
    timestamp: Time = None
    start_time: Time = None
    end_time: Time = None
    duration_seconds: Number = None
    session_name: Text = None
    account: str | None = Field(None, exclude=True)
    """A Markdown description of the work, built from the row's non-standard fields."""
    agent: Text = None
    project: Text = None
    harness: Name = None
    model: Text = None
    category: Text = None
    recommended_category: Text = None
    outcome: Name = None
    outcome_unknown: bool = False
    """Whether the record gives its outcome as "unknown", which says more than omitting it."""
    exit_code: Count = None
    failure_reason: Text = None
    error: Text = None
    attempt_kind: Name = None
    deliverables: Annotated[tuple[str, ...], BeforeValidator(_deliverables)] | None = None
    tool_calls: Count = None
    tool_failures: Count = None
    token_count: Count = None
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_tokens: Count = None
    cache_creation_tokens: Count = None
    cost_usd: Annotated[NonNegativeFloat, BeforeValidator(_dollars)] | None = None
    trajectory_path: Text = None
    journal_path: Text = None
    duplicate_of: Text = None
    trajectory_grade: Number = None
    grades: Annotated[dict[str, float], BeforeValidator(_parts)] = {}
    llm_judge_score: Number = None
    llm_judge_model: Text = None
    llm_judge_reason: Text = None
    llm_judge_rubric: Text = None
    unread_fields: tuple[str, ...] = ()
    """Fields that were left out, each with what was wrong with it."""

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, row: dict[str, Any]) -> dict[str, Any]:
        tidy = {key.strip().lower(): value for key, value in row.items() if not _is_blank(value)}
        outcomes = (value for key, value in row.items() if key.strip().lower() == "outcome")
        if str(next(outcomes, "")).strip().lower() == "unknown":
            tidy["outcome_unknown"] = True
        spans = tidy.get("span_aggregates")
        if isinstance(spans, dict):
            tidy.setdefault("tool_calls", spans.get("total_spans"))
            tidy.setdefault("tool_failures", spans.get("error_spans"))
        for other, name in _OTHER_NAMES.items():
            if isinstance(tidy.get(other), str | int | float):
                tidy.setdefault(name, tidy[other])
        for key in ("judge_version", "rubric_hash", "rubric_version", "rubric"):
            if isinstance(value := tidy.get(f"llm_{key}", tidy.get(key)), str | int | float):
                tidy.setdefault("llm_judge_rubric", value)
        if tidy.get("outcome") == "no-op":
            tidy["outcome"] = "noop"
        return tidy

    @model_validator(mode="after")
    def _has_a_time(self) -> Self:
        if not (self.start_time or self.timestamp or self.end_time):
            raise ValueError("no `timestamp` or `start_time`")
        return self

    @property
    def time(self) -> datetime:
        """The session's start if given, or else `timestamp` (when it was recorded) or its end."""
        moment = self.start_time or self.timestamp or self.end_time
        assert moment is not None
        return moment

    @property
    def duration(self) -> float | None:
        seconds = self.duration_seconds
        if not seconds and self.start_time and self.end_time:
            seconds = (self.end_time - self.start_time).total_seconds()
        return seconds if seconds is not None and 0 <= seconds < _LONGEST_SESSION else None

    @property
    def usage(self) -> Usage:
        """The token usage. As in gptme-sessions, `input_tokens` excludes cached tokens."""
        kinds = self.input_tokens, self.output_tokens, self.cache_read_tokens
        fresh, output, read, written = (
            max(n or 0, 0) for n in (*kinds, self.cache_creation_tokens)
        )
        other = max((self.token_count or 0) - fresh - output - read - written, 0)
        return Usage(0, other, fresh, output, read, written, model=self.model or "")

    @property
    def is_graded(self) -> bool:
        return self.trajectory_grade is not None or bool(self.graded_parts)

    @property
    def graded_parts(self) -> dict[str, float]:
        """The component scores in `grades`. Empty if there is only `harm`, which is not a grade."""
        parts = {n: g for n, g in self.grades.items() if n in ("productivity", "alignment", "harm")}
        return parts if parts.keys() - {"harm"} else {}
