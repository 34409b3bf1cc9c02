"""When alerts start and end, and what accepting one does."""

from dataclasses import replace
from datetime import timedelta
from typing import get_args

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.alerts.builders import (
    NOW,
    SETTINGS,
    START,
    accepting,
    check,
    fleet,
    graded,
    names,
    only_alert,
    spoil,
)
from trimtab.acceptance import read_acceptances
from trimtab.alerts.registry import CHECKS
from trimtab.alerts.watch import watch
from trimtab.core.session import Session, WorkKind
from trimtab.settings import Settings
from trimtab.state import append_log


def floored(sessions, **where):
    return spoil(sessions, lambda s, _: graded(s, 0.1), harness="codex", **where)


def lowered(sessions, **where):
    return spoil(sessions, lambda s, _: graded(s, s.grade - 0.09), **where)[0]


def test_faulty_sessions_stay_aside_until_they_have_left_the_lane_window(state):
    sessions, faulty = floored(fleet(400), start=100, stop=200)
    answers = accepting(sessions[:150], state, sets_aside=True)
    for size in range(200, 400, 10):
        findings = check(sessions[:size], answers)
        window = [s.id for s in sessions[:size] if s.id not in findings.set_aside][-100:]
        assert not faulty & set(window)
        assert findings.set_aside == {i for alert in findings.alerts for i in alert.session_ids}
    assert names(sessions, answers) == []


def test_a_fall_lasts_until_quality_recovers():
    assert names(lowered(fleet(1500), start=200)) == ["quality_fall"]
    assert names(lowered(fleet(500), start=200, stop=300)) == []


def test_an_accepted_fall_is_the_new_baseline_and_a_further_one_is_caught(state):
    sessions = lowered(fleet(700, mean=0.75), start=200)
    accepted = accepting(sessions[:330], state)
    assert accepted
    assert names(sessions[:330], accepted) == names(sessions, accepted) == []
    assert names(lowered(sessions, start=620), accepted) == ["quality_fall"]


def test_accepted_sessions_steer_again_and_no_other_check_takes_over(state):
    sessions, _ = floored(fleet(500), start=100)
    findings = check(sessions, accepting(sessions[:200], state))
    assert (findings.alerts, findings.set_aside) == ([], frozenset())


def test_an_acceptance_outlasts_the_history_that_it_was_made_in(state):
    sessions, _ = floored(fleet(900), start=100)
    short = Settings(steering={"history": 300})
    assert watch(sessions[-300:], short, NOW, accepting(sessions[:200], state)).alerts == []


def test_an_acceptance_does_not_cover_the_next_episode(state):
    sessions, _ = floored(fleet(700), start=100, stop=200)
    accepted = accepting(sessions[:200], state)
    sessions, again = floored(sessions, start=600)
    assert set(only_alert(sessions, accepted).session_ids) == again


def test_only_whole_acceptances_of_alerts_are_read(state):
    accepted = accepting(floored(fleet(100))[0], state)
    append_log(state.acceptances, [{"accepts": "grader"}, {"accepts": "alert", "check": "outage"}])
    assert len(accepted) == 1
    assert read_acceptances(state) == accepted


def test_sessions_stamped_after_now_steer_and_so_are_checked():
    sessions, faulty = floored(fleet(200), start=100)
    assert watch(sessions, SETTINGS, sessions[99].time).disputed == faulty


def test_one_clock_that_runs_ahead_does_not_silence_the_other_harnesses():
    sessions = fleet(260)
    now = sessions[199].time
    sessions, _ = spoil(sessions, lambda s, _: replace(s, harness="codex"), start=200)
    assert watch(sessions, SETTINGS, now).alerts == []


def test_every_check_has_its_own_name_and_a_description():
    assert len({c.name for c in CHECKS if c.name.isidentifier() and c.description}) == len(CHECKS)


def test_a_check_with_nothing_to_examine_is_not_applied():
    assert {"quality_fall", "output_at_floor"} <= check(fleet(50)).applied
    assert not {"flat_judge", "judge_changed", "unread_events"} & check(fleet(50)).applied
    assert "flat_judge" in check(fleet(50, judged=True)).applied


SCORES = st.sampled_from([None, 0.0, 0.1, 0.25, 0.7, 1.0])
KINDS_OF_SESSION = st.builds(
    Session,
    id=st.just(""),
    time=st.just(START),
    harness=st.sampled_from([None, "", "a", "b"]),
    category=st.sampled_from(["unknown", "noop", "code", "monitoring"]),
    duration_seconds=st.sampled_from([None, 0, 30, 900]),
    has_record=st.booleans(),
    grade=SCORES,
    evidence_grade=st.sampled_from([0.25, 0.7]),
    grade_source=st.sampled_from([None, "recorded", "record"]),
    ungraded_reason=st.sampled_from([None, None, "outage", "bad_grade"]),
    kind=st.sampled_from([None, *get_args(WorkKind)]),
    recorded_outcome=st.sampled_from([None, "productive", "noop", "failed"]),
    deliverables=st.sampled_from([None, 0, 3]),
    judge=st.sampled_from([None, "x", "y"]),
    judge_score=SCORES,
)


@settings(max_examples=30, phases=[Phase.generate])
@given(st.lists(st.tuples(KINDS_OF_SESSION, st.integers(1, 60)), max_size=6), st.randoms())
def test_any_history_gives_well_formed_alerts(runs, rng):
    kinds = [kind for kind, count in runs for _ in range(count)]
    if rng.random() < 0.5:
        kinds = kinds[::2] + kinds[1::2]
    sessions = [replace(s, id=str(i), time=START + timedelta(hours=i)) for i, s in enumerate(kinds)]
    findings = check(sessions)
    assert watch(sessions, SETTINGS, NOW, checks=rng.sample(CHECKS, len(CHECKS))) == findings
    for alert in findings.alerts:
        assert alert.session_ids
        assert " nan" not in alert.message
        assert not alert.set_aside or alert.kind in ("measurement", "operational")
