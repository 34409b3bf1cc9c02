"""`status.json`: how the last run ended, and why."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel

from trimtab.core.redaction import redact_values

MAX_OFFENDERS = 20

_REDACTED = AfterValidator(redact_values)


class CheckResult(BaseModel):
    name: str = ""
    description: str = ""
    blocking: bool = True
    passed: bool
    applicable: bool = True
    """False where it had nothing to examine. `passed` is then true, as it always was."""
    message: Annotated[str, _REDACTED]
    command: str | None = None
    """What ends the hold, if this check is blocking and failed."""
    figures: dict[str, float] = {}
    """What it measured, and against which limit."""
    offenders: list[str] = []
    """The first of the cases, slices or sessions at fault."""


class Hold(BaseModel):
    check: str
    message: Annotated[str, _REDACTED]
    command: str


class SliceShift(BaseModel):
    by: str
    name: str
    n: int
    before: float | None
    after: float | None
    shift: float
    """Mean distance that a session's grade moved. A grade gained or lost moves by all of it."""
    beyond_tolerance: bool


class Agreement(BaseModel):
    auc: float
    """The share of pairs in which the grade puts the witness's better session ahead."""
    better: int
    worse: int


class GradeAudit(BaseModel):
    """Trimtab's own grade, over the sessions that steer."""

    sources: dict[str, int] = {}
    """Sessions, by `grade_source`."""
    agreement: dict[str, Agreement] = {}
    """With `ratings` and `judge`, where each has enough to say."""
    lessons: list[str] = []
    """Whether verdicts and ratings correct the other grades, and why."""
    trust: str | None = None
    """How far to trust the grades, if there is no judge."""


class RunStatus(BaseModel):
    state: Literal["published", "held", "failed"]
    as_of: datetime
    hold: Hold | None = None
    checks: list[CheckResult] = []
    regrade: list[SliceShift] = []
    grader_change: dict[str, str] = {}
    skipped: Annotated[list[dict[str, Any]], _REDACTED] = []
    """The first of the files and lines left out. `coverage` counts them all."""
    warnings: Annotated[list[str], _REDACTED] = []
    looked_in: list[str] = []
    set_aside: list[str] = []
    grade_audit: GradeAudit | None = None
    request: dict[str, Any] = {}
    """The run's options, for `trimtab regrade` to repeat."""
