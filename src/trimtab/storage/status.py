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
    """False if the check had nothing to examine. `passed` is then true."""
    message: Annotated[str, _REDACTED]
    command: str | None = None
    """The command that ends the hold, if this check is blocking and failed."""
    figures: dict[str, float] = {}
    """The values that the check measured, and the limits that it applied."""
    offenders: list[str] = []
    """The first few cases, groups of sessions or sessions that failed the check."""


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
    """The average distance that grades moved. Gaining or losing a grade counts its full value."""
    beyond_tolerance: bool


class Agreement(BaseModel):
    auc: float
    """How often Trimtab's grade ranks a better session above a worse one, with ratings or the judge
    deciding which is better."""
    better: int
    worse: int


class GradeAudit(BaseModel):
    """An assessment of Trimtab's own grades, over the sessions that count towards the advice."""

    sources: dict[str, int] = {}
    """The number of sessions with each `grade_source`."""
    agreement: dict[str, Agreement] = {}
    """Agreement with `ratings` and with the `judge`, for each that has enough data."""
    lessons: list[str] = []
    """Sentences on whether verdicts and ratings are used to correct other grades, and why."""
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
    """The first of the files and lines that were skipped. `coverage` counts them all."""
    warnings: Annotated[list[str], _REDACTED] = []
    looked_in: list[str] = []
    set_aside: list[str] = []
    grade_audit: GradeAudit | None = None
    request: dict[str, Any] = {}
    """The run's options, for `trimtab regrade` to repeat."""
