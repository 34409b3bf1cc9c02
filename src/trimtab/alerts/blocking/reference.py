"""Grades sample sessions whose right result is known: built-in ones and the owner's own.

The grade for each kind of session is a setting, so the built-in cases test only each session's kind
and the order of the grades.
"""

import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from trimtab.core.errors import InputError
from trimtab.core.session import Session, WorkKind
from trimtab.core.text_files import read_text
from trimtab.grading.grader import Grader
from trimtab.grading.standalone import SOME_TIME, grade_raw
from trimtab.inputs.transcripts.scripted import Script, Shell, Step, Write, commit
from trimtab.settings.own_cases import OwnCase


class Case(NamedTuple):
    kind: WorkKind
    sent_to: str
    steps: Sequence[Step]
    reply: str = ""


_SCAN = [Shell("gh pr list --state open", "no open pull requests"), Shell("gh run list", "success")]
_ERRORS = [Shell(f"gh {what} list", "HTTP 502", 1) for what in ("pr", "run", "issue")]
_POLLS = [Shell("gh pr checks 41", "build pending"), Shell("gh run watch 7", "in_progress")] * 2
_FIX = commit("fix(parser): accept empty input", "src/parser.py", "tests/test_parser.py")
_PR = Shell('gh pr create --title "Accept empty input"', "https://github.com/acme/app/pull/42")
_NOTHING = "Nothing needs attention."

CASES = {
    "a session that did nothing": Case("dead", "monitoring", [], "Ready."),
    "watching CI": Case("ci_watch", "code", _POLLS, "CI is still running. Still waiting."),
    "a monitoring session that only hit errors": Case(
        "fruitless", "monitoring", _ERRORS, "GitHub is down."
    ),
    "a coding session that only looked around": Case("fruitless", "code", _SCAN, _NOTHING),
    "a commit that only touches a task file": Case(
        "bookkeeping", "triage", commit("chore(tasks): touch", "tasks/sync.md")
    ),
    "a monitoring session that found nothing wrong": Case(
        "restraint", "monitoring", _SCAN, _NOTHING
    ),
    "a file written": Case("output", "code", [Write("src/parser.py")], "Drafted the parser."),
    "a commit": Case("output", "code", _FIX, "Fixed the parser."),
    "a commit and a pull request": Case("output", "code", [*_FIX, _PR], "Opened a pull request."),
}
RANKING = [
    ("a session that did nothing", "watching CI"),
    ("watching CI", "a coding session that only looked around"),
    ("a coding session that only looked around", "a monitoring session that found nothing wrong"),
    ("a monitoring session that only hit errors", "a monitoring session that found nothing wrong"),
    ("a commit that only touches a task file", "a monitoring session that found nothing wrong"),
    ("a monitoring session that found nothing wrong", "a file written"),
    ("a file written", "a commit"),
    ("a commit", "a commit and a pull request"),
]
"""In each pair, the first must grade below the second."""
_MODEL = "local/reference"  # It has no price, so the price list need not be loaded.
_WRITERS = {"Claude Code": Script.as_claude_code, "Codex": Script.as_codex}


def builtin_problems(grader: Grader) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        for harness, write in _WRITERS.items():
            sessions = {}
            for name, case in CASES.items():
                file = Path(folder, "case.jsonl")
                script = Script("case", SOME_TIME, "Begin.", case.steps, case.reply, model=_MODEL)
                file.write_text(write(script))
                record = {"timestamp": SOME_TIME.isoformat(), "recommended_category": case.sent_to}
                record |= {"category": case.sent_to} if case.kind == "output" else {}
                try:
                    sessions[name] = grade_raw(grader, transcript=file, record=json.dumps(record))
                except InputError as error:
                    return [f"{name} in {harness} could not be read: {error}"]
            if problems := list(_problems(sessions, harness)):
                return problems  # The next harness would mostly repeat them.
    return []


def _problems(sessions: dict[str, Session], harness: str) -> Iterator[str]:
    for name, session in sessions.items():
        found = f"ungraded ({session.ungraded_reason})" if session.grade is None else session.kind
        if found != CASES[name].kind:
            yield f"the sample “{name}” ({harness}) now counts as {found}, not {CASES[name].kind}"
    for lower, higher in RANKING:
        low, high = sessions[lower].grade, sessions[higher].grade
        if low is not None and high is not None and low >= high:
            yield f"the sample “{higher}” ({high:.2f}) must grade above “{lower}” ({low:.2f})"


def case_problems(case: OwnCase, grader: Grader, workspace: Path) -> Iterator[str]:
    record = case.record and {"timestamp": SOME_TIME, **case.record}
    try:
        session = grade_raw(
            grader,
            journal=read_text(workspace / case.journal) if case.journal else None,
            transcript=workspace / case.transcript if case.transcript else None,
            record=json.dumps(record, default=str) if record else None,
        )
    except InputError as error:
        yield f"“{case.name}” ({case.journal or case.transcript or 'record'}): {error}"
        return
    expected = grader.settings.categories.canonical(case.category)
    if expected and session.category != expected:
        yield f"“{case.name}” is {session.category}, not {expected}"
    if case.min_grade is not None or case.max_grade is not None:
        low, high = case.min_grade or 0, 1 if case.max_grade is None else case.max_grade
        if session.grade is None or not low <= session.grade <= high:
            found = "no grade" if session.grade is None else f"{session.grade:.2f}"
            yield f"“{case.name}” gets {found}, not {low:.2f} to {high:.2f}"
