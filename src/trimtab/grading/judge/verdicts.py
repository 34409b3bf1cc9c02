"""The judge's verdicts, kept in an append-only file so that no session is paid for twice."""

import os
from collections.abc import Iterable, Mapping
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict

from trimtab.core.redaction import redact
from trimtab.core.session import WorkKind
from trimtab.grading.judge.rubric import rubric_hash
from trimtab.settings.base import Share
from trimtab.settings.judge import JudgeSettings
from trimtab.state import StateDir, append_log
from trimtab.typed_logs import read_log_as


class Verdict(BaseModel):
    """One attempt to judge one session. It has a score or a failure, never both."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    content_key: str
    judge: str
    time: AwareDatetime
    score: Share | None = None
    """The weighted mean of the three parts. It decides the grade."""
    alignment: Share | None = None
    output_quality: Share | None = None
    restraint: Share | None = None
    category: str | None = None
    reason: Annotated[str, AfterValidator(redact)] = ""
    """Why it gave this score, or what went wrong."""
    failure: str | None = None
    """A key of `faults.REMEDIES`."""
    retry_at: AwareDatetime | None = None
    """When the session may be sent again. None makes the verdict final."""
    endpoint: str = ""
    """The host and port of `base_url`; empty for the provider's own."""
    reply_limit: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    carried_from: str | None = None
    """The `content_key` of the original verdict, if this row is a copy."""

    @property
    def is_final(self) -> bool:
        return self.retry_at is None


def judge_id(settings: JudgeSettings) -> str:
    """The judge's id, such as `openai/qwen3:8b@1a2b3c4d`. Scores compare only within one judge."""
    model, told = settings.model, settings.goals
    if settings.provider == "command":  # Any of the command's arguments may choose the model.
        model, told = model or os.path.basename(settings.command[0]), (*told, *settings.command)
    return f"{settings.provider}/{model or 'default'}@{rubric_hash(told)}"


def read_verdicts(state: StateDir, settings: JudgeSettings) -> dict[str, Verdict]:
    """The current judge's verdict on each `content_key`."""
    return standing(read_attempts(state), judge_id(settings)) if settings.enabled else {}


def read_attempts(state: StateDir) -> list[Verdict]:
    """Every attempt by every judge, oldest first."""
    return read_log_as(Verdict, state.verdicts)


def standing(attempts: Iterable[Verdict], judge: str) -> dict[str, Verdict]:
    """For each session, the judge's first score, or else its latest failure."""
    verdicts: dict[str, Verdict] = {}
    for attempt in attempts:
        earlier = verdicts.get(attempt.content_key)
        if attempt.judge == judge and (earlier is None or earlier.score is None):
            verdicts[attempt.content_key] = attempt
    return verdicts


def record_verdict(state: StateDir, verdict: Verdict) -> None:
    append_log(state.verdicts, [verdict.model_dump(mode="json", exclude_none=True)])


def carry_verdicts(state: StateDir, former_keys: Mapping[str, str]) -> None:
    """Copy every judge's final verdicts to new content keys. `former_keys` maps new to old."""
    attempts, copies = read_attempts(state), []
    for judge in dict.fromkeys(attempt.judge for attempt in attempts):
        verdicts = standing(attempts, judge)
        copies += [
            verdict.model_copy(update={"content_key": key, "carried_from": former})
            for key, former in former_keys.items()
            if key not in verdicts and (verdict := verdicts.get(former)) and verdict.is_final
        ]
    append_log(state.verdicts, (copy.model_dump(mode="json", exclude_none=True) for copy in copies))


def doubt(
    score: float | None,
    evidence_grade: float | None,
    kind: WorkKind | None,
    settings: JudgeSettings,
) -> str | None:
    """A warning if the score is far from the evidence's grade, as when a journal asks for 1.0."""
    # The rubric deliberately scores restraint higher than the evidence's grade does.
    if score is None or evidence_grade is None or kind == "restraint":
        return None
    if round(abs(score - evidence_grade), 6) < settings.far_from_evidence:
        return None
    return f"The judge's {score:.2f} is far from the {evidence_grade:.2f} that the evidence earns"
