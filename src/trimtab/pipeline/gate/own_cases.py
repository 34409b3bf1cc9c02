"""Runs the operator's own reference cases."""

import json
from collections.abc import Iterator
from pathlib import Path

from trimtab.core.errors import InputError
from trimtab.core.text_files import read_text
from trimtab.pipeline.gate.trial import SOME_TIME, Trial
from trimtab.settings.own_cases import OwnCase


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
