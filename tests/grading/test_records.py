import json
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trimtab.core.errors import InputError
from trimtab.grading.grader import Grader
from trimtab.grading.standalone import grade_raw
from trimtab.inputs.records.parse import numbered_lines, parse_record
from trimtab.inputs.records.record import Record
from trimtab.settings import Settings

CLEAN = {
    "session_id": "7",
    "timestamp": "2026-03-22T09:30:00Z",
    "trajectory_grade": 0.5,
    "model": "é",
}


def parse(zone=UTC, **fields):
    return parse_record(json.dumps(CLEAN | fields), zone)


def graded(settings=None, **fields):
    row = {"timestamp": CLEAN["timestamp"], "category": "code"} | fields
    return grade_raw(Grader(settings or Settings()), record=json.dumps(row))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    text = newline.join(["", json.dumps(CLEAN, ensure_ascii=False), "  ", ""])
    (tmp_path / "records").write_bytes(text.encode(encoding))
    [(number, line)] = numbered_lines(tmp_path / "records")
    assert (number, parse_record(line, UTC)) == (2, parse())


def test_a_json_array_is_read_as_its_items(tmp_path):
    (tmp_path / "records").write_text(json.dumps([CLEAN, CLEAN], indent=2))
    lines = numbered_lines(tmp_path / "records")
    assert [parse_record(line, UTC) for _, line in lines] == [parse()] * 2


@pytest.mark.parametrize(
    "spelling",
    [
        {"trajectory_grade": " 0.50 "},
        {"trajectory_grade": "0,5"},
        {"session_id": 7},
        {"duplicate_of": False},
        {"category": None, "grades": None, "outcome": "", "llm_judge_score": float("nan")},
        {"timestamp": "2026-03-22 11:30:00+02:00"},
        {"timestamp": "22.03.2026 09:30"},
        {"timestamp": "3/22/2026 9:30 AM"},
        {"timestamp": "Sun, 22 Mar 2026 04:30:00 EST"},
        {"timestamp": 1774171800},
        {"timestamp": 1774171800000},
    ],
)
def test_other_spellings_mean_the_same(spelling):
    assert parse(**spelling) == parse()


def test_keys_are_read_in_any_case_and_zoneless_times_in_the_configured_zone():
    shouted = json.dumps({key.upper(): value for key, value in CLEAN.items()})
    assert parse_record(shouted, UTC) == parse()
    local = parse(ZoneInfo("Europe/Sofia"), timestamp="2026-03-22T11:30")
    assert local.time == datetime(2026, 3, 22, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"timestamp": "03/04/2026"}, "could be day/month or month/day"),
        ({"timestamp": "09:30"}, "`timestamp`"),
        ({"timestamp": None}, "no `timestamp`"),
        ({"trajectory_grade": "good"}, "`trajectory_grade`"),
        ({"error": "x" * 5_000_000}, "longer than 4 MiB"),
    ],
)
def test_a_doubtful_line_is_refused_with_its_cause(fields, cause):
    with pytest.raises(InputError, match=cause):
        parse(**fields)


def test_endless_nesting_is_refused():
    with pytest.raises(InputError):
        parse_record('{"a":' * 100_000, UTC)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=12),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)


@pytest.mark.parametrize("field", Record.model_fields)
@given(value=JSON)
def test_any_value_is_either_refused_or_stored_faithfully(field, value):
    with suppress(InputError):
        record = parse(**{field: value})
        assert Record.model_validate_json(record.model_dump_json(exclude_defaults=True)) == record


@pytest.mark.parametrize(
    ("fields", "grade", "source"),
    [
        ({"trajectory_grade": 0.3, "deliverables": ["4be91c7"]}, 0.3, "recorded"),
        ({"trajectory_grade": 0.0}, 0.0, "recorded"),
        ({"trajectory_grade": 0.1, "grades": {"harm": 1, "note": "poor"}}, 0.1, "recorded"),
        ({"trajectory_grade": 0.2, "error": {"type": "AssertionError"}}, 0.2, "recorded"),
        (
            {"trajectory_grade": 0.2, "failure_reason": "tests failed in backend/auth"},
            0.2,
            "recorded",
        ),
        ({"outcome": "timeout", "deliverables": {"commits": [], "prs": []}}, 0.25, "record"),
        ({"exit_code": 1}, 0.25, "record"),
        (
            {
                "category": "monitoring",
                "outcome": "productive",
                "deliverables": [],
                "tool_calls": 3,
            },
            0.35,
            "record",
        ),
        (
            {"trajectory_grade": 0.9, "grades": {"productivity": 0.5, "harm": 1}},
            0.692308,
            "recorded",
        ),
        (
            {"deliverables": ["fix: a bug (4be91c7)", "https://example.com/a/b/pull/3"]},
            0.756,
            "record",
        ),
        ({"deliverables": ["docs(journal): session 3 (4be91c7)"]}, 0.25, "record"),
        ({"deliverables": ["4be91c7"], "llm_judge_score": 0.9}, 0.9, "judge"),
        ({"deliverables": ["4be91c7"], "llm_judge_score": 9.2e124}, 0.6, "record"),
        ({"outcome": "noop", "duration_seconds": 0}, 0.1, "record"),
        ({"outcome": "noop", "duration_seconds": 30, "category": "pm-react"}, 0.35, "record"),
        ({"outcome": "failed", "category": "monitoring"}, 0.25, "record"),
    ],
)
def test_a_record_is_graded_by_its_own_grade_or_else_its_evidence(fields, grade, source):
    session = graded(**fields)
    assert (session.grade, session.grade_source) == (grade, source)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"trajectory_grade": 0.1, "exit_code": 75}, "refused"),
        ({"trajectory_grade": 0.1, "outcome": "failed", "failure_reason": "rate_limit"}, "outage"),
        ({"trajectory_grade": 0.1, "failure_reason": "auth_failed"}, "outage"),
        ({"trajectory_grade": 85}, "bad_grade"),
        ({"outcome": "productive", "deliverables": []}, "no_evidence"),
    ],
)
def test_a_record_that_says_nothing_of_quality_is_ungraded(fields, reason):
    session = graded(**fields)
    assert (session.grade, session.ungraded_reason) == (None, reason)


def test_a_setting_puts_trimtabs_grade_before_the_fleets():
    settings = Settings(grading={"use_recorded_grades": False})
    assert graded(settings, trajectory_grade=0.3, deliverables=["4be91c7"]).grade == 0.6


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({}, None),
        ({"duration_seconds": 40}, "restraint"),
        ({"tool_calls": 3}, "restraint"),
        ({"trajectory_grade": 0.35}, "restraint"),
        ({"category": "monitoring"}, "restraint"),
    ],
)
def test_a_noop_that_its_fleet_graded_is_restraint_only_if_it_looks_like_a_scan(fields, kind):
    noop = {"category": "triage", "outcome": "noop", "duration_seconds": 900}
    session = graded(**noop | {"trajectory_grade": 0.2} | fields)
    assert (session.kind, session.grade_source) == (kind, "recorded")
