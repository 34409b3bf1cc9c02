import json
from datetime import UTC

import pytest

from tests.fleet import script
from tests.grading.test_records import graded
from trimtab.grading.describe import Opinion
from trimtab.grading.grader import Grader
from trimtab.grading.session_inputs import SessionInputs
from trimtab.grading.standalone import SOME_TIME, grade_raw
from trimtab.inputs.records.parse import parse_record
from trimtab.settings import Settings

UNKNOWN = {"outcome": "unknown", "deliverables": []}
TIMED_OUT = json.dumps(UNKNOWN | {"timestamp": "2026-01-05T09:00:00Z", "exit_code": 124})
FORM = "# Session 4\n\n- Status: unknown\n- Duration: 0\n- Commits: n/a\n- Files changed: unknown\n"


@pytest.mark.parametrize(
    "fields",
    [
        UNKNOWN | {"exit_code": 124, "duration_seconds": 1800, "failure_reason": "timeout"},
        UNKNOWN | {"exit_code": 1, "token_count": 9000},
        UNKNOWN | {"span_aggregates": {"total_spans": 0}, "duration_seconds": 1800},
        {"Outcome": "UNKNOWN", "exit_code": 2},
        {"exit_code": 137},
        {"tool_calls": 0, "token_count": 0, "duration_seconds": 0, "exit_code": 0},
        {"deliverables": [{"sha": None, "title": "unknown"}, [], False, 0]},
        {"deliverables": "[]"},
    ],
)
def test_a_record_of_defaults_gets_no_grade(fields):
    session = graded(**fields)
    assert (session.grade, session.ungraded_reason) == (None, "no_evidence")


@pytest.mark.parametrize(
    ("fields", "grade"),
    [
        (UNKNOWN | {"deliverables": ["4be91c7"], "exit_code": 124}, 0.6),
        (UNKNOWN | {"trajectory_grade": 0.4}, 0.4),
        (UNKNOWN | {"tool_calls": 0, "token_count": 900}, 0.1),
        ({"tool_calls": 0, "duration_seconds": 200}, 0.1),
        ({"outcome": "failed", "exit_code": 124}, 0.25),
    ],
)
def test_one_thing_known_is_enough(fields, grade):
    assert graded(**fields).grade == grade


def test_a_form_filled_in_with_unknown_gets_no_grade():
    session = grade_raw(Grader(Settings()), journal=FORM, record=TIMED_OUT)
    assert (session.grade, session.ungraded_reason) == (None, "no_evidence")
    assert grade_raw(
        Grader(Settings()), journal=FORM + "- Commit: 4be91c7 fix: round totals\n"
    ).grade


def test_a_transcript_with_no_reply_gets_no_grade(tmp_path):
    (log := tmp_path / "log.jsonl").write_text(script("s", [], reply="").as_claude_code())
    session = grade_raw(Grader(Settings()), transcript=log, record=TIMED_OUT)
    assert (session.grade, session.ungraded_reason) == (None, "outage")


def test_no_verdict_grades_it_but_a_rating_does():
    session = SessionInputs("s", SOME_TIME, Settings().grading, record=parse_record(TIMED_OUT, UTC))
    grader = Grader(Settings())
    assert grader.grade(session, opinion=Opinion("judge", 0.3)).grade is None
    assert grader.grade(session, rating="high").grade_source == "rating"
