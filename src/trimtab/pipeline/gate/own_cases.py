"""The operator's own reference cases, from `trimtab-cases.toml`."""

import json
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError, model_validator

from trimtab.core.errors import InputError, UsageError
from trimtab.core.text_files import read_text
from trimtab.pipeline.gate.trial import SOME_TIME, Trial
from trimtab.settings.base import Section, Share


class OwnCase(Section):
    name: str
    journal: str | None = None
    transcript: str | None = None
    record: dict[str, Any] | None = None
    category: str | None = None
    min_grade: Share | None = None
    max_grade: Share | None = None

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.journal or self.transcript or self.record):
            raise ValueError("give a `journal`, a `transcript` or a `record`")
        if self.category is None and self.min_grade is None and self.max_grade is None:
            raise ValueError("give a `category`, a `min_grade` or a `max_grade` to expect")
        return self


class _CaseFile(Section):
    case: list[OwnCase] = []


def read_own_cases(path: Path) -> list[OwnCase]:
    try:
        return (
            _CaseFile.model_validate(tomllib.loads(read_text(path))).case if path.exists() else []
        )
    except (InputError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{path}: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        raise UsageError(
            f"{path}: {place}: {first['msg'].removeprefix('Value error, ')}"
        ) from error


def case_problems(case: OwnCase, trial: Trial, workspace: Path) -> Iterator[str]:
    record = case.record and {"timestamp": SOME_TIME, **case.record}
    try:
        session = trial.grade(
            journal=read_text(workspace / case.journal) if case.journal else None,
            transcript=workspace / case.transcript if case.transcript else None,
            record=json.dumps(record, default=str) if record else None,
        )
    except InputError as error:
        yield f"“{case.name}” ({case.journal or case.transcript or 'record'}): {error}"
        return
    expected = trial.settings.categories.canonical(case.category)
    if expected and session.category != expected:
        yield f"“{case.name}” is {session.category}, not {expected}"
    if case.min_grade is not None or case.max_grade is not None:
        low, high = case.min_grade or 0, 1 if case.max_grade is None else case.max_grade
        if session.grade is None or not low <= session.grade <= high:
            found = "no grade" if session.grade is None else f"{session.grade:.2f}"
            yield f"“{case.name}” gets {found}, not {low:.2f} to {high:.2f}"
